"""Where an encoder's files come from. The hub is asked only for what is not yet on disk."""

import os
from pathlib import Path
from uuid import uuid4

from kb.errors import SetupError
from kb.settings import DEFAULT_ENCODER

_MODEL, _TOKENIZER = "onnx/model.onnx", "tokenizer.json"
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


def encoder_files(name: str) -> tuple[Path, Path]:
    """The ONNX model and the tokenizer of a folder, or of a model on the Hugging Face hub."""
    if name == DEFAULT_ENCODER:
        return _quantised_default()
    if Path(name).is_dir():
        return Path(name, _MODEL), Path(name, _TOKENIZER)
    return _from_hub(name, _MODEL), _from_hub(name, _TOKENIZER)


def _quantised_default() -> tuple[Path, Path]:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    folder = Path(HF_ASSETS_CACHE, "scriptkb", f"{_DEFAULT_REVISION}-int8")
    model, tokenizer = folder / "model.onnx", folder / _TOKENIZER
    if not (model.exists() and tokenizer.exists()):
        from kb.text.quantisation import quantise

        _write_whole(
            tokenizer, _from_hub(DEFAULT_ENCODER, _TOKENIZER, _DEFAULT_REVISION).read_bytes()
        )
        _write_whole(model, quantise(_from_hub(DEFAULT_ENCODER, _MODEL, _DEFAULT_REVISION)))
    return model, tokenizer


def _write_whole(path: Path, data: bytes) -> None:
    """Another process never sees half a file."""
    partial = path.with_name(uuid4().hex)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(data)
        os.replace(partial, path)
    except OSError as error:
        raise SetupError(
            f"The encoder can't be kept in {path.parent}: {error.strerror}. "
            "Set HF_HOME to a folder that you can write to."
        ) from error


def _from_hub(name: str, filename: str, revision: str | None = None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, filename, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(name, filename, revision=revision))
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise SetupError(
            f"The encoder {name!r} is no folder, and its {filename} can't be downloaded from "
            f"huggingface.co: {str(error).strip().splitlines()[0]}"
        ) from error
