"""Which events each sentence of a story tells, and which the story implies."""

from dataclasses import dataclass

import numpy as np

from kb.arrays import Array, Floats, logit, sigmoid
from kb.embedding.encoder import recent_embeddings
from kb.english.wording import wording
from kb.errors import InputError
from kb.graph import Event, ScriptGraph
from kb.index import ScenarioIndex
from kb.matching.stories import ClauseEvidence, Story
from kb.questions.locating import locate, locate_story
from kb.results.answers import Answer
from kb.store.store import Store

_TELLS_SOMETHING = 0.25
_TELLS_ANOTHER = 0.4
_SURELY_TOLD = 0.5
_LEAST_IMPLIED = 0.25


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
        unread = [ReadSentence(text=text, events=[], denied=[]) for text in story.sentences]
        return StoryReading(sentences=unread, implied=[])
    evidence, transitions = graph.derived(_story_model)
    phrases = story.embedded(graph.index.settings.encoder)
    by_clause = forward_backward(transitions, evidence.odds(story, phrases))
    denials = evidence.denied(story.clauses, phrases)

    bounds = np.searchsorted(story.owners, np.arange(len(story.sentences) + 1))
    sentences = []
    told: dict[int, float] = {}
    for text, start, end in zip(story.sentences, bounds, bounds[1:], strict=False):
        scores = _told(by_clause[start:end])
        told |= {event: max(score, told.get(event, 0)) for event, score in scores.items()}
        denied = sorted({denials[at] for at in range(start, end) if at in denials} - set(scores))
        events = [ToldEvent(**vars(graph.events[e]), score=p) for e, p in scores.items()]
        sentences.append(
            ReadSentence(text=text, events=events, denied=[graph.events[e] for e in denied])
        )
    return StoryReading(sentences=sentences, implied=_implied(graph, told, set(denials.values())))


def _story_model(graph: ScriptGraph) -> tuple[ClauseEvidence, Floats]:
    """Return the emissions and the transitions of a hidden Markov model over clauses."""
    index, name = graph.index, wording(graph.scenario.name)
    [vector] = recent_embeddings(index.settings.encoder).embed([name]).topics
    return ClauseEvidence(index, vector), story_transitions(index)


def _told(by_clause: Floats) -> dict[int, float]:
    """A sentence's events with their probabilities, best first."""
    if at_least_once(by_clause.sum(axis=1)) < _TELLS_SOMETHING:
        return {}
    scores = at_least_once(by_clause)
    best, *others = np.argsort(-scores, kind="stable").tolist()
    likeliest = set(by_clause.argmax(axis=1).tolist())  # a clause tells one event at most
    events = [best, *(e for e in others if e in likeliest and scores[e] >= _TELLS_ANOTHER)]
    return {event: round(float(scores[event]), 4) for event in events}


def _implied(graph: ScriptGraph, told: dict[int, float], denied: set[int]) -> list[ImpliedEvent]:
    if not (sure := sorted(event for event, score in told.items() if score >= _SURELY_TOLD)):
        return []
    probabilities = implied_probabilities(graph.index, np.array(sure))
    replaced = {other for event, other in graph.exclusive if event in sure}
    return [
        ImpliedEvent(**vars(graph.events[e]), probability=round(float(probabilities[e]), 4))
        for e in np.flatnonzero(probabilities >= _LEAST_IMPLIED).tolist()
        if e not in told and e not in denied | replaced
    ]


_SKIP = 0.6  # how much less likely an event is told next for each step that lies between
_ORDER_PRIOR = 3  # in sequences
_JUMP = 0.1
_DWELL = 0.1


def story_transitions(index: ScenarioIndex) -> Floats:
    """Which event a story tells next, after each event and, in the last row, at its start.

    Stories skip steps, dwell on one, and now and then jump anywhere.
    """
    size = len(index.event_ids)
    follows = np.zeros((size + 1, size))
    for path in index.paths:
        walk = np.append(size, path)
        for gap in range(1, min(len(walk), 16)):
            np.add.at(follows, (walk[:-gap], walk[gap:]), _SKIP ** (gap - 1))
    anywhere = _shares(index.counts.diagonal() + 1e-3)
    later = np.vstack([index.confidence, np.ones(size)])
    onward = _shares(follows + _ORDER_PRIOR * _shares(later * anywhere))
    dwell = np.eye(size + 1, size)
    return _shares((1 - _JUMP - _DWELL) * onward + _JUMP * anywhere + _DWELL * dwell)


def forward_backward(transitions: Floats, odds: Floats) -> Floats:
    """The probability that each clause tells each event. The rest of a row is for none.

    The state is the event told last. A clause that tells none has odds 1 and keeps the state.
    """
    state: Floats = np.zeros(len(transitions))
    state[-1] = 1
    earlier = []
    for clause in odds:
        earlier.append(state)
        state = _shares(state + np.append(state @ transitions * clause, 0))
    rest: Floats = np.ones(len(transitions))
    told = np.zeros_like(odds)
    for at, state in reversed(list(enumerate(earlier))):
        onward = odds[at] * rest[:-1]
        telling = state @ transitions * onward
        told[at] = telling / (telling.sum() + state @ rest)
        rest = _shares(rest + transitions @ onward)
    return told


def at_least_once(told: Floats) -> Floats:
    """Over the rows."""
    return 1 - np.prod(1 - told, axis=0)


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


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)
