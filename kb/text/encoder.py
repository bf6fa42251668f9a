"""Sentence embeddings from an ONNX model."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import shake_128
from pathlib import Path
from threading import Lock

import numpy as np

from kb.arrays import Array
from kb.errors import SetupError
from kb.settings import DEFAULT_ENCODER
from kb.text.encoder_files import encoder_files
from kb.text.phrases import Phrases, pack
from kb.text.wording import gist

_loading = Lock()
_TOKENS_PER_BATCH = 512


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
        self._unknown = self._tokenizer.encode("\N{LINEAR B SYLLABLE B008 A}").ids[-2]
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._pool = ThreadPoolExecutor(os.cpu_count())

    def embed(self, texts: Sequence[str]) -> Phrases:
        """Embed one or more texts. Articles cost an eighth of the time and add nothing."""
        gists: dict[str, int] = {}
        rows = [gists.setdefault(gist(text), len(gists)) for text in texts]
        tokens = [self._tokenizer.encode(text).ids for text in gists]
        batches = _batches_of_equal_length(tokens)
        inputs = [[tokens[row] for row in batch] for batch in batches]
        outputs = self._pool.map(self._run, inputs) if inputs[1:] else [self._run(inputs[0])]
        packed = np.concatenate(list(outputs))[np.argsort(np.concatenate(batches))[rows]]
        for row, text in enumerate(texts):
            if not self.can_read(text):
                # The model would put all such texts in one spot. Give each a place of its own.
                noise = shake_128(text.encode()).digest(packed[row].size)
                packed[row] = np.frombuffer(noise, np.int8).reshape(2, -1)
        return Phrases(list(texts), packed)

    def knows(self, word: str) -> bool:
        """Whether the word stands whole in the model's vocabulary."""
        return len(self._tokenizer.encode(word).ids) == 3  # with the two end markers

    def can_read(self, text: str) -> bool:
        """Whether the model can tell this text from others in its script."""
        if text.isascii():
            return True
        letters = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
        foreign = sum(not name.startswith("LATIN") for name in letters)
        if self.name == DEFAULT_ENCODER and foreign > len(letters) / 3:
            return False
        ids = self._tokenizer.encode(text).ids[1:-1]
        return ids.count(self._unknown) <= len(ids) / 3

    def _run(self, tokens: list[list[int]]) -> Array:
        ids = np.array(tokens, dtype=np.int64)
        words = max(1, ids.shape[1] - 2)
        if self.name == DEFAULT_ENCODER:
            ids = ids[:, : 1 + words]  # it does as well without the end marker, in less time
        feeds = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: feeds[name] for name in self._inputs})[0]
        whole = states.mean(axis=1)
        head = states[:, 1 : 1 + min(2, words)].mean(axis=1) - whole / 2
        return pack(np.stack([whole, head], axis=1))


def load_encoder(name: str = DEFAULT_ENCODER) -> Encoder:
    """The process's one encoder of this name, which is a folder or a model on the hub."""
    with _loading:
        return _load(name)


@cache
def _load(name: str) -> Encoder:
    return Encoder(name, *encoder_files(name))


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
