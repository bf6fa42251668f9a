"""Answers about lists of steps and whole sequences."""

from dataclasses import dataclass
from typing import Any, Literal

from kb.results.events import Answer, Event, Match, ScoredEvent
from kb.results.order import PairAnswer, Relation


@dataclass(frozen=True, kw_only=True)
class GivenStep:
    """How one of the caller's steps was understood."""

    text: str
    matches: list[Match]  # one for each event that it tells
    nearest: list[ScoredEvent]  # offered when it matches none


@dataclass(frozen=True, kw_only=True)
class StepsAnswer(Answer):
    given: list[GivenStep]
    unmatched: list[str]  # the steps that match no event

    @property
    def answered(self) -> bool:
        return not self.given or len(self.unmatched) < len(self.given)


@dataclass(frozen=True, kw_only=True)
class LikelyEvent(Event):
    probability: float


@dataclass(frozen=True, kw_only=True)
class NextEvents(StepsAnswer):
    events: list[LikelyEvent]  # best first
    end_probability: float  # that nothing more happens


@dataclass(frozen=True, kw_only=True)
class MissingEvent(LikelyEvent):
    at: int  # how many of the steps come before it


@dataclass(frozen=True, kw_only=True)
class MissingEvents(StepsAnswer):
    events: list[MissingEvent]  # best first


@dataclass(frozen=True, kw_only=True)
class Option(GivenStep):
    probability: float  # among the options


@dataclass(frozen=True, kw_only=True)
class Choice(StepsAnswer):
    options: list[Option]  # best first

    @property
    def answered(self) -> bool:
        return super().answered and any(option.matches for option in self.options)


@dataclass(frozen=True, kw_only=True)
class SortedSteps(StepsAnswer):
    steps: list[str]
    inferred: bool = False  # no stored scenario fits, and the general ranker answered
    unknown: bool = False  # there is no general ranker either, so the steps stand as they came

    @property
    def answered(self) -> bool:
        """A ranker places even a step that matches no event."""
        return not self.unknown


@dataclass(frozen=True, kw_only=True)
class Problem:
    kind: Literal["misordered", "missing", "unexpected"]
    at: int  # how many steps come before the step, or before the gap
    step: str | None = None
    event: Event | None = None
    other_at: int | None = None  # the step that it clashes with
    other_step: str | None = None
    support: int  # the sequences that show this to be a problem
    against: int  # those that do as the steps do
    message: str


@dataclass(frozen=True, kw_only=True)
class Checked(StepsAnswer):
    problems: list[Problem]  # in the order of the steps

    @property
    def answered(self) -> bool:
        return True


@dataclass(frozen=True, kw_only=True)
class Typical(Answer):
    events: list[Event]  # in timeline order
    hidden: int  # rare or optional events, and alternatives not taken


@dataclass(frozen=True, kw_only=True)
class Between(PairAnswer):
    relation: Relation  # of `first` to `second`
    events: list[Event]  # in timeline order
    hidden: int  # left out for low confidence or frequency


@dataclass(frozen=True, kw_only=True)
class SampledSequence:
    steps: list[str]
    events: list[str]  # the id of each step's event


@dataclass(frozen=True, kw_only=True)
class Sample(Answer):
    seed: int
    sequences: list[SampledSequence]


@dataclass(frozen=True, kw_only=True)
class Asked:
    question: str
    op: str | None  # the question that it was taken for, if any
    arguments: dict[str, Any]
    answer: Any  # what `op` returns for these arguments
    reply: str | None  # the short answer, where there is one: "yes", "no" or an event's label
    forms: list[str]  # offered when the question was not understood

    @property
    def answered(self) -> bool:
        return self.op is not None and bool(self.answer.answered)
