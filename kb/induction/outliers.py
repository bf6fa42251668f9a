"""Sequences that should carry no weight, as the 2010 paper's authors found by hand."""

from collections import Counter

import numpy as np

from kb.arrays import Ints, unit
from kb.induction.corpus import Corpus
from kb.induction.order import first_occurrences, order_counts

_LEAST_SEQUENCES = 8


def off_topic(corpus: Corpus) -> list[int]:
    """Sequences whose mean embedding is far from the typical one, and far more than is usual."""
    if len(corpus.sequences) < _LEAST_SEQUENCES or corpus.illegible:
        return []
    vectors = corpus.wordings.vectors
    topics = unit(np.array([vectors[sequence].mean(axis=0) for sequence in corpus.sequences]))
    centre = unit(np.median(topics, axis=0))
    fit = topics @ centre
    usual = np.median(fit)
    spread = 1.48 * np.median(np.abs(fit - usual))
    suspects = np.flatnonzero((fit < 0.7 * usual) & (fit < usual - 3 * spread))

    # A short or terse sequence has an odd mean too, but others wrote steps like its own.
    trusted = [corpus.sequences[number] for number in np.flatnonzero(fit >= usual)[:200]]
    familiar = vectors[np.unique(np.concatenate(trusted))]
    return [
        int(number)
        for number in suspects
        if len(corpus.sequences[number]) > 1
        and np.mean((vectors[corpus.sequences[number]] @ familiar.T).max(axis=1) > 0.65) < 0.25
    ]


def scrambled(events: list[Ints]) -> list[int]:
    """Sequences that reverse much of what nearly all the others agree on.

    An order that three writers share is a variant, not an accident.
    """
    if len(events) < _LEAST_SEQUENCES:
        return []
    paths = [tuple(first_occurrences(sequence).tolist()) for sequence in events]
    copies = Counter(paths)
    counts = order_counts(events)
    found = set()
    for path, times in copies.items():
        if times < 3 and len(path) > 3:
            block = counts[np.ix_(path, path)]
            own = ~np.tri(len(path), dtype=bool)
            along, against = block[own] - times, block.T[own]
            settled = (np.maximum(along, against) >= 4) & (
                np.maximum(along, against) >= 5 * np.minimum(along, against)
            )
            if settled.sum() >= 6 and np.mean(against[settled] > along[settled]) >= 1 / 3:
                found.add(path)
    return [number for number, path in enumerate(paths) if path in found]
