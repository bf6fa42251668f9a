"""Looking at what the store holds."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from kb.errors import InputError
from kb.graph import Link, Scenario, ScriptGraph
from kb.induction.corrections import idle_corrections
from kb.partial_orders import transitive_reduction
from kb.questions.locating import search
from kb.questions.pairs import either_order, relation
from kb.questions.statistics import SequenceStatistics
from kb.results.contents import (
    ClosedGraph,
    EventWithSteps,
    Scenarios,
    ScenarioSummary,
    Sequences,
    ShownGraph,
    Step,
    StoredSequence,
)
from kb.results.reports import Corrections, StoredCorrection
from kb.sequences import is_model_written, slot_of
from kb.store import corrections, expansions, graphs, scenarios, sequences
from kb.store.driver import Row
from kb.store.store import Store

_MOST_FOUND = 10


def list_scenarios(store: Store, query: str | None = None) -> Scenarios:
    """Return every scenario with its size, or those nearest in meaning to a query, best first."""
    known = scenarios.by_id(store)
    scores = {} if query is None else search(store, query)
    ids = known if query is None else sorted(scores, key=lambda id: -scores[id])[:_MOST_FOUND]
    sizes = scenarios.sequence_counts(store), scenarios.event_counts(store)
    by_models = {
        id: sum(total for origin, total in counts.items() if is_model_written(origin))
        for id, counts in scenarios.origin_counts(store).items()
    }
    return Scenarios(
        scenarios=[
            ScenarioSummary(
                name=known[id].name,
                sequences=sizes[0].get(id, 0),
                events=sizes[1].get(id, 0),
                stale=known[id].stale,
                score=scores.get(id),
                model_written=by_models.get(id, 0) / sizes[0].get(id, 1),
            )
            for id in ids
        ]
    )


def list_sequences(store: Store, scenario: Scenario) -> Sequences:
    """Return a scenario's sequences as they were written."""
    texts = sequences.texts_by_sequence(store, scenario.id)
    rows = sequences.in_file_order(store, scenario.id)
    listed = [_stored(row, texts.get(row["id"], {})) for row in rows]
    return Sequences(scenario=scenario.name, sequences=listed)


def list_corrections(store: Store, scenario: Scenario) -> Corrections:
    """Return a scenario's corrections, with a mark on those that have nothing left to hold."""
    stored, idle = corrections.by_number(store, scenario.id), set[int]()
    if stored:
        parts = (membership.wording for membership in graphs.memberships(store, scenario.id))
        idle = idle_corrections(stored, sequences.counted_steps(store, scenario.id), parts)
    listed = [
        StoredCorrection(number=n, kind=each.kind, description=each.description, idle=n in idle)
        for n, each in stored.items()
    ]
    return Corrections(scenario=scenario.name, corrections=listed)


def show(graph: ScriptGraph, store: Store) -> ShownGraph:
    """Return a whole graph with the steps behind each event."""
    listed, steps = _sequences(store, graph.scenario)
    memberships = defaultdict(list)
    for membership in graph.memberships:
        memberships[membership.step].append(membership)
    steps_of = defaultdict(list)
    for step in steps:
        for membership in memberships[step.id]:
            steps_of[membership.event].append(replace(step, part=membership.part))
    links = expansions.best(store, graph.scenario.id)
    ids, sure = graph.index.event_ids, graph.index.confidence.round(4)
    return ShownGraph(
        scenario=graph.scenario.name,
        stale=graph.scenario.stale,
        model_written=graph.scenario.model_written,
        sequences=len(listed),
        method=graph.index.settings.method,
        ranker=graph.index.settings.ranker,
        events=[
            EventWithSteps(**vars(e), steps=steps_of[e.id], expands_to=links.get(e.id))
            for e in graph.events
        ],
        precedes=list(graph.precedes),
        alternatives=[
            Link(source=ids[first], target=ids[second], confidence=confidence)
            for (first, second), confidence in sorted(graph.exclusive.items())
            if first < second
        ],
        either_order=[
            Link(source=ids[first], target=ids[second], confidence=float(sure[first, second]))
            for first, second in np.argwhere(np.triu(graph.derived(either_order))).tolist()
            if relation(graph, first, second)[0] == "either"
        ],
        next=list(graph.next),
        unassigned=[step for step in steps if not memberships[step.id]],
        flagged=[sequence for sequence in listed if sequence.flag],
    )


def closed_graph(graph: ScriptGraph, store: Store, min_frequency: float) -> ClosedGraph:
    """Return what `show` does with every ordered pair, and without the rarer events."""
    if not 0 <= min_frequency <= 1:
        raise InputError("The least frequency must lie between 0 and 1.")
    whole = ClosedGraph(**vars(show(graph, store)), before=list(graph.before))
    if not min_frequency:
        return whole
    events = [event for event in whole.events if event.frequency >= min_frequency]
    kept = {event.id for event in events}
    links: dict[str, Any] = {
        name: [link for link in getattr(whole, name) if {link.source, link.target} <= kept]
        for name in ("before", "alternatives", "either_order", "next")
    }
    is_kept = np.array([event.id in kept for event in graph.events], bool)
    direct = transitive_reduction(
        graph.derived(SequenceStatistics).before & np.outer(is_kept, is_kept)
    )
    number = graph.number
    precedes = [e for e in links["before"] if direct[number[e.source], number[e.target]]]
    return replace(whole, events=events, precedes=precedes, **links)


def _sequences(store: Store, scenario: Scenario) -> tuple[list[StoredSequence], list[Step]]:
    texts, listed, steps = sequences.texts_by_sequence(store, scenario.id), [], []
    for row in sequences.in_file_order(store, scenario.id):
        own = texts.get(row["id"], {})
        listed.append(_stored(row, own))
        steps += [
            Step(id=id, sequence=row["key"], sequence_id=row["id"], slot=slot_of(id), text=text)
            for id, text in own.items()
        ]
    return listed, steps


def _stored(row: Row, texts: dict[str, str]) -> StoredSequence:
    """`texts` are the sequence's steps, by their ids."""
    labels = row["labels"]
    return StoredSequence(
        **{name: row[name] for name in ("id", "key", "source", "flag", "origin")},
        steps=list(texts.values()),
        model_written=is_model_written(row["origin"]),
        events=[labels.of(slot_of(id)) for id in texts] if labels else None,
    )
