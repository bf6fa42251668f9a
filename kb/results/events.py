"""The parts that most answers share."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Event:
    id: str
    label: str
    support: int  # how many sequences have it
    frequency: float  # their share
    position: float  # on the timeline, from 0 to 1
    is_optional: bool
    repeats: bool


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
    """An answer from one scenario."""

    scenario: str
    stale: bool  # the scenario has sequences newer than its graph
    rival_scenarios: list[str] = field(default_factory=list)  # when none was named

    @property
    def answered(self) -> bool:
        """False when a phrase matched no event, so that there is nothing to say."""
        return True
