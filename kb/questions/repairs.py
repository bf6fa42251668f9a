"""Whether a list of steps is as its writer meant it, or has a step moved or two swapped.

A repair moves one step or swaps two. Each clue is a log-likelihood ratio between the repaired list
and the list as it stands, summed over the events that each step may mean. So a step that seems out
of place only under one reading proves little, and no reading is chosen for fitting the order.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from kb.arrays import Array, Floats, Ints, logit, sigmoid, softmax
from kb.embedding.phrases import Phrases
from kb.english.wording import wording
from kb.index import TINY_SCENARIO
from kb.induction.prior import order_prior
from kb.matching.steps import MatchedSteps
from kb.matching.weights import Weights, weigh
from kb.parameters import fitted
from kb.questions.statistics import SequenceStatistics

MOVE, SWAP = 0, 1
FEW, CROWD = 6, 60  # sequences
_READINGS = 5  # of each step
_SLIP = 0.02  # the chance that a sound list has any one pair the wrong way round
_ODD_NEIGHBOUR = 0.1  # the chance that a step's neighbour says nothing about it


@dataclass(frozen=True)
class CheckingParameters:
    """`training/fit_checking.py` fits these."""

    repair: Weights = field(default_factory=dict)  # which repair a list needs, if any
    # The chance of a fault from which it is reported. A crowd's lists stray more often.
    least_among_few: float = 0.5
    least_in_small_crowd: float = 0.5
    least_in_crowd: float = 0.5
    most_reuse: float = 0.05  # the share of steps in another's very words, among careful writers

    def care(self, stats: SequenceStatistics) -> float:
        """Return how far the writers are taken for careful ones (1) and not for a crowd (0).

        That takes several, each with words of their own, since a crowd's terse steps coincide.
        """
        own_words = np.interp(1 - stats.novelty, (0, self.most_reuse), (1, 0))
        return float(own_words * np.interp(stats.index.sequences, (FEW / 2, FEW), (0, 1)))

    def least_fault(self, stats: SequenceStatistics) -> float:
        """Return that chance for this scenario."""
        sequences, care = stats.index.sequences, self.care(stats)
        small = care * self.least_among_few + (1 - care) * self.least_in_small_crowd
        return float(np.interp(sequences, (TINY_SCENARIO, CROWD), (small, self.least_in_crowd)))


CHECKING = fitted(CheckingParameters, "checking")


@dataclass(frozen=True)
class Fault:
    """Two steps that stand against the graph's order, as rows of a `StepList`."""

    step: int  # the one to blame
    other: int
    is_swap: bool  # the other is to blame too
    probability: float  # that one of them is out of place


@dataclass(frozen=True)
class StepList:
    """The steps that have a place in the order. Arrays run over them, as they stand in the list."""

    stats: SequenceStatistics
    steps: Ints  # their numbers among all that were given
    parts: Array  # which of the given parts are the row's
    readings: Floats  # how likely each event is, given that the step means one
    known: Floats  # the probability that it does
    belongs_before: Array  # the graph has the row's likeliest event before the column's
    prior: Floats  # the order prior's log-odds for the same

    @classmethod
    def of(cls, stats: SequenceStatistics, given: MatchedSteps) -> Self:
        """Return the list without the steps that only tell an event again."""
        counted = np.flatnonzero(~_is_repetition(stats, given))
        steps = np.unique(given.steps[counted])
        parts = np.zeros((len(steps), len(given.steps)), np.float32)
        parts[np.searchsorted(steps, given.steps[counted]), counted] = 1
        shares = parts / parts.sum(axis=1, keepdims=True)
        before = parts @ stats.before[np.ix_(given.events, given.events)] @ parts.T > 0
        return cls(
            stats,
            steps,
            parts > 0,
            shares @ given.distributions,
            shares @ given.probabilities.sum(axis=1),
            before & ~before.T,
            _prior(stats, [given.texts[step] for step in steps]),
        )

    def take(self, rows: Ints) -> Self:
        """Return the list with just these rows, in this order."""
        pairs = np.ix_(rows, rows)
        return replace(
            self,
            steps=self.steps[rows],
            parts=self.parts[rows],
            readings=self.readings[rows],
            known=self.known[rows],
            belongs_before=self.belongs_before[pairs],
            prior=self.prior[pairs],
        )

    @cached_property
    def clashes(self) -> Array:
        """The pairs that stand against the graph's order, in both directions."""
        late = np.tril(self.belongs_before)
        return late | late.T

    @cached_property
    def repairs(self) -> Array:
        """The repairs that undo a clash, by kind. The row's step takes the column's place."""
        rows = np.arange(len(self.steps))
        ahead = rows - rows[:, None]
        distinct = np.stack(
            [(ahead > 0) | (ahead < -1), ahead > 1]
        )  # neighbours change places once
        return distinct & (_by_kind(_passing(self.clashes.astype(float))) > 0)

    def clues(self) -> dict[str, Floats]:
        """Return the clues that each of `repairs` is the one which the list needs."""
        rows = np.arange(len(self.steps))
        prior = _passing(logit(_with_slips(sigmoid(self.prior))) * self._stands_after)
        clues = {
            "order": _damped(_by_kind(self._order_gains())),
            "neighbours": _damped(self._neighbour_gains()),
            "prior": _damped(_by_kind(prior)),
            "distance": np.log(np.abs(rows[:, None] - rows).clip(min=1)),
            "length": np.log(len(rows)),
            "bias": 1.0,
        }
        shape = self.repairs.shape
        return {name: np.broadcast_to(clue, shape)[self.repairs] for name, clue in clues.items()}

    def chances(self) -> Floats:
        """Return the probability that the list needs each of `repairs`. The rest is for none."""
        if not self.repairs.any():
            return np.zeros(0)
        return softmax(np.append(weigh(CHECKING.repair, self.clues()), 0))[:-1]

    def fault(self) -> Fault | None:
        """Return the surest clash that the likeliest repair undoes, if a repair is likely."""
        chances = self.chances()
        if chances.sum() < CHECKING.least_fault(self.stats):
            return None
        kinds, rows, places = np.nonzero(self.repairs)
        kind, row, place = (int(each[chances.argmax()]) for each in (kinds, rows, places))
        passed = range(min(row, place), max(row, place) + 1)
        moved = (row, place) if kind == SWAP else (row,)
        pairs = [(step, other) for step in moved for other in passed if self.clashes[step, other]]
        step, other = max(
            pairs, key=lambda pair: (pair == moved, self._belief[max(pair), min(pair)])
        )
        named = np.isin(rows, (step, other)) | (kinds == SWAP) & np.isin(places, (step, other))
        named |= np.isin(places, (step, other)) & (np.abs(rows - places) == 1)
        return Fault(step, other, (step, other) == moved, float(chances[named].sum()))

    @cached_property
    def _stands_after(self) -> Ints:
        """1 where the row's step stands after the column's, and -1 where it stands before it."""
        rows = np.arange(len(self.steps))
        return np.sign(rows[:, None] - rows)

    @cached_property
    def _event_first(self) -> Floats:
        """The probability that the row's event comes before the column's step in a sound list."""
        stats = self.stats
        first = _with_slips(np.where(stats.looping, 0.5, stats.confidence))
        return 0.5 + (first - 0.5) @ self.readings.T * (1 + self.known) / 2

    @cached_property
    def _belief(self) -> Floats:
        return 0.5 + self.known[:, None] * (self.readings @ self._event_first - 0.5)

    def _order_gains(self) -> Floats:
        """Return what each move gains in order with all other steps, over the step's readings."""
        events = np.argsort(-self.readings, axis=1)[:, :_READINGS].T
        weights = self.known * np.take_along_axis(self.readings.T, events, axis=0)
        first, after = self._event_first[events], self._stands_after
        # Each pair's likelihood is relative to that under no reading, which is a half.
        fit = np.log(1 - after * (2 * first - 1)).sum(axis=2)
        as_given = np.log(weights + 1e-12) + fit
        unread = np.log(np.maximum(1 - weights.sum(axis=0), 1e-12))
        moved = np.logaddexp.reduce(as_given[..., None] + _passing(logit(first) * after))
        as_given = np.logaddexp(np.logaddexp.reduce(as_given), unread)
        return np.logaddexp(moved, unread[:, None]) - as_given[:, None]

    def _neighbour_gains(self) -> Floats:
        """Return what each repair gains in how often writers have its new neighbours adjacent."""
        places, size = self.stats.places, len(self.steps)
        padded = np.zeros((size + 2, places.boundary + 1))
        padded[1:-1, :-1], padded[[0, -1], -1] = self.readings, 1
        known = np.pad(self.known, 1, constant_values=1)
        trust = (1 - _ODD_NEIGHBOUR) * np.outer(known, known)
        link = np.log(1 - trust + trust * (padded @ (places.given(-1) / places.prior) @ padded.T))
        step, place = np.ogrid[1 : size + 1, 1 : size + 1]
        held = link[step - 1, step] + link[step, step + 1]
        left = np.where(place > step, place, place - 1)
        closed = link[step - 1, step + 1] - link[left, left + 1]
        move = closed + link[left, step] + link[step, left + 1] - held
        half_swap = link[place - 1, step] + link[step, place + 1] - held
        return np.stack([move, half_swap + half_swap.T])


def _damped(gains: Floats) -> Floats:
    """Return the signed root. The pairs of one list repeat each other's evidence."""
    return np.sign(gains) * np.sqrt(np.abs(gains))


def _passing(gains: Floats) -> Floats:
    """Return the total that the row's step gains by passing each step up to the column's."""
    return np.triu(gains, 1).cumsum(axis=-1) + np.tril(gains, -1)[..., ::-1].cumsum(-1)[..., ::-1]


def _by_kind(moves: Floats) -> Floats:
    """Return the gains of moves, and those of swaps, in which each step makes a move."""
    return np.stack([moves, moves + moves.T])


def _with_slips(probability: Floats) -> Floats:
    return _SLIP + (1 - 2 * _SLIP) * probability


def _is_repetition(stats: SequenceStatistics, given: MatchedSteps) -> Array:
    """Return which parts tell an event again that repeats, or that was told in the same words."""
    seen: set[tuple[int, str]] = set()
    again = np.zeros(len(given.events), bool)
    for part, (event, step) in enumerate(zip(given.events.tolist(), given.steps, strict=True)):
        telling = event, "" if stats.repeats[event] else wording(given.texts[step])
        again[part] = telling in seen
        seen.add(telling)
    return again


def _prior(stats: SequenceStatistics, texts: list[str]) -> Floats:
    """Return the order prior's log-odds between these steps. It knows only the default encoder."""
    matcher = stats.matcher
    if not texts or not stats.index.space.exemplars.is_by_default_encoder:
        return np.zeros((len(texts), len(texts)))
    packed = np.concatenate([matcher.phrase(matcher.read(text)).packed for text in texts])
    phrases = Phrases(texts, packed)
    return order_prior().between(phrases, phrases, np.zeros(packed.shape[-1], np.float32))
