"""A caller's steps, read as events."""

from dataclasses import dataclass

import numpy as np

from kb.arrays import Floats, Ints
from kb.reasoning.habits import Habits
from kb.reasoning.matching import Reading
from kb.text.parts import split_step
from kb.text.wording import wording


@dataclass(frozen=True)
class Telling:
    """A step may tell several events, or none. Arrays run over the parts that match one."""

    readings: list[list[Reading]]  # of each step's parts
    steps: Ints  # the step that each belongs to, from 0
    events: Ints
    spreads: Floats

    def gap(self, at: int) -> int:
        """How many events are told by the first `at` steps."""
        return int(np.searchsorted(self.steps, at))


def read_steps(habits: Habits, steps: list[str]) -> Telling:
    readings = [read_step(habits, step) for step in steps]
    matched = [(n, r) for n, parts in enumerate(readings) for r in parts if r.event is not None]
    return Telling(
        readings=readings,
        steps=np.array([step for step, _ in matched], int),
        events=np.array([reading.event for _, reading in matched], int),
        spreads=np.array([r.spread for _, r in matched]).reshape(len(matched), habits.size),
    )


def read_step(habits: Habits, step: str) -> list[Reading]:
    """One reading for each event that the step tells, or one that matches nothing."""
    matcher = habits.knowledge.matcher
    parts = [step] if matcher.is_stored(step) else split_step(wording(step), habits.verbs)
    if len(parts) > 1:
        told = {r.event: r for r in map(matcher.read, parts) if r.event is not None}
        if told:
            return list(told.values())
    return [matcher.read(step)]
