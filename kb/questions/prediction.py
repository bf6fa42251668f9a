"""Which event fills a gap among steps, and what steps leave out when no gap is named."""

from dataclasses import dataclass

import numpy as np

from kb.arrays import Array, Floats, Ints, softmax
from kb.matching.steps import MatchedSteps, at_least_once
from kb.matching.weights import MATCHING, Clues, Weights, weigh
from kb.questions.statistics import REACH, SequenceStatistics

_SELDOM_REVERSED = 0.1


class Gap:
    """Each clue scores every event as the one in the gap, and last the end of the sequence."""

    def __init__(
        self, stats: SequenceStatistics, given: MatchedSteps, at: int, open_ended: bool
    ) -> None:
        self._stats, self._given, self._places = stats, given, stats.places
        self._open_ended = open_ended
        self._at = given.gap(at)
        distributions = self._in_context(given.distributions)
        self._left, self._right = distributions[: self._at], distributions[self._at :]
        known = given.probabilities.sum(axis=1, keepdims=True)
        self._told = at_least_once(known * distributions)

    def clues(self) -> Clues:
        """Return the clues that apply: nothing follows an open end, and only it can be the end."""
        clues = [self.frequency, self.previous, self.second_previous, self.after_the_left]
        clues += [self.untold, self.company, self.coherence, self.like_places]
        if self._open_ended:
            clues += [self.skipped, self.end]
        else:
            clues += [self.following, self.second_following, self.before_the_right]
        return {clue.__name__: clue() for clue in clues}

    def frequency(self) -> Floats:
        return np.log(self._places.prior)

    def previous(self) -> Floats:
        return self._by_neighbour(-1)

    def second_previous(self) -> Floats:
        return self._by_neighbour(-REACH)

    def following(self) -> Floats:
        return self._by_neighbour(1)

    def second_following(self) -> Floats:
        return self._by_neighbour(REACH)

    def after_the_left(self) -> Floats:
        return self._in_order(self._left, self._stats.confidence)

    def before_the_right(self) -> Floats:
        return self._in_order(self._right, self._stats.confidence.T)

    def untold(self) -> Floats:
        return _or_end(np.log(1 - self._told * (1 - self._stats.recurrence)))

    def company(self) -> Floats:
        """Low for an event that is seldom told together with one of these."""
        return _or_end((self._told[:, None] * self._stats.company).min(axis=0))

    def skipped(self) -> Floats:
        """How many events that are still due would be passed over."""
        stats = self._stats
        ahead = (self._left @ stats.confidence).min(axis=0, initial=1)
        due = (1 - self._told) * stats.frequency * ahead
        passed = np.append(due @ stats.confidence - due * stats.confidence.diagonal(), due.sum())
        return np.minimum(passed, 5)

    def coherence(self) -> Floats:
        return _or_end(self._stats.coherence - 1)

    def end(self) -> Floats:
        return np.append(np.zeros(self._stats.size), 1)

    def like_places(self) -> Floats:
        """A vote of the stored places that have the same events before them, and after them."""
        places = self._places
        distance = np.zeros(len(places.starts))
        sides = [(self._left, -1), (self._right, 1)]
        for side, (distributions, offset) in enumerate(sides[: 1 if self._open_ended else 2]):
            distance += places.sums_around(1 - 2 * at_least_once(distributions))[side]
            distance -= self._neighbour(offset)[places.around[offset]]
        rounds = len(self._left) - at_least_once(self._left).sum()  # how far into a loop the gap is
        distance += np.abs(places.repeats_before - rounds) * self._stats.repeats.any()
        return np.log(np.bincount(places.around[0], softmax(-distance)) + 0.05 * places.prior)

    def ruled_out(self) -> Array:
        """By an alternative that was told, an asserted order, or being over by the last step."""
        stats, events, sure = self._stats, self._given.events, self._given.sure
        left, right = (events[s][sure[s]] for s in (slice(self._at), slice(self._at, None)))
        binding = stats.asserted & ~stats.looping
        out = binding[:, left].any(axis=1) | binding[right].any(axis=0)
        out |= stats.exclusive[events[sure]].any(axis=0)
        if self._open_ended and self._at and sure[-1]:
            counts, last = stats.index.counts, events[-1]
            one_way = counts[last] <= _SELDOM_REVERSED * counts[:, last]
            out |= stats.before[:, last] & one_way & ~stats.repeats
        return np.append(out, not self._open_ended)

    def _in_context(self, distributions: Floats) -> Floats:
        """Return what each step means, with the steps beside it as a prior."""
        places = self._places
        earlier, later = places.expected_beside(distributions)
        by_earlier, by_later = earlier[:-1] / places.prior, later[1:] / places.prior
        by_later[self._at - 1 : self._at] = by_earlier[self._at : self._at + 1] = 1  # the gap
        weights = distributions * np.sqrt(by_earlier * by_later)[:, :-1]
        return weights / weights.sum(axis=1, keepdims=True)

    def _neighbour(self, offset: int) -> Floats:
        side = self._left[::-1] if offset < 0 else self._right
        return _or_end(side[abs(offset) - 1]) if abs(offset) <= len(side) else self.end()

    def _by_neighbour(self, offset: int) -> Floats:
        return np.log(self._neighbour(offset) @ self._places.given(offset))

    def _in_order(self, distributions: Floats, confidence: Floats) -> Floats:
        fits = np.log(0.03 + distributions @ np.maximum(confidence, self._stats.looping))
        return _or_end(fits.sum(axis=0) / np.sqrt(1 + len(fits)))


def next_chances(stats: SequenceStatistics, given: MatchedSteps) -> Floats:
    """The probability of each event coming next, and last that of the end."""
    return _probabilities(Gap(stats, given, len(given.texts), True), MATCHING.next)


def gap_chances(stats: SequenceStatistics, given: MatchedSteps, at: int) -> Floats:
    """The probability of each event, given that one is missing after `at` steps."""
    return _probabilities(Gap(stats, given, at, False), MATCHING.gap)[:-1]


def _probabilities(gap: Gap, weights: Weights) -> Floats:
    scores = weigh(weights, gap.clues())
    allowed = ~gap.ruled_out()
    return softmax(np.where(allowed, scores, -1e9)) * allowed


def _or_end(scores: Floats) -> Floats:
    return np.append(scores, 0)


_COST_OF_OTHER_BRANCH = 4


@dataclass(frozen=True)
class Omissions:
    """Arrays run over events."""

    probability: Floats
    at: Ints  # how many steps come before it


def omissions(stats: SequenceStatistics, given: MatchedSteps) -> Omissions:
    probability = expected_share(stats, given.told) * (1 - given.told)
    probability[given.matched] = 0
    probability[stats.exclusive[given.matched].any(axis=0)] = 0
    return Omissions(probability, _places(stats, given))


def expected_share(stats: SequenceStatistics, told: Floats) -> Floats:
    """How many sequences have each event, of those that have much of what was told.

    A sequence that takes an alternative of a told event hardly counts.
    """
    rivals = np.minimum(told @ stats.exclusive, 1) * (told < 0.5)
    lacking = (1 - stats.has) @ told + _COST_OF_OTHER_BRANCH * (stats.has @ rivals)
    weights = np.exp(lacking.min() - lacking)
    return (weights @ stats.has + stats.frequency / 2) / (weights.sum() + 0.5)


def _places(stats: SequenceStatistics, given: MatchedSteps) -> Ints:
    """Where each event is most in order, and fits its neighbours best."""
    distributions, size = given.distributions, stats.size
    follows = np.clip(distributions @ stats.confidence, 0.01, 0.99)
    gains = np.vstack([np.zeros(size), np.cumsum(np.log(follows / (1 - follows)), axis=0)])
    earlier, later = stats.places.expected_beside(distributions)
    scores = gains + np.log(earlier * later)[:, :size] / 2
    return scores[np.searchsorted(given.steps, np.arange(len(given.texts) + 1))].argmax(axis=0)
