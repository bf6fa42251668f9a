"""What a scenario's writers usually do, as arrays over its events."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from kb.arrays import Array, Floats, Ints
from kb.graph import ScriptGraph
from kb.matching.events import Matcher
from kb.partial_orders import closure

REACH = 2  # the furthest neighbour that counts
_SMOOTHING = 3


@dataclass(frozen=True)
class Places:
    """A scenario's sequences laid end to end, so that all places can be compared at once.

    Arrays run over places: each step of each path, then that path's end.
    """

    boundary: int  # the number that stands for the start and for the end
    around: dict[int, Ints]  # the event at each offset from a place
    starts: Ints  # the first place of the same path
    ends: Ints  # its last
    is_first: Array  # the path has not had this event yet
    times: Ints  # of each event, and last of the end
    _follows: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, paths: list[Ints], boundary: int) -> Self:
        lengths = np.array([len(path) + 1 for path in paths])
        events = np.concatenate([np.append(path, boundary) for path in paths])
        ends = np.repeat(np.cumsum(lengths) - 1, lengths)
        starts = ends - np.repeat(lengths - 1, lengths)
        around = {}
        for offset in range(-REACH, REACH + 1):
            places = np.arange(len(events)) + offset
            around[offset] = events[np.where((starts <= places) & (places <= ends), places, ends)]
        is_first = np.zeros(len(events), bool)
        is_first[np.unique(starts * (boundary + 1) + events, return_index=True)[1]] = True
        return cls(boundary, around, starts, ends, is_first, np.bincount(events))

    @property
    def prior(self) -> Floats:
        return (self.times + 0.1) / (self.times + 0.1).sum()

    def given(self, offset: int) -> Floats:
        """The probability of the column's event where the row's stands at this offset."""
        if offset not in self._follows:
            size = self.boundary + 1
            pairs = np.bincount(self.around[offset] * size + self.around[0], minlength=size * size)
            smoothed = pairs.reshape(size, size) + _SMOOTHING * self.prior
            self._follows[offset] = smoothed / smoothed.sum(axis=1, keepdims=True)
        return self._follows[offset]

    def expected_beside(self, steps: Floats) -> tuple[Floats, Floats]:
        """Return what each gap among steps holds, by the step before it and by the one after it."""
        padded = np.zeros((len(steps) + 2, self.boundary + 1))
        padded[1:-1, :-1], padded[[0, -1], -1] = steps, 1
        return padded[:-1] @ self.given(-1), padded[1:] @ self.given(1)

    def sums_around(self, values: Floats) -> tuple[Floats, Floats]:
        """Sums of a value per event, over the events that a path has before a place and after."""
        return self._sums(np.append(values, 0)[self.around[0]] * self.is_first)

    @property
    def repeats_before(self) -> Floats:
        """How many steps before each place tell an event again."""
        return self._sums(1.0 - self.is_first)[0]

    def _sums(self, own: Floats) -> tuple[Floats, Floats]:
        totals = np.concatenate([[0], np.cumsum(own)])
        return totals[:-1] - totals[self.starts], totals[self.ends + 1] - totals[1:]


class SequenceStatistics:
    """Counts and probabilities over a scenario's events, each computed on first use.

    Writers are taken to follow the asserted orders.
    """

    def __init__(self, graph: ScriptGraph) -> None:
        self.index, self.events, self.number = graph.index, graph.events, graph.number
        self.matcher = graph.derived(Matcher)
        self.size = len(graph.events)
        self.boundary = self.size  # stands for the start and for the end
        self.frequency = np.array([event.frequency for event in graph.events])
        self.repeats = np.array([event.repeats for event in graph.events], bool)
        self.exclusive = self._matrix(list(graph.exclusive))
        self._orders = graph.order_confidence

    @cached_property
    def before(self) -> Array:
        """The stored BEFORE, less any order by which an owner's edit made a cycle."""
        pairs = sorted(self._orders, key=self._orders.__getitem__, reverse=True)
        return self._matrix(pairs) & closure(pairs, self._matrix([]))

    @cached_property
    def asserted(self) -> Array:
        """The orders that the owner stated."""
        return self.before & self._matrix(
            [pair for pair, sure in self._orders.items() if sure >= 1]
        )

    @cached_property
    def confidence(self) -> Floats:
        """That the row's event comes before the column's."""
        index = self.index
        learnt = index.confidence
        return np.where(self.asserted, 1, np.where(self.asserted.T, 0, learnt))

    @cached_property
    def looping(self) -> Array:
        """Pairs of events that both repeat, so that either may follow the other."""
        return np.outer(self.repeats, self.repeats)

    @cached_property
    def paths(self) -> list[Ints]:
        paths = [path for path in self.index.paths if len(path)]
        if self.size and not paths:  # an owner unlinked every step
            return [np.arange(self.size)]
        overruled = self.asserted & (self.index.counts.T > 0)
        return [obeying(path, self.asserted) for path in paths] if overruled.any() else paths

    @cached_property
    def has(self) -> Floats:
        """Which paths have which events."""
        has = np.zeros((len(self.paths), self.size), np.float32)
        for row, path in enumerate(self.paths):
            has[row, path] = 1
        return has

    @cached_property
    def places(self) -> Places:
        return Places.of(self.paths, self.boundary)

    @cached_property
    def recurrence(self) -> Floats:
        """How often each event comes again once it has come."""
        times = self.places.times[:-1]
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
        index = self.index
        uses = index.uses_by_event().T
        lengths = np.linalg.norm(uses @ index.space.features(index.space.exemplars), axis=1)
        return np.where(uses.any(axis=1), lengths / np.maximum(uses.sum(axis=1), 1), 1)

    @cached_property
    def novelty(self) -> float:
        """The chance that a step has words that no other has, by Good-Turing."""
        uses = self.index.usage[:, 2]
        return float(np.count_nonzero(uses == 1) / uses.sum())

    def _matrix(self, pairs: list[tuple[int, int]]) -> Array:
        matrix = np.zeros((self.size, self.size), bool)
        matrix[tuple(np.array(pairs, int).reshape(-1, 2).T)] = True
        return matrix


def obeying(path: Ints, before: Array) -> Ints:
    """The path, with each event that first comes too late moved up just far enough."""
    moved: list[int] = []
    for event in path.tolist():
        overtaken = [] if event in moved else np.flatnonzero(before[event, moved]).tolist()
        moved.insert(overtaken[0] if overtaken else len(moved), event)
    return np.array(moved)
