"""Strict partial orders as Boolean matrices, in which the row comes before the column."""

from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter
from heapq import heappop, heappush

import numpy as np

from kb.arrays import Array, Floats


def closure(edges: Iterable[tuple[int, int]], banned: Array) -> Array:
    """Take edges in turn, leaving out each that would close a cycle or imply a banned order."""
    size = len(banned)
    # Sets of events are integers, one bit an event. Each event is in its own two sets.
    later = [1 << event for event in range(size)]
    earlier = list(later)
    forbidden = [int.from_bytes(np.packbits(row, bitorder="little"), "little") for row in banned]
    for source, target in edges:
        if later[source] >> target & 1 or later[target] >> source & 1:
            continue
        sources = list(_members(earlier[source] & ~earlier[target]))
        targets = later[target]
        if any(forbidden[event] & targets & ~later[event] for event in sources):
            continue
        for event in _members(targets & ~later[source]):
            earlier[event] |= earlier[source]
        for event in sources:
            later[event] |= targets
    before = np.zeros((size, size), bool)
    for event in range(size):
        before[event, list(_members(later[event] ^ 1 << event))] = True
    return before


def transitive_reduction(before: Array) -> Array:
    """Return the fewest edges that imply a closed order."""
    steps = before.astype(np.float32)
    return before & (steps @ steps == 0)


def timeline(before: Array, ranker_log_odds: Floats) -> Floats:
    """Return each event's position from 0 to 1: the ranker's, swapped where an edge disagrees."""
    if len(before) < 2:
        return np.zeros(len(before))
    scores = ranker_log_odds.mean(axis=0, dtype=np.float64)
    sorter = TopologicalSorter(
        {e: np.flatnonzero(before[:, e]).tolist() for e in range(len(before))}
    )
    sorter.prepare()
    ready: list[tuple[float, int]] = []
    order = []
    while sorter.is_active():
        for event in sorter.get_ready():
            heappush(ready, (scores[event], event))
        order.append(heappop(ready)[1])
        sorter.done(order[-1])
    # The ramp keeps equal scores apart.
    places = np.sort(scores) + np.linspace(0, 0.01 * max(np.ptp(scores), 1), len(scores))
    positions = np.empty(len(scores))
    positions[order] = (places - places[0]) / np.ptp(places)
    return positions


def _members(events: int) -> Iterator[int]:
    while events:
        lowest = events & -events
        yield lowest.bit_length() - 1
        events ^= lowest
