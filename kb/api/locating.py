"""Which scenario a question is about."""

import re
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from kb.api.base import Base
from kb.arrays import Floats
from kb.errors import InputError, NotFoundError
from kb.limits import MAX_STEP_CHARACTERS
from kb.reasoning.detection import Subject, least_aboutness
from kb.reasoning.knowledge import Knowledge
from kb.results.text import Detection, ScenarioCandidate
from kb.store import indexes, scenarios, sequences
from kb.store.scenarios import Scenario
from kb.text.memory import recent_embeddings
from kb.text.story import Story
from kb.text.wording import check_text, wording

_EVENT_ID = re.compile(r"[0-9a-f]{16}")
_BY_TOPIC = 48
_BY_EVENTS = 5
_CLOSE_RIVAL = 0.15
_CLOSE_RIVAL_OF_TEXT = 0.05


class Origin(TypedDict):
    """The fields of `Answer`."""

    scenario: str
    stale: bool
    rival_scenarios: list[str]


@dataclass(frozen=True)
class Candidate:
    knowledge: Knowledge
    fit: float
    matched: int  # how many of the phrases
    rivals: tuple[str, ...] = ()  # other scenarios that the context fits


class Locating(Base):
    def _locate(
        self, scenario: str | None, context: str | None, phrases: list[str]
    ) -> tuple[Knowledge, Origin]:
        best, *others = self._candidates(scenario, context, phrases)
        rivals = list(best.rivals) or [
            other.knowledge.graph.scenario.name
            for other in others
            if other.matched == best.matched > 0 and other.fit > best.fit - _CLOSE_RIVAL
        ]
        found = best.knowledge.graph.scenario
        return best.knowledge, Origin(
            scenario=found.name, stale=found.stale, rival_scenarios=rivals
        )

    def _candidates(
        self, scenario: str | None, context: str | None, phrases: list[str]
    ) -> list[Candidate]:
        """Best first. There is at least one."""
        for phrase in phrases:
            check_text(phrase, "The phrase", MAX_STEP_CHARACTERS)
        if scenario is not None:
            shortlist = [scenarios.named(self._store, scenario)]
        elif owner := self._owner_of_id(phrases):
            shortlist = [owner]
        elif context is not None:
            found, rivals = self._scenario_of(Story.from_text(context, "The context"))
            return [Candidate(self._knowledge(found), 0, 0, tuple(rivals))]
        else:
            shortlist = self._shortlist(phrases)
        if len(shortlist) == 1:
            return [Candidate(self._knowledge(shortlist[0]), 0, 0)]
        candidates = [_candidate(self._knowledge(found), phrases) for found in shortlist]
        return sorted(candidates, key=lambda candidate: (-candidate.matched, -candidate.fit))

    def _owner_of_id(self, phrases: list[str]) -> Scenario | None:
        for phrase in filter(_EVENT_ID.fullmatch, phrases):
            for row in self._store.rows("scenario_of_event", event=phrase):
                return scenarios.by_id(self._store).get(row["id"])
        return None

    def _scenario_of(self, story: Story) -> tuple[Scenario, list[str]]:
        """With the names of others that the story fits nearly as well."""
        detection = self._detect(story)
        if detection.scenario is None:
            nearest = [candidate.scenario for candidate in detection.candidates[:3]]
            hint = f" Nearest: {', '.join(map(repr, nearest))}." if nearest else ""
            message = f"The text is about no known scenario.{hint} Name one with --scenario."
            raise NotFoundError(message, nearest)
        best, *others = (c for c in detection.candidates if c.score >= c.needed)
        rivals = [c.scenario for c in others if c.score > best.score - _CLOSE_RIVAL_OF_TEXT]
        return scenarios.named(self._store, best.scenario), rivals

    def _detect(self, story: Story, only: Scenario | None = None) -> Detection:
        known, scores = scenarios.by_id(self._store), {}
        for encoder, (ids, vectors) in self._topics().items() if story.clauses else ():
            subject = Subject(story.sentences, story.embedded(encoder))
            if only is None:
                near = [known[ids[row]] for row in _nearest(vectors @ subject.direction)]
            elif not (near := [only] * (only.id in ids)):
                continue
            names = recent_embeddings(encoder).embed([wording(found.name) for found in near])
            for found, name in zip(near, names.vectors, strict=True):
                summary = indexes.centroids(self._store, found.id, vectors.shape[1])
                scores[found] = subject.aboutness(found.name, name, summary[0], summary[1:])
        candidates, accepted = [], []
        length = len({clause.text for clause in story.clauses})
        for found in _best(scores):
            size = sequences.count(self._store, found.id)
            score = round(scores[found], 4)
            needed = round(least_aboutness(length, size), 4)
            candidates.append(ScenarioCandidate(scenario=found.name, score=score, needed=needed))
            if score >= needed:
                accepted.append(found)
        if not accepted:
            return Detection(scenario=None, candidates=candidates, stale=False)
        return Detection(scenario=accepted[0].name, candidates=candidates, stale=accepted[0].stale)

    def _topics(self) -> dict[str, tuple[list[str], Floats]]:
        if by_encoder := indexes.topics(self._store):
            return by_encoder
        raise NotFoundError("No scenario has a graph yet. Run `kb induce`.")

    def _shortlist(self, phrases: list[str]) -> list[Scenario]:
        """Narrowed by topic and then by main events, so that few models have to be loaded."""
        known, by_encoder = scenarios.by_id(self._store), self._topics()
        induced = [id for ids, _ in by_encoder.values() for id in ids[:2]]
        if len(induced) == 1:
            return [known[induced[0]]]
        if not phrases:
            raise InputError("Name a scenario, or give a context to find it by.")
        fits = {}
        for encoder, (ids, vectors) in by_encoder.items():
            asked = recent_embeddings(encoder).embed([wording(text) for text in phrases]).vectors
            by_topic = vectors @ asked.mean(axis=0)
            for row in _nearest(by_topic):
                events = indexes.centroids(self._store, ids[row], vectors.shape[1])
                fits[known[ids[row]]] = (asked @ events.T).max(axis=1).mean() + by_topic[row] / 4
        return _best(fits)


def _nearest(by_topic: Floats) -> list[int]:
    return np.argsort(-by_topic, kind="stable")[:_BY_TOPIC].tolist()


def _best(fits: dict[Scenario, float]) -> list[Scenario]:
    return sorted(fits, key=lambda found: (-fits[found], found.name))[:_BY_EVENTS]


def _candidate(knowledge: Knowledge, phrases: list[str]) -> Candidate:
    """Among scenarios that all have such an event, prefer the one where it matters most."""
    fit, matched = 0.0, 0
    for reading in map(knowledge.matcher.read, phrases):
        fit += reading.scores.max(initial=0)
        if reading.event is not None:
            event = knowledge.events[reading.event]
            fit += 0.2 * event.support / (knowledge.model.sequences + 3)  # a few prove little
            matched += 1
    return Candidate(knowledge, fit / len(phrases), matched)
