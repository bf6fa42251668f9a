"""Which scenario a question is about."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from kb.arrays import Floats
from kb.embedding.encoder import recent_embeddings
from kb.english.wording import check_text, wording
from kb.errors import InputError, NotFoundError
from kb.graph import Scenario, ScriptGraph
from kb.limits import MAX_STEP_CHARACTERS
from kb.matching.events import Matcher
from kb.matching.scenarios import TextTopic, least_aboutness
from kb.matching.stories import Story
from kb.results.answers import Answer
from kb.store import graphs, indexes, scenarios, sequences
from kb.store.store import Store

_EVENT_ID = re.compile(r"[0-9a-f]{16}")
_BY_TOPIC = 48
_BY_EVENTS = 5
_CLOSE_RIVAL = 0.15
_CLOSE_RIVAL_OF_TEXT = 0.05

Arguments = ParamSpec("Arguments")
AnyAnswer = TypeVar("AnyAnswer", bound=Answer)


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


@dataclass(frozen=True)
class Located:
    """The graph that a question is about, and other scenarios that fit nearly as well."""

    graph: ScriptGraph
    rivals: tuple[str, ...] = ()

    def answer(
        self,
        question: Callable[Concatenate[ScriptGraph, Arguments], AnyAnswer],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> AnyAnswer:
        """Put a question to the graph, and say in its answer where that comes from."""
        return self.signed(question(self.graph, *args, **kwargs))

    def signed(self, answer: AnyAnswer) -> AnyAnswer:
        """Return the answer with this scenario's name, staleness and rivals."""
        found, rivals = self.graph.scenario, list(self.rivals)
        return replace(answer, scenario=found.name, stale=found.stale, rival_scenarios=rivals)


def locate(store: Store, scenario: str | None, context: str | None, phrases: list[str]) -> Located:
    """Return the named scenario, else the one that the context is about, else the phrases' best."""
    return candidates(store, scenario, context, phrases)[0]


def candidates(
    store: Store, scenario: str | None, context: str | None, phrases: list[str]
) -> list[Located]:
    """Return the one or more scenarios that a question may be about, best first."""
    for phrase in phrases:
        check_text(phrase, "The phrase", MAX_STEP_CHARACTERS)
    if scenario is not None:
        found = [scenarios.named(store, scenario)]
    elif owner := scenarios.of_event(store, filter(_EVENT_ID.fullmatch, phrases)):
        found = [owner]
    elif context is not None:
        return [locate_story(store, Story.from_text(context, "The context"))]
    else:
        found = shortlist(store, phrases)
    loaded = [graphs.load(store, each) for each in found]
    if len(loaded) == 1:
        return [Located(loaded[0])]
    fits = {graph: _fit(graph, phrases) for graph in loaded}
    best, *others = sorted(loaded, key=fits.__getitem__, reverse=True)
    matched, fit = fits[best]
    rivals = tuple(
        other.scenario.name
        for other in others
        if fits[other][0] == matched > 0 and fits[other][1] > fit - _CLOSE_RIVAL
    )
    return [Located(best, rivals), *map(Located, others)]


def locate_story(store: Store, story: Story) -> Located:
    """Return the scenario that a story is about, or raise `NotFoundError`."""
    detection = detect(store, story)
    if detection.scenario is None:
        nearest = [candidate.scenario for candidate in detection.candidates[:3]]
        hint = f" Nearest: {', '.join(map(repr, nearest))}." if nearest else ""
        message = f"The text is about no known scenario.{hint} Name one with --scenario."
        raise NotFoundError(message, nearest)
    best, *others = (c for c in detection.candidates if c.score >= c.needed)
    rivals = tuple(c.scenario for c in others if c.score > best.score - _CLOSE_RIVAL_OF_TEXT)
    return Located(graphs.named(store, best.scenario), rivals)


def detect(store: Store, story: Story, only: Scenario | None = None) -> Detection:
    """Score the scenarios nearest to a story, or only the one given."""
    known, scores = scenarios.by_id(store), {}
    for encoder, (ids, vectors) in _topics(store).items() if story.clauses else ():
        topic = TextTopic(story.sentences, story.embedded(encoder))
        if only is None:
            near = [known[ids[row]] for row in _nearest(vectors @ topic.direction)]
        elif not (near := [only] * (only.id in ids)):
            continue
        names = recent_embeddings(encoder).embed([wording(found.name) for found in near])
        for found, name in zip(near, names.topics, strict=True):
            summary = indexes.centroids(store, found.id, vectors.shape[1])
            scores[found] = topic.aboutness(found.name, name, summary[0], summary[1:])
    scored, accepted = [], []
    length = len({clause.text for clause in story.clauses})
    for found in _best(scores):
        score = round(scores[found], 4)
        needed = round(least_aboutness(length, sequences.count(store, found.id)), 4)
        scored.append(ScenarioCandidate(scenario=found.name, score=score, needed=needed))
        if score >= needed:
            accepted.append(found)
    if not accepted:
        return Detection(scenario=None, candidates=scored, stale=False)
    return Detection(scenario=accepted[0].name, candidates=scored, stale=accepted[0].stale)


def shortlist(store: Store, phrases: list[str]) -> list[Scenario]:
    """Narrow the scenarios by topic and then by main events, so that few have to be loaded."""
    known, by_encoder = scenarios.by_id(store), _topics(store)
    induced = [id for ids, _ in by_encoder.values() for id in ids[:2]]
    if len(induced) == 1:
        return [known[induced[0]]]
    if not phrases:
        raise InputError("Name a scenario, or give a context to find it by.")
    fits = {}
    for encoder, (ids, vectors) in by_encoder.items():
        asked = recent_embeddings(encoder).embed([wording(text) for text in phrases]).topics
        by_topic = vectors @ asked.mean(axis=0)
        for row in _nearest(by_topic):
            events = indexes.centroids(store, ids[row], vectors.shape[1])
            fits[known[ids[row]]] = (asked @ events.T).max(axis=1).mean() + by_topic[row] / 4
    return _best(fits)


def _topics(store: Store) -> indexes.Topics:
    if by_encoder := indexes.topics(store):
        return by_encoder
    raise NotFoundError("No scenario has a graph yet. Run `kb induce`.")


def _nearest(by_topic: Floats) -> list[int]:
    return np.argsort(-by_topic, kind="stable")[:_BY_TOPIC].tolist()


def _best(fits: dict[Scenario, float]) -> list[Scenario]:
    return sorted(fits, key=lambda found: (-fits[found], found.name))[:_BY_EVENTS]


def _fit(graph: ScriptGraph, phrases: list[str]) -> tuple[int, float]:
    """Return how many of the phrases match, and how well they fit on average.

    Among scenarios that all have such an event, this prefers the one where it matters most.
    """
    fit, matched = 0.0, 0
    for meaning in map(graph.derived(Matcher).read, phrases):
        fit += meaning.scores.max(initial=0)
        if meaning.event is not None:
            support = graph.events[meaning.event].support
            fit += 0.2 * support / (graph.index.sequences + 3)  # a few prove little
            matched += 1
    return matched, fit / len(phrases)
