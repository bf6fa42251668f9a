"""Soft alignment: how likely two steps are to be matched, over all monotone matchings."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from kb.arrays import Floats, Ints

_SHORT = 40
_ROWS_BETWEEN_SCALING = 8


def match_probabilities(
    gains: Floats, sequences: Sequence[Ints], references: Sequence[Ints]
) -> Floats:
    """P(i, j) for each step i of `sequences` and each step j of `references`.

    Sequences index the rows of `gains`, and references its columns. A matching weighs the
    product of W = exp(gain) over the pairs that it matches.
    """
    # Padding indexes the last row or column, whose weight of zero matches nothing.
    weights = np.pad(np.exp(gains), (0, 1))
    groups, row_of_step = _padded_groups(sequences)
    reference_groups, column_of_step = _padded_groups(references)
    # Aligning a corpus to itself, the lower blocks mirror the upper ones.
    mirrored = len(sequences) == len(references) and np.array_equal(gains, gains.T)
    mirrored = mirrored and all(map(np.array_equal, sequences, references))
    blocks: list[list[Floats]] = []
    for number, rows in enumerate(groups):
        blocks.append([above[number].T for above in blocks] if mirrored else [])
        own = weights[rows.ravel()]
        for columns in reference_groups[len(blocks[-1]) :]:
            # Axes: slot, reference slot, sequence, reference.
            pairs = own.take(columns.ravel(), axis=1).reshape(*rows.shape, *columns.shape)
            found = _posteriors(pairs.swapaxes(1, 2).astype(np.float64, order="C")).swapaxes(1, 2)
            blocks[-1].append(found.astype(np.float32, order="C").reshape(rows.size, columns.size))
    return np.block(blocks)[row_of_step].take(column_of_step, axis=1)


def _posteriors(weights: Floats) -> Floats:
    """P(i, j) = F[i−1, j−1] · W[i, j] · B[i+1, j+1] / F[n, m]."""
    ahead, ahead_scale = _forward(weights)
    behind, behind_scale = _forward(weights[::-1, ::-1])
    scale = ahead_scale[:-1] + behind_scale[-2::-1] - ahead_scale[-1] - np.log(ahead[-1, -1])
    posteriors = ahead[:-1, :-1] * weights
    posteriors *= behind[-2::-1, -2::-1]
    posteriors *= np.exp(np.minimum(scale, 650))[:, None]
    return posteriors


def _forward(weights: Floats) -> tuple[Floats, Floats]:
    """F[i, j] = F[i−1, j] + Σ over k ≤ j of F[i−1, k−1] · W[i, k].

    Every few rows, one is divided by its largest entry, the last. The logarithm of all that a row
    has been divided by is returned beside it.
    """
    slots, reference_slots, *pairs = weights.shape
    table = np.empty((slots + 1, reference_slots + 1, *pairs))
    table[0] = 1
    log_scale = np.zeros((slots + 1, *pairs))
    running_sum = np.tri(reference_slots + 1, reference_slots, -1)
    for i in range(slots):
        row, matched = table[i + 1], table[i, :-1] * weights[i]
        if reference_slots <= _SHORT:  # a third of the time of cumsum, but quadratic
            np.matmul(
                running_sum, matched.reshape(reference_slots, -1), out=row.reshape(len(row), -1)
            )
        else:
            row[0] = 0
            np.cumsum(matched, axis=0, out=row[1:])
        row += table[i]
        if i % _ROWS_BETWEEN_SCALING == _ROWS_BETWEEN_SCALING - 1:
            log_scale[i + 1 :] += np.log(row[-1])
            row /= row[-1]
    return table, log_scale


def _padded_groups(sequences: Sequence[Ints]) -> tuple[list[Ints], Ints]:
    """Sequences of like length as columns padded with −1, and each step's place among them all."""
    by_length = defaultdict(list)
    for number, sequence in enumerate(sequences):
        by_length[int(math.log(max(len(sequence), 4), 1.4))].append(number)
    groups: list[Ints] = []
    places: dict[int, Ints] = {}
    for members in by_length.values():
        start = sum(group.size for group in groups)
        groups.append(np.full((max(len(sequences[m]) for m in members), len(members)), -1))
        for column, member in enumerate(members):
            slots = np.arange(len(sequences[member]))
            groups[-1][slots, column] = sequences[member]
            places[member] = start + slots * len(members) + column
    return groups, np.concatenate([places[number] for number in range(len(sequences))])
