"""Induction from end to end. The same task always gives the same graph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from kb.arrays import Array, Ints, rows_by, sigmoid
from kb.embedding.encoder import recent_embeddings
from kb.english.conditions import shared_condition
from kb.graph import (
    Columnar,
    Edge,
    Event,
    Flag,
    Involvement,
    Link,
    Membership,
    Remark,
    ScriptGraph,
    Transition,
)
from kb.index import UNASSIGNED
from kb.induction import structure
from kb.induction.corrections import Correction, idle_corrections
from kb.induction.counting import resampled
from kb.induction.edges import Relations, relate
from kb.induction.events import Events, find_events
from kb.induction.indexing import index_of
from kb.induction.labels import labels
from kb.induction.participants import Mentions, NounGroup, find_participants
from kb.induction.preparation import prepared
from kb.induction.profiles import EventSteps, Profile
from kb.induction.task import Task
from kb.limits import MAX_EVENTS
from kb.partial_orders import timeline, transitive_reduction
from kb.sequences import content_id, steps_id
from kb.settings import ENGLISH_ENCODERS, MULTILINGUAL_ENCODER

AnyLink = TypeVar("AnyLink")


def induce_graph(task: Task) -> ScriptGraph:
    """Return the graph of a task's sequences, with its index."""
    return induce_graphs([task])[0]


def induce_graphs(tasks: list[Task]) -> list[ScriptGraph]:
    """Return the graphs of tasks that have one encoder, each as it would be alone.

    Each stage runs for all tasks in turn. For small ones that is much faster, since the encoder
    gets full batches and a stage's code stays in the processor's cache.
    """
    events = list(map(find_events, prepared(tasks)))
    profiles = [[Profile.of(own.entries, rows) for rows in rows_by(own.labels)] for own in events]
    related = list(map(relate, events, profiles, (task.corrections for task in tasks)))
    graphs, wordings = zip(*map(_graph, tasks, events, profiles, related), strict=True)
    mentions = list(map(Mentions.of, wordings, (graph.index.is_tiny for graph in graphs)))
    embed = recent_embeddings(tasks[0].settings.encoder).embed  # scenarios share many nouns
    embed([noun for own in mentions for noun in own.nouns])
    participants = [find_participants(own, embed) for own in mentions]
    return list(map(_with_participants, graphs, participants))


def _graph(
    task: Task, events: Events, profiles: list[Profile], related: tuple[Relations, list[Correction]]
) -> tuple[ScriptGraph, list[Counter[str]]]:
    """Return a graph that still lacks its participants, and the uses of each event's wordings."""
    entries, corpus = events.entries, events.entries.corpus
    relations, overruled = related
    names = labels(profiles, events.closed_vocabulary, events.names)
    for correction, (event, _) in zip(task.corrections, events.corrected, strict=True):
        if correction.kind == "relabel" and event is not None:
            names[event] = correction.label

    # From here on, events are numbered in timeline order.
    positions = timeline(relations.before, relations.ranker_log_odds)
    order = np.argsort(positions)
    numbered = np.append(np.argsort(order), UNASSIGNED)[events.labels]
    profiles, relations = [profiles[event] for event in order], relations.reordered(order)

    sequences = entries.by_sequence(numbered)
    paths: Sequence[Ints] = sequences
    if UNASSIGNED in numbered:
        paths = [sequence[sequence != UNASSIGNED] for sequence in sequences]
    support = relations.counts.diagonal()
    wordings = [profile.wordings() for profile in profiles]
    optional = structure.optional_events(
        resampled(paths, corpus.weights), profiles, events.closed_vocabulary
    )
    optional |= relations.alternatives.any(axis=0)
    repeats = structure.repeating_events(sequences, support, entries.rows)
    told = EventSteps.of(entries, profiles)
    ids = event_ids(task.scenario.id, told.by_event(), task.previous_events)
    induced = [
        Event(
            id=ids[event],
            label=names[was],
            support=int(support[event]),
            frequency=round(float(relations.votes[event, event]) / corpus.size, 6),
            position=round(float(positions[was]), 6),
            is_optional=bool(optional[event]),
            repeats=bool(repeats[event]),
            condition=shared_condition(wordings[event]),
        )
        for event, was in enumerate(order)
    ]
    index = index_of(
        task, entries, numbered, ids, relations.counts, events.ranker, relations.ranker_log_odds
    )
    corpus.space.release()
    memberships = Columnar(Membership, told.memberships(ids))
    evidence = {
        "confidence": relations.confidence,
        "ranker_score": sigmoid(relations.ranker_log_odds.astype(np.float64)),
        "support": relations.counts,
        "against": relations.counts.T,
    }
    following, exclusive = (
        structure.transitions(paths, len(ids), corpus.weights),
        relations.alternatives,
    )
    counted = [id for id in task.sequences if id not in events.flags]
    share = np.ceil(task.model_written(counted).mean() * 1e4) / 1e4  # never rounded to none
    graph = ScriptGraph(
        scenario=replace(task.scenario, settings=task.settings, model_written=float(share)),
        index=index,
        events=tuple(induced),
        before=_links(Edge, ids, relations.before, **evidence),
        precedes=_links(Edge, ids, transitive_reduction(relations.before), **evidence),
        next=_links(Transition, ids, following > 0, probability=following),
        alternatives=_links(Link, ids, exclusive > 0, confidence=exclusive),
        memberships=memberships,
        involvements=(),
        flags=tuple(Flag(id, reason) for id, reason in events.flags.items()),
        remarks=tuple(_remarks(task, events, memberships, overruled)),
    )
    return graph, wordings


def _links(
    kind: type[AnyLink], ids: list[str], where: Array, **properties: Array
) -> Sequence[AnyLink]:
    """Return a link for each true cell of `where`, with its properties from those matrices."""
    sources, targets = np.nonzero(where)
    columns = {
        "source": [ids[event] for event in sources],
        "target": [ids[event] for event in targets],
        **{name: values[where].round(4).tolist() for name, values in properties.items()},
    }
    return Columnar.joined(kind, [columns])


def _with_participants(graph: ScriptGraph, participants: list[NounGroup]) -> ScriptGraph:
    ids = [content_id(graph.scenario.id, nouns.wordings[0]) for nouns in participants]
    involvements = tuple(
        Involvement(
            id=id,
            label=nouns.wordings[0],
            wordings=nouns.wordings,
            event=graph.events[event].id,
            support=support,
            kind=nouns.kind,
        )
        for id, nouns in zip(ids, participants, strict=True)
        for event, support in nouns.support.items()
    )
    return replace(graph, involvements=involvements)


def _remarks(
    task: Task, events: Events, memberships: Sequence[Membership], overruled: list[Correction]
) -> Iterator[Remark]:
    for each in overruled:
        yield Remark(f"The correction {each.description!r} can't hold any more.", each.description)
    if task.corrections:
        steps = dict(zip(events.entries.steps, events.entries.texts, strict=True))
        parts = (membership.wording for membership in memberships)
        for number in sorted(idle_corrections(dict(enumerate(task.corrections)), steps, parts)):
            described = task.corrections[number].description
            yield Remark(f"The correction {described!r} does nothing: none of its steps is left.")
    if events.beyond_limit:
        yield Remark(
            f"A graph has at most {MAX_EVENTS} events, so its rarest activities were left out "
            f"and match nothing: {events.beyond_limit:,} of them."
        )
    if illegible := events.entries.corpus.illegible:
        advice = f" For other languages use --encoder {MULTILINGUAL_ENCODER}"
        yield Remark(
            f"The encoder can't read {len(illegible)} wordings, so they were kept apart."
            + advice * (task.settings.encoder in ENGLISH_ENCODERS)
        )


def event_ids(
    scenario_id: str, events: Sequence[Sequence[str]], previous: dict[str, list[str]]
) -> list[str]:
    """An event inherits the id of the one whose steps it mostly keeps. Others get a hash."""
    present = {step for steps in events for step in steps} if previous else set()
    earlier: dict[str, list[str]] = {}
    for old_id, old_steps in previous.items():
        for step in old_steps:
            earlier.setdefault(step, []).append(old_id)
    sizes = {old_id: len(present.intersection(steps)) for old_id, steps in previous.items()}
    claims = [
        (-kept, len(steps), old_id, event)
        for event, steps in enumerate(events if previous else ())
        for old_id, kept in Counter(old for step in steps for old in earlier.get(step, ())).items()
        if 2 * kept >= sizes[old_id]
    ]
    ids: dict[int, str] = {}
    taken = set()
    for _, _, old_id, event in sorted(claims):
        if event not in ids and old_id not in taken:
            ids[event] = old_id
            taken.add(old_id)
    taken |= set(previous)
    for event, steps in enumerate(events):
        if event not in ids:
            new_id = steps_id(sorted(steps), scenario_id)
            while new_id in taken:
                new_id = content_id(new_id)
            ids[event] = new_id
            taken.add(new_id)
    return [ids[event] for event in range(len(events))]
