"""Induction from end to end. The same task always gives the same script."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from kb.arrays import Array, Floats, Ints, rows_by, unit
from kb.induction import graph, structure
from kb.induction.corpus import UNASSIGNED, sample_size
from kb.induction.corrections import Correction
from kb.induction.events import Events, find_events
from kb.induction.identity import event_ids
from kb.induction.labels import label_ranking
from kb.induction.order import confidence, first_occurrences, order_counts
from kb.induction.script import InducedEvent, Membership, Script, Task
from kb.model import MOST_PATH_STEPS, Model
from kb.text.contrast import Polarity
from kb.text.phrases import Phrases
from kb.text.wording import wording

_PARAPHRASE_COSINE = 0.85
_MOST_REPRESENTATIVES = 2000


@dataclass(frozen=True)
class _Profile:
    """An event's distinct wordings, as rows of the corpus, best label first."""

    members: Ints
    rows: Ints
    uses: Ints
    centroid: Floats


def induce_script(task: Task) -> Script:
    events = find_events(task)
    entries, corpus = events.entries, events.entries.corpus
    profiles = [_profile(events, members) for members in rows_by(events.labels)]
    width = corpus.wordings.packed.shape[-1]
    centroids = np.array([profile.centroid for profile in profiles]).reshape(-1, width)
    counts = order_counts(entries.by_sequence(events.labels))
    log_odds = _ranker_log_odds(events, profiles)
    before, asserted, alternatives, overruled = _edges(
        task, events, profiles, centroids, counts, log_odds
    )

    positions = graph.timeline(before, log_odds)
    order = np.argsort(positions)
    grid = np.ix_(order, order)
    numbers = np.append(np.argsort(order), UNASSIGNED)
    names = _labels(task, events, profiles)
    events = replace(events, labels=numbers[events.labels])
    profiles, counts, before = [profiles[e] for e in order], counts[grid], before[grid]

    sequences = entries.by_sequence(events.labels)
    paths = [sequence[sequence != UNASSIGNED] for sequence in sequences]
    texts = corpus.wordings.texts
    used = [Counter({texts[r]: n for r, n in zip(p.rows, p.uses, strict=True)}) for p in profiles]
    optional = structure.optional_events(paths, used) | alternatives[grid].any(axis=0)
    said = [sequence.tolist() for sequence in corpus.sequences]
    repeats = structure.repeating_events(sequences, counts.diagonal(), said)
    steps = [list(dict.fromkeys(entries.steps[m] for m in p.members)) for p in profiles]
    ids = event_ids(task.scenario_id, steps, task.previous_events)

    is_exemplar = entries.rows < len(corpus.space.exemplars)
    pairs = np.stack([entries.rows, events.labels], axis=1)[is_exemplar]
    model = Model(
        settings=task.settings,
        sequences=len(paths),
        event_ids=ids,
        space=corpus.space,
        usage=np.column_stack(np.unique(pairs, axis=0, return_counts=True)),
        counts=counts,
        ranker=events.ranker,
        ranker_log_odds=log_odds[grid],
        paths=paths[: sample_size(sequences, MOST_PATH_STEPS)],
    )
    induced = [
        InducedEvent(
            id=ids[event],
            label=names[order[event]],
            support=int(counts[event, event]),
            frequency=round(int(counts[event, event]) / len(paths), 6),
            position=round(float(positions[order[event]]), 6),
            is_optional=bool(optional[event]),
            repeats=bool(repeats[event]),
        )
        for event in range(len(ids))
    ]
    return Script(
        events=induced,
        memberships=_memberships(events, profiles, ids),
        flags=events.flags,
        before=before,
        precedes=graph.transitive_reduction(before),
        confidence=np.where(asserted[grid], 1, confidence(counts, log_odds[grid])),
        next=structure.transitions(paths, len(ids)),
        alternatives=alternatives[grid],
        centroids=centroids[order],
        model=model,
        illegible=len(corpus.illegible),
        overruled=overruled,
    )


def _profile(events: Events, members: Ints) -> _Profile:
    rows, uses = np.unique(events.entries.rows[members], return_counts=True)
    said = events.entries.corpus.wordings.take(rows)
    vectors = said.vectors
    best = label_ranking(said.texts, vectors, uses)
    return _Profile(members, rows[best], uses[best], unit(uses.astype(np.float32) @ vectors))


def _ranker_log_odds(events: Events, profiles: list[_Profile]) -> Floats:
    """Between two events, the mean over their most central wordings."""
    if not profiles:
        return np.zeros((0, 0), np.float32)
    most = min(12, _MOST_REPRESENTATIVES // len(profiles))
    shares = [profile.uses[:most] / profile.uses[:most].sum() for profile in profiles]
    owners = np.repeat(np.arange(len(shares)), [len(share) for share in shares])
    weights = (np.arange(len(shares))[:, None] == owners) * np.concatenate(shares)
    said = events.entries.corpus.wordings.take(np.concatenate([p.rows[:most] for p in profiles]))
    log_odds = weights @ events.ranker.log_odds(said, said) @ weights.T
    return ((log_odds - log_odds.T) / 2).astype(np.float32)


def _edges(
    task: Task,
    events: Events,
    profiles: list[_Profile],
    centroids: Floats,
    counts: Ints,
    log_odds: Floats,
) -> tuple[Array, Array, Floats, list[Correction]]:
    """BEFORE, the part of it that was asserted, the alternatives, and assertions not kept."""
    sequences, closed = len(events.entries.corpus.sequences), events.closed_vocabulary
    sure = confidence(counts, log_odds)
    supported = graph.candidate_edges(counts, sure, sequences, closed)
    alike = np.zeros_like(supported)
    if profiles and not closed:
        central: Phrases = events.entries.corpus.wordings.take([p.rows[0] for p in profiles])
        polarity = Polarity.of(central)
        alike = (centroids @ centroids.T > _PARAPHRASE_COSINE) & ~polarity.contrasts(polarity)
    alternatives = structure.alternatives(
        counts, supported, alike, sequences, 0 if closed else 0.15
    )

    banned = graph.contradicted(counts) | (alternatives > 0)
    if events.edges is None:
        banned |= sure < 0.5
        if closed:
            distinct = {path.tobytes(): path for path in events.entries.by_sequence(events.labels)}
            paths = [first_occurrences(path) for path in distinct.values()]
            supported = graph.observed_edges(supported, counts, paths)
        edges = [(int(source), int(target)) for source, target in np.argwhere(supported)]
    else:
        edges = sorted(events.edges)
    edges.sort(key=lambda edge: -sure[edge])

    forbidden, asserted = np.zeros_like(banned), {}
    for correction, (first, second) in zip(task.corrections, events.corrected, strict=True):
        if first is not None and second is not None:
            forbidden[first, second] |= correction.kind == "forbid"
            if correction.kind == "assert":
                asserted[first, second] = correction
    # The owner's word outranks the evidence, in all that it implies.
    owned = graph.closure(asserted, forbidden)
    kept = [edge for edge in asserted if owned[edge]]
    before = graph.closure(kept + edges, forbidden | (banned & ~owned))
    overruled = [correction for edge, correction in asserted.items() if not owned[edge]]
    return before, owned, np.where(before | before.T, 0, alternatives), overruled


def _labels(task: Task, events: Events, profiles: list[_Profile]) -> list[str]:
    """Each event's best wording as someone wrote it, and one that no larger event has."""
    entries, texts = events.entries, events.entries.corpus.wordings.texts
    names, taken = [""] * len(profiles), set()
    for event in sorted(range(len(profiles)), key=lambda event: -len(profiles[event].members)):
        profile = profiles[event]
        free = [row for row in profile.rows.tolist() if row not in taken] or [profile.rows[0]]
        # A whole step, rightly spelt, if one of the best few wordings has one.
        written = (
            (row, entries.texts[member])
            for row in free[:3]
            for member in profile.members[entries.rows[profile.members] == row][:20]
            if wording(entries.texts[member]) == texts[row]
        )
        row, names[event] = next(written, (free[0], texts[free[0]]))
        taken.add(row)
    for correction, (first, _) in zip(task.corrections, events.corrected, strict=True):
        if correction.kind == "relabel" and first is not None:
            names[first] = correction.label
    return names


def _memberships(events: Events, profiles: list[_Profile], ids: list[str]) -> list[Membership]:
    entries, wordings = events.entries, events.entries.corpus.wordings
    found = []
    for id, profile in zip(ids, profiles, strict=True):
        cosines = np.clip(wordings.take(profile.rows).vectors @ profile.centroid, 0, 1)
        scores = dict(zip(profile.rows.tolist(), cosines.tolist(), strict=True))
        seen = set()
        for member, row in zip(
            profile.members, entries.rows[profile.members].tolist(), strict=True
        ):
            if (step := entries.steps[member]) not in seen:
                seen.add(step)
                part = entries.parts[member]
                found.append(Membership(step, id, round(scores[row], 4), part, wordings.texts[row]))
    return found
