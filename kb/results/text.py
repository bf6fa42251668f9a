"""Answers about running text."""

from dataclasses import dataclass

from kb.results.events import Answer, Event


@dataclass(frozen=True, kw_only=True)
class ScenarioCandidate:
    scenario: str
    score: float  # a mean of cosines, up to 1
    needed: float  # the score from which a text of this length is about this scenario


@dataclass(frozen=True, kw_only=True)
class Detection:
    scenario: str | None  # none when the text is about no known scenario
    candidates: list[ScenarioCandidate]  # best first
    stale: bool

    @property
    def answered(self) -> bool:
        return self.scenario is not None


@dataclass(frozen=True, kw_only=True)
class ToldEvent(Event):
    score: float  # the probability that the sentence tells it


@dataclass(frozen=True, kw_only=True)
class ReadSentence:
    text: str
    events: list[ToldEvent]  # best first
    denied: list[Event]  # said not to have happened


@dataclass(frozen=True, kw_only=True)
class ImpliedEvent(Event):
    probability: float  # that it has happened by the story's end


@dataclass(frozen=True, kw_only=True)
class StoryReading(Answer):
    sentences: list[ReadSentence]
    implied: list[ImpliedEvent]  # in timeline order

    @property
    def answered(self) -> bool:
        return any(sentence.events or sentence.denied for sentence in self.sentences)
