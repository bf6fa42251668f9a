"""Which event fills a gap among steps: a log-linear model over clues that writers' habits give."""

import numpy as np

from kb.arrays import Floats, softmax
from kb.reasoning.habits import REACH, Habits

NEXT_WEIGHTS = {"frequency": 0.2, "left": 0.7, "far left": 0.1, "left order": 0.5, "told": 0.6}
GAP_WEIGHTS = {
    "frequency": -0.2,
    "left": 0.6,
    "right": 0.6,
    "left order": 0.4,
    "right order": 0.4,
    "told": 0.8,
}


def next_events(habits: Habits, spreads: Floats) -> Floats:
    """The probability of each event coming next, and last that of the end."""
    found = clues(habits, spreads, [len(spreads)])
    return softmax(sum(w * found[name][0] for name, w in NEXT_WEIGHTS.items()))


def gap_scores(habits: Habits, spreads: Floats, gaps: list[int]) -> Floats:
    found = clues(habits, spreads, gaps)
    return sum(w * found[name] for name, w in GAP_WEIGHTS.items())[:, :-1]


def clues(habits, spreads, gaps):
    size, at = habits.size + 1, np.array(gaps)
    windows, times = habits.windows
    told = np.pad(spreads, ((0, 0), (0, 1)))
    margin = np.tile(np.eye(size)[-1], (REACH, 1))
    padded = np.vstack([margin, told, margin])
    prior = np.bincount(windows[:, REACH], times, size) + 0.1
    prior /= prior.sum()
    found = {"frequency": np.tile(np.log(prior), (len(at), 1))}
    for name, column, row in ("far left", 0, 0), ("left", 1, 1), ("right", 3, 2):
        pairs = np.bincount(windows[:, column] * size + windows[:, REACH], times, size * size)
        pairs = pairs.reshape(size, size) + prior
        found[name] = np.log(padded[at + row] @ (pairs / pairs.sum(axis=1, keepdims=True)))
    first = np.pad(spreads @ habits.confidence, ((0, 0), (0, 1)), constant_values=1)
    early = np.vstack([np.zeros(size), np.cumsum(np.log(0.05 + first), axis=0)])
    late = np.vstack([np.zeros(size), np.cumsum(np.log(1.05 - first), axis=0)])
    found["left order"], found["right order"] = early[at], late[-1] - late[at]
    fresh = np.prod(1 - told, axis=0)
    found["told"] = np.tile(
        np.log(fresh + (1 - fresh) * np.append(habits.recurrence, 1)), (len(at), 1)
    )
    return found
