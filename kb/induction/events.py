"""From a scenario's sequences to its events: clean, group, correct and prune."""

from dataclasses import dataclass

import numpy as np

from kb.arrays import Ints
from kb.embedding.encoder import EmbeddingMemory, load_encoder
from kb.english.wording import wording
from kb.index import TINY_SCENARIO, UNASSIGNED, Ranker
from kb.induction.consensus import consensus
from kb.induction.corrections import Regrouping, part_name
from kb.induction.outliers import off_topic, scrambled
from kb.induction.preparation import Entries, entries_of, in_corpus_order, parts_by_text
from kb.induction.task import Grouping, Task
from kb.limits import MAX_EVENTS


@dataclass(frozen=True)
class Events:
    entries: Entries
    labels: Ints  # each entry's event, from 0, or UNASSIGNED
    edges: set[tuple[int, int]] | None
    closed_vocabulary: bool
    ranker: Ranker
    flags: dict[str, str]
    corrected: list[tuple[int | None, int | None]]  # the two events that each correction means
    beyond_limit: int


def find_events(task: Task) -> Events:
    entries, flags, grouping = _clean(task)
    ranker = task.settings.load_ranker().fit(entries.corpus)
    if grouping is None:
        grouping = task.settings.load_method()(entries.corpus, ranker, task.settings.granularity)

    labels, meant = _correct(task, entries, np.concatenate(grouping.events))
    wanted = [event for pair in meant for event in pair if event is not None]
    numbers, beyond_limit = _numbers_of_kept(labels, entries, wanted, grouping.closed_vocabulary)

    def renumbered(event: int | None) -> int | None:
        return None if event is None or numbers[event] == UNASSIGNED else int(numbers[event])

    edges = None
    if grouping.edges is not None:
        # Corrections renumber events, so edges follow each event's first entry.
        old, firsts = np.unique(np.concatenate(grouping.events), return_index=True)
        now = dict(zip(old.tolist(), numbers[labels[firsts]].tolist(), strict=True))
        pairs = {(now[source], now[target]) for source, target in grouping.edges}
        edges = {pair for pair in pairs if UNASSIGNED not in pair}
    corrected = [(renumbered(first), renumbered(second)) for first, second in meant]
    closed = grouping.closed_vocabulary
    return Events(entries, numbers[labels], edges, closed, ranker, flags, corrected, beyond_limit)


def _clean(task: Task) -> tuple[Entries, dict[str, str], Grouping | None]:
    """Leave out flagged sequences. The grouping comes along if it is the one that was asked for."""
    memory = EmbeddingMemory(load_encoder(task.settings.encoder), task.embedded)
    is_default = task.settings.method == "consensus"
    ids = in_corpus_order(task)
    flags: dict[str, str] = {}

    def without(numbers: list[int], reason: str) -> Entries:
        flags.update((ids[number], reason) for number in numbers)
        ids[:] = [id for id in ids if id not in flags]
        return entries_of(task, ids, memory, parts_by_text(task, ids))

    entries = without([], "")
    if found := off_topic(entries.corpus):
        entries = without(found, "off-topic")
    grouping = consensus(entries.corpus, granularity=task.settings.granularity if is_default else 0)
    if found := scrambled(_limited(grouping.events)):
        return without(found, "scrambled"), flags, None
    return entries, flags, grouping if is_default else None


def _limited(events: list[Ints]) -> list[Ints]:
    """Only the most used events, since order counts grow with their square."""
    uses = np.bincount(np.concatenate(events) + 1)[1:]
    rank = np.argsort(np.argsort(-uses, kind="stable"))
    numbers = np.append(np.where(rank < MAX_EVENTS, rank, UNASSIGNED), UNASSIGNED)
    return [numbers[sequence] for sequence in events]


def _correct(
    task: Task, entries: Entries, labels: Ints
) -> tuple[Ints, list[tuple[int | None, int | None]]]:
    if not task.corrections:
        return labels, []
    names = list(map(part_name, entries.steps, entries.parts))
    parts = entries.corpus.wordings.texts
    said = [
        {wording(text), parts[row]} for text, row in zip(entries.texts, entries.rows, strict=True)
    ]
    regrouping = Regrouping(labels, names, said, entries.corpus.wordings.take(entries.rows))
    for correction in task.corrections:
        regrouping.apply(correction)
    meant = [
        (regrouping.event_of(c.first), regrouping.event_of(c.second)) for c in task.corrections
    ]
    return regrouping.events, meant


def _numbers_of_kept(
    labels: Ints, entries: Entries, wanted: list[int], closed: bool
) -> tuple[Ints, int]:
    """Return a new number for each group that is an event, and how many the limit shuts out.

    The last number serves UNASSIGNED.
    """
    size, sequences = labels.max() + 2, len(entries.corpus.sequences)
    support = np.bincount(np.unique(entries.owners * size + labels % size) % size, minlength=size)
    support[UNASSIGNED] = 0
    support[wanted] += sequences
    least = 1 if closed or sequences < TINY_SCENARIO else 2
    worthy = int(np.sum(support >= least))
    kept = np.argsort(-support, kind="stable")[: min(worthy, MAX_EVENTS)]
    numbers = np.full(size, UNASSIGNED)
    numbers[np.sort(kept)] = np.arange(len(kept))
    return numbers, worthy - len(kept)
