"""Sentence embeddings from an ONNX model, and a memory of those that were computed."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import shake_128
from pathlib import Path
from threading import Lock

import numpy as np

from kb.arrays import Array, Floats, Ints
from kb.embedding import calibration, files
from kb.embedding.networks import ScriptNetwork, Transformer
from kb.embedding.phrases import Phrases, pack
from kb.english.wording import without_fillers
from kb.errors import EncoderError
from kb.limits import usable_cores
from kb.settings import DEFAULT_ENCODER, ENGLISH_ENCODERS, FULL_ENCODER, current_encoder

_loading = Lock()
_TOKENS_PER_BATCH = 256


class Encoder:
    """A text's embedding never depends on its batch."""

    def __init__(
        self,
        name: str,
        network: Callable[[Ints], Floats],
        tokenizer_file: Path,
        most_tokens: int | None = None,
    ) -> None:
        from tokenizers import Tokenizer, Truncation

        self.name = name
        self._network = network
        tokenizer = Tokenizer.from_file(str(tokenizer_file))
        tokenizer.padding = None
        if most_tokens and (
            not tokenizer.truncation or tokenizer.truncation.max_length > most_tokens
        ):
            tokenizer.truncation = Truncation(max_length=most_tokens)
        self._tokenizer = tokenizer.compile()
        self._unknown = self._tokenizer.encode("\N{LINEAR B SYLLABLE B008 A}").ids[-2]
        self._map: Callable[..., Iterator[Array]] = ThreadPoolExecutor(usable_cores()).map

    def use_one_core(self) -> None:
        """For a worker, beside which others use the other cores."""
        self._map = map

    def calibrate(self, weights: Floats) -> None:
        """Give vectors in the default encoder's space from now on."""
        self._network = calibration.Calibrated(self._network, weights)

    def embed(self, texts: Sequence[str]) -> Phrases:
        """Embed one or more texts. Articles cost an eighth of the time and add nothing."""
        stripped: dict[str, int] = {}
        rows = [stripped.setdefault(without_fillers(text), len(stripped)) for text in texts]
        tokens = [self._tokenizer.encode(text).ids for text in stripped]
        batches = _batches_of_equal_length(tokens)
        inputs = [[tokens[row] for row in batch] for batch in batches]
        outputs = self._map(self._run, inputs) if inputs[1:] else [self._run(inputs[0])]
        packed = np.concatenate(list(outputs))[np.argsort(np.concatenate(batches))[rows]]
        for row, text in enumerate(texts):
            if not self.can_read(text):
                # The model would put all such texts in one spot. Give each a place of its own.
                noise = shake_128(text.encode()).digest(packed[row].size)
                packed[row] = np.frombuffer(noise, np.int8).reshape(packed[row].shape)
        return Phrases(list(texts), packed)

    def tokens(self, text: str) -> list[int]:
        """Return a text's tokens, between the two end markers."""
        return self._tokenizer.encode(text).ids

    def knows(self, word: str) -> bool:
        """Whether the word stands whole in the model's vocabulary."""
        return len(self._tokenizer.encode(word).ids) == 3  # with the two end markers

    def can_read(self, text: str) -> bool:
        """Whether the model can tell this text from others in its script."""
        if text.isascii():
            return True
        letters = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
        foreign = sum(not name.startswith("LATIN") for name in letters)
        if self.name in ENGLISH_ENCODERS and foreign > len(letters) / 3:
            return False
        ids = self._tokenizer.encode(text).ids[1:-1]
        return ids.count(self._unknown) <= len(ids) / 3

    def _run(self, tokens: list[list[int]]) -> Array:
        return pack(self._network(np.array(tokens, dtype=np.int64)))


def load_encoder(name: str = DEFAULT_ENCODER) -> Encoder:
    """The process's one encoder of this name, which is the default, a folder or a hub model."""
    name = current_encoder(name)
    with _loading:
        return _load(name, files.encoder_version(name))


@cache
def _load(name: str, version: str | None) -> Encoder:
    encoder = plain_encoder(name)
    if name != DEFAULT_ENCODER:
        encoder.calibrate(files.calibration(version or "", lambda: calibration.fit(encoder.embed)))
    return encoder


def plain_encoder(name: str) -> Encoder:
    """Return a new encoder that gives the model's own vectors, on which no threshold was fitted."""
    try:
        if name == DEFAULT_ENCODER:
            network = ScriptNetwork(files.DEFAULT_NETWORK, files.word_vectors())
            return Encoder(name, network, files.english_tokenizer())
        if name == FULL_ENCODER:  # it does as well without the end marker, in less time
            transformer = Transformer(files.quantised(), end_marker=False)
            return Encoder(name, transformer, files.english_tokenizer())
        model, tokenizer = files.model_and_tokenizer(name)
        return Encoder(name, Transformer(model), tokenizer, files.most_tokens(name))
    except EncoderError:
        raise
    except Exception as error:  # the libraries have no base class for their errors
        raise EncoderError(f"The encoder {name!r} can't be loaded: {error}") from error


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


_MOST_RECENT = 10_000
_recent: dict[Encoder, "EmbeddingMemory"] = {}


class EmbeddingMemory:
    """An encoder that embeds each distinct text once."""

    def __init__(self, encoder: Encoder, known: Phrases | None = None) -> None:
        self._encoder = encoder
        self._packed: dict[str, Array] = {}
        if known is not None:
            self._remember(known)

    def __len__(self) -> int:
        return len(self._packed)

    def embed(self, texts: list[str]) -> Phrases:
        if new := [text for text in dict.fromkeys(texts) if text not in self._packed]:
            self._remember(self._encoder.embed(new))
        return Phrases(texts, np.array([self._packed[text] for text in texts]))

    def _remember(self, phrases: Phrases) -> None:
        self._packed.update(zip(phrases.texts, phrases.packed, strict=True))


def recent_embeddings(name: str) -> EmbeddingMemory:
    """The process's memory of the phrases that it was lately asked about."""
    encoder = load_encoder(name)
    if encoder not in _recent or len(_recent[encoder]) > _MOST_RECENT:
        _recent[encoder] = EmbeddingMemory(encoder)
    return _recent[encoder]
