"""From an alignment to the initial temporal script graph (section 5.3)."""

from collections import Counter
from itertools import pairwise

import numpy as np

from kb.arrays import Ints
from kb.induction.corpus import UNASSIGNED
from kb.induction.regneri.alignment import GAP

# Among fewer sequences, a step that only one of them has is no sign of noise.
FEWEST_SEQUENCES_TO_PRUNE = 5


def initial_nodes(alignment: Ints) -> list[Ints]:
    """Each step's node, which is its row, sequence by sequence."""
    return [np.flatnonzero(column != GAP) for column in alignment.T]


def prune(nodes: list[Ints]) -> list[Ints]:
    """Unassign each step that is alone in its node, unless that would leave no graph."""
    sizes = np.bincount(np.concatenate(nodes))
    if len(nodes) < FEWEST_SEQUENCES_TO_PRUNE or not (sizes > 1).any():
        return nodes
    return [np.where(sizes[path] > 1, path, UNASSIGNED) for path in nodes]


def edge_rule(nodes: list[Ints]) -> set[tuple[int, int]]:
    """(u, v) where u directly precedes v in some sequence, and in every one that has both.

    Unassigned steps are passed over, so pruning a node joins its neighbours.
    """
    paths = [path[path != UNASSIGNED].tolist() for path in nodes]
    direct = Counter(pair for path in paths for pair in pairwise(path))
    members = [set(path) for path in paths]
    return {
        (u, v)
        for (u, v), count in direct.items()
        if u != v and count == sum(u in member and v in member for member in members)
    }
