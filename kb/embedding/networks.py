"""The ONNX networks that turn rows of tokens, all of one length, into the views of `Phrases`."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from kb.arrays import Floats, Ints


class Transformer:
    """Any sentence encoder whose states are mean-pooled."""

    def __init__(self, model_file: Path, end_marker: bool = True) -> None:
        self._session = session(model_file)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._end_marker = end_marker

    def __call__(self, tokens: Ints) -> Floats:
        words = _words(tokens)
        ids = tokens if self._end_marker else tokens[:, : words.stop]
        feeds = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: feeds[name] for name in self._inputs})[0]
        whole = states.mean(axis=1)
        return np.stack([whole, states[:, words][:, :2].mean(axis=1) - whole / 2], axis=1)


class ScriptNetwork:
    """Two small layers over all-MiniLM-L6-v2's word vectors, trained on the library's scripts."""

    def __init__(self, model_file: Path, word_vectors: Path) -> None:
        self._session = session(model_file)
        self._word_vectors = np.asarray(np.load(word_vectors, mmap_mode="r"))

    def __call__(self, tokens: Ints) -> Floats:
        return self._session.run(None, {"words": self._word_vectors[tokens[:, _words(tokens)]]})[0]


def _words(tokens: Ints) -> slice:
    """Between the two markers. In a text with no token, the end marker stands in."""
    return slice(1, max(2, tokens.shape[1] - 1))


def runtime() -> Any:
    """Return the module `onnxruntime`."""
    # It reports usage over the network unless this is set before it loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


def session(model_file: Path) -> Any:
    """Return an ONNX network, ready to run on one core."""
    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # one batch to a core beats all cores on one batch
    return onnxruntime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])
