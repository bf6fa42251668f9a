"""How alike two wordings are within one scenario."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kb.arrays import Floats, unit
from kb.text.phrases import Phrases

_WEIGHTS = 0.6, 0.2, 0.2  # whole, head, characters
# With none of the mean removed all steps about buses look alike; with all, tiny scenarios break.
_CENTRING = 0.7
_VARIANCE_FLOOR = 0.002
_BUCKET_BITS = 10


@dataclass(frozen=True)
class _View:
    """One kind of vector, centred on the scenario and perhaps partly whitened."""

    centre: Floats
    damped: Floats | None

    @classmethod
    def fit(cls, vectors: Floats, whitening: float) -> Self:
        centre = _CENTRING * vectors.sum(axis=0) / (len(vectors) + 3)
        if not whitening:
            return cls(centre, None)
        from scipy.linalg import eigh  # unlike NumPy's, it stays in single precision

        # Each axis is scaled by (1 + variance / floor) ** −whitening. Only the axes that the rows
        # span are changed, and few rows give them sooner by their own Gram matrix.
        rows = unit(vectors - centre) / len(vectors) ** 0.5
        few = len(rows) < rows.shape[1]
        variances, axes = eigh(rows @ rows.T if few else rows.T @ rows, driver="evd")
        variances = np.maximum(variances, 1e-7)
        axes = rows.T @ axes / np.sqrt(variances) if few else axes
        shrinkage = 1 - (1 + variances / _VARIANCE_FLOOR) ** -whitening
        return cls(centre, axes * np.sqrt(shrinkage))

    def of(self, vectors: Floats) -> Floats:
        centred = vectors - self.centre
        if self.damped is not None:
            centred -= centred @ self.damped @ self.damped.T
        return unit(centred)


class Space:
    """Features whose dot product is a weighted mean of three cosines.

    They compare the whole embedding, the head, and character 3- and 4-gram TF-IDF. Everything
    is derived from the exemplars, so they are all that a model has to store.
    """

    def __init__(self, exemplars: Phrases, whitening: float = 0.0) -> None:
        self.exemplars = exemplars
        self._whitening = whitening
        self._fit: tuple[Floats, list[_View], Floats] | None = None

    def __reduce__(self) -> tuple[type[Self], tuple[Phrases, float]]:
        """A cluster's worker sends back the exemplars, not the far larger features."""
        return type(self), (self.exemplars, self._whitening)

    def release(self) -> None:
        """Free the features. They are computed again if they are needed."""
        self._fit = None

    def features(self, phrases: Phrases) -> Floats:
        if phrases.texts == self.exemplars.texts:
            return self.exemplar_features
        return self._features(phrases, character_grams(phrases.texts))

    def similarity(self, phrases: Phrases) -> Floats:
        """Of each phrase to each exemplar, up to 1."""
        return self.features(phrases) @ self.exemplar_features.T

    @property
    def exemplar_features(self) -> Floats:
        return self._fitted[2]

    @property
    def _fitted(self) -> tuple[Floats, list[_View], Floats]:
        """The grams' IDF, the views and the exemplars' features. Many questions need none."""
        # Not `cached_property`, whose lock in Python 3.11 all instances share.
        if self._fit is None:
            grams = character_grams(self.exemplars.texts)
            holders = np.count_nonzero(grams, axis=0).astype(np.float32)
            idf = 1 + np.log((1 + len(grams)) / (1 + holders))
            kinds = self.exemplars.vectors, self.exemplars.heads, unit(grams * idf)
            views = list(map(_View.fit, kinds, (self._whitening, self._whitening, 0)))
            self._fit = idf, views, _joined(views, kinds)
        return self._fit

    def _features(self, phrases: Phrases, grams: Floats) -> Floats:
        idf, views, _ = self._fitted
        return _joined(views, (phrases.vectors, phrases.heads, unit(grams * idf)))


def _joined(views: list[_View], kinds: tuple[Floats, ...]) -> Floats:
    parts = zip(_WEIGHTS, views, kinds, strict=True)
    return np.hstack([weight**0.5 * view.of(kind) for weight, view, kind in parts])


def character_grams(texts: list[str]) -> Floats:
    """Counts of the 3- and 4-grams within each text's words, hashed into buckets."""
    joined = "".join(f" {text} " for text in texts) + "   "
    codes = np.frombuffer(joined.encode("utf-32-le"), np.uint32)
    rows = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])
    a, b, c, d = (codes[shift : shift + len(rows)] for shift in range(4))
    mixer = np.uint32(2654435761)  # Knuth's multiplicative hash
    three = ((a * mixer + b) * mixer + c) * mixer
    four = (three + d) * mixer
    has_three = b != ord(" ")
    has_four = has_three & (c != ord(" "))
    buckets = np.concatenate([three[has_three], four[has_four]]) >> (32 - _BUCKET_BITS)
    cells = (np.concatenate([rows[has_three], rows[has_four]]) << _BUCKET_BITS) + buckets
    counts = np.bincount(cells, minlength=len(texts) << _BUCKET_BITS)
    return counts.reshape(len(texts), -1).astype(np.float32)
