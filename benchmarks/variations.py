"""Harder forms of a gold scenario, and the baselines that need no induction."""

import re
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np

from kb.arrays import Array
from kb.evaluation import metrics
from kb.evaluation.cases import Case
from kb.evaluation.metrics import generator

_OFF_TOPIC_SHARE = 0.15
_TYPO_SHARE = 0.05
_LONGER_WORD = re.compile(r"[A-Za-z]{5,}")


def in_threes(case: Case) -> list[Case]:
    """The labelled sequences, three at a time, each three as a scenario of its own."""
    keys = list(case.labels)
    return [
        replace(case.only(keys[start : start + 3]), name=f"{case.name} {start // 3}")
        for start in range(0, len(keys) - 2, 3)
    ]


def with_noise(case: Case, others: list[Case], seed: int) -> Case:
    """With sequences of other scenarios added, and neighbouring letters swapped in some words."""
    random = generator(seed, case.name, "noise")
    foreign = [s for other in others if other.name != case.name for s in other.sequences.values()]
    chosen = random.permutation(len(foreign))[: round(_OFF_TOPIC_SHARE * len(case.sequences))]

    def mistype(match: re.Match[str]) -> str:
        word = match[0]
        if random.random() >= _TYPO_SHARE:
            return word
        at = random.integers(len(word) - 1)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]

    sequences = case.sequences | {f"added:{number}": foreign[number] for number in chosen}
    mistyped = {k: tuple(_LONGER_WORD.sub(mistype, s) for s in v) for k, v in sequences.items()}
    return replace(case, sequences=mistyped)


def no_merging(case: Case) -> Array:
    """B-cubed counts when every step is an event of its own."""
    gold = [label for labels in case.labels.values() for label in labels]
    return metrics.b_cubed_counts([None] * len(gold), gold)


def never_reversed(case: Case) -> Array:
    """Edge counts for the graph of the pairs of steps that were seen in one order only."""
    seen = {pair for steps in case.sequences.values() for pair in combinations(steps, 2)}
    graph = nx.DiGraph(sorted((a, b) for a, b in seen if (b, a) not in seen))
    graph.add_nodes_from(step for steps in case.sequences.values() for step in steps)
    while not nx.is_directed_acyclic_graph(graph):
        graph.remove_edge(*nx.find_cycle(graph)[-1])
    edges = metrics.with_ends(graph, nx.transitive_reduction(graph).edges)
    return np.array([metrics.retrieval_counts(edges, case.graph or ())])
