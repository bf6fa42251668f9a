"""Telling "heat to 20 degrees" from "heat to 80 degrees" where writers do both."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from kb.arrays import Ints, owners_of, rows_by, split_like
from kb.english.quantities import Quantities, differ, quantities
from kb.index import UNASSIGNED
from kb.induction.task import Corpus

_MOST_AMOUNTS = 100  # of one event, since all pairs are compared


def split_by_quantity(corpus: Corpus, events: Sequence[Ints]) -> Sequence[Ints]:
    """Split each event that its writers regularly tell twice, with two different quantities.

    Quantities that only vary from writer to writer leave an event whole.
    """
    given = [quantities(text) for text in corpus.wordings.texts]
    rows, labels = np.concatenate(corpus.sequences), np.concatenate(events)
    owners = owners_of(map(len, events))
    counted = np.flatnonzero(np.array(list(map(bool, given)))[rows] & (labels != UNASSIGNED))
    if not len(counted):
        return events
    for group in rows_by(labels[counted]):
        steps = counted[group]
        amounts = [given[row] for row in rows[steps]]
        for distinct in _told_apart(amounts, owners[steps].tolist())[1:]:
            labels[steps[[not differ(distinct, each) for each in amounts]]] = labels.max() + 1
    return split_like(events, labels)


def _told_apart(amounts: list[Quantities], owners: list[int]) -> list[Quantities]:
    """Return the amounts that stand beside another in half of the sequences that give them."""
    written = Counter(amounts)
    leaders: list[Quantities] = []  # one way to write each amount
    leader_of = {}
    for amount, _ in written.most_common(_MOST_AMOUNTS):
        leader_of[amount] = next((one for one in leaders if not differ(one, amount)), amount)
        if leader_of[amount] is amount:
            leaders.append(amount)
    writers = defaultdict(set)
    for amount, owner in zip(amounts, owners, strict=True):
        if amount in leader_of:
            writers[leader_of[amount]].add(owner)
    least = min(2, len(set(owners)))
    apart = set()
    for one, other in combinations(leaders, 2):
        both = len(writers[one] & writers[other])
        if both >= max(least, min(len(writers[one]), len(writers[other])) / 2):
            apart |= {one, other}
    return [leader for leader in leaders if leader in apart]
