"""Fits a log-linear model of a choice: the weights under which the right options are likeliest."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize

from kb.arrays import Array, Floats, owners_of
from kb.matching.weights import Clues, Weights

# The clues to some choices, and which options are right: a row a choice, and a column an option.
Choices = tuple[Clues, Array]


def or_none(clues: Clues, right: Array, is_none: Array | None = None) -> Choices:
    """Return the choices with one more option, none, whose clues are all zero."""
    last = ~right.any(axis=1) if is_none is None else is_none
    zeros = np.zeros(len(right))
    wider = {
        name: np.column_stack([np.broadcast_to(clue, right.shape), zeros])
        for name, clue in clues.items()
    }
    return wider, np.column_stack([right, last])


def yes_or_no(clues: Clues, is_yes: Array, among: Array | slice = slice(None)) -> Choices:
    """Return the choices that make the fit a logistic regression, on the cases `among`."""
    columns = {
        name: np.broadcast_to(clue, len(is_yes))[among, None] for name, clue in clues.items()
    }
    return or_none(columns, is_yes[among, None])


def fit_choices(examples: Iterable[Choices], penalty: float = 1) -> Weights:
    """Return the weight of each clue. A choice in which no option is right teaches nothing.

    `penalty` is the precision of a normal prior on the weight of a standardised clue.
    """
    names: list[str] = []
    blocks, rights, sizes = [], [], []
    for clues, right in examples:
        names, kept = list(clues), right.any(axis=1)
        stacked = np.stack([np.broadcast_to(clue, right.shape) for clue in clues.values()], axis=2)
        blocks.append(stacked[kept].reshape(-1, len(names)))
        rights.append(right[kept].ravel())
        sizes += [right.shape[1]] * int(kept.sum())
    features, is_right = np.concatenate(blocks).astype(float), np.concatenate(rights)
    spread = features.std(axis=0) + 1e-9
    features /= spread
    choice, starts = owners_of(sizes), np.cumsum([0, *sizes[:-1]])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = features @ weights
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[choice]) + 1e-300
        total, of_right = np.add.reduceat(odds, starts), np.add.reduceat(odds * is_right, starts)
        slope = odds * (1 / total[choice] - is_right / of_right[choice]) @ features
        value = np.log(total / of_right).sum() + penalty * weights @ weights / 2
        return value / len(sizes), (slope + penalty * weights) / len(sizes)

    weights = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x / spread
    return dict(zip(names, weights.round(3).tolist(), strict=True))
