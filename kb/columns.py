"""Columns that hold each distinct value once, and their rows as text.

A log has a million steps and a few dozen texts. An object for each step, or for each of its links,
would cost more than all else that is done with them.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby, repeat
from operator import itemgetter
from typing import Any, Self, TypeVar

import numpy as np

from kb.arrays import Array, Ints, order_by
from kb.sequences import step_id

_ROWS_AT_ONCE = 20_000

Item = TypeVar("Item")
Spelling = Callable[[Sequence[Any]], Iterable[str]]  # gives literals, with quotes around texts


class Codebook(defaultdict[Any, int]):
    """A codebook numbers values in the order in which it first meets them."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def codes(self, values: Iterable[Hashable]) -> Ints:
        """Return the number of each value."""
        return np.fromiter(map(self.__getitem__, values), np.int32)


@dataclass(frozen=True, eq=False)
class Coded(Sequence[Item]):
    """This column gives each row's value as a place in `values`."""

    values: Sequence[Item]
    codes: Ints

    @classmethod
    def of(cls, items: Iterable[Any]) -> "Coded[Any]":
        """Return these items, with their values in the order in which they first come."""
        codes = (book := Codebook()).codes(items)
        return Coded(list(book), codes)

    def take(self, rows: Ints | slice) -> "Coded[Item]":
        """Return these rows as a column."""
        return Coded(self.values, self.codes[rows])

    def array(self) -> Array:
        """Return each row's value. Values that lie far apart in memory come fastest this way."""
        return np.asarray(self.values, object)[self.codes]

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Item]:
        return map(self.values.__getitem__, self.codes.tolist())

    def __getitem__(self, place: Any) -> Any:
        return self.take(place) if isinstance(place, slice) else self.values[self.codes[place]]


@dataclass(frozen=True, eq=False)
class StepIds(Sequence[str]):
    """This column holds the ids of steps as their sequences' ids and what follows those."""

    sequences: Coded[str]
    endings: Coded[str]

    @classmethod
    def of(cls, ids: list[str], lengths: list[int], gaps: dict[str, list[int]]) -> Self:
        """Return all steps of these sequences. `gaps` has the slots of those that skip any."""
        owners = np.repeat(np.arange(len(ids), dtype=np.int32), lengths)
        starts = np.cumsum([0, *lengths])
        slots = (np.arange(1, len(owners) + 1) - starts[owners]).astype(np.int32)
        for number, id in enumerate(ids if gaps else ()):
            if id in gaps:
                slots[starts[number] : starts[number + 1]] = gaps[id]
        endings = [step_id("", slot) for slot in range(slots.max(initial=0) + 1)]
        sequences: Any = np.array(ids, object)  # once, and not for each part of the column
        return cls(Coded(sequences, owners), Coded(endings, slots))

    @property
    def slots(self) -> Coded[int]:
        """Each step's place in its sequence, counted from 1."""
        return Coded(range(len(self.endings.values)), self.endings.codes)

    def take(self, rows: Ints | slice) -> "StepIds":
        """Return these rows as a column."""
        return StepIds(self.sequences.take(rows), self.endings.take(rows))

    def sorted_within(self, groups: Ints) -> "StepIds":
        """Return the ids in the order of their groups' numbers, and within a group by text."""
        starts = Coded([step_id(id, 0) for id in self.sequences.values], self.sequences.codes)
        return self.take(order_by(groups, _ranks(starts), _ranks(self.endings)))

    def __len__(self) -> int:
        return len(self.sequences)

    def __iter__(self) -> Iterator[str]:
        return iter((self.sequences.array() + self.endings.array()).tolist())

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return self.take(place)
        return self.sequences[place] + self.endings[place]


def values_in(column: Sequence[Any]) -> Sequence[Any]:
    """Return values among which are all of a column's, or for step ids all of their sequences'."""
    if isinstance(column, StepIds):
        column = column.sequences
    return column.values if isinstance(column, Coded) else column


def with_copies(*columns: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """Yield rows that each end in how many of these columns' rows they stand for."""
    coded = [column for column in columns if isinstance(column, Coded)]
    if len(coded) < len(columns) or any(own.codes is not coded[0].codes for own in coded):
        return zip(*columns, repeat(1))
    copies = np.bincount(coded[0].codes, minlength=len(coded[0].values)).tolist()
    return (row for row in zip(*map(values_in, coded), copies, strict=True) if row[-1])


def as_text(
    columns: Iterable[Sequence[Any]], spell: Spelling, start: str, end: str, in_order: bool = False
) -> Iterator[str]:
    """Yield the text of many rows at a time: each has `start`, its values with commas, and `end`.

    `in_order` sorts the rows by their text.
    """
    pieces = _pieces(list(columns), spell, start, end)
    rows = order_by(*map(_ranks, pieces)) if in_order else np.arange(len(pieces[0]))
    texts = [np.array(piece.values, object) for piece in pieces]
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[first : first + _ROWS_AT_ONCE]
        cells = np.empty((len(some), len(pieces)), object)
        for place, piece in enumerate(pieces):
            cells[:, place] = texts[place][piece.codes[some]]
        yield "".join(cells.ravel().tolist())


def _pieces(
    columns: list[Sequence[Any]], spell: Spelling, start: str, end: str
) -> list[Coded[str]]:
    """Return columns of text that join to the rows. Neighbours with the same codes become one."""
    every_row = np.arange(len(columns[0]))
    parts: list[tuple[Ints, Iterable[str]]] = []
    for number, column in enumerate(columns, 1):
        if isinstance(column, StepIds):
            opening = map(itemgetter(slice(-1)), spell(column.sequences.values))
            closing = map(itemgetter(slice(1, None)), spell(column.endings.values))
            parts += [(column.sequences.codes, opening), (column.endings.codes, closing)]
        else:
            codes = column.codes if isinstance(column, Coded) else every_row
            parts.append((codes, spell(values_in(column))))
        parts.append((parts[-1][0], repeat("," if number < len(columns) else end)))
    parts.insert(0, (parts[0][0], repeat(start)))
    pieces = []
    for _, neighbours in groupby(parts, key=lambda part: id(part[0])):
        (codes, *_), texts = zip(*neighbours, strict=True)
        pieces.append(Coded(list(map("".join, zip(*texts, strict=False))), codes))
    return pieces


def _ranks(column: Coded[str]) -> Ints:
    """Return numbers that are in the same order as the rows' texts."""
    in_order = sorted(range(len(column.values)), key=column.values.__getitem__)
    return np.argsort(in_order)[column.codes]
