"""A caller's steps, read as events."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kb.arrays import Array, Floats, Ints
from kb.english.clauses import split_step
from kb.english.wording import wording
from kb.matching.events import Matcher
from kb.matching.scoring import LIKELY, PhraseMatch

_MOST_PARTS = 5


@dataclass(frozen=True)
class MatchedSteps:
    """A step may tell several events, or none.

    Arrays run over the parts that are on topic. One that matches no event still hints at its place.
    """

    texts: list[str]
    meanings: list[list[PhraseMatch]]  # of each step's parts
    steps: Ints  # the step that each part belongs to, from 0
    distributions: Floats  # given that the part means some event
    probabilities: Floats
    events: Ints  # the likeliest
    sure: Array  # it is a match, and not an uncertain one

    def gap(self, at: int) -> int:
        """How many parts the first `at` steps have."""
        return int(np.searchsorted(self.steps, at))

    @cached_property
    def told(self) -> Floats:
        """The probability that each event is among the steps."""
        return at_least_once(self.probabilities)

    @cached_property
    def matched(self) -> list[int]:
        return [r.event for parts in self.meanings for r in parts if r.event is not None]


def at_least_once(probabilities: Floats) -> Floats:
    """Return for each column the probability that at least one of the rows has it."""
    return 1 - np.prod(1 - probabilities, axis=0)


def read_steps(matcher: Matcher, texts: list[str]) -> MatchedSteps:
    matcher.read_ahead(texts)
    meanings = [read_step(matcher, text) for text in texts]
    parts = [
        (step, meaning)
        for step, own in enumerate(meanings)
        for meaning in own
        if meaning.event is not None or meaning.on_topic >= LIKELY
    ]
    shape = len(parts), matcher.size
    return MatchedSteps(
        texts=texts,
        meanings=meanings,
        steps=np.array([step for step, _ in parts], int),
        distributions=np.array([r.distribution for _, r in parts]).reshape(shape),
        probabilities=np.array([r.probabilities for _, r in parts]).reshape(shape),
        events=np.array(
            [r.distribution.argmax() if r.event is None else r.event for _, r in parts], int
        ),
        sure=np.array([not r.uncertain for _, r in parts], bool),
    )


def read_step(matcher: Matcher, text: str) -> list[PhraseMatch]:
    """One meaning for each event that the step tells, or one that matches nothing."""
    parts = [text] if matcher.is_stored(text) else split_step(wording(text), matcher.verbs)
    if 1 < len(parts) <= _MOST_PARTS:
        matches = {r.event: r for r in map(matcher.read, parts) if r.event is not None}
        if matches:
            return list(matches.values())
    return [matcher.read(text)]
