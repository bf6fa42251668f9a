"""The paper's two baselines (section 6.2)."""

from itertools import combinations

import numpy as np

from kb.arrays import Floats, Ints, owners_of, split_like
from kb.index import Ranker
from kb.induction.task import Corpus, Grouping
from kb.papers.cut_clustering import cut_clustering
from kb.papers.regneri import MAX_STEPS, check_size, temporal_script_graph
from kb.papers.regneri_similarity import levenshtein_similarity, semantic_similarity
from kb.papers.wordnet import load_wordnet

LEVENSHTEIN_GAP_COST = 0.42
LEVENSHTEIN_MERGE_ALPHA = 0.4

MAX_CLUSTERING_STEPS = 2000
# With its weak edges the graph is so dense that cuts give one cluster, or one for each step.
WEAKEST_EDGE = 0.8
ALPHAS = (0.02, 0.03, 0.045, 0.07, 0.1, 0.15, 0.22, 0.33, 0.5)


def levenshtein(corpus: Corpus, ranker: Ranker, granularity: float = 0.0) -> Grouping:
    """The paper's system with edit distance in place of WordNet."""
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
    """Edge weights between all steps. Two steps of one sequence have no edge."""
    steps = np.concatenate(corpus.sequences)
    owners = owners_of(map(len, corpus.sequences))
    weights = semantic_similarity(corpus.wordings.texts, load_wordnet())[np.ix_(steps, steps)]
    return np.where((owners[:, None] != owners) & (weights >= WEAKEST_EDGE), weights, 0)


def density_and_distance(weights: Floats, clusters: Ints) -> float:
    """Modularity: the share of weight inside clusters, less the share that chance would give."""
    total = weights.sum()
    if total == 0:
        return 0.0
    inside = weights[clusters[:, None] == clusters].sum() / total
    shares = np.bincount(clusters, weights.sum(axis=1)) / total
    return float(inside - shares @ shares)


def precedence_edges(events: list[Ints]) -> set[tuple[int, int]]:
    """(e, f) wherever a step of e comes before a step of f in some sequence."""
    return {(e, f) for path in events for e, f in combinations(path.tolist(), 2) if e != f}
