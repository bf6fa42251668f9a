"""Which scenario a question is about."""

import re
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from kb.api.base import Base
from kb.errors import InputError, NotFoundError
from kb.limits import MAX_STEP_CHARACTERS
from kb.reasoning.knowledge import Knowledge
from kb.store import scenarios, topics
from kb.store.scenarios import Scenario
from kb.text.memory import recent_embeddings
from kb.text.wording import check_text, wording

_EVENT_ID = re.compile(r"[0-9a-f]{16}")
_BY_TOPIC = 48
_BY_EVENTS = 5
_CLOSE_RIVAL = 0.15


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


class Locating(Base):
    def _locate(
        self, scenario: str | None, context: str | None, phrases: list[str]
    ) -> tuple[Knowledge, Origin]:
        best, *others = self._candidates(scenario, context, phrases)
        rivals = [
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
            shortlist = [self._scenario_of_text(context)]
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

    def _scenario_of_text(self, text: str) -> Scenario:
        sentences = [part for part in re.split(r"[.!?\n]+", text) if part.strip()]
        check_text(text, "The context", 20 * MAX_STEP_CHARACTERS)
        return self._shortlist(sentences or [text])[0]

    def _shortlist(self, phrases: list[str]) -> list[Scenario]:
        """Narrowed by topic and then by main events, so that few models have to be loaded."""
        known, by_encoder = scenarios.by_id(self._store), topics.topics(self._store)
        induced = [id for ids, _ in by_encoder.values() for id in ids[:2]]
        if not induced:
            raise NotFoundError("No scenario has a graph yet. Run `kb induce`.")
        if len(induced) == 1:
            return [known[induced[0]]]
        if not phrases:
            raise InputError("Name a scenario, or give a context to find it by.")
        fits = {}
        for encoder, (ids, vectors) in by_encoder.items():
            asked = recent_embeddings(encoder).embed([wording(text) for text in phrases]).vectors
            by_topic = vectors @ asked.mean(axis=0)
            for row in np.argsort(-by_topic, kind="stable")[:_BY_TOPIC]:
                events = topics.centroids(self._store, ids[row], vectors.shape[1])
                fits[known[ids[row]]] = (asked @ events.T).max(axis=1).mean() + by_topic[row] / 4
        return sorted(fits, key=lambda found: (-fits[found], found.name))[:_BY_EVENTS]


def _candidate(knowledge: Knowledge, phrases: list[str]) -> Candidate:
    """Among scenarios that all have such an event, prefer the one where it matters most."""
    fit, matched = 0.0, 0
    for reading in map(knowledge.matcher.read, phrases):
        fit += reading.scores.max(initial=0)
        if reading.event is not None:
            fit += 0.2 * knowledge.events[reading.event].frequency
            matched += 1
    return Candidate(knowledge, fit / len(phrases), matched)
