"""Soft alignment: how likely two steps are to be matched, over all monotone matchings."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kb.arrays import Floats, Ints

_BREAK_EVEN = 0.12
_TEMPERATURE = 0.05


def match_probabilities(
    similarity: Floats, sequences: list[Ints], references: list[Ints]
) -> Floats:
    """P(i, j) for each step i of `sequences` and each step j of `references`.

    Sequences index the rows of `similarity`, and references its columns. A matching weighs the
    product of W = exp((similarity − 0.12) / 0.05) over the pairs that it matches.
    """
    # Padding indexes the last row or column, whose weight of zero matches nothing.
    weights = np.pad(np.exp((similarity.astype(np.float64) - _BREAK_EVEN) / _TEMPERATURE), (0, 1))
    shape = sum(map(len, sequences)) + 1, sum(map(len, references)) + 1
    probabilities = np.zeros(shape, np.float32)
    reference_groups = list(_padded_groups(references))
    for rows, steps in _padded_groups(sequences):
        for columns, reference_steps in reference_groups:
            # Axes: slot, reference slot, sequence, reference.
            block = _posteriors(weights[rows[:, None, :, None], columns[None, :, None, :]])
            probabilities[steps[:, None, :, None], reference_steps[None, :, None, :]] = block
    return probabilities[:-1, :-1]


def _posteriors(weights: Floats) -> Floats:
    """P(i, j) = F[i−1, j−1] · W[i, j] · B[i+1, j+1] / F[n, m]."""
    ahead, ahead_scale = _forward(weights)
    behind, behind_scale = _forward(weights[::-1, ::-1])
    scale = ahead_scale[:-1] + behind_scale[-2::-1] - ahead_scale[-1]
    posteriors = ahead[:-1, :-1] * weights
    posteriors *= behind[-2::-1, -2::-1]
    posteriors *= np.exp(np.minimum(scale, 650))[:, None]
    return posteriors


def _forward(weights: Floats) -> tuple[Floats, Floats]:
    """F[i, j] = F[i−1, j] + Σ over k ≤ j of F[i−1, k−1] · W[i, k].

    Each row is divided by its largest entry, the last, whose logarithm is returned beside it.
    """
    slots, reference_slots, *pairs = weights.shape
    table = np.ones((slots + 1, reference_slots + 1, *pairs))
    log_scale = np.zeros((slots + 1, *pairs))
    for i in range(slots):
        row = table[i + 1]
        row[0] = 0
        np.cumsum(table[i, :-1] * weights[i], axis=0, out=row[1:])
        row += table[i]
        log_scale[i + 1] = log_scale[i] + np.log(row[-1])
        row *= 1 / row[-1]
    return table, log_scale


def _padded_groups(sequences: list[Ints]) -> Iterator[tuple[Ints, Ints]]:
    """Sequences of like length as columns, padded with −1: their entries, their step numbers."""
    starts = np.cumsum([0, *map(len, sequences)])
    groups = defaultdict(list)
    for number, sequence in enumerate(sequences):
        groups[int(math.log(max(len(sequence), 4), 1.5))].append(number)
    for members in groups.values():
        entries, steps = np.full((2, max(len(sequences[m]) for m in members), len(members)), -1)
        for column, member in enumerate(members):
            length = len(sequences[member])
            entries[:length, column] = sequences[member]
            steps[:length, column] = np.arange(starts[member], starts[member + 1])
        yield entries, steps
