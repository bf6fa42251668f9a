"""Merging the nodes that the alignment should have joined (section 5.3)."""

import math
from collections.abc import Callable
from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np

from kb.arrays import Floats, Ints, split_like
from kb.induction.corpus import UNASSIGNED, Grouping
from kb.induction.regneri.cut_clustering import cut_clustering

Wordings = tuple[int, ...]

# Nodes joined by an edge always share a sequence, and the paper merges some of those. So its
# "different sequences" is read as: at most this share of the smaller node's are in both.
MAX_SHARED_SEQUENCES = 0.25
# Clustering takes up to a cut for each step, so a larger node is judged by a sample.
MAX_STEPS_TO_CLUSTER = 64


def merge_nodes(
    nodes: list[Ints],
    edges: set[tuple[int, int]],
    sequences: list[Ints],
    similarity: Floats,
    alpha: float,
) -> Grouping:
    """Merge pairs that meet both constraints, the most alike first, until none is left."""
    graph = _script_graph(nodes, edges, sequences)

    @cache
    def count_clusters(wordings: Wordings) -> int:
        return int(cut_clustering(similarity[np.ix_(wordings, wordings)], alpha).max()) + 1

    @cache
    def mean_similarity(u: Wordings, v: Wordings) -> float:
        return float(similarity[np.ix_(u, v)].mean())

    def wordings(pair: tuple[int, int]) -> tuple[Wordings, Wordings]:
        u, v = pair
        return _sample(graph.nodes[u]["wordings"]), _sample(graph.nodes[v]["wordings"])

    events = np.concatenate(nodes)
    while True:
        pairs = [pair for pair in _neighbouring_pairs(graph) if structural_constraint(graph, *pair)]
        pairs.sort(key=lambda pair: -mean_similarity(*wordings(pair)))
        allowed = (pair for pair in pairs if semantic_constraint(*wordings(pair), count_clusters))
        if (pair := next(allowed, None)) is None:
            break
        kept, absorbed = pair
        _contract(graph, kept, absorbed)
        events[events == absorbed] = kept
    return Grouping(split_like(nodes, events), set(graph.edges))


def structural_constraint(graph: nx.DiGraph, u: int, v: int) -> bool:
    """The nodes draw on different sequences, and stand in one of the paper's four positions."""
    of_u, of_v = graph.nodes[u]["sequences"], graph.nodes[v]["sequences"]
    if len(of_u & of_v) > MAX_SHARED_SEQUENCES * min(len(of_u), len(of_v)):
        return False
    return (
        _same_parent(graph, u, v)
        or _passes_on_children(graph, u, v)
        or _passes_on_children(graph, v, u)
    )


def semantic_constraint(
    u: Wordings, v: Wordings, count_clusters: Callable[[Wordings], int]
) -> bool:
    """Together, the nodes' steps fall into no more clusters than those of either node do."""
    return count_clusters(u + v) <= min(count_clusters(u), count_clusters(v))


def _same_parent(graph: nx.DiGraph, u: int, v: int) -> bool:
    """The script's start counts as the parent of nodes that have none."""
    of_u, of_v = graph.pred[u].keys(), graph.pred[v].keys()
    return not of_u.isdisjoint(of_v) or not (of_u or of_v)


def _passes_on_children(graph: nx.DiGraph, u: int, v: int) -> bool:
    """All of u's children but v are v's too. The script's end is the child of the childless.

    The paper's second and third positions, where v is u's only child, are cases of this one.
    """
    of_u, of_v = set(graph.succ[u]), set(graph.succ[v])
    return of_u - {v} <= of_v if of_u else not of_v


def _neighbouring_pairs(graph: nx.DiGraph) -> list[tuple[int, int]]:
    """The pairs that share an edge, a parent or a child: no others can meet the constraint."""
    families = [
        *graph.edges,
        *graph.succ.values(),
        *graph.pred.values(),
        [node for node in graph if not graph.pred[node]],
        [node for node in graph if not graph.succ[node]],
    ]
    return sorted({pair for family in families for pair in combinations(sorted(family), 2)})


def _sample(wordings: Wordings) -> Wordings:
    return wordings[:: math.ceil(len(wordings) / MAX_STEPS_TO_CLUSTER)]


def _script_graph(
    nodes: list[Ints], edges: set[tuple[int, int]], sequences: list[Ints]
) -> nx.DiGraph:
    graph = nx.DiGraph()
    for number, (path, sequence) in enumerate(zip(nodes, sequences, strict=True)):
        for node, wording in zip(path.tolist(), sequence.tolist(), strict=True):
            if node == UNASSIGNED:
                continue
            if node not in graph:
                graph.add_node(node, wordings=(), sequences=set())
            graph.nodes[node]["wordings"] += (wording,)
            graph.nodes[node]["sequences"].add(number)
    graph.add_edges_from(sorted(edges))
    return graph


def _contract(graph: nx.DiGraph, kept: int, absorbed: int) -> None:
    graph.nodes[kept]["wordings"] += graph.nodes[absorbed]["wordings"]
    graph.nodes[kept]["sequences"] |= graph.nodes[absorbed]["sequences"]
    graph.add_edges_from([(parent, kept) for parent in graph.pred[absorbed] if parent != kept])
    graph.add_edges_from([(kept, child) for child in graph.succ[absorbed] if child != kept])
    graph.remove_node(absorbed)
