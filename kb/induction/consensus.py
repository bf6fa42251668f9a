"""The default method: two steps are one event when they align to the same third steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csc_array
from scipy.spatial.distance import squareform

from kb.arrays import Array, Floats, Ints, Runs, owners_of, rows_by, split_like, sum_by
from kb.embedding.contrast import Polarity
from kb.embedding.phrases import Phrases
from kb.embedding.space import WordingSpace
from kb.english.quantities import in_base_units
from kb.english.wording import without_fillers
from kb.index import UNASSIGNED, Ranker
from kb.induction.alignment import match_probabilities
from kb.induction.amounts import split_by_quantity
from kb.induction.parameters import FITTED, Clustering
from kb.induction.recurrence import closed_vocabulary, first_rounds, group_by_text
from kb.induction.task import Corpus, Grouping, sample_size
from kb.induction.variants import split_variants

_REFERENCE_STEPS = 1300
_CLUSTERED_STEPS = 2600
_PRIOR_STEPS = 20  # from this many, a scenario's own usual similarity outweighs the library's
_ALWAYS_TOGETHER = 0.03  # the least that it costs to join two clusters that every writer has
_LATE_FIT = 0.75  # the share of the cut that a step beyond the sample needs
NEVER = 1e6


def consensus(corpus: Corpus, ranker: Ranker | None = None, granularity: float = 0.0) -> Grouping:
    stripped = stripped_numbers(corpus)
    texts = split_like(corpus.sequences, stripped[Runs.of(corpus.sequences).values])
    if granularity >= 0 and closed_vocabulary(texts):
        return Grouping(group_by_text(texts), closed_vocabulary=True)

    # Loops are folded, and copies of a sequence are aligned once.
    as_stripped = [tuple(sequence.tolist()) for sequence in texts]
    rounds = {sequence: _folding(sequence) for sequence in set(as_stripped)}
    foldings = [rounds[sequence] for sequence in as_stripped]
    folded = [
        tuple(s[kept].tolist()) for s, (kept, _) in zip(corpus.sequences, foldings, strict=True)
    ]
    distinct = list(dict.fromkeys(folded))
    fitted = replace(FITTED.clustering, cut=FITTED.clustering.cut * 2**granularity)
    found = _group(corpus, [np.array(sequence) for sequence in distinct], stripped, fitted)
    events_of = dict(zip(distinct, found, strict=True))
    events = [events_of[s][unfold] for s, (_, unfold) in zip(folded, foldings, strict=True)]
    return Grouping(split_by_quantity(corpus, split_variants(corpus, events)))


def stripped_numbers(corpus: Corpus) -> Ints:
    """Return a number for each wording, the same for those that differ only in fillers or units."""
    texts = [without_fillers(in_base_units(text)) for text in corpus.wordings.texts]
    return np.unique(texts, return_inverse=True)[1]


def _folding(sequence: tuple[int, ...]) -> tuple[list[int], list[int]]:
    """The slots that stay when loops are folded, and each slot's place among those."""
    slots = first_rounds(sequence)
    places = {slot: place for place, slot in enumerate(sorted(set(slots)))}
    return list(places), [places[slot] for slot in slots]


@dataclass(frozen=True)
class Steps:
    """The steps of some sequences, with all about them that no fitted value decides."""

    space: WordingSpace
    sequences: Sequence[Ints]  # as rows of `wordings`
    references: Sequence[Ints]  # the sequences to align to, as rows of the exemplars
    wordings: Phrases  # the distinct ones
    to_exemplars: Floats

    @classmethod
    def of(cls, corpus: Corpus, sequences: Sequence[Ints], references: Sequence[Ints]) -> Self:
        used, rows = np.unique(np.concatenate(sequences), return_inverse=True)
        wordings, space = corpus.wordings.take(used), corpus.space
        sequences = split_like(sequences, rows)
        return cls(space, sequences, references, wordings, space.similarity(wordings))

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate(self.sequences)

    @cached_property
    def owners(self) -> Ints:
        return owners_of(map(len, self.sequences))

    def best_similarities(self) -> Floats:
        """Return each step's mean similarity to its best match in each other reference.

        The references must be the first of these sequences.
        """
        references = [reference for reference in self.references if len(reference)]
        best = np.array([self.to_exemplars[:, one].max(axis=1) for one in references])[:, self.rows]
        other = np.arange(len(best))[:, None] != self.owners
        return ((best * other).sum(axis=0) / np.maximum(other.sum(axis=0), 1))[other.any(axis=0)]

    def aligned(self, usual: float, fitted: Clustering) -> Floats:
        """Return for each step how likely it is matched with each step of the references."""
        # A handful of wordings can't be centred well, so all of them seem somewhat alike.
        least = fitted.break_even * usual + fitted.few_wordings / (len(self.space.exemplars) + 3)
        gains = (self.to_exemplars - least) / fitted.temperature
        aligned = match_probabilities(gains, self.sequences, self.references)
        # Short sequences align by chance, so only what similarity adds to a match counts.
        added = -np.expm1(-np.maximum(self.to_exemplars, 0) / fitted.temperature)
        aligned *= added.take(np.concatenate(self.references), axis=1)[self.rows]
        # A reference step matches itself. Others get that weight too, or noise would be blown up.
        aligned /= np.sqrt(np.maximum(np.vecdot(aligned, aligned), 1))[:, None]
        return aligned

    def features(self, usual: float, fitted: Clustering) -> Floats:
        """Return vectors whose dot products are the steps' similarities."""
        worded = fitted.wording_share**0.5 * self.space.features(self.wordings)
        aligned = (1 - fitted.wording_share) ** 0.5 * self.aligned(usual, fitted)
        return np.hstack([aligned, worded[self.rows]])


@dataclass(frozen=True)
class Sample:
    """The first sequences of a corpus, as many as can be clustered."""

    steps: Steps
    worded: Floats  # the similarity of each two wordings
    penalties: Floats  # for each two wordings
    usual: float  # crowd workers share far more words than the authors of runbooks

    @classmethod
    def of(cls, corpus: Corpus, sequences: Sequence[Ints], stripped: Ints) -> Self:
        space = corpus.space
        references = sequences[: sample_size(sequences, _REFERENCE_STEPS)]
        references = [sequence[sequence < len(space.exemplars)] for sequence in references]
        sample = sequences[: sample_size(sequences, _CLUSTERED_STEPS)]
        steps = Steps.of(corpus, sample, references)
        worded = steps.to_exemplars
        if steps.wordings.texts != space.exemplars.texts:
            features = space.features(steps.wordings)
            worded = features @ features.T
        penalties = _opposition(corpus, steps.wordings, steps.wordings)
        penalties += _stand_together(stripped[np.concatenate(sample)], steps.owners, steps.rows)
        best = steps.best_similarities()
        usual = (best.sum() + _PRIOR_STEPS * FITTED.usual_similarity) / (len(best) + _PRIOR_STEPS)
        # Where steps have no counterparts at all, the bar must not sink until they find some.
        return cls(steps, worded, penalties, max(float(usual), FITTED.usual_similarity))

    def clusters(self, fitted: Clustering) -> Ints:
        """Return each step's cluster."""
        rows, owners = self.steps.rows, self.steps.owners
        aligned = self.steps.aligned(self.usual, fitted)
        similarity = aligned @ aligned.T
        similarity *= 1 - fitted.wording_share
        similarity += (fitted.wording_share * self.worded - self.penalties).take(rows, axis=1)[rows]
        # The more sequences there are, the smaller the share of pairs that lie within one.
        scaled = _ALWAYS_TOGETHER * len(self.steps.sequences)
        similarity[owners[:, None] == owners] -= max(fitted.same_sequence, scaled)
        return average_linkage(similarity, fitted.cut)


def average_linkage(similarity: Floats, cut: float) -> Ints:
    """Return each row's cluster, after joining those whose mean similarity reaches the cut."""
    if len(similarity) == 1:
        return np.zeros(1, int)
    distances = np.maximum(1 - squareform(similarity, checks=False), 0)
    return fcluster(linkage(distances, "average"), 1 - cut, "distance") - 1


def _group(
    corpus: Corpus, sequences: Sequence[Ints], stripped: Ints, fitted: Clustering
) -> Sequence[Ints]:
    """Cluster a sample and assign the rest to its clusters, so that the cost is linear."""
    sample = Sample.of(corpus, sequences, stripped)
    steps, clusters = sample.steps, sample.clusters(fitted)
    labels, rest = [clusters], sequences[len(steps.sequences) :]
    if rest:
        sizes = np.bincount(clusters)[:, None].astype(np.float32)
        centres = sum_by(clusters, steps.features(sample.usual, fitted)) / sizes
    while rest:
        size = sample_size(rest, _CLUSTERED_STEPS)
        chunk, rest = Steps.of(corpus, rest[:size], steps.references), rest[size:]
        opposed = _opposition(corpus, steps.wordings, chunk.wordings)[steps.rows]
        fit = centres @ chunk.features(sample.usual, fitted).T
        fit -= (sum_by(clusters, opposed) / sizes)[:, chunk.rows]
        fits = fit > _LATE_FIT * fitted.cut
        # Small clusters are tight, and would draw steps away from the large one beside them.
        best = np.where(fits, fit * sizes**0.1, -1).argmax(axis=0)
        labels.append(np.where(fits.any(axis=0), best, UNASSIGNED))
    return split_like(sequences, np.concatenate(labels))


def group_similarities(corpus: Corpus, groups: Ints) -> Floats:
    """Return the mean similarity between the steps of each two groups, given each step's group."""
    rest, size = corpus.sequences, groups.max() + 1
    sample, rows = Sample.of(corpus, rest, stripped_numbers(corpus)), np.concatenate(rest)
    told = np.flatnonzero(groups != UNASSIGNED)
    shares = 1 / np.bincount(groups[told]).astype(np.float32)[groups[told]]
    means = csc_array((shares, (groups[told], told)), shape=(size, len(groups)))
    centres, start = np.zeros(1, np.float32), 0
    while rest:
        count = sample_size(rest, _CLUSTERED_STEPS)
        chunk, rest = Steps.of(corpus, rest[:count], sample.steps.references), rest[count:]
        features = chunk.features(sample.usual, FITTED.clustering)
        centres = centres + means[:, start : (start := start + len(features))] @ features
    commonest = corpus.wordings.take([int(np.bincount(rows[m]).argmax()) for m in rows_by(groups)])
    return centres @ centres.T - _opposition(corpus, commonest, commonest)


def _opposition(corpus: Corpus, first: Phrases, second: Phrases) -> Floats:
    """A penalty for each pair of wordings that say opposite things, or that nobody can compare."""
    polarity = Polarity.of(first)
    opposed = polarity.contrasts(polarity if second is first else Polarity.of(second))
    penalties = opposed.astype(np.float32)
    if corpus.illegible:
        ours, theirs = np.array(first.texts, object)[:, None], np.array(second.texts, object)
        is_illegible = np.vectorize(corpus.illegible.__contains__)
        penalties[(is_illegible(ours) | is_illegible(theirs)) & (ours != theirs)] = NEVER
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
