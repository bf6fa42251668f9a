"""Counting how often writers put each two events in each order."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from kb.arrays import Array, Floats, Ints, Runs, rows_by
from kb.index import UNASSIGNED

_MOST_PAIRS = 1 << 20
_SHORT = 40  # steps, up to which finding the pairs takes longer than counting them
_kept_pairs = cache(np.triu_indices)


def first_occurrences(sequences: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Return each sequence's events by first occurrence, end to end, and the sequence of each."""
    runs = Runs.of(sequences)
    firsts = runs.firsts[runs.values[runs.firsts] != UNASSIGNED]
    return runs.values[firsts].astype(int, copy=False), runs.owners[firsts]


def order_counts(sequences: Sequence[Ints], weights: Floats | None = None, size: int = 0) -> Array:
    """How many sequences first have the row's event, then the column's.

    The diagonal counts the sequences that have the event at all. With `weights`, each sequence
    counts as much as its weight. There are at least `size` events.
    """
    sequences = Runs.of(sequences)
    size = max(size, 1 + int(sequences.values.max(initial=UNASSIGNED)))
    counts = np.zeros((size, size), np.int32 if weights is None else np.float64)
    for numbers, paths in paths_by_length(sequences):
        earlier, later = pairs_of_places(paths.shape[1], 0)
        cells = (paths[:, earlier] * size + paths[:, later]).ravel()
        votes = None if weights is None else np.repeat(weights[numbers], len(earlier))
        counts += np.bincount(cells, votes, counts.size).reshape(counts.shape)
    return counts


def pairs_of_places(length: int, least_distance: int) -> tuple[Ints, Ints]:
    """Return the earlier and the later place of each pair in a sequence of this length."""
    return (_kept_pairs if length <= _SHORT else np.triu_indices)(length, least_distance)


def resampled(sequences: Sequence[Ints], weights: Floats | None) -> Sequence[Ints]:
    """Return as many sequences again, each about as often as its weight asks."""
    if weights is None:
        return sequences
    # Equal weights stand together, so that rounding is fair to each kind as a whole.
    order = np.argsort(weights, kind="stable")
    reached = np.rint(np.cumsum(weights[order]) / weights.mean()).astype(int)
    return [sequences[n] for n in np.sort(np.repeat(order, np.diff(reached, prepend=0)))]


def paths_by_length(sequences: Sequence[Ints]) -> Iterator[tuple[Ints, Ints]]:
    """Sequences' numbers and their events by first occurrence, in rectangles of bounded size."""
    events, owners = first_occurrences(sequences)
    starts = np.searchsorted(owners, np.arange(len(sequences) + 1))
    for length, numbers in enumerate(rows_by(np.diff(starts))):
        most = max(1, _MOST_PAIRS // max(1, length**2))
        for start in range(0, len(numbers) if length else 0, most):
            some = numbers[start : start + most]
            yield some, events[starts[some, None] + np.arange(length)]
