"""The default method: two steps are one event when they align to the same third steps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kb.arrays import Array, Floats, Ints, owners_of, split_like, sum_by
from kb.embedding.contrast import Polarity
from kb.embedding.phrases import Phrases
from kb.embedding.space import WordingSpace
from kb.english.quantities import in_base_units
from kb.english.wording import without_fillers
from kb.index import UNASSIGNED, Ranker
from kb.induction.alignment import match_probabilities
from kb.induction.amounts import split_by_quantity
from kb.induction.merging import FRAGMENT_FIT, absorb_fragments, average_linkage, merge_complements
from kb.induction.recurrence import closed_vocabulary, first_rounds, group_by_text
from kb.induction.task import Corpus, Grouping, sample_size
from kb.induction.variants import split_variants

_CUT = 0.27
_WORDING_SHARE = 0.35
_REFERENCE_STEPS = 1300
_CLUSTERED_STEPS = 2600
_NEVER = 1e6


def consensus(corpus: Corpus, ranker: Ranker | None = None, granularity: float = 0.0) -> Grouping:
    stripped = np.unique(
        [without_fillers(in_base_units(text)) for text in corpus.wordings.texts],
        return_inverse=True,
    )[1]
    as_stripped = [tuple(stripped[sequence].tolist()) for sequence in corpus.sequences]
    if granularity >= 0 and closed_vocabulary(as_stripped):
        return Grouping(group_by_text(as_stripped), closed_vocabulary=True)

    # Loops are folded, and copies of a sequence are aligned once.
    rounds = {sequence: _folding(sequence) for sequence in set(as_stripped)}
    foldings = [rounds[sequence] for sequence in as_stripped]
    folded = [
        tuple(s[kept].tolist()) for s, (kept, _) in zip(corpus.sequences, foldings, strict=True)
    ]
    distinct = list(dict.fromkeys(folded))
    cut = _CUT * 2**granularity
    found = _group(corpus, [np.array(sequence) for sequence in distinct], stripped, cut)
    events_of = dict(zip(distinct, found, strict=True))
    events = [events_of[s][unfold] for s, (_, unfold) in zip(folded, foldings, strict=True)]
    return Grouping(split_by_quantity(corpus, split_variants(corpus, events)))


def _folding(sequence: tuple[int, ...]) -> tuple[list[int], list[int]]:
    """The slots that stay when loops are folded, and each slot's place among those."""
    slots = first_rounds(sequence)
    places = {slot: place for place, slot in enumerate(sorted(set(slots)))}
    return list(places), [places[slot] for slot in slots]


@dataclass(frozen=True)
class _Profiles:
    """Some steps, by what they align to and how they are worded."""

    aligned: Floats  # a row for each step
    wordings: Phrases  # the distinct ones
    rows: Ints  # each step's wording
    to_exemplars: Floats

    @classmethod
    def of(
        cls, corpus: Corpus, space: WordingSpace, sequences: list[Ints], references: list[Ints]
    ) -> Self:
        used, rows = np.unique(np.concatenate(sequences), return_inverse=True)
        wordings = corpus.wordings.take(used)
        similarity = space.similarity(wordings)
        # A handful of wordings can't be centred well, so all of them seem somewhat alike.
        excess = min(0.14, max(0, 1.2 / (len(space.exemplars) + 3) - 0.012))
        aligned = match_probabilities(similarity - excess, split_like(sequences, rows), references)
        # A reference step matches itself. Others get that weight too, or noise would be blown up.
        aligned /= np.sqrt(np.maximum(np.vecdot(aligned, aligned), 1))[:, None]
        return cls(aligned, wordings, rows, similarity)

    def pairwise(self, space: WordingSpace, penalties: Floats) -> Floats:
        """`penalties` are for pairs of wordings."""
        worded = self.to_exemplars
        if self.wordings.texts != space.exemplars.texts:
            features = space.features(self.wordings)
            worded = features @ features.T
        similarity = self.aligned @ self.aligned.T
        similarity *= 1 - _WORDING_SHARE
        similarity += (_WORDING_SHARE * worded - penalties).take(self.rows, axis=1)[self.rows]
        return similarity

    def features(self, space: WordingSpace) -> Floats:
        """Their dot products are the similarities of `pairwise`."""
        worded = _WORDING_SHARE**0.5 * space.features(self.wordings)
        return np.hstack([(1 - _WORDING_SHARE) ** 0.5 * self.aligned, worded[self.rows]])


def _group(corpus: Corpus, sequences: list[Ints], stripped: Ints, cut: float) -> list[Ints]:
    """Cluster a sample and assign the rest to its clusters, so that the cost is linear."""
    space = corpus.space.whitened()
    references = sequences[: sample_size(sequences, _REFERENCE_STEPS)]
    references = [sequence[sequence < len(space.exemplars)] for sequence in references]
    size = sample_size(sequences, _CLUSTERED_STEPS)
    sample, rest = sequences[:size], sequences[size:]

    profiles, owners = _Profiles.of(corpus, space, sample, references), owners_of(map(len, sample))
    penalties = _opposition(corpus, profiles.wordings, profiles.wordings)
    penalties += _stand_together(stripped[np.concatenate(sample)], owners, profiles.rows)
    clusters = _cluster(profiles, owners, profiles.pairwise(space, penalties), cut)
    labels = [clusters]
    if rest:
        sizes = np.bincount(clusters)[:, None].astype(np.float32)
        centres = sum_by(clusters, profiles.features(space)) / sizes
    while rest:
        size = sample_size(rest, _CLUSTERED_STEPS)
        chunk = _Profiles.of(corpus, space, rest[:size], references)
        rest = rest[size:]
        opposed = _opposition(corpus, profiles.wordings, chunk.wordings)[profiles.rows]
        fit = centres @ chunk.features(space).T - (sum_by(clusters, opposed) / sizes)[:, chunk.rows]
        # Small clusters are tight, and would draw steps away from the large one beside them.
        best = np.where(fit > FRAGMENT_FIT * cut, fit * sizes**0.1, -1).argmax(axis=0)
        labels.append(np.where(fit.max(axis=0) > FRAGMENT_FIT * cut, best, UNASSIGNED))
    return split_like(sequences, np.concatenate(labels))


def _cluster(profiles: _Profiles, owners: Ints, similarity: Floats, cut: float) -> Ints:
    sequences = int(owners[-1]) + 1
    # Two steps of one sequence are seldom one event. Scaled, as so few pairs share a sequence.
    apart = similarity.copy()
    apart[owners[:, None] == owners] -= max(_WORDING_SHARE, 0.03 * sequences)
    clusters = absorb_fragments(average_linkage(apart, cut), apart, cut, sequences)
    vectors = profiles.wordings.vectors[profiles.rows]
    return merge_complements(clusters, similarity, cut, owners, vectors)


def _opposition(corpus: Corpus, first: Phrases, second: Phrases) -> Floats:
    """A penalty for each pair of wordings that say opposite things, or that nobody can compare."""
    polarity = Polarity.of(first)
    opposed = polarity.contrasts(polarity if second is first else Polarity.of(second))
    penalties = opposed.astype(np.float32)
    if corpus.illegible:
        ours, theirs = np.array(first.texts, object)[:, None], np.array(second.texts, object)
        is_illegible = np.vectorize(corpus.illegible.__contains__)
        penalties[(is_illegible(ours) | is_illegible(theirs)) & (ours != theirs)] = _NEVER
    return penalties


def _stand_together(stripped: Ints, owners: Ints, rows: Ints) -> Array:
    """For each pair of the steps' wordings, whether they regularly stand in the same sequence."""
    texts = np.unique(stripped, return_inverse=True)[1]
    holds = np.zeros((texts.max() + 1, owners[-1] + 1), np.float32)
    holds[texts, owners] = 1
    recurring = np.flatnonzero(holds.sum(axis=1) >= 2)
    together = holds[recurring] @ holds[recurring].T
    alone = together.diagonal()
    regular = np.zeros((len(holds), len(holds)), bool)
    often = np.maximum(np.minimum.outer(alone, alone) / 2, 2)
    regular[np.ix_(recurring, recurring)] = together >= often
    np.fill_diagonal(regular, False)
    texts = texts[np.unique(rows, return_index=True)[1]]
    return regular[texts].take(texts, axis=1)
