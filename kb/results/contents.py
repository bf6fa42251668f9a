"""What the store holds, as callers and other programs get it."""

from dataclasses import dataclass

from kb.graph import Edge, Event, Link, Transition


@dataclass(frozen=True, kw_only=True)
class ScenarioSummary:
    name: str
    sequences: int
    events: int
    stale: bool
    model_written: float  # the share of its sequences that a model wrote
    score: float | None = None  # in a search: how near it is to the query, up to 1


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
    origin: str  # "library", "model:NAME", "link:ID", or empty for the user's own
    model_written: bool
    events: list[tuple[str, ...] | None] | None  # each step's labels, if its source gave any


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
class Expansion:
    """A scenario tells an event of another in detail."""

    scenario: str
    confidence: float


@dataclass(frozen=True, kw_only=True)
class EventWithSteps(Event):
    steps: list[Step]
    expands_to: Expansion | None = None  # the surest of its links


@dataclass(frozen=True, kw_only=True)
class ShownGraph:
    scenario: str
    stale: bool
    model_written: float  # the share of the sequences behind it that a model wrote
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
class ClosedGraph(ShownGraph):
    before: list[Edge]  # every ordered pair: the closure of `precedes`


@dataclass(frozen=True, kw_only=True)
class Exported:
    scenario: str
    format: str
    stale: bool
    content: str
