"""Which scenario a question is about."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from kb.arrays import Floats
from kb.embedding.encoder import recent_embeddings
from kb.english.wording import check_text, wording
from kb.errors import InputError, NotFoundError
from kb.graph import Scenario, ScriptGraph
from kb.limits import MAX_STEP_CHARACTERS
from kb.matching.events import Matcher
from kb.matching.scenarios import Summary, TextTopic, chances_of_phrases, chances_of_text
from kb.matching.scoring import LIKELY
from kb.matching.stories import Story
from kb.matching.subject import Subject, is_guess
from kb.results.answers import Answer, doubted
from kb.settings import DEFAULT_ENCODER
from kb.store import graphs, indexes, scenarios, sequences
from kb.store.store import Store

_EVENT_ID = re.compile(r"[0-9a-f]{16}")
_BY_TOPIC = 48
_BY_EVENTS = 5
_MOST_SUBJECTS = 2048
_RIVAL_PROBABILITY = 0.1
_BESIDE_EVENTS = 0.25  # the weight of a scenario's topic, and that of its name
_OWN_HEAD_START = 0.05  # in cosine, for a scenario that no model wrote

Arguments = ParamSpec("Arguments")
AnyAnswer = TypeVar("AnyAnswer", bound=Answer)


@dataclass(frozen=True, kw_only=True)
class ScenarioCandidate:
    scenario: str
    score: float  # a mean of cosines, up to 1
    needed: float  # the score from which a text of this length is about this scenario
    probability: float  # that the text is about it, and not another or none
    model_written: float  # the share of the sequences behind it that a model wrote


@dataclass(frozen=True, kw_only=True)
class Detection:
    scenario: str | None  # none when the text is about no known scenario
    candidates: list[ScenarioCandidate]  # best first
    stale: bool
    model_written: float = 0.0  # as for the candidate that was chosen

    @property
    def answered(self) -> bool:
        return self.scenario is not None


@dataclass(frozen=True)
class Located:
    """The graph that a question is about, and the other scenarios that it may be about."""

    graph: ScriptGraph
    probability: float = 1.0
    rivals: tuple[str, ...] = ()
    fits: bool = True  # false where the question is likely to be about no stored scenario

    def answer(
        self,
        question: Callable[Concatenate[ScriptGraph, Arguments], AnyAnswer],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> AnyAnswer:
        """Put a question to the graph, and say in its answer where that comes from."""
        return self.signed(question(self.graph, *args, **kwargs))

    def signed(self, answer: AnyAnswer) -> AnyAnswer:
        """Return the answer with this scenario's name, staleness and rivals, and the doubt."""
        found, chance = self.graph.scenario, self.probability
        return replace(
            doubted(answer, chance) if chance < 1 else answer,
            scenario=found.name,
            scenario_probability=chance,
            stale=found.stale,
            model_written=found.model_written,
            rival_scenarios=list(self.rivals),
        )


def locate(store: Store, scenario: str | None, context: str | None, phrases: list[str]) -> Located:
    """Return the named scenario, else the one that the context is about, else the phrases' best."""
    best, *others = candidates(store, scenario, context, phrases)
    # Where nothing matches, the answer says so itself, and offers the nearest events.
    meanings = map(best.graph.derived(Matcher).read, phrases) if not best.fits else ()
    if any(meaning.event is not None for meaning in meanings):
        nearest = [each.graph.scenario.name for each in (best, *others)]
        raise _none_of(nearest, f"No stored scenario fits {', '.join(map(repr, phrases[:3]))}.")
    return best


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
    chances, none = chances_of_phrases(loaded, phrases)
    # Lesser doubt whether any scenario fits is already part of each phrase's match.
    fits = none < LIKELY
    located = (
        Located(graph, round(chance * (1 if fits else 1 - none), 4), fits=fits)
        for graph, chance in zip(loaded, chances, strict=True)
    )
    best, *others = sorted(located, key=lambda each: -each.probability)
    if is_guess(best.graph, phrases, best.probability):
        best = replace(best, fits=False)
    rivals = tuple(
        other.graph.scenario.name for other in others if other.probability >= _RIVAL_PROBABILITY
    )
    return [replace(best, rivals=rivals), *others]


def locate_story(store: Store, story: Story) -> Located:
    """Return the scenario that a story is about, or raise `NotFoundError`."""
    detection = detect(store, story)
    if detection.scenario is None:
        nearest = [candidate.scenario for candidate in detection.candidates]
        raise _none_of(nearest, "The text is about no known scenario.")
    best, *others = (c for c in detection.candidates if c.score >= c.needed)
    rivals = tuple(c.scenario for c in others if c.probability >= _RIVAL_PROBABILITY)
    return Located(graphs.named(store, best.scenario), best.probability, rivals)


def detect(store: Store, story: Story, only: Scenario | None = None) -> Detection:
    """Score the scenarios nearest to a story, or only the one given."""
    known, fits = scenarios.by_id(store), {}
    for encoder, (ids, vectors) in _topics(store).items() if story.clauses else ():
        topic = TextTopic(story.sentences, story.embedded(encoder))
        if only is None:
            rows = _nearest(vectors @ topic.direction)
        elif not (rows := [row for row, id in enumerate(ids) if id == only.id]):
            continue
        near = [known[ids[row]] for row in rows]
        names = recent_embeddings(encoder).embed([wording(found.name) for found in near])
        for found, name, row in zip(near, names.topics, rows, strict=True):
            size = sequences.count(store, found.id)
            fits[found] = topic.aboutness(Summary(found.name, size, name, vectors[row]))
    chances = dict(zip(fits, chances_of_text(list(fits.values())), strict=True))
    likeliest = _best({found: fit.log_odds for found, fit in fits.items()})
    scored = [
        ScenarioCandidate(
            scenario=found.name,
            score=round(fits[found].score, 4),
            needed=round(fits[found].needed, 4),
            probability=round(chances[found], 4),
            model_written=found.model_written,
        )
        for found in likeliest
    ]
    if not scored or scored[0].score < scored[0].needed:
        return Detection(scenario=None, candidates=scored, stale=False)
    best = likeliest[0]
    return Detection(
        scenario=best.name, candidates=scored, stale=best.stale, model_written=best.model_written
    )


def shortlist(store: Store, phrases: list[str]) -> list[Scenario]:
    """Narrow the scenarios by topic, then by main events and name, so that few are loaded."""
    known, by_encoder = scenarios.by_id(store), _topics(store)
    induced = [id for ids, _ in by_encoder.values() for id in ids[:2]]
    if len(induced) == 1:
        return [known[induced[0]]]
    if not phrases:
        raise InputError("Name a scenario, or give a context to find it by.")
    fits: dict[Scenario, float] = {}
    for encoder, (ids, vectors) in by_encoder.items():
        embed = recent_embeddings(encoder).embed
        asked = embed([wording(text) for text in phrases]).topics
        by_model = store.remembered(("by model", encoder), partial(_model_written, known, ids))
        head_start = _OWN_HEAD_START * (1 - by_model)
        by_topic = vectors @ asked.mean(axis=0)
        rows = _nearest(by_topic + head_start)
        near = [known[ids[row]] for row in rows]
        names = [wording(found.name) for found in near]
        events, starts = indexes.centroids(store, [found.id for found in near], vectors.shape[1])
        by_events = np.maximum.reduceat(events @ asked.T, starts).mean(axis=1)
        by_name = (asked @ embed(names).topics.T).max(axis=0)
        fit = by_events + _BESIDE_EVENTS * (by_topic[rows] + by_name) + head_start[rows]
        fits.update((near[at], float(fit[at])) for at in _nearest(fit)[:_BY_EVENTS])
    return _best(fits)


def subject(store: Store, scenario: Scenario) -> Subject:
    """Return the subject of a scenario on a `shortlist`, without loading its graph."""

    def read(scenario: Scenario) -> Subject:
        assert scenario.settings is not None
        width = _topics(store)[scenario.settings.encoder][1].shape[1]
        centroids, _ = indexes.centroids(store, [scenario.id], width)
        return Subject(scenario, centroids, indexes.wordings(store, scenario))

    return store.remembered("subjects", lambda: lru_cache(_MOST_SUBJECTS)(read))(scenario)


def search(store: Store, query: str) -> dict[str, float]:
    """Return how near each scenario is to a query, by its id: in name, and in its steps' topic."""
    check_text(query, "The query", MAX_STEP_CHARACTERS)
    known, said = scenarios.by_id(store), wording(query)
    names = [said, *(wording(found.name) for found in known.values())]
    asked, *named = recent_embeddings(DEFAULT_ENCODER).embed(names).topics
    by_name = {id: float(asked @ name) for id, name in zip(known, named, strict=True)}
    by_steps = dict(by_name)  # a scenario with no graph has only its name
    for encoder, (ids, vectors) in indexes.topics(store).items():
        topic = recent_embeddings(encoder).embed([said]).topics[0]
        by_steps.update(zip(ids, (vectors @ topic).tolist(), strict=True))
    return {
        id: 1.0 if name == said else round((by_name[id] + by_steps[id]) / 2, 4)
        for id, name in zip(known, names[1:], strict=True)
    }


def _none_of(nearest: list[str], message: str) -> NotFoundError:
    hint = f" Nearest: {', '.join(map(repr, nearest[:3]))}." if nearest else ""
    return NotFoundError(f"{message}{hint} Name one with --scenario.", nearest[:3])


def _model_written(known: dict[str, Scenario], ids: list[str]) -> Floats:
    return np.array([known[id].model_written for id in ids])


def _topics(store: Store) -> indexes.Topics:
    if by_encoder := indexes.topics(store):
        return by_encoder
    raise NotFoundError("No scenario has a graph yet. Run `kb induce`.")


def _nearest(by_topic: Floats) -> list[int]:
    return np.argsort(-by_topic, kind="stable")[:_BY_TOPIC].tolist()


def _best(fits: dict[Scenario, float]) -> list[Scenario]:
    return sorted(fits, key=lambda found: (-fits[found], found.name))[:_BY_EVENTS]
