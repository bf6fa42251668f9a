"""How alike two wordings are within one scenario."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kb.arrays import Floats, owners_of, rounded, unit
from kb.embedding.phrases import Phrases

_WHOLE_WEIGHT, _HEAD_WEIGHT, _SPELLING_WEIGHT = 0.6, 0.2, 0.2
# With none of the mean removed all steps about buses look alike; with all, tiny scenarios break.
_CENTRING = 0.7
_BUCKET_BITS = 10


@dataclass(frozen=True)
class _View:
    """One kind of vector, centred on the scenario."""

    weight: float
    centre: Floats

    @classmethod
    def fit(cls, weight: float, vectors: Floats) -> Self:
        return cls(weight, _CENTRING * vectors.sum(axis=0) / (len(vectors) + 3))

    def of(self, vectors: Floats) -> Floats:
        return rounded(unit(vectors - self.centre, self.weight**0.5))


class _Meaning:
    """The whole embedding and the head."""

    def __init__(self, exemplars: Phrases) -> None:
        whole, heads = exemplars.vectors, exemplars.heads
        self._whole = _View.fit(_WHOLE_WEIGHT, whole)
        self._head = _View.fit(_HEAD_WEIGHT, heads)
        self.exemplars = np.hstack([self._whole.of(whole), self._head.of(heads)])

    def of(self, phrases: Phrases) -> Floats:
        return np.hstack([self._whole.of(phrases.vectors), self._head.of(phrases.heads)])


class _Spelling:
    """TF-IDF of character 3- and 4-grams."""

    def __init__(self, texts: list[str]) -> None:
        grams = character_grams(texts)
        self._idf = 1 + np.log((1 + len(grams)) / (1 + (grams > 0).sum(axis=0, dtype=np.float32)))
        weighted = unit(grams * self._idf)
        self._view = _View.fit(_SPELLING_WEIGHT, weighted)
        self.exemplars = self._view.of(weighted)

    def of(self, texts: list[str]) -> Floats:
        return self._view.of(unit(character_grams(texts) * self._idf))

    @cached_property
    def among_exemplars(self) -> Floats:
        return self.exemplars @ self.exemplars.T


class WordingSpace:
    """Features whose dot product is a weighted mean of three cosines.

    They compare the whole embedding, the head, and the spelling. Everything is derived from the
    exemplars, so they are all that a model has to store.
    """

    def __init__(self, exemplars: Phrases) -> None:
        self.exemplars = exemplars
        self.rows = {text: row for row, text in enumerate(exemplars.texts)}

    def __reduce__(self) -> tuple[type[Self], tuple[Phrases]]:
        """A worker sends back the exemplars, not the far larger features."""
        return type(self), (self.exemplars,)

    def release(self) -> None:
        """Free the features. They are computed again if they are needed."""
        for name in "_meaning", "_spelling":
            vars(self).pop(name, None)

    def features(self, phrases: Phrases) -> Floats:
        if phrases.texts == self.exemplars.texts:
            return np.hstack([self._meaning.exemplars, self._spelling.exemplars])
        return np.hstack([self._meaning.of(phrases), self._spelling.of(phrases.texts)])

    def similarity(self, phrases: Phrases) -> Floats:
        """Of each phrase to each exemplar, up to 1."""
        meaning, spelling = self._meaning, self._spelling
        if phrases.texts == self.exemplars.texts:
            return meaning.exemplars @ meaning.exemplars.T + spelling.among_exemplars
        rows = [self.rows.get(text, -1) for text in phrases.texts]
        if -1 in rows:
            by_spelling = spelling.of(phrases.texts) @ spelling.exemplars.T
            return meaning.of(phrases) @ meaning.exemplars.T + by_spelling
        return meaning.exemplars[rows] @ meaning.exemplars.T + spelling.among_exemplars[rows]

    @cached_property
    def _meaning(self) -> _Meaning:
        return _Meaning(self.exemplars)

    @cached_property
    def _spelling(self) -> _Spelling:
        return _Spelling(self.exemplars.texts)


def character_grams(texts: list[str]) -> Floats:
    """Counts of the 3- and 4-grams within each text's words, hashed into buckets."""
    joined = "".join(f" {text} " for text in texts) + "   "
    codes = np.frombuffer(joined.encode("utf-32-le"), np.uint32)
    rows = owners_of([len(text) + 2 for text in texts])
    a, b, c, d = (codes[shift : shift + len(rows)] for shift in range(4))
    mixer = np.uint32(2654435761)  # Knuth's multiplicative hash
    three = ((a * mixer + b) * mixer + c) * mixer
    four = (three + d) * mixer
    has_three = b != ord(" ")
    has_four = has_three & (c != ord(" "))
    buckets = np.concatenate([three[has_three], four[has_four]]) >> (32 - _BUCKET_BITS)
    cells = (np.concatenate([rows[has_three], rows[has_four]]) << _BUCKET_BITS) + buckets
    counts = np.zeros((len(texts), 1 << _BUCKET_BITS), np.float32)
    np.add.at(counts.ravel(), cells, np.float32(1))
    return counts
