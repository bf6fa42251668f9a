"""Answers about one or two events."""

from dataclasses import dataclass
from typing import Literal

from kb.results.events import Answer, Event, Match, ScoredEvent

Relation = Literal["before", "after", "either", "exclusive", "same", "unknown"]


@dataclass(frozen=True, kw_only=True)
class FoundEvent(Match):
    scenario: str
    wordings: list[str]


@dataclass(frozen=True, kw_only=True)
class Matches:
    events: list[FoundEvent]  # best first
    nearest: list[FoundEvent]  # offered when nothing matches
    stale: bool

    @property
    def answered(self) -> bool:
        return bool(self.events)


@dataclass(frozen=True, kw_only=True)
class Neighbour(Event):
    confidence: float
    ranker_score: float
    support: int  # the sequences with this order, not all that have the event
    against: int
    share: float  # of the sequences with the matched event, those with this one on that side


@dataclass(frozen=True, kw_only=True)
class Neighbours(Answer):
    match: Match | None
    events: list[Neighbour]  # in timeline order
    hidden: int  # left out for low confidence or frequency
    nearest: list[ScoredEvent]  # offered when nothing matches

    @property
    def answered(self) -> bool:
        return self.match is not None


@dataclass(frozen=True, kw_only=True)
class PairAnswer(Answer):
    first: Match | None
    second: Match | None
    nearest: list[ScoredEvent]  # offered for a phrase that matches nothing

    @property
    def answered(self) -> bool:
        return self.first is not None and self.second is not None


@dataclass(frozen=True, kw_only=True)
class Order(PairAnswer):
    relation: Relation
    probability: float  # that `first` comes first
    ranker_score: float  # the same by the ranker alone
    support: int
    against: int
    inferred: bool  # no pair of events was matched, so the probability is a ranker's
    unseen: bool = False  # no stored scenario fits, so only a general ranker can answer

    @property
    def answered(self) -> bool:
        return self.inferred or not self.unseen


@dataclass(frozen=True, kw_only=True)
class Same(PairAnswer):
    same: bool
    probability: float


@dataclass(frozen=True, kw_only=True)
class Witness:
    """A sequence that has both events, and the steps in which it first names them."""

    sequence: str
    sequence_id: str
    source: str
    first_slot: int
    first_text: str
    second_slot: int
    second_text: str


@dataclass(frozen=True, kw_only=True)
class Explanation(PairAnswer):
    relation: Relation
    probability: float
    support: int
    against: int
    sequences_for: list[Witness]
    sequences_against: list[Witness]
