"""Counting how often writers put each two events in each order."""

from collections.abc import Iterator

import numpy as np

from kb.arrays import Ints, rows_by
from kb.index import UNASSIGNED

_MOST_PAIRS = 1 << 20


def first_occurrences(events: Ints) -> Ints:
    firsts = dict.fromkeys(events.tolist())
    firsts.pop(UNASSIGNED, None)
    return np.array(list(firsts), int)


def order_counts(sequences: list[Ints]) -> Ints:
    """How many sequences first have the row's event, then the column's.

    The diagonal counts the sequences that have the event at all.
    """
    size = 1 + int(np.concatenate(sequences).max(initial=UNASSIGNED))
    counts = np.zeros((size, size), np.int32)
    for _, paths in paths_by_length(sequences):
        earlier, later = np.triu_indices(paths.shape[1])
        cells = (paths[:, earlier] * size + paths[:, later]).ravel()
        counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
    return counts


def paths_by_length(sequences: list[Ints]) -> Iterator[tuple[Ints, Ints]]:
    """Sequences' numbers and their events by first occurrence, in rectangles of bounded size."""
    paths = [first_occurrences(sequence) for sequence in sequences]
    for length, numbers in enumerate(rows_by(np.array([len(path) for path in paths]))):
        most = max(1, _MOST_PAIRS // max(1, length**2))
        for start in range(0, len(numbers) if length else 0, most):
            some = numbers[start : start + most]
            yield some, np.array([paths[number] for number in some])
