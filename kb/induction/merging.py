"""Clustering, and joining the clusters that are one event told in different words."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from kb.arrays import Floats, Ints, sum_by, unit

FRAGMENT_FIT = 0.75
_LEAST_FIT = 0.15
_LEAST_SEQUENCES = 4
_PARAPHRASE_COSINE = 0.57


def average_linkage(similarity: Floats, cut: float) -> Ints:
    if len(similarity) == 1:
        return np.zeros(1, int)
    distances = np.maximum(1 - squareform(similarity, checks=False), 0)
    return fcluster(linkage(distances, "average"), 1 - cut, "distance") - 1


def absorb_fragments(clusters: Ints, similarity: Floats, cut: float, sequences: int) -> Ints:
    """A rare cluster that nearly made it into a common one is an odd wording of that event."""
    sizes = np.bincount(clusters)
    common = sizes >= max(10, sequences / 10)
    between = _totals(clusters, similarity) / cut / np.outer(sizes, sizes)
    between[:, ~common] = -1
    joins = ~common & (between.max(axis=1) > FRAGMENT_FIT)
    targets = np.where(joins, between.argmax(axis=1), np.arange(len(sizes)))
    return np.unique(targets[clusters], return_inverse=True)[1]


def merge_complements(
    clusters: Ints, similarity: Floats, cut: float, owners: Ints, vectors: Floats
) -> Ints:
    """Join related clusters of which writers use one or the other more often than both.

    The score is their similarity in cuts, less the logarithm of observed over expected
    co-occurrence. Writers choose between alternatives too, so the wordings must also be alike.
    """
    holds = np.zeros((clusters.max() + 1, owners.max() + 1), np.float32)
    holds[clusters, owners] = 1
    large = np.flatnonzero(holds.sum(axis=1) >= _LEAST_SEQUENCES)
    if len(large) < 2:
        return clusters
    totals = _totals(clusters, similarity)[np.ix_(large, large)] / cut
    holds, sums = holds[large], sum_by(clusters, vectors)[large]
    sizes = np.bincount(clusters)[large]
    clusters = clusters.copy()
    while True:
        support, together = holds.sum(axis=1), holds @ holds.T
        expected = np.outer(support, support) / holds.shape[1]
        between = totals / np.maximum(np.outer(sizes, sizes), 1)
        possible = (between > _LEAST_FIT) & (expected > 0) & ~np.eye(len(large), dtype=bool)
        possible &= unit(sums) @ unit(sums).T > _PARAPHRASE_COSINE
        scores = np.where(possible, between - np.log((together + 2) / (expected + 2)), 0)
        kept, gone = np.unravel_index(scores.argmax(), scores.shape)
        if scores[kept, gone] < 1.1:
            return np.unique(clusters, return_inverse=True)[1]
        clusters[clusters == large[gone]] = large[kept]
        totals[:, kept] += totals[:, gone]
        for table in (totals, sums, sizes):
            table[kept] += table[gone]
        holds[kept], holds[gone] = np.maximum(holds[kept], holds[gone]), 0


def _totals(clusters: Ints, similarity: Floats) -> Floats:
    return sum_by(clusters, sum_by(clusters, similarity).T)
