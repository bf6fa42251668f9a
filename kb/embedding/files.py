"""Where an encoder's files come from. The hub is asked only for what is not yet on disk."""

import hashlib
import os
import zlib
from collections.abc import Callable
from functools import cache
from io import BytesIO
from pathlib import Path
from uuid import uuid4

import numpy as np

from kb.errors import EncoderError
from kb.sequences import content_id
from kb.settings import DEFAULT_ENCODER, FULL_ENCODER

DEFAULT_NETWORK = Path(__file__).with_name(f"{DEFAULT_ENCODER}.onnx")
_MODEL, _TOKENIZER = "onnx/model.onnx", "tokenizer.json"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # of the full encoder


def model_and_tokenizer(name: str) -> tuple[Path, Path]:
    """Of a folder, or of a model on the Hugging Face hub."""
    if Path(name).is_dir():
        return Path(name, _MODEL), Path(name, _TOKENIZER)
    if os.path.isabs(name):
        raise EncoderError(
            f"The encoder's folder {name} is missing. Put it back, or choose another encoder: "
            f"kb induce SCENARIO --encoder {DEFAULT_ENCODER}"
        )
    return _from_hub(name, _MODEL), _from_hub(name, _TOKENIZER)


def encoder_version(name: str) -> str | None:
    """Return a text that differs whenever the encoder's embeddings may differ.

    It is the name, followed for the default and for a folder by a hash of the model. A missing
    folder has none.
    """
    if name == DEFAULT_ENCODER:
        return _default_version()
    if not os.path.isabs(name):
        return name
    try:
        files = [Path(name, _TOKENIZER), *sorted(Path(name).glob(f"{_MODEL}*"))]
        hashes = [_file_hash(file, (s := file.stat()).st_ino, s.st_ctime_ns) for file in files]
    except OSError:
        return None
    return f"{name}@{content_id(hashes)}"


@cache
def _default_version() -> str:
    return f"{DEFAULT_ENCODER}@{zlib.crc32(DEFAULT_NETWORK.read_bytes()):08x}"


@cache
def _file_hash(file: Path, inode: int, changed_at: int) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def english_tokenizer() -> Path:
    return _derived(_TOKENIZER, _TOKENIZER, Path.read_bytes)


def word_vectors() -> Path:
    def extracted(model_file: Path) -> bytes:
        import onnx

        weights = {tensor.name: tensor for tensor in onnx.load(model_file).graph.initializer}
        table = BytesIO()
        np.save(table, onnx.numpy_helper.to_array(weights["embeddings.word_embeddings.weight"]))
        return table.getvalue()

    return _derived("words.npy", _MODEL, extracted)


def quantised() -> Path:
    def in_bytes(model_file: Path) -> bytes:
        import onnx

        from kb.embedding.quantisation import quantise

        return quantise(onnx.load(model_file))

    return _derived("model.onnx", _MODEL, in_bytes)


def _derived(name: str, source: str, derive: Callable[[Path], bytes]) -> Path:
    """A file that is made once from one of the full encoder's, and kept in the hub's cache."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    path = Path(HF_ASSETS_CACHE, "scriptkb", f"{_REVISION}-int8", name)
    if not path.exists():
        _write_whole(path, derive(_from_hub(FULL_ENCODER, source, _REVISION)))
    return path


def _write_whole(path: Path, data: bytes) -> None:
    """Another process never sees half a file."""
    partial = path.with_name(uuid4().hex)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(data)
        os.replace(partial, path)
    except OSError as error:
        raise EncoderError(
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
        raise EncoderError(
            f"The encoder {name!r} is no folder, and its {filename} can't be downloaded from "
            f"huggingface.co: {str(error).strip().splitlines()[0]}"
        ) from error
