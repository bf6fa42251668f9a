"""A scenario's sequences laid end to end, so that every place in them can be compared at once."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from kb.arrays import Array, Floats, Ints

REACH = 2  # the furthest neighbour that counts
_SMOOTHING = 3


@dataclass(frozen=True)
class Stream:
    """Arrays run over places: each step of each path, then that path's end."""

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
