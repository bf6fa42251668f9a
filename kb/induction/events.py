"""From a scenario's sequences to its events: clean, group, correct and prune."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kb.arrays import Ints, Runs, first_places, split_like
from kb.english.wording import wording
from kb.index import TINY_SCENARIO, UNASSIGNED, Ranker
from kb.induction.consensus import consensus
from kb.induction.corrections import Regrouping, part_name
from kb.induction.labelled import Labelling, honouring
from kb.induction.outliers import off_topic, scrambled
from kb.induction.preparation import Entries, Prepared, entries_of, in_corpus_order, parts_of
from kb.induction.recurrence import closed_vocabulary
from kb.induction.task import Corpus, Grouping, Task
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
    names: dict[int, str]  # of the events that a source has named
    alternatives: set[tuple[int, int]]  # the pairs that a source says exclude each other


def find_events(prepared: Prepared) -> Events:
    """Return the events of a task's sequences, with the ranker that orders them."""
    task = prepared.task
    entries, flags, grouping = _clean(prepared)
    ranker = task.settings.load_ranker().fit(entries.corpus)
    labelling = Labelling.of(task, entries)
    if labelling.is_complete:
        is_log = closed_vocabulary(entries.by_sequence(entries.rows))
        grouping = Grouping(entries.by_sequence(labelling.numbers), closed_vocabulary=bool(is_log))
    else:
        granularity = task.settings.granularity
        grouping = grouping or task.settings.load_method()(entries.corpus, ranker, granularity)
        if not labelling.is_open.all():  # a method's own edges are between its own groups
            honoured = entries.by_sequence(honouring(labelling, entries, grouping, granularity))
            grouping = Grouping(honoured, closed_vocabulary=grouping.closed_vocabulary)

    labels, meant = _correct(task, entries, Runs.of(grouping.events).values)
    labelled = labelling.events_of_labels(labels)
    wanted = [event for pair in meant for event in pair if event is not None] + labelled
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
    names, alternatives = labelling.statements(numbers[labelled].tolist(), entries)
    return Events(
        entries,
        numbers[labels],
        edges,
        closed,
        ranker,
        flags,
        corrected,
        beyond_limit,
        names,
        alternatives,
    )


def _clean(prepared: Prepared) -> tuple[Entries, dict[str, str], Grouping | None]:
    """Leave out flagged sequences. The grouping comes along if it is the one that was asked for."""
    task, memory = prepared.task, prepared.memory
    is_default = task.settings.method == "consensus"
    ids = in_corpus_order(task)
    flags: dict[str, str] = {}

    def without(numbers: list[int], reason: str) -> Entries:
        flags.update((ids[number], reason) for number in numbers)
        ids[:] = [id for id in ids if id not in flags]
        return entries_of(task, ids, memory, *parts_of(task, ids))

    def outliers(among: Callable[[list[int]], list[int]]) -> list[int]:
        """People are not judged by what a model wrote, and no labelled sequence is judged."""
        by_model = task.model_written(ids)
        kinds = (np.flatnonzero(kind).tolist() for kind in (by_model, ~by_model) if kind.any())
        found = (numbers[place] for numbers in kinds for place in among(numbers))
        return [number for number in found if ids[number] not in task.labels]

    entries = entries_of(task, ids, memory, *prepared.parts)
    if task.labels.keys() >= set(ids):
        return entries, flags, None
    whole = entries.corpus
    if found := outliers(lambda numbers: off_topic(_only(whole, numbers))):
        entries = without(found, "off-topic")
    grouping = consensus(entries.corpus, granularity=task.settings.granularity if is_default else 0)
    paths = _limited(grouping.events)
    if found := outliers(lambda numbers: scrambled(_some(paths, numbers))):
        return without(found, "scrambled"), flags, None
    return entries, flags, grouping if is_default else None


def _only(corpus: Corpus, numbers: list[int]) -> Corpus:
    return Corpus(corpus.wordings, _some(corpus.sequences, numbers), corpus.illegible)


def _some(sequences: Sequence[Ints], numbers: list[int]) -> Sequence[Ints]:
    """Return the sequences with these rising numbers, which are usually all."""
    return sequences if len(numbers) == len(sequences) else [sequences[n] for n in numbers]


def _limited(events: Sequence[Ints]) -> Sequence[Ints]:
    """Only the most used events, since order counts grow with their square."""
    labels = Runs.of(events).values
    uses = np.bincount(labels + 1)[1:]
    rank = np.argsort(np.argsort(-uses, kind="stable"))
    numbers = np.append(np.where(rank < MAX_EVENTS, rank, UNASSIGNED), UNASSIGNED)
    return split_like(events, numbers[labels])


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
    support = np.bincount(labels[first_places(entries.owners, labels)] % size, minlength=size)
    support[wanted] += sequences
    support[UNASSIGNED] = 0
    least = 1 if closed or entries.corpus.size < TINY_SCENARIO else 2
    worthy = int(np.sum(support >= least))
    kept = np.argsort(-support, kind="stable")[: min(worthy, MAX_EVENTS)]
    numbers = np.full(size, UNASSIGNED)
    numbers[np.sort(kept)] = np.arange(len(kept))
    return numbers, worthy - len(kept)
