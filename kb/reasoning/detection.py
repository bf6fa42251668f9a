"""Whether a story is about a scenario."""

import numpy as np

from kb.arrays import Floats, unit

# What the topic loses when it stands in for a name that says nothing, such as "process 17".
_NAME_HANDICAP = 0.15


def aboutness(clauses: Floats, name: Floats, topic: Floats, main_events: Floats) -> float:
    """The mean of three cosines: the story has the topic, names it, and tells its main events.

    `main_events` stand most attested first.
    """
    shared_topic = unit(clauses.mean(axis=0)) @ topic
    named = max(_best_two(clauses @ name), _best_two(clauses @ topic) - _NAME_HANDICAP)
    events = main_events if len(main_events) else topic[None]
    weights = 1 / (3 + np.arange(len(events)))
    covered = np.average((clauses @ events.T).max(axis=0), weights=weights)
    return float(shared_topic + named + covered) / 3


def least_aboutness(clauses: int, sequences: int) -> float:
    """A short text and a scenario with few sequences both show less of their topic."""
    by_length = np.interp(np.log(clauses), np.log([1, 4, 8, 20]), [0.43, 0.47, 0.52, 0.6])
    return float(by_length - np.interp(sequences, [1, 3, 10], [0.04, 0.015, 0]))


def _best_two(cosines: Floats) -> float:
    return float(np.sort(cosines)[-2:].mean())
