"""What steps leave out when no gap is named, and where it belongs."""

from dataclasses import dataclass

import numpy as np

from kb.arrays import Floats, Ints
from kb.reasoning.habits import Habits
from kb.reasoning.telling import Telling

_COST_OF_OTHER_BRANCH = 4


@dataclass(frozen=True)
class Omissions:
    """Arrays run over events."""

    probability: Floats
    at: Ints  # how many steps come before it


def omissions(habits: Habits, telling: Telling) -> Omissions:
    probability = expected_share(habits, telling.told) * (1 - telling.told)
    probability[telling.matched] = 0
    probability[habits.exclusive[telling.matched].any(axis=0)] = 0
    return Omissions(probability, _places(habits, telling))


def expected_share(habits: Habits, told: Floats) -> Floats:
    """How many sequences have each event, of those that have much of what was told.

    A sequence that takes an alternative of a told event hardly counts.
    """
    rivals = np.minimum(told @ habits.exclusive, 1) * (told < 0.5)
    lacking = (1 - habits.has) @ told + _COST_OF_OTHER_BRANCH * (habits.has @ rivals)
    weights = np.exp(lacking.min() - lacking)
    return (weights @ habits.has + habits.frequency / 2) / (weights.sum() + 0.5)


def _places(habits: Habits, telling: Telling) -> Ints:
    """Where each event is most in order, and fits its neighbours best."""
    spreads, size = telling.spreads, habits.size
    follows = np.clip(spreads @ habits.confidence, 0.01, 0.99)
    gains = np.vstack([np.zeros(size), np.cumsum(np.log(follows / (1 - follows)), axis=0)])
    boundary = np.eye(1, size + 1, size)
    padded = np.vstack([boundary, np.pad(spreads, ((0, 0), (0, 1))), boundary])
    neighbours = (padded[:-1] @ habits.stream.given(-1)) * (padded[1:] @ habits.stream.given(1))
    scores = gains + np.log(neighbours[:, :size]) / 2
    return scores[np.searchsorted(telling.steps, np.arange(len(telling.texts) + 1))].argmax(axis=0)
