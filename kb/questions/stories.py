"""Which events each sentence of a story tells, and which the story implies."""

from dataclasses import dataclass, replace

import numpy as np

from kb.arrays import Array, Floats, logit, sigmoid
from kb.errors import InputError
from kb.graph import Event, ScriptGraph
from kb.index import ScenarioIndex
from kb.matching.scoring import LIKELY
from kb.matching.steps import at_least_once
from kb.matching.stories import Story, StoryReader
from kb.questions.locating import locate, locate_story
from kb.results.answers import Answer, doubted
from kb.store.store import Store

_TELLS_SOMETHING = 0.66  # a wrong event is taken to cost twice as much as a missed one
_TELLS_ANOTHER = 0.4
_LEAST_IMPLIED = 0.25


@dataclass(frozen=True, kw_only=True)
class ToldEvent(Event):
    score: float  # the probability that the sentence tells it


@dataclass(frozen=True, kw_only=True)
class ReadSentence:
    text: str
    events: list[ToldEvent]  # best first
    denied: list[Event]  # said not to have happened
    unrealised: list[Event]  # only wished, planned, tried or supposed


@dataclass(frozen=True, kw_only=True)
class ImpliedEvent(Event):
    probability: float  # that it has happened by the story's end


@dataclass(frozen=True, kw_only=True)
class StoryReading(Answer):
    sentences: list[ReadSentence]
    implied: list[ImpliedEvent]  # in timeline order

    @property
    def answered(self) -> bool:
        return any(each.events or each.denied or each.unrealised for each in self.sentences)


@doubted.register
def _(event: ToldEvent, chance: float) -> ToldEvent:
    return replace(event, score=round(event.score * chance, 4))


def read_anywhere(
    store: Store,
    text: str | None,
    sentences: list[str] | None,
    scenario: str | None,
    context: str | None,
) -> StoryReading:
    """Read a story by the named scenario, or the one that its context or it itself is about."""
    if text is not None and sentences is None:
        story = Story.from_text(text)
    elif sentences is not None and text is None:
        story = Story.from_sentences(sentences)
    else:
        raise InputError("Give either `text` or `sentences`.")
    if scenario is None and context is None:
        return locate_story(store, story).answer(read, story)
    return locate(store, scenario, context, []).answer(read, story)


def read(graph: ScriptGraph, story: Story) -> StoryReading:
    """Return the events that each sentence tells, and those that the story implies."""
    if not (story.clauses and graph.index.assigned_usage.size):
        unread = [
            ReadSentence(text=t, events=[], denied=[], unrealised=[]) for t in story.sentences
        ]
        return StoryReading(sentences=unread, implied=[])
    reader = graph.derived(StoryReader)
    by_clause, denials = reader.told(story, as_if_real=True), reader.denied(story)
    is_unreal = np.array([[clause.unreal] for clause in story.clauses])
    done, undone = by_clause * ~is_unreal, by_clause * is_unreal

    bounds = np.searchsorted(story.owners, np.arange(len(story.sentences) + 1))
    sentences = []
    told: dict[int, float] = {}
    doubtful = set(denials.values())
    for text, start, end in zip(story.sentences, bounds, bounds[1:], strict=False):
        scores = _told(done[start:end])
        told |= {event: max(score, told.get(event, 0)) for event, score in scores.items()}
        denied = sorted({denials[at] for at in range(start, end) if at in denials} - set(scores))
        unrealised = sorted(_told(undone[start:end]).keys() - {*scores, *denied})
        doubtful.update(unrealised)
        sentences.append(
            ReadSentence(
                text=text,
                events=[ToldEvent(**vars(graph.events[e]), score=p) for e, p in scores.items()],
                denied=[graph.events[e] for e in denied],
                unrealised=[graph.events[e] for e in unrealised],
            )
        )
    return StoryReading(sentences=sentences, implied=_implied(graph, told, doubtful))


def _told(by_clause: Floats) -> dict[int, float]:
    """A sentence's events with their probabilities, best first."""
    if at_least_once(by_clause.sum(axis=1)) < _TELLS_SOMETHING:
        return {}
    scores = at_least_once(by_clause)
    best, *others = np.argsort(-scores, kind="stable").tolist()
    likeliest = set(by_clause.argmax(axis=1).tolist())  # a clause tells one event at most
    events = [best, *(e for e in others if e in likeliest and scores[e] >= _TELLS_ANOTHER)]
    return {event: round(float(scores[event]), 4) for event in events}


def _implied(graph: ScriptGraph, told: dict[int, float], doubtful: set[int]) -> list[ImpliedEvent]:
    if not (sure := sorted(event for event, score in told.items() if score >= LIKELY)):
        return []
    probabilities = implied_probabilities(graph.index, np.array(sure))
    replaced = {other for event, other in graph.exclusive if event in sure}
    return [
        ImpliedEvent(**vars(graph.events[e]), probability=round(float(probabilities[e]), 4))
        for e in np.flatnonzero(probabilities >= _LEAST_IMPLIED).tolist()
        if e not in told and e not in doubtful | replaced
    ]


def implied_probabilities(index: ScenarioIndex, told: Array) -> Floats:
    """That each event has happened by the story's end, given the events that it tells.

    An event must go with the told ones in people's sequences, and come before one of them.
    """
    counts, support = index.counts, index.counts.diagonal()
    frequency = (support + 0.5) / (index.sequences + 1)
    together = (counts + counts.T)[:, told].clip(max=support[told])
    given_each = (together + 2 * frequency[:, None]) / (support[told] + 2)
    goes_with = sigmoid(np.average(logit(given_each), axis=1, weights=support[told] + 1))
    # One told event that people never list with it, such as a rewording, speaks against it.
    goes_with = np.minimum(goes_with, 2 * given_each.min(axis=1))
    return goes_with * index.confidence[:, told].max(axis=1)
