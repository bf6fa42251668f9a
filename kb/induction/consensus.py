"""The default method: two steps are one event when they align to the same third steps."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from kb.arrays import Array, Floats, Ints, sum_by
from kb.induction.alignment import match_probabilities
from kb.induction.corpus import UNASSIGNED, Corpus, Grouping, sample_size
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
    if closed_vocabulary(as_gists):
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
class _Profiler:
    """Describes steps by what they align to and how they are worded, as unit vectors."""

    corpus: Corpus
    space: Space
    references: list[Ints]

    def profiles(self, sequences: list[Ints]) -> Floats:
        used, rows = np.unique(np.concatenate(sequences), return_inverse=True)
        features = self.space.features(self.corpus.wordings.take(used))
        local = np.split(rows, np.cumsum([len(sequence) for sequence in sequences])[:-1])
        similarity = features @ self.space.exemplar_features.T
        aligned = match_probabilities(similarity, local, self.references)
        # A reference step matches itself. Others get that weight too, or noise would be blown up.
        lengths = np.linalg.norm(aligned, axis=1, keepdims=True)
        aligned /= np.maximum(lengths, 1)
        return np.hstack(
            [(1 - _WORDING_SHARE) ** 0.5 * aligned, _WORDING_SHARE**0.5 * features[rows]]
        )


def _group(corpus: Corpus, sequences: list[Ints], gists: Ints, cut: float) -> list[Ints]:
    """Cluster a sample and assign the rest to its clusters, so that the cost is linear."""
    references = sequences[: sample_size(sequences, _REFERENCE_STEPS)]
    profiler = _Profiler(corpus, Space(corpus.space.exemplars, _WHITENING), references)
    size = sample_size(sequences, _CLUSTERED_STEPS)
    sample, rest = sequences[:size], sequences[size:]

    profiles = profiler.profiles(sample)
    labels = [_average_linkage(profiles @ profiles.T - _penalties(corpus, sample, gists), cut)]
    if rest:
        sizes = np.bincount(labels[0])[:, None].astype(np.float32)
        centres = sum_by(labels[0], profiles) / sizes
        sampled = np.concatenate(sample)
    while rest:
        size = sample_size(rest, _CLUSTERED_STEPS)
        chunk, rest = rest[:size], rest[size:]
        opposed = _opposition(corpus, sampled, np.concatenate(chunk))
        fit = centres @ profiler.profiles(chunk).T - sum_by(labels[0], opposed) / sizes
        # Small clusters are tight, and would draw steps away from the large one beside them.
        best = np.where(fit > cut, fit * sizes**0.1, -1).argmax(axis=0)
        labels.append(np.where(fit.max(axis=0) > cut, best, UNASSIGNED))
    return np.split(np.concatenate(labels), np.cumsum([len(s) for s in sequences])[:-1])


def _average_linkage(similarity: Floats, cut: float) -> Ints:
    if len(similarity) == 1:
        return np.zeros(1, int)
    distances = np.maximum(1 - squareform(similarity, checks=False), 0)
    return fcluster(linkage(distances, "average"), 1 - cut, "distance") - 1


def _penalties(corpus: Corpus, sequences: list[Ints], gists: Ints) -> Floats:
    """Evidence that two steps are different events, however alike they are."""
    steps = np.concatenate(sequences)
    owners = np.repeat(np.arange(len(sequences)), [len(sequence) for sequence in sequences])
    # Scaled, since only one pair in `len(sequences)` can share a sequence.
    penalties = (owners[:, None] == owners) * np.float32(max(_WORDING_SHARE, 0.03 * len(sequences)))
    return penalties + _opposition(corpus, steps, steps) + _stand_together(gists[steps], owners)


def _opposition(corpus: Corpus, first: Ints, second: Ints) -> Floats:
    """A penalty for each pair of steps that say opposite things, or that nobody can compare."""
    used, rows = np.unique(np.concatenate([first, second]), return_inverse=True)
    phrases = corpus.wordings.take(used)
    polarity = Polarity.of(phrases)
    penalties = polarity.contrasts(polarity).astype(np.float32)
    illegible = np.array([text in corpus.illegible for text in phrases.texts])
    penalties[illegible] = penalties[:, illegible] = _NEVER
    np.fill_diagonal(penalties, 0)
    return penalties[rows[: len(first)]][:, rows[len(first) :]]


def _stand_together(gists: Ints, owners: Ints) -> Array:
    """For each pair of steps, whether their texts regularly stand in the same sequence."""
    texts = np.unique(gists, return_inverse=True)[1]
    holds = (csr_array((np.ones(len(texts)), (texts, owners))) > 0).astype(np.float32)
    together = (holds @ holds.T).toarray()
    alone = together.diagonal()
    regular = (together >= 2) & (2 * together >= np.minimum.outer(alone, alone))
    np.fill_diagonal(regular, False)
    return regular[texts][:, texts]
