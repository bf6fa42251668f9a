"""Sentence embeddings from an ONNX model."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from kb.arrays import Array, Floats, unit
from kb.errors import SetupError
from kb.text.phrases import Phrases

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
_PINNED_REVISIONS = {DEFAULT_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9"}
_TOKENS_PER_BATCH = 1024


class Encoder:
    """Mean-pools a transformer's states. A text's embedding never depends on its batch."""

    def __init__(self, name: str, model_file: Path, tokenizer_file: Path) -> None:
        # ONNX Runtime reports usage over the network unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        self.name = name
        try:
            tokenizer = Tokenizer.from_file(str(tokenizer_file))
            options = onnxruntime.SessionOptions()
            # One batch to a core beats all cores on one batch.
            options.intra_op_num_threads = 1
            self._session = onnxruntime.InferenceSession(
                model_file, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # neither library has a base class for its errors
            raise SetupError(f"The encoder {name!r} can't be loaded: {error}") from error
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._pool = ThreadPoolExecutor(os.cpu_count())

    def embed(self, texts: Sequence[str]) -> Phrases:
        """Embed one or more texts."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        batches = _batches_of_equal_length(tokens)
        pooled = self._pool.map(self._pool_states, ([tokens[i] for i in b] for b in batches))
        vectors = np.concatenate(list(pooled))[np.argsort(np.concatenate(batches))]
        # Rounded here as for storage, so a stored embedding equals a fresh one.
        return Phrases(list(texts), unpack(pack(vectors)))

    def _pool_states(self, tokens: list[list[int]]) -> Floats:
        ids = np.array(tokens, dtype=np.int64)
        feeds = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: feeds[name] for name in self._inputs})[0]
        return states.mean(axis=1)


def pack(vectors: Floats) -> Array:
    """Keep each vector's direction in one byte per dimension."""
    return np.rint(127 * vectors / np.abs(vectors).max(axis=-1, keepdims=True)).astype(np.int8)


def unpack(packed: Array) -> Floats:
    return unit(packed.astype(np.float32))


@cache
def load_encoder(name: str = DEFAULT_ENCODER) -> Encoder:
    """The encoder in a folder or on the Hugging Face hub, which is asked only the first time."""
    return Encoder(name, _file(name, "onnx/model.onnx"), _file(name, "tokenizer.json"))


def _file(name: str, filename: str) -> Path:
    if Path(name).is_dir():
        return Path(name, filename)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    revision = _PINNED_REVISIONS.get(name)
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


def _batches_of_equal_length(tokens: list[list[int]]) -> list[list[int]]:
    """Row numbers in batches that need no padding, which would cost time and exactness."""
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)
    batches = []
    for length, rows in sorted(by_length.items(), reverse=True):
        size = max(1, _TOKENS_PER_BATCH // length)
        batches += [rows[start : start + size] for start in range(0, len(rows), size)]
    return batches
