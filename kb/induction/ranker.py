"""The default ranker: a timeline score for each embedding, with a kernel over exemplars.

In a scenario with few sequences, the order prior is added to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kb.arrays import Floats, Ints
from kb.embedding.phrases import Phrases
from kb.embedding.space import WordingSpace
from kb.induction.counting import pairs_of_places
from kb.induction.prior import ORDER, order_prior, scarcity
from kb.induction.task import Corpus, sample_size

_L2_WEIGHT = 0.4
_MOST_TRAINING_STEPS = 6000
_MOST_PAIRS = 200_000


@dataclass(frozen=True)
class KernelRanker:
    space: WordingSpace
    weights: Floats
    prior_weight: float = 0.0

    @classmethod
    def fit(cls, corpus: Corpus) -> Self:
        from scipy.linalg import cholesky, solve_triangular
        from scipy.optimize import minimize

        space, landmarks = corpus.space, len(corpus.space.exemplars)
        sample = corpus.sequences[: sample_size(corpus.sequences, _MOST_TRAINING_STEPS)]
        earlier, later, counts = _ordered_pairs(sample, corpus.weights)
        rows = max(landmarks, 1 + max(int(sequence.max()) for sequence in sample))
        similar = kernel(space.similarity(corpus.wordings.take(list(range(rows)))))

        # In the Cholesky basis the kernel's norm is plain L2, and L-BFGS needs few rounds.
        similar[np.diag_indices(landmarks)] += 1e-3
        root = cholesky(similar[:landmarks], lower=True)
        features = np.vstack([root, solve_triangular(root, similar[landmarks:].T, lower=True).T])

        def pairwise_logistic_loss(weights: Floats) -> tuple[float, Floats]:
            scores = features @ weights.astype(np.float32)
            against = np.exp((scores[earlier] - scores[later]).clip(max=50))
            pull = counts * against / (1 + against)
            slope = np.bincount(earlier, pull, rows) - np.bincount(later, pull, rows)
            loss = counts @ np.log1p(against) + _L2_WEIGHT * weights @ weights / 2
            return float(loss), slope.astype(np.float32) @ features + _L2_WEIGHT * weights

        start, options = np.zeros(landmarks), {"maxiter": 30}
        best = minimize(pairwise_logistic_loss, start, jac=True, method="L-BFGS-B", options=options)
        help_needed = scarcity(len(corpus.sequences)) * corpus.wordings.is_by_default_encoder
        return cls(
            space,
            solve_triangular(root.T, best.x.astype(np.float32)),
            ORDER.prior_weight * help_needed,
        )

    def scores(self, phrases: Phrases) -> Floats:
        """Later events score higher."""
        return kernel(self.space.similarity(phrases)) @ self.weights

    def log_odds(self, first: Phrases, second: Phrases) -> Floats:
        scores = self.scores(first)
        own = (scores if second is first else self.scores(second)) - scores[:, None]
        return own + float(self.prior_weight) * _prior(first, second) if self.prior_weight else own


def kernel(similarity: Floats) -> Floats:
    return np.exp(2 * (similarity - 1))


def _prior(first: Phrases, second: Phrases) -> Floats:
    """The prior is not told the scenario's name, so that renaming it changes no graph."""
    return order_prior().between(first, second, np.zeros(first.packed.shape[-1], np.float32))


def _ordered_pairs(sequences: Sequence[Ints], weights: Floats | None) -> tuple[Ints, Ints, Floats]:
    """Each pair of wordings that stands in some sequence, earlier first, and how often."""
    codes, total = [], 0
    for sequence in sequences:
        firsts = np.array(list(dict.fromkeys(sequence.tolist())), np.int64)
        earlier, later = pairs_of_places(len(firsts), 1)
        codes.append(firsts[earlier] << 32 | firsts[later])
        total += len(codes[-1])
        if total > _MOST_PAIRS:
            break
    pairs, places = np.unique(np.concatenate(codes), return_inverse=True)
    votes = None if weights is None else np.repeat(weights[: len(codes)], list(map(len, codes)))
    counts = np.bincount(places, votes)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts.astype(np.float64)
