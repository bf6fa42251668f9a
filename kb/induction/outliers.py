"""Sequences that should carry no weight, as the 2010 paper's authors found by hand."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from kb.arrays import Floats, Ints, Runs, unit
from kb.induction.counting import order_counts, pairs_of_places, paths_by_length
from kb.induction.task import Corpus

_LEAST_SEQUENCES = 8
_MOST_SAMPLED = 2000
_REVERSED_SHARE = 0.2


def off_topic(corpus: Corpus) -> list[int]:
    """Sequences whose mean embedding is far from the typical one, and far more than is usual."""
    if len(corpus.sequences) < _LEAST_SEQUENCES or corpus.illegible:
        return []
    vectors = corpus.wordings.topics
    steps = Runs.of(corpus.sequences)
    shape = len(steps), len(vectors)
    uses = csr_array((np.ones(len(steps.values), np.float32), (steps.owners, steps.values)), shape)
    centre = unit(_median_row(unit(uses[:_MOST_SAMPLED] @ vectors)))
    starts = range(0, len(corpus.sequences), _MOST_SAMPLED)  # all means at once would fill memory
    fit = np.concatenate([unit(uses[at : at + _MOST_SAMPLED] @ vectors) @ centre for at in starts])
    usual = np.median(fit)
    spread = 1.48 * np.median(np.abs(fit - usual))
    suspects = np.flatnonzero((fit < 0.7 * usual) & (fit < usual - 3 * spread)).tolist()

    # A short or terse sequence has an odd mean too, but others wrote steps like its own.
    trusted = [corpus.sequences[number] for number in np.flatnonzero(fit >= usual)[:200]]
    familiar = vectors[np.unique(np.concatenate(trusted))]
    return [
        number
        for number in suspects
        if len(corpus.sequences[number]) > 1
        and np.mean((vectors[corpus.sequences[number]] @ familiar.T).max(axis=1) > 0.65) < 0.25
    ]


def _median_row(rows: Floats) -> Floats:
    """Return each column's median. Sorting short columns is many times as fast as `np.median`."""
    ordered = np.sort(rows, axis=0)
    return (ordered[(len(rows) - 1) // 2] + ordered[len(rows) // 2]) / 2


def scrambled(events: Sequence[Ints]) -> list[int]:
    """Sequences that reverse much of what nearly all the others agree on.

    An order that three writers share is a variant, not an accident. Nor does one step make a
    sequence scrambled, since it may just be in the wrong event.
    """
    if len(events) < _LEAST_SEQUENCES:
        return []
    events = Runs.of(events)
    counts = order_counts(events)
    suspects = defaultdict(list)
    for numbers, paths in paths_by_length(events):
        earlier, later = pairs_of_places(paths.shape[1], 1)
        first, second = paths[:, earlier], paths[:, later]
        along, against = counts[first, second] - 1, counts[second, first]  # without its own vote
        more, fewer = np.maximum(along, against), np.minimum(along, against)
        settled = (more >= 4) & (more >= 5 * fewer)
        wrong = settled & (against > along)
        judged = settled.sum(axis=1)
        for row in np.flatnonzero((judged >= 6) & (wrong.sum(axis=1) >= _REVERSED_SHARE * judged)):
            worst = np.bincount(np.append(earlier[wrong[row]], later[wrong[row]])).argmax()
            others = settled[row] & (earlier != worst) & (later != worst)
            if others.any() and wrong[row, others].mean() >= _REVERSED_SHARE:
                suspects[paths[row].tobytes()].append(int(numbers[row]))
    return sorted(number for copies in suspects.values() if len(copies) < 3 for number in copies)
