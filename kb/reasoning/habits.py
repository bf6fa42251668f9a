"""What a scenario's writers habitually do, as matrices over its events."""

from collections.abc import Iterable
from functools import cached_property
from weakref import WeakKeyDictionary, proxy

import numpy as np

from kb.arrays import Array, Floats, Ints
from kb.induction.graph import closure
from kb.reasoning.classifier import uses_by_event
from kb.reasoning.knowledge import Knowledge
from kb.reasoning.stream import Stream
from kb.store.driver import Row
from kb.text.parts import leading_verbs

_derived: WeakKeyDictionary[Knowledge, "Habits"] = WeakKeyDictionary()


class Habits:
    """Each part is computed on first use. Writers are taken to follow the asserted orders."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.size = len(knowledge.events)
        self.boundary = self.size  # stands for the start and for the end
        self.frequency = np.array([event.frequency for event in knowledge.events])
        self.repeats = np.array([event.repeats for event in knowledge.events], bool)

    @cached_property
    def verbs(self) -> frozenset[str]:
        return leading_verbs(self.knowledge.model.space.exemplars.texts)

    @cached_property
    def before(self) -> Array:
        """The stored BEFORE, less any order by which an owner's edit made a cycle."""
        pairs = self._pairs(self._orders)
        return self._matrix(pairs) & closure(pairs, self._matrix([]))

    @cached_property
    def asserted(self) -> Array:
        return self.before & self._matrix(
            self._pairs(r for r in self._orders if r["confidence"] >= 1)
        )

    @cached_property
    def exclusive(self) -> Array:
        return self._matrix(list(self.knowledge.graph.alternatives))

    @cached_property
    def confidence(self) -> Floats:
        """That the row's event comes before the column's."""
        model = self.knowledge.model
        learnt = model.confidence
        return np.where(self.asserted, 1, np.where(self.asserted.T, 0, learnt))

    @cached_property
    def looping(self) -> Array:
        """Pairs of events that both repeat, so that either may follow the other."""
        return np.outer(self.repeats, self.repeats)

    @cached_property
    def paths(self) -> list[Ints]:
        paths = [path for path in self.knowledge.model.paths if len(path)]
        if self.size and not paths:  # an owner unlinked every step
            return [np.arange(self.size)]
        overruled = self.asserted & (self.knowledge.model.counts.T > 0)
        return [obeying(path, self.asserted) for path in paths] if overruled.any() else paths

    @cached_property
    def has(self) -> Floats:
        """Which paths have which events."""
        has = np.zeros((len(self.paths), self.size), np.float32)
        for row, path in enumerate(self.paths):
            has[row, path] = 1
        return has

    @cached_property
    def stream(self) -> Stream:
        return Stream.of(self.paths, self.boundary)

    @cached_property
    def recurrence(self) -> Floats:
        """How often each event comes again once it has come."""
        times = self.stream.times[:-1]
        return (times - self.has.sum(axis=0) + 0.1) / (times + 2)

    @cached_property
    def company(self) -> Floats:
        """The pointwise mutual information of two events being in one sequence."""
        support = self.has.sum(axis=0)
        by_chance = np.outer(support, support) / len(self.has)
        return np.log((self.has.T @ self.has + 1) / (by_chance + 1)) * ~np.eye(
            self.size, dtype=bool
        )

    @cached_property
    def coherence(self) -> Floats:
        """How alike each event's wordings are, up to 1."""
        model = self.knowledge.model
        uses = uses_by_event(model).T
        lengths = np.linalg.norm(uses @ model.space.features(model.space.exemplars), axis=1)
        return np.where(uses.any(axis=1), lengths / np.maximum(uses.sum(axis=1), 1), 1)

    @cached_property
    def novelty(self) -> float:
        """The chance that a step has words that no other has, by Good-Turing."""
        uses = self.knowledge.model.usage[:, 2]
        return float(np.count_nonzero(uses == 1) / uses.sum())

    @cached_property
    def _orders(self) -> list[Row]:
        return sorted(self.knowledge.graph.links("orders"), key=lambda row: -row["confidence"])

    def _pairs(self, rows: Iterable[Row]) -> list[tuple[int, int]]:
        number = self.knowledge.graph.number
        return [(number[row["source"]], number[row["target"]]) for row in rows]

    def _matrix(self, pairs: list[tuple[int, int]]) -> Array:
        matrix = np.zeros((self.size, self.size), bool)
        matrix[tuple(np.array(pairs, int).reshape(-1, 2).T)] = True
        return matrix


def habits_of(knowledge: Knowledge) -> Habits:
    """Kept for as long as the knowledge is."""
    if knowledge not in _derived:
        _derived[knowledge] = Habits(proxy(knowledge))
    return _derived[knowledge]


def obeying(path: Ints, before: Array) -> Ints:
    """The path, with each event that first comes too late moved up just far enough."""
    moved: list[int] = []
    for event in path.tolist():
        overtaken = [] if event in moved else np.flatnonzero(before[event, moved]).tolist()
        moved.insert(overtaken[0] if overtaken else len(moved), event)
    return np.array(moved)
