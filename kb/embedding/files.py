"""Where an encoder's files come from. The hub is asked only for what is not yet on disk."""

import hashlib
import json
import logging
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np

from kb.arrays import Floats
from kb.assets import asset, kept, write_whole
from kb.embedding.calibration import REFERENCE
from kb.errors import EncoderError
from kb.sequences import content_id
from kb.settings import DEFAULT_ENCODER, FULL_ENCODER

log = logging.getLogger("kb")

DEFAULT_NETWORK = Path(__file__).with_name(f"{DEFAULT_ENCODER}.onnx")
_MODEL, _TOKENIZER = "onnx/model.onnx", "tokenizer.json"
_WEIGHTS, _CONFIG = "model.safetensors", "config.json"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # of the full encoder
_DERIVED, _WORDS = f"{_REVISION}-int8", "words.npy"


def model_and_tokenizer(name: str) -> tuple[Path, Path]:
    """Return the ONNX network and the tokenizer of a folder, or of a model on the hub."""
    if os.path.isabs(name) and not Path(name).is_dir():
        raise EncoderError(
            f"The encoder's folder {name} is missing. Put it back, or choose another encoder: "
            f"kb induce SCENARIO --encoder {DEFAULT_ENCODER}"
        )
    model = _on_disk(name, _MODEL) or _on_disk(name, _WEIGHTS) or _download_model(name)
    if model.name == _WEIGHTS:
        model = _converted(model, _file_of(name, _CONFIG))
    return model, _file_of(name, _TOKENIZER)


def most_tokens(name: str) -> int:
    """Return how many tokens a model has places for. One without a config is taken for BERT."""
    config = _on_disk(name, _CONFIG)
    settings = json.loads(config.read_bytes()) if config else {}
    return settings.get("max_position_embeddings", 512) - 2  # RoBERTa leaves two places unused


def encoder_version(name: str) -> str | None:
    """Return a text that differs whenever the encoder's embeddings may differ.

    It is the name, and a hash of what decides them: the default's network, or else the reference
    that an encoder is calibrated on and the model in its folder. A missing folder has none.
    """
    if name == DEFAULT_ENCODER:
        return f"{name}@{_checksum(DEFAULT_NETWORK)}"
    hashes = [name]
    if os.path.isabs(name):
        folder = Path(name)
        try:
            models = sorted(folder.glob(f"{_MODEL}*")) or [folder / _WEIGHTS, folder / _CONFIG]
            hashes = [
                _file_hash(file, (s := file.stat()).st_ino, s.st_ctime_ns)
                for file in (folder / _TOKENIZER, *models)
            ]
        except OSError:
            return None
    return f"{name}@{content_id([*hashes, _checksum(REFERENCE)])}"


def calibration(version: str, fit: Callable[[], Floats]) -> Floats:
    """Return the calibration of this version of an encoder, which is fitted once and then kept."""
    path = asset("calibrations", f"{version.rpartition('@')[2]}.npy")
    return np.load(BytesIO(kept(path, lambda: _as_npy(fit()))))


def _as_npy(array: Floats) -> bytes:
    data = BytesIO()
    np.save(data, array)
    return data.getvalue()


@cache
def _checksum(file: Path) -> str:
    return f"{zlib.crc32(file.read_bytes()):08x}"


@cache
def _file_hash(file: Path, inode: int, changed_at: int) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def is_default_on_disk() -> bool:
    """Say whether the default encoder can be loaded without a download."""
    return all(asset(_DERIVED, name).exists() for name in (_TOKENIZER, _WORDS))


def english_tokenizer() -> Path:
    return _derived(_TOKENIZER, _TOKENIZER, Path.read_bytes)


def word_vectors() -> Path:
    def extracted(model_file: Path) -> bytes:
        import onnx

        weights = {tensor.name: tensor for tensor in onnx.load(model_file).graph.initializer}
        return _as_npy(onnx.numpy_helper.to_array(weights["embeddings.word_embeddings.weight"]))

    return _derived(_WORDS, _MODEL, extracted)


def quantised() -> Path:
    def in_bytes(model_file: Path) -> bytes:
        import onnx

        from kb.embedding.quantisation import quantise

        return quantise(onnx.load(model_file))

    return _derived("model.onnx", _MODEL, in_bytes)


def _derived(name: str, source: str, derive: Callable[[Path], bytes]) -> Path:
    """A file that is made once from one of the full encoder's, and kept in the hub's cache."""
    path = asset(_DERIVED, name)
    if not path.exists():
        write_whole(path, derive(_file_of(FULL_ENCODER, source, _REVISION)))
    return path


def _converted(weights: Path, config: Path) -> Path:
    status = weights.stat()
    key = content_id([str(weights.resolve()), str(status.st_size), str(status.st_ctime_ns)])
    if not (path := asset("converted", f"{key}.onnx")).exists():
        from kb.embedding.bert import bert_as_onnx

        write_whole(path, bert_as_onnx(weights, config))
    return path


def _download_model(name: str) -> Path:
    """Fetch a model's ONNX network or, where it publishes none, its weights."""
    with suppress(EncoderError):
        _file_of(name, _CONFIG)  # for `most_tokens`
    try:
        return _file_of(name, _MODEL)
    except EncoderError:
        with suppress(EncoderError):
            return _file_of(name, _WEIGHTS)
        raise


def _on_disk(name: str, filename: str, revision: str | None = None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        return Path(name, filename) if Path(name, filename).exists() else None
    cached = try_to_load_from_cache(name, filename, revision=revision)
    return Path(cached) if isinstance(cached, str) else None


def _file_of(name: str, filename: str, revision: str | None = None) -> Path:
    from huggingface_hub import hf_hub_download

    if found := _on_disk(name, filename, revision):
        return found
    if Path(name).is_dir():
        raise EncoderError(f"The encoder's folder {name} has no {filename}.")
    _announce(name)
    try:
        return Path(hf_hub_download(name, filename, revision=revision))
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise EncoderError(
            f"The encoder {name!r} is no folder, and its {filename} can't be downloaded from "
            f"huggingface.co: {str(error).strip().splitlines()[0]}"
        ) from error


@cache
def _announce(name: str) -> None:
    log.warning("Downloading the encoder %s from huggingface.co. It is kept for next time.", name)
