"""Answers about lists of steps and whole sequences."""

from dataclasses import dataclass

from kb.results.events import Answer, Event, Match, ScoredEvent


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
