"""A caller's steps, read as events."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kb.arrays import Array, Floats, Ints
from kb.reasoning.habits import Habits
from kb.reasoning.interpreting import Reading
from kb.text.parts import split_step
from kb.text.wording import wording

# A step this near to some wording is on topic. Even if it matches no event, it hints at its place.
ON_TOPIC = 0.45
_MOST_PARTS = 5


@dataclass(frozen=True)
class Telling:
    """A step may tell several events, or none. Arrays run over the parts that are on topic."""

    texts: list[str]
    readings: list[list[Reading]]  # of each step's parts
    steps: Ints  # the step that each part belongs to, from 0
    spreads: Floats
    events: Ints  # the likeliest
    scores: Floats  # cosine to the nearest wording
    sure: Array  # it is a match, and not an uncertain one

    def gap(self, at: int) -> int:
        """How many parts the first `at` steps have."""
        return int(np.searchsorted(self.steps, at))

    @cached_property
    def told(self) -> Floats:
        """The probability that each event is among the steps."""
        return told(self.spreads)

    @cached_property
    def matched(self) -> list[int]:
        return [r.event for parts in self.readings for r in parts if r.event is not None]


def told(spreads: Floats) -> Floats:
    return 1 - np.prod(1 - spreads, axis=0)


def read_steps(habits: Habits, texts: list[str]) -> Telling:
    habits.knowledge.matcher.read_ahead(texts)
    readings = [read_step(habits, text) for text in texts]
    parts = [
        (step, reading)
        for step, own in enumerate(readings)
        for reading in own
        if reading.event is not None or reading.scores.max(initial=0) >= ON_TOPIC
    ]
    return Telling(
        texts=texts,
        readings=readings,
        steps=np.array([step for step, _ in parts], int),
        spreads=np.array([r.spread for _, r in parts]).reshape(len(parts), habits.size),
        events=np.array([r.spread.argmax() if r.event is None else r.event for _, r in parts], int),
        scores=np.array([r.scores.max() for _, r in parts]),
        sure=np.array([r.event is not None and not r.uncertain for _, r in parts], bool),
    )


def read_step(habits: Habits, text: str) -> list[Reading]:
    """One reading for each event that the step tells, or one that matches nothing."""
    matcher = habits.knowledge.matcher
    parts = [text] if matcher.is_stored(text) else split_step(wording(text), habits.verbs)
    if 1 < len(parts) <= _MOST_PARTS:
        matches = {r.event: r for r in map(matcher.read, parts) if r.event is not None}
        if matches:
            return list(matches.values())
    return [matcher.read(text)]
