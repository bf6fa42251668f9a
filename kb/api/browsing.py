"""Looking at what the store holds."""

from collections import defaultdict
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from kb.api.base import Base, reads
from kb.errors import InputError
from kb.reasoning.knowledge import Knowledge
from kb.results.contents import (
    Edge,
    EventWithSteps,
    Link,
    Rows,
    Scenarios,
    ScenarioSummary,
    ScriptGraph,
    Sequences,
    Step,
    StoredSequence,
    Transition,
)
from kb.sequences import step_id
from kb.store import scenarios
from kb.store.sequences import steps_and_slots, steps_by_sequence


class Browsing(Base):
    @reads
    def scenarios(self) -> Scenarios:
        """List the scenarios, with how many sequences and events each has."""
        sequences = scenarios.totals(self._store, "count_sequences")
        events = scenarios.totals(self._store, "count_events")
        summaries = [
            ScenarioSummary(
                name=s.name, sequences=sequences.get(id, 0), events=events.get(id, 0), stale=s.stale
            )
            for id, s in scenarios.by_id(self._store).items()
        ]
        return Scenarios(scenarios=summaries)

    @reads
    def sequences(self, scenario: str) -> Sequences:
        """List a scenario's sequences as they were written."""
        found = scenarios.named(self._store, scenario)
        steps = steps_by_sequence(self._store, found.id)
        rows = self._store.rows("sequences", scenario=found.id)
        listed = [StoredSequence(**row, steps=list(steps.get(row["id"], ()))) for row in rows]
        return Sequences(scenario=found.name, sequences=listed)

    @reads
    def show(self, scenario: str) -> ScriptGraph:
        """Give a scenario's whole graph, with the steps behind each event."""
        knowledge = self._knowledge(scenarios.named(self._store, scenario))
        graph, settings = knowledge.graph, knowledge.model.settings
        sequences = self.sequences(scenario).sequences
        memberships = defaultdict(list)
        for row in graph.rows("memberships"):
            memberships[row["step"]].append(row)

        steps_of, unassigned = defaultdict(list), []
        _, slots = steps_and_slots(self._store, graph.scenario.id)
        for sequence in sequences:
            for slot, text in zip(slots.get(sequence.id) or count(1), sequence.steps, strict=False):
                id = step_id(sequence.id, slot)
                step = Step(
                    id=id, sequence=sequence.key, sequence_id=sequence.id, slot=slot, text=text
                )
                for row in memberships[id]:
                    steps_of[row["event"]].append(replace(step, part=row["part"]))
                if not memberships[id]:
                    unassigned.append(step)
        return ScriptGraph(
            scenario=graph.scenario.name,
            stale=graph.scenario.stale,
            sequences=len(sequences),
            method=settings.method,
            ranker=settings.ranker,
            events=[EventWithSteps(**vars(e), steps=steps_of[e.id]) for e in graph.events],
            precedes=[Edge(**row) for row in graph.links("edges")],
            alternatives=[
                Link(source=graph.events[a].id, target=graph.events[b].id, confidence=sure)
                for (a, b), sure in sorted(graph.alternatives.items())
                if a < b
            ],
            either_order=_in_either_order(knowledge),
            next=[Transition(**row) for row in graph.links("transitions")],
            unassigned=unassigned,
            flagged=[sequence for sequence in sequences if sequence.flag],
        )

    def cypher(
        self,
        query: str,
        parameters: dict[str, Any] | None = None,
        timeout: float = 10,
        limit: int = 100_000,
    ) -> Rows:
        """Run a query that only reads, for at most `timeout` seconds and `limit` rows.

        It runs in another process, which is ended if the query takes more than 1 GB of memory.
        """
        from kb.store.guard import ask

        if not (0 < timeout <= 86_400 and limit > 0):
            raise InputError("The row limit must be above 0, and the timeout from 0 to 86,400 s.")
        rows = ask(self._store, query, parameters or {}, timeout, limit + 1)
        return Rows(rows=rows[:limit], truncated=len(rows) > limit)


def _in_either_order(knowledge: Knowledge) -> list[Link]:
    ids, model = knowledge.model.event_ids, knowledge.model
    sure = model.confidence.round(4)
    return [
        Link(source=ids[first], target=ids[second], confidence=float(sure[first, second]))
        for first, second in np.argwhere(np.triu(knowledge.either_order)).tolist()
        if knowledge.relation(first, second)[0] == "either"
    ]
