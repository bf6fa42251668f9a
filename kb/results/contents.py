"""What the store holds, and reports of changes to it."""

from dataclasses import dataclass
from typing import Any

from kb.results.events import Event


@dataclass(frozen=True, kw_only=True)
class ScenarioSummary:
    name: str
    sequences: int
    events: int
    stale: bool


@dataclass(frozen=True, kw_only=True)
class Scenarios:
    scenarios: list[ScenarioSummary]


@dataclass(frozen=True, kw_only=True)
class StoredSequence:
    id: str
    key: str
    source: str
    steps: list[str]
    flag: str | None  # "off-topic" or "scrambled" if it carries no weight


@dataclass(frozen=True, kw_only=True)
class Sequences:
    scenario: str
    sequences: list[StoredSequence]


@dataclass(frozen=True, kw_only=True)
class Step:
    id: str
    sequence: str  # its key
    sequence_id: str
    slot: int  # from 1
    text: str
    part: int = 1  # which of the step's events is meant, when it tells several


@dataclass(frozen=True, kw_only=True)
class EventWithSteps(Event):
    steps: list[Step]


@dataclass(frozen=True, kw_only=True)
class Link:
    source: str  # an event id
    target: str
    confidence: float


@dataclass(frozen=True, kw_only=True)
class Edge(Link):
    ranker_score: float
    support: int
    against: int


@dataclass(frozen=True, kw_only=True)
class Transition:
    source: str
    target: str
    probability: float


@dataclass(frozen=True, kw_only=True)
class ScriptGraph:
    scenario: str
    stale: bool
    sequences: int
    method: str
    ranker: str
    events: list[EventWithSteps]  # in timeline order
    precedes: list[Edge]
    alternatives: list[Link]
    either_order: list[Link]  # `confidence` is that the source comes first
    next: list[Transition]
    unassigned: list[Step]
    flagged: list[StoredSequence]


@dataclass(frozen=True, kw_only=True)
class InducedScenario:
    name: str
    sequences: int
    events: int
    edges: int
    flagged: int
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Induced:
    scenarios: list[InducedScenario]


@dataclass(frozen=True, kw_only=True)
class Removed:
    scenario: str
    sequences: int
    remaining: int


@dataclass(frozen=True, kw_only=True)
class Renamed:
    old: str
    new: str
    merged: bool = False  # into a scenario that had the new name


@dataclass(frozen=True, kw_only=True)
class Rows:
    rows: list[dict[str, Any]]
    truncated: bool
