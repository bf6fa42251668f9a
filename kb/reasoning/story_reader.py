"""Which events each sentence of a story tells, and which the story implies."""

from weakref import WeakKeyDictionary

import numpy as np

from kb.arrays import Floats
from kb.reasoning.clause_evidence import ClauseEvidence
from kb.reasoning.knowledge import Knowledge
from kb.reasoning.reading import (
    at_least_once,
    forward_backward,
    implied_probabilities,
    story_transitions,
)
from kb.results.text import ImpliedEvent, ReadSentence, ToldEvent
from kb.text.memory import recent_embeddings
from kb.text.story import Story
from kb.text.wording import wording

_TELLS_SOMETHING = 0.25
_TELLS_ANOTHER = 0.4
_SURELY_TOLD = 0.5
_LEAST_IMPLIED = 0.25

_PREPARED: WeakKeyDictionary[Knowledge, tuple[ClauseEvidence, Floats]] = WeakKeyDictionary()


def read_story(knowledge: Knowledge, story: Story) -> tuple[list[ReadSentence], list[ImpliedEvent]]:
    if not (story.clauses and knowledge.model.assigned_usage.size):
        return [ReadSentence(text=text, events=[], denied=[]) for text in story.sentences], []
    evidence, transitions = _prepared(knowledge)
    phrases = story.embedded(knowledge.model.settings.encoder)
    by_clause = forward_backward(transitions, evidence.odds(story, phrases))
    denials = evidence.denied(story.clauses, phrases)

    bounds = np.searchsorted(story.owners, np.arange(len(story.sentences) + 1))
    sentences = []
    told: dict[int, float] = {}
    for text, start, end in zip(story.sentences, bounds, bounds[1:], strict=False):
        scores = _told(by_clause[start:end])
        told |= {event: max(score, told.get(event, 0)) for event, score in scores.items()}
        denied = sorted({denials[at] for at in range(start, end) if at in denials} - set(scores))
        events = [ToldEvent(**vars(knowledge.events[e]), score=p) for e, p in scores.items()]
        sentences.append(
            ReadSentence(text=text, events=events, denied=[knowledge.events[e] for e in denied])
        )
    return sentences, _implied(knowledge, told, set(denials.values()))


def _prepared(knowledge: Knowledge) -> tuple[ClauseEvidence, Floats]:
    if knowledge not in _PREPARED:
        model, name = knowledge.model, wording(knowledge.graph.scenario.name)
        [vector] = recent_embeddings(model.settings.encoder).embed([name]).vectors
        _PREPARED[knowledge] = ClauseEvidence(model, vector), story_transitions(model)
    return _PREPARED[knowledge]


def _told(by_clause: Floats) -> dict[int, float]:
    """A sentence's events with their probabilities, best first."""
    if at_least_once(by_clause.sum(axis=1)) < _TELLS_SOMETHING:
        return {}
    scores = at_least_once(by_clause)
    best, *others = np.argsort(-scores, kind="stable").tolist()
    likeliest = set(by_clause.argmax(axis=1).tolist())  # a clause tells one event at most
    events = [best, *(e for e in others if e in likeliest and scores[e] >= _TELLS_ANOTHER)]
    return {event: round(float(scores[event]), 4) for event in events}


def _implied(knowledge: Knowledge, told: dict[int, float], denied: set[int]) -> list[ImpliedEvent]:
    if not (sure := sorted(event for event, score in told.items() if score >= _SURELY_TOLD)):
        return []
    probabilities = implied_probabilities(knowledge.model, np.array(sure))
    replaced = {other for event, other in knowledge.graph.alternatives if event in sure}
    return [
        ImpliedEvent(**vars(knowledge.events[e]), probability=round(float(probabilities[e]), 4))
        for e in np.flatnonzero(probabilities >= _LEAST_IMPLIED).tolist()
        if e not in told and e not in denied | replaced
    ]
