"""The parts that most answers share."""

from dataclasses import dataclass, field
from typing import Literal

from kb.graph import Event


@dataclass(frozen=True, kw_only=True)
class ScoredEvent(Event):
    score: float  # cosine of the phrase to the event's nearest wording


@dataclass(frozen=True, kw_only=True)
class Match(ScoredEvent):
    """The event that a phrase was taken for."""

    uncertain: bool
    rivals: list[str]  # labels of other events that it may mean


@dataclass(frozen=True, kw_only=True)
class Answer:
    """An answer from one scenario. A question leaves these three fields to `Located.answer`."""

    scenario: str = ""
    stale: bool = False  # the scenario has sequences newer than its graph
    rival_scenarios: list[str] = field(default_factory=list)  # when none was named

    @property
    def answered(self) -> bool:
        """False when a phrase matched no event, so that there is nothing to say."""
        return True


Relation = Literal["before", "after", "either", "exclusive", "same", "unknown"]


@dataclass(frozen=True, kw_only=True)
class PairAnswer(Answer):
    first: Match | None
    second: Match | None
    nearest: list[ScoredEvent]  # offered for a phrase that matches nothing

    @property
    def answered(self) -> bool:
        return self.first is not None and self.second is not None


@dataclass(frozen=True, kw_only=True)
class GivenStep:
    """How one of the caller's steps was understood."""

    text: str
    matches: list[Match]  # one for each event that it tells
    nearest: list[ScoredEvent]  # offered when it matches none


@dataclass(frozen=True, kw_only=True)
class StepsAnswer(Answer):
    given: list[GivenStep]
    unmatched: list[str] = field(default_factory=list)  # the steps that match no event

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "unmatched", [step.text for step in self.given if not step.matches]
        )

    @property
    def answered(self) -> bool:
        return not self.given or len(self.unmatched) < len(self.given)
