"""The evidence for each order of two events, and the confidence that it gives."""

from collections import Counter

import numpy as np

from kb.arrays import Floats, Ints, sigmoid
from kb.induction.corpus import UNASSIGNED


def first_occurrences(events: Ints) -> Ints:
    firsts = dict.fromkeys(events.tolist())
    firsts.pop(UNASSIGNED, None)
    return np.array(list(firsts), int)


def order_counts(sequences: list[Ints]) -> Ints:
    """How many sequences first have the row's event, then the column's.

    The diagonal counts the sequences that have the event at all.
    """
    size = 1 + max(int(sequence.max(initial=UNASSIGNED)) for sequence in sequences)
    counts = np.zeros((size, size), np.int32)
    paths = Counter(tuple(first_occurrences(sequence).tolist()) for sequence in sequences)
    for path, times in paths.items():
        counts[np.ix_(path, path)] += times * np.tri(len(path), dtype=np.int32).T
    return counts


def confidence(counts: Ints, ranker_log_odds: Floats) -> Floats:
    """(support + ranker score) / (support + against + 1): the ranker votes as one more writer."""
    vote = sigmoid(ranker_log_odds.astype(np.float64))
    return np.clip((counts + vote) / (counts + counts.T + 1), 1e-4, 1 - 1e-4)  # 1 means asserted
