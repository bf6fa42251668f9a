"""Events as intervals of a ranker's timeline (Modi and Titov 2014, section 3.1.3)."""

from itertools import pairwise

import numpy as np

from kb.arrays import Floats, Ints
from kb.induction.corpus import Corpus, Grouping
from kb.ranking.ranker import Ranker

_REFERENCE_STEPS = 256
# Rounding error must not part wordings that a ranker can't tell apart.
_DECIMALS = 5


def intervals(corpus: Corpus, ranker: Ranker, granularity: float = 0.0) -> Grouping:
    """Cut the timeline into the fewest intervals that keep each sequence's steps apart.

    Coarser events tolerate some repeats of a sequence in an interval, up to one for every two
    sequences. Finer ones come from further cuts at the widest gaps, up to twice as many.
    """
    places, points = np.unique(timeline(corpus, ranker), return_inverse=True)
    owners: list[set[int]] = [set() for _ in places]
    for number, sequence in enumerate(corpus.sequences):
        for point in points[sequence]:
            owners[point].add(number)
    tolerance = round(max(-granularity, 0) * len(corpus.sequences) / 2)
    boundaries = widen_margins(greedy_boundaries(owners, tolerance), places, owners, tolerance)
    boundaries += _widest_gaps(places, boundaries, round(max(granularity, 0) * len(boundaries)))
    events = np.searchsorted(sorted(boundaries), points, side="right")
    return Grouping([events[sequence] for sequence in corpus.sequences])


def timeline(corpus: Corpus, ranker: Ranker) -> Floats:
    """Each wording's mean log-odds of following a step: for a scoring ranker, its score."""
    reference = corpus.wordings.take(np.concatenate(corpus.sequences)[:_REFERENCE_STEPS])
    return ranker.log_odds(reference, corpus.wordings).mean(axis=0, dtype=float).round(_DECIMALS)


def greedy_boundaries(owners: list[set[int]], tolerance: int = 0) -> list[int]:
    """The points that start a new interval, each as late as it can be.

    `owners` holds, from left to right, the sequences that have a step at each point.
    """
    boundaries = []
    start = _run_length(owners, range(len(owners)), tolerance)
    while start < len(owners):
        boundaries.append(start)
        start += _run_length(owners, range(start, len(owners)), tolerance)
    return boundaries


def widen_margins(
    boundaries: list[int], places: Floats, owners: list[set[int]], tolerance: int = 0
) -> list[int]:
    """Move each boundary left to the widest gap that breaks no constraint."""
    moved = [len(places)]
    # From the right, since each move shortens the interval before it and so frees the next.
    for previous, boundary in reversed(list(pairwise([0, *boundaries]))):
        end = moved[-1]
        earliest = end - _run_length(owners, range(end - 1, previous, -1), tolerance)
        options = range(boundary, min(earliest, boundary) - 1, -1)
        moved.append(max(options, key=lambda point: places[point] - places[point - 1]))
    return moved[:0:-1]


def _run_length(owners: list[set[int]], points: range, tolerance: int) -> int:
    """How many of the points, taken in turn, fit into one interval."""
    seen: set[int] = set()
    repeats = 0
    for length, point in enumerate(points):
        repeats += len(seen & owners[point])
        if repeats > tolerance:
            return length
        seen |= owners[point]
    return len(points)


def _widest_gaps(places: Floats, taken: list[int], count: int) -> list[int]:
    widest_first: Ints = np.argsort(-np.diff(places), kind="stable") + 1
    return widest_first[~np.isin(widest_first, taken)][:count].tolist()
