"""From a scenario's sequences to its events: clean, group, correct and prune."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kb.arrays import Array, Ints, owners_of, split_like
from kb.induction.consensus import consensus
from kb.induction.corpus import UNASSIGNED, Corpus, Grouping
from kb.induction.corrections import Regrouping, part_name
from kb.induction.graph import TINY_SCENARIO
from kb.induction.outliers import off_topic, scrambled
from kb.induction.preparation import Prepared, prepare
from kb.induction.script import Task
from kb.limits import MAX_EVENTS
from kb.ranking.ranker import Ranker
from kb.sequences import content_id, step_id
from kb.text.encoder import load_encoder
from kb.text.memory import EmbeddingMemory
from kb.text.wording import wording


@dataclass(frozen=True)
class Entries:
    """Every part of every step that carries weight, in the order of the corpus."""

    corpus: Corpus
    steps: list[str]  # ids
    parts: list[int]  # from 1
    texts: list[str]  # the whole step as written

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate(self.corpus.sequences)

    @cached_property
    def owners(self) -> Ints:
        return owners_of(map(len, self.corpus.sequences))

    def by_sequence(self, values: Array) -> list[Array]:
        return split_like(self.corpus.sequences, values)


@dataclass(frozen=True)
class Events:
    entries: Entries
    labels: Ints  # each entry's event, from 0, or UNASSIGNED
    edges: set[tuple[int, int]] | None
    closed_vocabulary: bool
    ranker: Ranker
    flags: dict[str, str]
    corrected: list[tuple[int | None, int | None]]  # the two events that each correction means


def find_events(task: Task) -> Events:
    ids, flags, prepared, grouping = _clean(task)
    ranker = task.settings.load_ranker().fit(prepared.corpus)
    if grouping is None:
        grouping = task.settings.load_method()(prepared.corpus, ranker, task.settings.granularity)
    entries = _entries(task, ids, prepared)

    labels, meant = _correct(task, entries, np.concatenate(grouping.events))
    wanted = [event for pair in meant for event in pair if event is not None]
    numbers = _numbers_of_kept(labels, entries, wanted, grouping.closed_vocabulary)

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
    return Events(entries, numbers[labels], edges, closed, ranker, flags, corrected)


def _clean(task: Task) -> tuple[list[str], dict[str, str], Prepared, Grouping | None]:
    """Leave out flagged sequences. The grouping comes along if it is the one that was asked for."""
    encoder = load_encoder(task.settings.encoder)
    memory = EmbeddingMemory(encoder, task.embedded)
    is_default = task.settings.method == "consensus"
    hashes = {steps: content_id(steps) for steps in task.sequences.values()}
    ids = sorted(task.sequences, key=lambda id: (hashes[task.sequences[id]], id))
    flags: dict[str, str] = {}

    def without(numbers: list[int], reason: str) -> Prepared:
        flags.update((ids[number], reason) for number in numbers)
        ids[:] = [id for id in ids if id not in flags]
        return prepare([task.sequences[id] for id in ids], encoder, memory, split=is_default)

    prepared = without([], "")
    if found := off_topic(prepared.corpus):
        prepared = without(found, "off-topic")
    grouping = consensus(
        prepared.corpus, granularity=task.settings.granularity if is_default else 0
    )
    if found := scrambled(_limited(grouping.events)):
        return ids, flags, without(found, "scrambled"), None
    return ids, flags, prepared, grouping if is_default else None


def _limited(events: list[Ints]) -> list[Ints]:
    """Only the most used events, since order counts grow with their square."""
    uses = np.bincount(np.concatenate(events) + 1)[1:]
    rank = np.argsort(np.argsort(-uses, kind="stable"))
    numbers = np.append(np.where(rank < MAX_EVENTS, rank, UNASSIGNED), UNASSIGNED)
    return [numbers[sequence] for sequence in events]


def _entries(task: Task, ids: list[str], prepared: Prepared) -> Entries:
    entries = Entries(prepared.corpus, [], [], [])
    for id, slots in zip(ids, prepared.slots, strict=True):
        for place, slot in enumerate(slots):
            entries.steps.append(step_id(id, slot + 1))
            entries.parts.append(entries.parts[-1] + 1 if place and slots[place - 1] == slot else 1)
            entries.texts.append(task.sequences[id][slot])
    return entries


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


def _numbers_of_kept(labels: Ints, entries: Entries, wanted: list[int], closed: bool) -> Ints:
    """A new number for each group that is an event. The last entry serves UNASSIGNED."""
    size, sequences = labels.max() + 2, len(entries.corpus.sequences)
    support = np.bincount(np.unique(entries.owners * size + labels % size) % size, minlength=size)
    support[UNASSIGNED] = 0
    support[wanted] += sequences
    least = 1 if closed or sequences < TINY_SCENARIO else 2
    kept = np.argsort(-support, kind="stable")[: min(np.sum(support >= least), MAX_EVENTS)]
    numbers = np.full(size, UNASSIGNED)
    numbers[np.sort(kept)] = np.arange(len(kept))
    return numbers
