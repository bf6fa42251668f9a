"""The default method: two steps are one event when they align to the same third steps."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from kb.arrays import Array, Floats, Ints, split_like, sum_by
from kb.induction.alignment import match_probabilities
from kb.induction.corpus import UNASSIGNED, Corpus, Grouping, sample_size
from kb.induction.merging import FRAGMENT_FIT, absorb_fragments, average_linkage, merge_complements
from kb.induction.recurrence import closed_vocabulary, first_rounds
from kb.induction.variants import split_variants
from kb.induction.vocabulary import group_by_text
from kb.ranking.ranker import Ranker
from kb.text.contrast import Polarity
from kb.text.space import Space
from kb.text.wording import gist

_CUT = 0.27
_WORDING_SHARE = 0.35
_WHITENING = 0.1
_REFERENCE_STEPS = 1300
_CLUSTERED_STEPS = 2600
_NEVER = 1e6


def consensus(corpus: Corpus, ranker: Ranker | None = None, granularity: float = 0.0) -> Grouping:
    gists = np.unique([gist(text) for text in corpus.wordings.texts], return_inverse=True)[1]
    as_gists = [tuple(gists[sequence].tolist()) for sequence in corpus.sequences]
    if granularity >= 0 and closed_vocabulary(as_gists):
        return Grouping(group_by_text(as_gists), closed_vocabulary=True)

    # Loops are folded, and copies of a sequence are aligned once.
    rounds = [np.unique(first_rounds(sequence), return_inverse=True) for sequence in as_gists]
    folded = [
        tuple(s[kept].tolist()) for s, (kept, _) in zip(corpus.sequences, rounds, strict=True)
    ]
    distinct = list(dict.fromkeys(folded))
    cut = _CUT * 2**granularity
    found = _group(corpus, [np.array(sequence) for sequence in distinct], gists, cut)
    events_of = dict(zip(distinct, found, strict=True))
    events = [events_of[s][unfold] for s, (_, unfold) in zip(folded, rounds, strict=True)]
    return Grouping(split_variants(corpus, events))


@dataclass(frozen=True)
class _Profiles:
    """Some steps, by what they align to and how they are worded."""

    aligned: Floats  # a row for each step
    features: Floats  # a row for each distinct wording
    rows: Ints  # each step's wording
    to_exemplars: Floats

    @classmethod
    def of(
        cls, corpus: Corpus, space: Space, sequences: list[Ints], references: list[Ints]
    ) -> Self:
        used, rows = np.unique(np.concatenate(sequences), return_inverse=True)
        features = space.features(corpus.wordings.take(used))
        similarity = features @ space.exemplar_features.T
        # A handful of wordings can't be centred well, so all of them seem somewhat alike.
        excess = min(0.14, max(0, 1.2 / (len(space.exemplars) + 3) - 0.012))
        aligned = match_probabilities(similarity - excess, split_like(sequences, rows), references)
        # A reference step matches itself. Others get that weight too, or noise would be blown up.
        aligned /= np.maximum(np.linalg.norm(aligned, axis=1, keepdims=True), 1)
        return cls(aligned, features, rows, similarity)

    def pairwise(self, space: Space) -> Floats:
        are_exemplars = self.features is space.exemplar_features
        worded = self.to_exemplars if are_exemplars else self.features @ self.features.T
        return _blend(self.aligned @ self.aligned.T, worded[self.rows].take(self.rows, axis=1))

    def to_centres(self, aligned: Floats, features: Floats) -> Floats:
        return _blend(aligned @ self.aligned.T, (features @ self.features.T)[:, self.rows])


def _blend(by_alignment: Floats, by_wording: Floats) -> Floats:
    return (1 - _WORDING_SHARE) * by_alignment + _WORDING_SHARE * by_wording


def _group(corpus: Corpus, sequences: list[Ints], gists: Ints, cut: float) -> list[Ints]:
    """Cluster a sample and assign the rest to its clusters, so that the cost is linear."""
    space = Space(corpus.space.exemplars, _WHITENING)
    references = sequences[: sample_size(sequences, _REFERENCE_STEPS)]
    references = [sequence[sequence < len(space.exemplars)] for sequence in references]
    size = sample_size(sequences, _CLUSTERED_STEPS)
    sample, rest = sequences[:size], sequences[size:]

    profiles = _Profiles.of(corpus, space, sample, references)
    clusters = _cluster(corpus, sample, gists, profiles.pairwise(space), cut)
    labels = [clusters]
    if rest:
        sizes = np.bincount(clusters)[:, None].astype(np.float32)
        features = profiles.features[profiles.rows]
        centres = sum_by(clusters, profiles.aligned) / sizes, sum_by(clusters, features) / sizes
    while rest:
        size = sample_size(rest, _CLUSTERED_STEPS)
        chunk, rest = rest[:size], rest[size:]
        opposed = _opposition(corpus, np.concatenate(sample), np.concatenate(chunk))
        fit = _Profiles.of(corpus, space, chunk, references).to_centres(*centres)
        fit -= sum_by(clusters, opposed) / sizes
        # Small clusters are tight, and would draw steps away from the large one beside them.
        best = np.where(fit > FRAGMENT_FIT * cut, fit * sizes**0.1, -1).argmax(axis=0)
        labels.append(np.where(fit.max(axis=0) > FRAGMENT_FIT * cut, best, UNASSIGNED))
    return split_like(sequences, np.concatenate(labels))


def _cluster(
    corpus: Corpus, sample: list[Ints], gists: Ints, similarity: Floats, cut: float
) -> Ints:
    steps = np.concatenate(sample)
    owners = np.repeat(np.arange(len(sample)), [len(sequence) for sequence in sample])
    similarity -= _opposition(corpus, steps, steps) + _stand_together(gists[steps], owners)
    # Two steps of one sequence are seldom one event. Scaled, as so few pairs share a sequence.
    apart = (owners[:, None] == owners) * np.float32(max(_WORDING_SHARE, 0.03 * len(sample)))
    clusters = average_linkage(similarity - apart, cut)
    clusters = absorb_fragments(clusters, (similarity - apart) / cut, len(sample))
    return merge_complements(
        clusters, similarity / cut, owners, corpus.wordings.take(steps).vectors
    )


def _opposition(corpus: Corpus, first: Ints, second: Ints) -> Floats:
    """A penalty for each pair of steps that say opposite things, or that nobody can compare."""
    used, rows = np.unique(np.concatenate([first, second]), return_inverse=True)
    phrases = corpus.wordings.take(used)
    polarity = Polarity.of(phrases)
    penalties = polarity.contrasts(polarity).astype(np.float32)
    illegible = np.array([text in corpus.illegible for text in phrases.texts])
    penalties[illegible] = penalties[:, illegible] = _NEVER
    np.fill_diagonal(penalties, 0)
    return penalties[rows[: len(first)]].take(rows[len(first) :], axis=1)


def _stand_together(gists: Ints, owners: Ints) -> Array:
    """For each pair of steps, whether their texts regularly stand in the same sequence."""
    texts = np.unique(gists, return_inverse=True)[1]
    holds = (csr_array((np.ones(len(texts)), (texts, owners))) > 0).astype(np.float32)
    together = (holds @ holds.T).toarray()
    alone = together.diagonal()
    regular = (together >= 2) & (2 * together >= np.minimum.outer(alone, alone))
    np.fill_diagonal(regular, False)
    return regular[texts].take(texts, axis=1)
