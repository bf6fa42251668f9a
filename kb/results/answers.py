"""The parts that most answers share."""

from dataclasses import dataclass, field, is_dataclass, replace
from functools import singledispatch
from typing import Any, Literal

from kb.graph import Event

SURE = 0.8  # a match with a lower probability is uncertain


@dataclass(frozen=True, kw_only=True)
class ScoredEvent(Event):
    score: float  # cosine of the phrase to the event's nearest wording


@dataclass(frozen=True, kw_only=True)
class Offer(ScoredEvent):
    """An event that is near a phrase which matches nothing."""

    phrase: str


@dataclass(frozen=True, kw_only=True)
class Match(ScoredEvent):
    """The event that a phrase was taken for."""

    probability: float  # that the phrase means this event
    uncertain: bool  # the probability is below `SURE`
    rivals: list[str]  # labels of other events that it may mean


@dataclass(frozen=True, kw_only=True)
class Answer:
    """An answer from one scenario. A question leaves these fields to `Located.answer`."""

    scenario: str = ""
    scenario_probability: float = 1.0  # that this is the scenario meant, when none was named
    stale: bool = False  # the scenario has sequences newer than its graph
    model_written: float = 0.0  # the share of the sequences behind it that a model wrote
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
    nearest: list[Offer]  # offered for a phrase that matches nothing

    @property
    def answered(self) -> bool:
        return self.first is not None and self.second is not None


@dataclass(frozen=True, kw_only=True)
class GivenStep:
    """How one of the caller's steps was understood."""

    text: str
    matches: list[Match]  # one for each event that it tells
    nearest: list[Offer]  # offered when it matches none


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


@singledispatch
def doubted(part: Any, chance: float) -> Any:
    """Return an answer, or a part of one, as it stands if its scenario has only this chance.

    Every `probability` in it is multiplied by that chance, unless its type registers another rule.
    """
    if isinstance(part, list):
        return [doubted(each, chance) for each in part]
    if not is_dataclass(part) or isinstance(part, type):
        return part
    nested = {
        name: doubted(value, chance)
        for name, value in vars(part).items()
        if isinstance(value, list | Event)
    }
    if hasattr(part, "probability"):
        nested["probability"] = round(part.probability * chance, 4)
    if isinstance(part, Match):
        nested["uncertain"] = nested["probability"] < SURE
    return replace(part, **nested) if nested else part


def towards(probability: float, guess: float, chance: float) -> float:
    """Return a probability that holds with this chance, where otherwise one can only guess."""
    return round(chance * probability + (1 - chance) * guess, 4)
