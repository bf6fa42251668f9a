"""Regneri, Koller and Pinkal (2010), "Learning Script Knowledge with Web Experiments".

Sequences are aligned (section 5.1), and the alignment becomes a graph that is pruned and whose
nodes are merged (section 5.3). The two baselines (section 6.2) follow. Merging and one baseline use
the clustering by minimum cuts of Flake, Tarjan and Tsioutsiouliklis (2004), which comes last.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components, maximum_flow

from kb.arrays import Floats, Ints, owners_of, split_like
from kb.errors import InputError
from kb.index import UNASSIGNED, Ranker
from kb.induction.task import Corpus, Grouping
from kb.papers.regneri_similarity import levenshtein_similarity, semantic_similarity
from kb.papers.wordnet import load_wordnet

MAX_STEPS = 4000
MAX_SEQUENCES = 500
GAP_COST = 0.42
MERGE_ALPHA = 0.45


def regneri(corpus: Corpus, ranker: Ranker, granularity: float = 0.0) -> Grouping:
    """Return the temporal script graph of Regneri, Koller and Pinkal (2010)."""
    check_size(corpus, "regneri", MAX_STEPS)
    similarity = semantic_similarity(corpus.wordings.texts, load_wordnet())
    return temporal_script_graph(corpus, similarity, GAP_COST, MERGE_ALPHA, granularity)


def temporal_script_graph(
    corpus: Corpus, similarity: Floats, gap_cost: float, merge_alpha: float, granularity: float
) -> Grouping:
    """Align, prune and merge. Finer events come from cheaper gaps and a stricter merging."""
    scale = 2**granularity
    alignment = low_cost_alignment(corpus.sequences, 1 - similarity, gap_cost / scale)
    nodes = prune(initial_nodes(alignment))
    return merge_nodes(nodes, edge_rule(nodes), corpus.sequences, similarity, merge_alpha * scale)


def check_size(corpus: Corpus, method: str, max_steps: int) -> None:
    """Refuse a scenario that is too large for this method.

    These methods compare every step with every other, and then cut graphs of them.
    """
    steps = sum(map(len, corpus.sequences))
    if steps > max_steps or len(corpus.sequences) > MAX_SEQUENCES:
        raise InputError(
            f"The method {method!r} takes at most {max_steps:,} steps in {MAX_SEQUENCES} "
            f"sequences, and this scenario has {steps:,} in {len(corpus.sequences):,}. "
            "Use the default method, or fewer sequences."
        )


GAP = -1


def alignment_cost(alignment: Ints, costs: Floats, gap_cost: float) -> float:
    """Return c(A): the gap cost for each gap, plus the cost of every two steps in one row.

    Progressive alignment finds its minimum for two sequences, and is a heuristic for more.
    """
    rows = (row[row != GAP] for row in alignment)
    substitutions = sum(np.triu(costs[np.ix_(row, row)], 1).sum() for row in rows)
    return float(gap_cost * (alignment == GAP).sum() + substitutions)


def low_cost_alignment(sequences: Sequence[Ints], costs: Floats, gap_cost: float) -> Ints:
    """Align the most typical sequences first, since early mistakes are never undone."""
    order = np.argsort(_distance_to_others(sequences, costs), kind="stable")
    alignment = progressive_alignment([sequences[number] for number in order], costs, gap_cost)
    return alignment[:, np.argsort(order)]


def progressive_alignment(sequences: Sequence[Ints], costs: Floats, gap_cost: float) -> Ints:
    """Add the sequences one by one, treating the alignment so far as a sequence of rows.

    Putting a step in a row costs the mean of its costs with the row's steps.
    """
    alignment = sequences[0][:, None]
    for sequence in sequences[1:]:
        row_costs = [costs[np.ix_(row[row != GAP], sequence)].mean(axis=0) for row in alignment]
        means = np.reshape(row_costs, (len(alignment), len(sequence)))
        # A match spares two gaps, one on each side.
        rows, steps = np.array(needleman_wunsch(2 * gap_cost - means), dtype=int).reshape(-1, 2).T
        alignment = np.hstack([_or_gaps(alignment, rows), _or_gaps(sequence[:, None], steps)])
    return alignment


def needleman_wunsch(savings: Floats) -> list[tuple[int, int]]:
    """Return the order-keeping pairing of rows with columns that saves most.

    GAP pairs with the rest.
    """
    i, j = savings.shape
    best = np.zeros((i + 1, j + 1))
    for row, saving in enumerate(savings):
        best[row + 1, 1:] = np.maximum.accumulate(
            np.maximum(best[row, 1:], best[row, :-1] + saving)
        )
    pairs = []
    while i or j:
        if j and best[i, j] == best[i, j - 1]:
            j -= 1
            pairs.append((GAP, j))
        elif best[i, j] == best[i - 1, j]:
            i -= 1
            pairs.append((i, GAP))
        else:
            i, j = i - 1, j - 1
            pairs.append((i, j))
    return pairs[::-1]


def _distance_to_others(sequences: Sequence[Ints], costs: Floats) -> Floats:
    """Return the mean cost of each step's cheapest partner, both ways, summed over the others."""
    cheapest = np.array([costs[sequence].min(axis=0, initial=1) for sequence in sequences])
    distances = np.array([cheapest[:, s].sum(axis=1) / max(len(s), 1) for s in sequences])
    return (distances + distances.T).sum(axis=1)


def _or_gaps(alignment: Ints, rows: Ints) -> Ints:
    gaps = np.full((1, alignment.shape[1]), GAP)
    return np.vstack([alignment, gaps])[rows]


# Among fewer sequences, a step that only one of them has is no sign of noise.
FEWEST_SEQUENCES_TO_PRUNE = 5


def initial_nodes(alignment: Ints) -> Sequence[Ints]:
    """Return each step's node, which is its row, sequence by sequence."""
    return [np.flatnonzero(column != GAP) for column in alignment.T]


def prune(nodes: Sequence[Ints]) -> Sequence[Ints]:
    """Unassign each step that is alone in its node, unless that would leave no graph."""
    sizes = np.bincount(np.concatenate(nodes))
    if len(nodes) < FEWEST_SEQUENCES_TO_PRUNE or not (sizes > 1).any():
        return nodes
    return [np.where(sizes[path] > 1, path, UNASSIGNED) for path in nodes]


def edge_rule(nodes: Sequence[Ints]) -> set[tuple[int, int]]:
    """Return (u, v) where u directly precedes v in some sequence, and in every one that has both.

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


Wordings = tuple[int, ...]

# Nodes joined by an edge always share a sequence, and the paper merges some of those. So its
# "different sequences" is read as: at most this share of the smaller node's are in both.
MAX_SHARED_SEQUENCES = 0.25
# Clustering takes up to a cut for each step, so a larger node is judged by a sample.
MAX_STEPS_TO_CLUSTER = 64


def merge_nodes(
    nodes: Sequence[Ints],
    edges: set[tuple[int, int]],
    sequences: Sequence[Ints],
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
    """Say whether the nodes draw on different sequences, in one of the paper's four positions."""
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
    """Say whether the nodes' steps together fall into no more clusters than either node's do."""
    return count_clusters(u + v) <= min(count_clusters(u), count_clusters(v))


def _same_parent(graph: nx.DiGraph, u: int, v: int) -> bool:
    """Say whether two nodes share a parent. The script's start is the parent of those with none."""
    of_u, of_v = graph.pred[u].keys(), graph.pred[v].keys()
    return not of_u.isdisjoint(of_v) or not (of_u or of_v)


def _passes_on_children(graph: nx.DiGraph, u: int, v: int) -> bool:
    """Say whether all of u's children but v are v's too.

    The script's end is the child of the childless. The paper's second and third positions, where v
    is u's only child, are cases of this one.
    """
    of_u, of_v = set(graph.succ[u]), set(graph.succ[v])
    return of_u - {v} <= of_v if of_u else not of_v


def _neighbouring_pairs(graph: nx.DiGraph) -> list[tuple[int, int]]:
    """Return the pairs that share an edge, a parent or a child. No others can be merged."""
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
    nodes: Sequence[Ints], edges: set[tuple[int, int]], sequences: Sequence[Ints]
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


LEVENSHTEIN_GAP_COST = 0.42
LEVENSHTEIN_MERGE_ALPHA = 0.4

MAX_CLUSTERING_STEPS = 2000
# With its weak edges the graph is so dense that cuts give one cluster, or one for each step.
WEAKEST_EDGE = 0.8
ALPHAS = (0.02, 0.03, 0.045, 0.07, 0.1, 0.15, 0.22, 0.33, 0.5)


def levenshtein(corpus: Corpus, ranker: Ranker, granularity: float = 0.0) -> Grouping:
    """Run the paper's system with edit distance in place of WordNet."""
    check_size(corpus, "levenshtein", MAX_STEPS)
    similarity = levenshtein_similarity(corpus.wordings.texts)
    return temporal_script_graph(
        corpus, similarity, LEVENSHTEIN_GAP_COST, LEVENSHTEIN_MERGE_ALPHA, granularity
    )


def clustering(corpus: Corpus, ranker: Ranker, granularity: float = 0.0) -> Grouping:
    """Cluster all steps by similarity alone, with no alignment."""
    check_size(corpus, "clustering", MAX_CLUSTERING_STEPS)
    weights = similarity_graph(corpus)
    alpha = max(ALPHAS, key=lambda a: density_and_distance(weights, cut_clustering(weights, a)))
    clusters = cut_clustering(weights, alpha * 4**granularity)
    events = split_like(corpus.sequences, clusters)
    return Grouping(events, precedence_edges(events))


def similarity_graph(corpus: Corpus) -> Floats:
    """Return edge weights between all steps. Two steps of one sequence have no edge."""
    steps = np.concatenate(corpus.sequences)
    owners = owners_of(map(len, corpus.sequences))
    weights = semantic_similarity(corpus.wordings.texts, load_wordnet())[np.ix_(steps, steps)]
    return np.where((owners[:, None] != owners) & (weights >= WEAKEST_EDGE), weights, 0)


def density_and_distance(weights: Floats, clusters: Ints) -> float:
    """Return modularity: the share of weight inside clusters, less the share due to chance."""
    total = weights.sum()
    if total == 0:
        return 0.0
    inside = weights[clusters[:, None] == clusters].sum() / total
    shares = np.bincount(clusters, weights.sum(axis=1)) / total
    return float(inside - shares @ shares)


def precedence_edges(events: Sequence[Ints]) -> set[tuple[int, int]]:
    """Return (e, f) wherever a step of e comes before a step of f in some sequence."""
    return {(e, f) for path in events for e, f in combinations(path.tolist(), 2) if e != f}


# SciPy's flows are whole numbers.
_CAPACITY_PER_WEIGHT = 1000


def cut_clustering(weights: Floats, alpha: float) -> Ints:
    """Return a cluster number for each node of a symmetric weight matrix.

    A higher alpha gives more. Every node is tied to an artificial sink with weight alpha. The
    clusters are the largest of the communities that minimum cuts part from the sink.
    """
    capacities = np.rint(weights * _CAPACITY_PER_WEIGHT).astype(np.int32)
    np.fill_diagonal(capacities, 0)
    to_sink = max(1, round(alpha * _CAPACITY_PER_WEIGHT))
    count, components = connected_components(sparse.csr_array(capacities), directed=False)
    centres = np.arange(len(weights))
    for component in range(count):
        nodes = np.flatnonzero(components == component)
        if len(nodes) > 1:
            centres[nodes] = nodes[_centres(capacities[np.ix_(nodes, nodes)], to_sink)]
    return np.unique(centres, return_inverse=True)[1]


def community(network: sparse.csr_array, node: int) -> Ints:
    """Return the node's side of its smallest minimum cut from the sink, which is the last node."""
    residual = network - maximum_flow(network, node, network.shape[0] - 1).flow
    return breadth_first_order(residual > 0, node, return_predecessors=False)


def _centres(capacities: Ints, to_sink: int) -> Ints:
    """Return for each node the node whose community is its cluster."""
    network = sparse.csr_array(np.pad(capacities, (0, 1), constant_values=to_sink))
    centres = np.full(len(capacities), -1)
    # Communities nest, so a node inside one needs no cut. Heavy nodes tend to have large ones.
    for node in np.argsort(-capacities.sum(axis=1), kind="stable"):
        if centres[node] < 0:
            centres[community(network, node)] = node
    return centres
