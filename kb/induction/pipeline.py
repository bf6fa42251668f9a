"""Induction from end to end. The same task always gives the same script."""

import numpy as np

from kb.arrays import rows_by
from kb.induction import graph, structure
from kb.induction.corpus import UNASSIGNED
from kb.induction.corrections import Correction, idle_corrections
from kb.induction.events import find_events
from kb.induction.identity import event_ids
from kb.induction.indexing import model_of
from kb.induction.participants import find_participants
from kb.induction.preparation import Entries
from kb.induction.profiles import Profile, labels
from kb.induction.relations import relate
from kb.induction.script import InducedEvent, Membership, Script, Task
from kb.text.memory import recent_embeddings


def induce_script(task: Task) -> Script:
    events = find_events(task)
    entries, corpus = events.entries, events.entries.corpus
    profiles = [Profile.of(entries, members) for members in rows_by(events.labels)]
    relations, overruled = relate(events, profiles, task.corrections)
    names = labels(profiles)
    for correction, (event, _) in zip(task.corrections, events.corrected, strict=True):
        if correction.kind == "relabel" and event is not None:
            names[event] = correction.label

    # From here on, events are numbered in timeline order.
    positions = graph.timeline(relations.before, relations.ranker_log_odds)
    order = np.argsort(positions)
    numbered = np.append(np.argsort(order), UNASSIGNED)[events.labels]
    profiles, relations = [profiles[event] for event in order], relations.reordered(order)

    sequences = entries.by_sequence(numbered)
    paths = [sequence[sequence != UNASSIGNED] for sequence in sequences]
    support = relations.counts.diagonal()
    wordings = [profile.wordings() for profile in profiles]
    optional = structure.optional_events(paths, wordings) | relations.alternatives.any(axis=0)
    repeats = structure.repeating_events(sequences, support, corpus.sequences)
    ids = event_ids(task.scenario_id, [p.steps() for p in profiles], task.previous_events)
    induced = [
        InducedEvent(
            id=ids[event],
            label=names[was],
            support=int(support[event]),
            frequency=round(int(support[event]) / len(paths), 6),
            position=round(float(positions[was]), 6),
            is_optional=bool(optional[event]),
            repeats=bool(repeats[event]),
        )
        for event, was in enumerate(order)
    ]
    model = model_of(
        task, entries, numbered, ids, relations.counts, events.ranker, relations.ranker_log_odds
    )
    corpus.space.release()  # many scripts wait in memory for their transaction
    embed = recent_embeddings(task.settings.encoder).embed  # scenarios share many nouns
    width = corpus.wordings.packed.shape[-1]
    memberships = [m for id, p in zip(ids, profiles, strict=True) for m in p.memberships(id)]
    return Script(
        events=induced,
        memberships=memberships,
        participants=find_participants(wordings, embed, len(paths) < graph.TINY_SCENARIO),
        flags=events.flags,
        before=relations.before,
        precedes=graph.transitive_reduction(relations.before),
        confidence=relations.confidence,
        next=structure.transitions(paths, len(ids)),
        alternatives=relations.alternatives,
        centroids=np.array([profile.centroid for profile in profiles]).reshape(-1, width),
        model=model,
        illegible=len(corpus.illegible),
        beyond_limit=events.beyond_limit,
        idle=_idle(task.corrections, entries, memberships),
        overruled=overruled,
    )


def _idle(
    corrections: list[Correction], entries: Entries, memberships: list[Membership]
) -> list[Correction]:
    if not corrections:
        return []
    steps = dict(zip(entries.steps, entries.texts, strict=True))
    idle = idle_corrections(dict(enumerate(corrections)), steps, (m.wording for m in memberships))
    return [corrections[number] for number in sorted(idle)]
