"""What a review of a graph suggests, and which events deserve a scenario of their own."""

from dataclasses import dataclass
from typing import Any

from kb.results.answers import Answer


@dataclass(frozen=True, kw_only=True)
class StepGroup:
    """Some or all of the steps of one event."""

    event: str  # its id
    label: str
    steps: int
    wordings: list[str]  # the most used ones


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    id: str  # the same for as long as its events and wordings are
    kind: str  # "merge", "split" or "move"
    description: str
    probability: float  # that it is right
    gain: float  # an estimate of what it adds to B-cubed, by which suggestions are ranked
    steps: StepGroup  # those that would change their event
    stay: StepGroup | None  # the rest of that event, unless it is merged
    target: StepGroup | None  # the event that they would join, unless they are split off
    evidence: list[str]  # in plain sentences
    correction: dict[str, Any]  # the method that accepting calls, as `op`, and its arguments


@dataclass(frozen=True, kw_only=True)
class Review(Answer):
    suggestions: list[Suggestion]  # by falling gain


@dataclass(frozen=True, kw_only=True)
class WantedScenario:
    """An event that recurs across scenarios, and that no scenario tells in detail."""

    label: str  # its commonest one
    scenarios: list[str]  # the names of those that have it


@dataclass(frozen=True, kw_only=True)
class WantedScenarios:
    events: list[WantedScenario]  # the most widespread first
