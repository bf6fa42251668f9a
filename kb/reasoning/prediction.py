"""Which event fills a gap among steps: a log-linear model over clues from writers' habits."""

from collections.abc import Callable

import numpy as np

from kb.arrays import Array, Floats, softmax
from kb.reasoning.habits import Habits
from kb.reasoning.stream import REACH
from kb.reasoning.telling import Telling, told

_TEMPER = 0.75  # readings are surer of themselves than they should be
_SELDOM_REVERSED = 0.1


class Gap:
    """Each clue scores every event as the one in the gap, and last the end of the sequence."""

    def __init__(self, habits: Habits, telling: Telling, at: int, open_ended: bool) -> None:
        self._habits, self._telling, self._stream = habits, telling, habits.stream
        self._open_ended = open_ended
        self._at = telling.gap(at)
        spreads = telling.spreads**_TEMPER
        spreads /= spreads.sum(axis=1, keepdims=True)
        self._left, self._right = spreads[: self._at], spreads[self._at :]
        self._told = told(spreads)

    def frequency(self) -> Floats:
        return np.log(self._stream.prior)

    def previous(self) -> Floats:
        return self._by_neighbour(-1)

    def second_previous(self) -> Floats:
        return self._by_neighbour(-REACH)

    def following(self) -> Floats:
        return self._by_neighbour(1)

    def second_following(self) -> Floats:
        return self._by_neighbour(REACH)

    def after_the_left(self) -> Floats:
        return self._in_order(self._left, self._habits.confidence)

    def before_the_right(self) -> Floats:
        return self._in_order(self._right, self._habits.confidence.T)

    def untold(self) -> Floats:
        return _or_end(np.log(1 - self._told * (1 - self._habits.recurrence)))

    def company(self) -> Floats:
        """Low for an event that is seldom told together with one of these."""
        return _or_end((self._told[:, None] * self._habits.company).min(axis=0))

    def skipped(self) -> Floats:
        """How many events that are still due would be passed over."""
        habits = self._habits
        ahead = (self._left @ habits.confidence).min(axis=0, initial=1)
        due = (1 - self._told) * habits.frequency * ahead
        passed = np.append(due @ habits.confidence - due * habits.confidence.diagonal(), due.sum())
        return np.minimum(passed, 5)

    def coherence(self) -> Floats:
        return _or_end(self._habits.coherence - 1)

    def end(self) -> Floats:
        return np.append(np.zeros(self._habits.size), 1)

    def like_places(self) -> Floats:
        """A vote of the stored places that have the same events before them, and after them."""
        stream = self._stream
        distance = np.zeros(len(stream.starts))
        sides = [(self._left, -1), (self._right, 1)]
        for side, (spreads, offset) in enumerate(sides[: 1 if self._open_ended else 2]):
            distance += stream.sums_around(1 - 2 * told(spreads))[side]
            distance -= self._neighbour(offset)[stream.around[offset]]
        rounds = len(self._left) - told(self._left).sum()  # how far into a loop the gap is
        distance += np.abs(stream.repeats_before - rounds) * self._habits.repeats.any()
        return np.log(np.bincount(stream.around[0], softmax(-distance)) + 0.05 * stream.prior)

    def ruled_out(self) -> Array:
        """By an alternative that was told, an asserted order, or being over by the last step."""
        habits, events, sure = self._habits, self._telling.events, self._telling.sure
        left, right = (events[s][sure[s]] for s in (slice(self._at), slice(self._at, None)))
        binding = habits.asserted & ~habits.looping
        out = binding[:, left].any(axis=1) | binding[right].any(axis=0)
        out |= habits.exclusive[events[sure]].any(axis=0)
        if self._open_ended and self._at and sure[-1]:
            counts, last = habits.knowledge.model.counts, events[-1]
            one_way = counts[last] <= _SELDOM_REVERSED * counts[:, last]
            out |= habits.before[:, last] & one_way & ~habits.repeats
        return np.append(out, not self._open_ended)

    def _neighbour(self, offset: int) -> Floats:
        side = self._left[::-1] if offset < 0 else self._right
        return _or_end(side[abs(offset) - 1]) if abs(offset) <= len(side) else self.end()

    def _by_neighbour(self, offset: int) -> Floats:
        return np.log(self._neighbour(offset) @ self._stream.given(offset))

    def _in_order(self, spreads: Floats, confidence: Floats) -> Floats:
        fits = np.log(0.03 + spreads @ np.maximum(confidence, self._habits.looping))
        return _or_end(fits.sum(axis=0) / np.sqrt(1 + len(fits)))


Weights = dict[Callable[[Gap], Floats], float]

# `python -m benchmarks.prediction_weights` fits these.
NEXT_WEIGHTS: Weights = {
    Gap.frequency: -0.24,
    Gap.previous: 0.24,
    Gap.second_previous: 0.14,
    Gap.after_the_left: 0.46,
    Gap.untold: 0.39,
    Gap.company: 0.69,
    Gap.skipped: -0.41,
    Gap.coherence: 0.88,
    Gap.like_places: 0.70,
    Gap.end: 0.07,
}
GAP_WEIGHTS: Weights = {
    Gap.frequency: -0.34,
    Gap.previous: 0.30,
    Gap.second_previous: 0.15,
    Gap.following: 0.30,
    Gap.second_following: 0.11,
    Gap.after_the_left: 0.43,
    Gap.before_the_right: 0.63,
    Gap.untold: 0.65,
    Gap.company: 0.49,
    Gap.coherence: 1.19,
    Gap.like_places: 0.33,
}


def next_events(habits: Habits, telling: Telling) -> Floats:
    """The probability of each event coming next, and last that of the end."""
    return _probabilities(Gap(habits, telling, len(telling.texts), True), NEXT_WEIGHTS)


def gap_events(habits: Habits, telling: Telling, at: int) -> Floats:
    """The probability of each event, given that one is missing after `at` steps."""
    return _probabilities(Gap(habits, telling, at, False), GAP_WEIGHTS)[:-1]


def _probabilities(gap: Gap, weights: Weights) -> Floats:
    scores = np.sum([weight * clue(gap) for clue, weight in weights.items()], axis=0)
    allowed = ~gap.ruled_out()
    return softmax(np.where(allowed, scores, -1e9)) * allowed


def _or_end(scores: Floats) -> Floats:
    return np.append(scores, 0)
