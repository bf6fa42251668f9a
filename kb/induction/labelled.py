"""Grouping steps where their sources have said which events some of them tell.

Within one source a label is one event, and two labels are two. The method's groups of unlabelled
steps, and the events of other sources, join such an event if they are alike enough.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from kb.arrays import Array, Floats, Ints
from kb.index import UNASSIGNED
from kb.induction.consensus import NEVER, average_linkage, group_similarities
from kb.induction.parameters import FITTED
from kb.induction.preparation import Entries
from kb.induction.task import Grouping, Task
from kb.sequences import LIBRARY, sequence_of, slot_of

_MOST_JOINED = 2000  # groups, since all pairs are compared

Label = tuple[str, str]  # a source, and a label in it


@dataclass(frozen=True)
class Labelling:
    """A labelling is what the sources say of a scenario's entries."""

    labels: list[Label]
    numbers: Ints  # each entry's place in `labels`, or UNASSIGNED
    is_open: Array  # the entries of which no source says anything
    alternatives: set[tuple[int, int]]  # pairs of labels
    names: dict[int, str]  # the labels that are fit to be shown

    @classmethod
    def of(cls, task: Task, entries: Entries) -> Self:
        places: dict[Label, int] = {}
        numbers, is_open = (
            np.full(len(entries.steps), UNASSIGNED),
            np.ones(len(entries.steps), bool),
        )
        names = {}
        steps = zip(entries.steps, entries.parts, strict=True) if task.labels else ()
        for entry, (step, part) in enumerate(steps):
            id = sequence_of(step)
            if id not in task.labels or (own := task.labels[id].of(slot_of(step))) is None:
                continue
            is_open[entry] = False
            if own:
                label = own[part - 1]
                numbers[entry] = number = places.setdefault((task.sources[id], label), len(places))
                # A single word may be a code, such as "e3" or "in".
                if " " in label or task.origins.get(id) == LIBRARY:
                    names[number] = label
        stated = {
            (task.sources[id], g) for id, own in task.labels.items() for g in own.alternatives
        }
        alternatives = {
            (places[source, first], places[source, second])
            for source, group in stated
            for first, second in combinations(group, 2)
            if (source, first) in places and (source, second) in places
        }
        return cls(list(places), numbers, is_open, alternatives, names)

    @property
    def is_complete(self) -> bool:
        """Whether the labels alone decide every event."""
        return not self.is_open.any() and len({source for source, _ in self.labels}) <= 1

    def events_of_labels(self, events: Ints) -> list[int]:
        """Return for each label the event that has most of its entries, which corrections move."""
        told = self.numbers != UNASSIGNED
        votes = Counter(zip(self.numbers[told].tolist(), events[told].tolist(), strict=True))
        commonest = dict(pair for pair, _ in reversed(votes.most_common()))
        return [commonest[number] for number in range(len(self.labels))]

    def statements(
        self, events: list[int], entries: Entries
    ) -> tuple[dict[int, str], set[tuple[int, int]]]:
        """Return the names and the alternatives of events, given the event of each label.

        Of several names, an event gets the one with the most weight behind it.
        """
        weights = entries.corpus.weights
        uses = np.bincount(self.numbers + 1, None if weights is None else weights[entries.owners])
        weakest_first = sorted(self.names, key=lambda number: (uses[number + 1], -number))
        names = {events[n]: self.names[n] for n in weakest_first if events[n] != UNASSIGNED}
        pairs = ((events[first], events[second]) for first, second in self.alternatives)
        return names, {(a, b) for a, b in pairs if a != b and UNASSIGNED not in (a, b)}


def honouring(labelling: Labelling, entries: Entries, found: Grouping, granularity: float) -> Ints:
    """Return each entry's event, given the groups that a method found without the labels."""
    clusters, size = np.concatenate(found.events), len(labelling.labels)
    if not size:
        return np.where(labelling.is_open, clusters, UNASSIGNED)
    groups = _with_same_wordings(labelling, entries.rows)
    is_free = labelling.is_open & (groups == UNASSIGNED)
    # A step that the method left alone is a group of one.
    own = np.where(clusters == UNASSIGNED, clusters.max() + 1 + entries.rows, clusters)
    groups[is_free] = size + np.unique(own[is_free], return_inverse=True)[1]

    steps = np.bincount(groups + 1)[1:]
    compared = np.sort(np.lexsort((-steps, np.arange(len(steps)) >= size))[:_MOST_JOINED])
    place = np.full(len(steps) + 1, UNASSIGNED)
    place[compared] = np.arange(len(compared))
    similarity = group_similarities(entries.corpus, place[groups]).astype(np.float64)
    sources = [labelling.labels[group][0] if group < size else None for group in compared]
    similarity[_are_distinct(sources, place[groups], entries.owners, found)] = -NEVER
    joined = average_linkage(similarity, FITTED.clustering.cut * 2**granularity)

    # Each set is named by its first label. Groups in a set with no label stay as they were.
    events = np.append(np.arange(len(steps)), UNASSIGNED)
    firsts = compared[np.unique(joined, return_index=True)[1]][joined]
    events[compared] = np.where(firsts < size, firsts, compared)
    events = events[groups]
    events[is_free & (clusters == UNASSIGNED) & (events >= size)] = UNASSIGNED
    return _to_nearest_label(events, is_free & (events < size), ~is_free, clusters, entries)


def _with_same_wordings(labelling: Labelling, rows: Ints) -> Ints:
    """Return each entry's label. An open one takes the label that its wording mostly has."""
    numbers, told = labelling.numbers, labelling.numbers != UNASSIGNED
    by_row = np.full(rows.max() + 1, UNASSIGNED)
    uses = Counter(zip(rows[told].tolist(), numbers[told].tolist(), strict=True))
    for (row, number), _ in reversed(uses.most_common()):
        by_row[row] = number
    return np.where(labelling.is_open, by_row[rows], numbers)


def _are_distinct(sources: list[str | None], groups: Ints, owners: Ints, found: Grouping) -> Array:
    """Return the pairs of groups that can't be one event. An unlabelled group has no source.

    Those are the labels of one source, an event log's activities, and what writers regularly tell
    side by side.
    """
    known = np.array(sources, object)
    is_labelled = np.array([source is not None for source in sources])
    same_source = (known[:, None] == known) & (is_labelled | found.closed_vocabulary)
    told = groups != UNASSIGNED
    holds = csr_array((np.ones(told.sum()), (groups[told], owners[told]))).sign()
    together: Floats = (holds @ holds.T).toarray()
    support = together.diagonal()
    return same_source | (together >= np.maximum(np.minimum.outer(support, support) / 2, 2))


def _to_nearest_label(
    events: Ints, attached: Array, labelled: Array, clusters: Ints, entries: Entries
) -> Ints:
    """Where a method's group spans several labelled events, put each step in the most alike."""
    examples, movable = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for entry in np.flatnonzero((events != UNASSIGNED) & (clusters != UNASSIGNED)).tolist():
        if labelled[entry] or attached[entry]:
            (examples if labelled[entry] else movable)[clusters[entry]].append(entry)
    corpus = entries.corpus
    for cluster, steps in movable.items():
        offered = np.unique(np.append(events[examples[cluster]], events[steps]))
        if len(offered) > 1:
            members = (entries.rows[labelled & (events == e)][:_MOST_JOINED] for e in offered)
            centres = [corpus.space.features(corpus.wordings.take(m)).mean(axis=0) for m in members]
            rows, places = np.unique(entries.rows[steps], return_inverse=True)
            fits = corpus.space.features(corpus.wordings.take(rows)) @ np.array(centres).T
            events[steps] = offered[fits.argmax(axis=1)][places]
    return events
