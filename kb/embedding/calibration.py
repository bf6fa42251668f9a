"""Another encoder's vectors, moved into the default's space so that its thresholds carry over.

Encoders differ in the spread of their cosines: e5's all lie between 0.7 and 1. A ridge regression
on a fixed sample of wordings maps each encoder's views to the default's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kb.arrays import Floats, Ints, rounded, unit
from kb.embedding.phrases import Phrases, unpack

REFERENCE = Path(__file__).with_name("reference.npz")  # made by `training/reference.py`
_RIDGE = 1.5
_WEIGHT_STEP = 2.0**-16


@dataclass(frozen=True)
class Calibrated:
    """A network whose views are mapped by the weights that `fit` gave for it."""

    network: Callable[[Ints], Floats]
    weights: Floats

    def __call__(self, tokens: Ints) -> Floats:
        # Both factors are rounded, so their product is exact and doesn't vary with the batch.
        own = rounded(unit(self.network(tokens))).reshape(len(tokens), -1).astype(float)
        slopes, offset, centre = self.weights[:-2], self.weights[-2], self.weights[-1]
        moved = np.tensordot(own, slopes, 1) + offset
        # A regression shrinks its answers toward their centre. This restores their spread.
        return unit(moved) * np.sqrt(1 - np.vecdot(centre, centre))[:, None] + centre


def fit(embed: Callable[[list[str]], Phrases]) -> Floats:
    """Return the weights for an encoder: a row for each input, an offset, the default's centre."""
    with np.load(REFERENCE) as reference:
        texts, wanted = reference["texts"].tolist(), unpack(reference["packed"]).astype(float)
    own = unpack(embed(texts).packed).astype(float)
    mean, centre = own.mean(axis=0), wanted.mean(axis=0)
    spread = np.sqrt(own.var(axis=0).sum(axis=1, keepdims=True)).clip(min=1e-6)
    inputs = ((own - mean) / spread).reshape(len(texts), -1)
    gram = inputs.T @ inputs + _RIDGE * np.eye(inputs.shape[1])
    slopes = np.linalg.solve(gram, inputs.T @ (wanted - centre).reshape(len(texts), -1))
    slopes = slopes.reshape(*mean.shape, -1) / spread[..., None]
    slopes = np.rint(slopes.reshape(-1, *centre.shape) / _WEIGHT_STEP) * _WEIGHT_STEP
    return np.concatenate([slopes, [-np.tensordot(mean.ravel(), slopes, 1), centre]])
