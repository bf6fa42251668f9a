"""A scenario's index: made from induction's events, or made again from the stored graph."""

from collections import defaultdict

import numpy as np

from kb.arrays import Floats, Ints, rows_by
from kb.embedding.encoder import EmbeddingMemory, load_encoder
from kb.graph import Membership
from kb.index import MOST_PATH_STEPS, UNASSIGNED, Ranker, ScenarioIndex, hashed
from kb.induction.counting import order_counts, resampled
from kb.induction.edges import ranker_log_odds
from kb.induction.preparation import Entries, entries_of, in_corpus_order, parts_of
from kb.induction.profiles import Profile
from kb.induction.task import Task, sample_size
from kb.limits import MAX_EVENTS


def index_of(
    task: Task,
    entries: Entries,
    events: Ints,
    event_ids: list[str],
    counts: Ints,
    ranker: Ranker,
    log_odds: Floats,
    old: ScenarioIndex | None = None,
) -> ScenarioIndex:
    """Return the index for entries that belong to `events`, which are numbered as `event_ids`.

    `old` is the index from before the graph was edited.
    """
    sequences = entries.by_sequence(events)
    weights = entries.corpus.weights
    sampled = resampled(sequences, weights)
    sampled = sampled[: sample_size(sampled, MOST_PATH_STEPS)]
    return ScenarioIndex(
        settings=task.settings,
        sequences=len(sequences),
        event_ids=event_ids,
        space=entries.corpus.space,
        usage=_usage(entries, events),
        counts=counts,
        weighted_counts=None if weights is None else order_counts(sequences, weights, len(counts)),
        ranker=ranker,
        ranker_log_odds=log_odds,
        paths=[sequence[sequence != UNASSIGNED] for sequence in sampled],
        left_out=hashed(_left_out(entries, events, old, is_full=len(event_ids) >= MAX_EVENTS)),
    )


def rebuild_index(
    task: Task, event_ids: list[str], memberships: list[Membership], old: ScenarioIndex | None
) -> ScenarioIndex:
    """Return the index of a graph as it stands.

    `old` is an earlier index by the same encoder. Its ranker serves if it saw the same wordings.
    """
    number = {id: event for event, id in enumerate(event_ids)}
    entries, events = _entries_and_events(task, number, memberships)
    corpus, size = entries.corpus, len(event_ids)
    if old is not None and old.space.exemplars.texts == corpus.space.exemplars.texts:
        ranker = old.ranker
    else:
        ranker = task.settings.load_ranker().fit(corpus)

    # An event may have lost all of its steps.
    members = {event: rows for event, rows in enumerate(rows_by(events)) if len(rows)}
    told, profiles = list(members), [Profile.of(entries, rows) for rows in members.values()]
    log_odds = np.zeros((size, size), np.float32)
    log_odds[np.ix_(told, told)] = ranker_log_odds(ranker, profiles)
    counts = order_counts(entries.by_sequence(events), size=size)
    return index_of(task, entries, events, event_ids, counts, ranker, log_odds, old)


def _entries_and_events(
    task: Task, number: dict[str, int], memberships: list[Membership]
) -> tuple[Entries, Ints]:
    """Split steps as induction does, but where the graph names other parts, take the graph's."""
    ids = in_corpus_order(task)
    parts, _ = parts_of(task, ids)
    texts = {
        step: text
        for id in ids
        for step, text in zip(task.step_ids(id), task.sequences[id], strict=True)
    }
    links = defaultdict(list)
    for membership in sorted(memberships, key=lambda membership: membership.part):
        if membership.step in texts:
            links[membership.step].append(membership)

    event_of: dict[tuple[str, int], int] = {}
    parts_by_step = {}
    for step, own in links.items():
        split = dict(enumerate(parts[texts[step]], 1))
        if all(split.get(link.part) == link.wording for link in own):
            for link in own:
                told = (n for n in split if n == link.part or link.later_parts >> n & 1)
                event_of.update(((step, n), number[link.event]) for n in told)
        else:
            parts_by_step[step] = [link.wording or " ".join(split.values()) for link in own]
            event_of.update(((step, n), number[link.event]) for n, link in enumerate(own, 1))
    memory = EmbeddingMemory(load_encoder(task.settings.encoder), task.embedded)
    entries = entries_of(task, ids, memory, parts, parts_by_step)
    places = zip(entries.steps, entries.parts, strict=True)
    return entries, np.array([event_of.get(place, UNASSIGNED) for place in places])


def _usage(entries: Entries, events: Ints) -> Ints:
    is_exemplar = entries.rows < len(entries.corpus.space.exemplars)
    codes, uses = np.unique((entries.rows << 16 | events + 1)[is_exemplar], return_counts=True)
    return np.column_stack([codes >> 16, (codes & 0xFFFF) - 1, uses])


def _left_out(
    entries: Entries, events: Ints, old: ScenarioIndex | None, is_full: bool
) -> list[str]:
    """Return the wordings that have no event, although they are no stray remark of one writer.

    Their event was deleted, or there was no room for it.
    """
    wordings, is_unassigned = entries.corpus.wordings.texts, events == UNASSIGNED
    uses = np.bincount(entries.rows[is_unassigned], minlength=len(wordings))
    uses[entries.rows[~is_unassigned]] = 0
    had_event = {old.space.exemplars.texts[row] for row in old.assigned_usage[0]} if old else ()
    return [
        text
        for text, times in zip(wordings, uses.tolist(), strict=True)
        if times > 1 or (times and (is_full or text in had_event or (old and old.leaves_out(text))))
    ]
