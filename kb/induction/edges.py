"""How events relate: a strict partial order from the counts, the ranker and the owner's word."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kb.arrays import Array, Floats, Ints, owners_of
from kb.embedding.contrast import Polarity
from kb.english.nouns import content_words
from kb.graph import LEAST_CONFIDENCE
from kb.index import TINY_SCENARIO, Ranker, confidence
from kb.induction import structure
from kb.induction.corrections import Correction
from kb.induction.counting import first_occurrences, order_counts
from kb.induction.events import Events
from kb.induction.parameters import FITTED
from kb.induction.prior import ORDER
from kb.induction.profiles import Profile
from kb.partial_orders import closure

_MOST_REPRESENTATIVES = 2000


@dataclass(frozen=True)
class Relations:
    """Matrices over the events."""

    counts: Ints
    votes: Array  # the counts, with each sequence's weight
    ranker_log_odds: Floats
    confidence: Floats
    before: Array
    alternatives: Floats

    def reordered(self, order: Ints) -> "Relations":
        return Relations(*(matrix[np.ix_(order, order)] for matrix in vars(self).values()))


def relate(
    events: Events, profiles: list[Profile], corrections: list[Correction]
) -> tuple[Relations, list[Correction]]:
    """Return how the events relate, and the asserted orders that could not be kept."""
    paths, closed = events.entries.by_sequence(events.labels), events.closed_vocabulary
    counts, log_odds = order_counts(paths), ranker_log_odds(events.ranker, profiles)
    corpus = events.entries.corpus
    votes = counts if corpus.weights is None else order_counts(paths, corpus.weights)
    sure = confidence(votes, log_odds)
    supported = candidate_edges(counts, votes, sure, corpus.size, closed)
    alike = np.zeros_like(supported) if closed or not profiles else _paraphrases(events, profiles)
    alternatives = structure.alternatives(
        counts, supported, alike, len(paths), 0 if closed else 0.15
    )

    alternatives = np.maximum(
        alternatives, structure.stated_alternatives(events.alternatives, votes)
    )

    banned = contradicted(votes) | (alternatives > 0)
    if events.edges is None:
        banned |= sure < 0.5
        if closed:
            names = [events.entries.corpus.wordings.texts[p.rows[0]] for p in profiles]
            supported = credible_edges(supported, counts, paths, names)
        elif corpus.size < TINY_SCENARIO:  # where no writer has both events, the ranker decides
            supported |= (counts + counts.T == 0) & (sure >= ORDER.least_ranker_edge) & ~alike
        edges = [(source, target) for source, target in np.argwhere(supported).tolist()]
    else:
        edges = sorted(events.edges)
    edges.sort(key=lambda edge: -sure[edge])

    forbidden, asserted = np.zeros_like(banned), {}
    for correction, (first, second) in zip(corrections, events.corrected, strict=True):
        if first is not None and second is not None:
            forbidden[first, second] |= correction.kind == "forbid"
            if correction.kind == "assert":
                asserted[first, second] = correction
    # The owner's word outranks the evidence, in all that it implies.
    owned = closure(asserted, forbidden)
    kept = [edge for edge in asserted if owned[edge]]
    before = closure(kept + edges, forbidden | (banned & ~owned))
    alternatives[before | before.T] = 0
    overruled = [correction for edge, correction in asserted.items() if not owned[edge]]
    sure = np.where(owned, 1, sure)
    return Relations(counts, votes, log_odds, sure, before, alternatives), overruled


def ranker_log_odds(ranker: Ranker, profiles: list[Profile]) -> Floats:
    """Between two events, the mean over their most central wordings."""
    if not profiles:
        return np.zeros((0, 0), np.float32)
    most = min(12, _MOST_REPRESENTATIVES // len(profiles))
    shares = [profile.uses[:most] / profile.uses[:most].sum() for profile in profiles]
    owners = owners_of(map(len, shares))
    weights = (np.arange(len(shares))[:, None] == owners) * np.concatenate(shares)
    wordings = profiles[0].entries.corpus.wordings
    said = wordings.take(np.concatenate([p.rows[:most] for p in profiles]))
    log_odds = weights @ ranker.log_odds(said, said) @ weights.T
    return ((log_odds - log_odds.T) / 2).astype(np.float32)


def _paraphrases(events: Events, profiles: list[Profile]) -> Array:
    """Return the pairs of events between which writers choose only words, not what happens.

    They mean nearly the same, or one has no word of its own, like "pay" beside "pay the cashier".
    """
    topics = np.array([profile.topic for profile in profiles])
    polarity = Polarity.of(events.entries.corpus.wordings.take([p.rows[0] for p in profiles]))
    shares = [profile.word_shares() for profile in profiles]
    usual = [{word for word, share in own.items() if share >= 0.5} for own in shares]
    known = [{word for word, share in own.items() if share > 0.1} for own in shares]
    says_no_more = np.array([[mine <= theirs for theirs in known] for mine in usual])
    alike = (topics @ topics.T > FITTED.paraphrase_cosine) | says_no_more | says_no_more.T
    return alike & ~polarity.contrasts(polarity)


_NOISE_IN_LOGS = 0.05
_BEYOND_CHANCE = 20


def candidate_edges(
    counts: Ints, votes: Array, confidence: Floats, sequences: float, closed: bool
) -> Array:
    """The pairs whose order the evidence supports directly. `votes` are the weighted counts."""
    support, against = counts, counts.T
    tiny = sequences < TINY_SCENARIO
    confident = (confidence >= LEAST_CONFIDENCE) & (support >= 2)
    if closed:
        # With exact texts a reversal is no error of grouping: it shows that the order is free.
        confident &= _NOISE_IN_LOGS * (votes + votes.T) >= votes.T
    return (confident | (tiny & (support > 0) & (against == 0))) & ~np.eye(len(counts), dtype=bool)


def credible_edges(
    supported: Array, counts: Ints, paths: Sequence[Ints], names: list[str]
) -> Array:
    """Of an event log's orders, those seen very often, or directly, or between related activities.

    In a few cases, parallel activities often keep one order by chance. If one really waits for
    the other, it tends to follow it directly, or to name the same thing.
    """
    adjacent = counts >= _BEYOND_CHANCE
    events, owners = first_occurrences(paths)
    goes_on = np.flatnonzero(owners[:-1] == owners[1:])
    adjacent[events[goes_on], events[goes_on + 1]] = True
    things = [content_words(name.partition(" ")[2]) for name in names]
    related = np.array([[not mine.isdisjoint(other) for other in things] for mine in things], bool)
    return supported & (adjacent | related.reshape(counts.shape))


def contradicted(counts: Array) -> Array:
    """The orders that the counts clearly speak against."""
    return (counts < counts.T) & (counts.T >= 2)
