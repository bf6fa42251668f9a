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
_MOST_DAMPING = 0.32
_HALF_DAMPED_VARIANCE = 0.01
_BUCKET_BITS = 10


@dataclass(frozen=True)
class _View:
    """One kind of vector, centred on the scenario and perhaps partly whitened."""

    weight: float
    centre: Floats
    damping: Floats | None

    @classmethod
    def fit(cls, weight: float, vectors: Floats, whiten: bool = False) -> Self:
        centre = _CENTRING * vectors.sum(axis=0) / (len(vectors) + 3)
        return cls(weight, centre, _damping(unit(vectors - centre)) if whiten else None)

    def of(self, vectors: Floats) -> Floats:
        centred = vectors - self.centre
        if self.damping is not None:
            centred -= centred @ self.damping
        return rounded(unit(centred, self.weight**0.5))


def _damping(vectors: Floats) -> Floats:
    """The matrix that takes 0.32 · v / (v + 0.01) of an axis with variance v."""
    from scipy.linalg import inv  # unlike NumPy's, it stays in single precision

    rows = vectors / (len(vectors) * _HALF_DAMPED_VARIANCE) ** 0.5
    one = np.eye(min(rows.shape), dtype=rows.dtype)
    if len(rows) < rows.shape[1]:  # the same, by Woodbury's identity
        return _MOST_DAMPING * rows.T @ inv(one + rows @ rows.T) @ rows
    return _MOST_DAMPING * (one - inv(one + rows.T @ rows))


class _Meaning:
    """The whole embedding and the head."""

    def __init__(self, exemplars: Phrases, whiten: bool) -> None:
        whole, heads = exemplars.vectors, exemplars.heads
        self._whole = _View.fit(_WHOLE_WEIGHT, whole, whiten)
        self._head = _View.fit(_HEAD_WEIGHT, heads, whiten)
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

    def __init__(self, exemplars: Phrases, whiten: bool = False) -> None:
        self.exemplars = exemplars
        self.rows = {text: row for row, text in enumerate(exemplars.texts)}
        self._whiten = whiten

    def __reduce__(self) -> tuple[type[Self], tuple[Phrases, bool]]:
        """A worker sends back the exemplars, not the far larger features."""
        return type(self), (self.exemplars, self._whiten)

    def whitened(self) -> "WordingSpace":
        """With less weight on the directions in which the exemplars vary most."""
        space = WordingSpace(self.exemplars, whiten=True)
        space._spelling = self._spelling
        return space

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
        return _Meaning(self.exemplars, self._whiten)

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
