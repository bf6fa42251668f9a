"""This module gathers the rows of a table that has one for each step into cases.

A log has a million rows and few distinct cells, so the work is done on whole columns of codes.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise, repeat

import numpy as np

from kb.arrays import Array, Ints, Runs, combinations
from kb.columns import Codebook, Coded
from kb.errors import InputError
from kb.limits import MAX_STEPS_IN_SEQUENCE
from kb.loaders.columns import Layout
from kb.loaders.event_order import (
    Column,
    activities,
    check_all_happened,
    fits,
    has_missing,
    is_lifecycle,
    number,
    sorted_places,
)
from kb.loaders.loaded import Record, StepLabels
from kb.loaders.source import Source

_TOTAL = re.compile(r"(?:grand )?totals?:?|count:?", re.IGNORECASE)  # A sheet may end in this row.
_UNANSWERED = re.compile(r"\{\}|[-−]\d{1,4}(?:[.,]0+)?")  # Mechanical Turk's {}, surveys' −99
_MOST_ROWS_OF_CASE = 10 * MAX_STEPS_IN_SEQUENCE  # An activity may have several transitions.

Slab = tuple[Sequence[int], dict[int, list[str]]]  # some rows' numbers, and their cells by column


def step_in(cell: str, missing: str | None) -> str:
    """Returns a cell's step on one line, or nothing if the cell marks a missing answer."""
    if has_missing([cell], missing) or _UNANSWERED.fullmatch(cell):
        return ""
    return " ".join(cell.split()) if "\n" in cell or "\r" in cell else cell


def with_blank() -> Codebook:
    """Returns a codebook in which an empty cell has the code 0."""
    book = Codebook()
    book.codes([""])
    return book


class GroupColumn:
    """A scenario or an id may be written only on the first row of its group.

    Where rows also repeat the value above them, an empty cell is a gap instead, and is refused.
    """

    def __init__(self, cells: Coded[str], forgets: Array | bool = False) -> None:
        """An empty cell has the code 0. What stands above a row that `forgets` ends there."""
        self.is_written = cells.codes != 0
        rows = np.where(self.is_written | forgets, np.arange(len(cells), dtype=np.int32), 0)
        self.filled = cells.take(np.maximum.accumulate(rows))
        self.above = np.roll(self.filled.codes, 1) * np.logical_not(forgets)
        self.above[:1] = 0
        self.is_new = self.is_written & (cells.codes != self.above)

    def check(
        self, header: str, rows: Ints, row_word: str, is_needed: Array, may_repeat: Array | bool
    ) -> None:
        """Refuses an empty cell that is needed, unless the value above it surely holds."""
        gaps = is_needed & ~self.is_written
        repeats = self.is_written & ~(self.is_new | may_repeat)
        for refused in gaps & (self.above == 0), gaps & repeats.any():
            if refused.any():
                row = rows[refused.argmax()]
                raise InputError(f"{row_word} {row}: {header!r} is empty. Fill it in.")


class _Table:
    """A table holds the columns that may give the order as text, and others in use as codes."""

    def __init__(self, slabs: Iterable[Slab], layout: Layout, ordering: list[int]) -> None:
        roles = {*layout.steps, layout.case, layout.scenario, layout.transition, layout.label}
        self._books = {column: with_blank() for column in roles if column is not None}
        codes: dict[int, list[Ints]] = {column: [np.zeros(0, np.int32)] for column in self._books}
        rows = [np.zeros(0, np.int32)]
        self.marks: list[list[str]] = [[] for _ in ordering]
        for numbers, cells in slabs:
            rows.append(np.array(numbers, np.int32))
            for column, book in self._books.items():
                codes[column].append(book.codes(cells[column]))
            for column, marks in zip(ordering, self.marks, strict=True):
                marks += cells[column]
        self.rows = np.concatenate(rows)
        self._codes = {column: np.concatenate(pieces) for column, pieces in codes.items()}

    def column(self, at: int | None, read: Callable[[str], str] = str) -> Coded[str]:
        """Returns what `read` makes of a column's cells. One that the table lacks is empty."""
        if at is None:
            return Coded([""], np.zeros(len(self.rows), np.int32))
        return Coded(list(map(read, self._books[at])), self._codes[at])


def _where(holds: Callable[[str], object], cells: Coded[str]) -> Array:
    return np.fromiter(map(bool, map(holds, cells.values)), bool)[cells.codes]


@dataclass(frozen=True)
class _Cases:
    """Cases stand in the order of their first rows, and so do the rows of each."""

    table: _Table
    places: Ints  # in the table, case after case
    bounds: list[int]
    scenarios: Coded[str]
    keys: Coded[str]

    @cached_property
    def rows(self) -> Runs:
        """The numbers that each case's rows have in the file."""
        return Runs.cut(self.table.rows[self.places], np.diff(self.bounds).tolist())

    def cells(self, column: Sequence[str]) -> list[list[str]]:
        """Returns each case's cells in a column of the table."""
        if isinstance(column, Coded):
            cells = column.take(self.places).array()
        else:
            cells = Coded(column, self.places).array()
        return [cells[start:end].tolist() for start, end in pairwise(self.bounds)]


def case_sequences(
    slabs: Iterable[Slab], layout: Layout, possible: list[int], source: Source, row_word: str
) -> Iterator[Record]:
    """Yields a sequence for each case. The `possible` columns may give an order, if none does."""
    ordering = layout.order or possible
    table = _Table(slabs, layout, ordering)
    steps = table.column(layout.steps[0], partial(step_in, missing=source.options.get("missing")))
    cases = _cases(table, steps, layout, source, row_word)
    marks = [(layout.headers[at], cases.cells(table.marks.pop(0))) for at in ordering]
    if layout.case is None and layout.order and _has_ties(marks):
        raise _no_case_column(layout)
    order = _order(marks, cases.rows, layout, source, row_word)
    del marks  # most of a log's text
    names = cases.cells(steps)
    stages: Iterable[list[str]] = repeat([])
    if layout.transition is not None:
        found = cases.cells(table.column(layout.transition, lambda c: layout.stages.get(c, c)))
        if not layout.has_unsure_transition or any(map(is_lifecycle, map(zip, names, found))):
            stages = map(_in_order, found, order)
    labels: Iterable[list[str]] = repeat([])
    if layout.label is not None:
        labels = map(_in_order, cases.cells(table.column(layout.label)), order)
    firsts = table.rows[cases.places[cases.bounds[:-1]]].tolist()
    for first, scenario, key, events, own_stages, own_labels in zip(
        firsts,
        cases.scenarios,
        cases.keys,
        map(_in_order, names, order),
        stages,
        labels,
        strict=False,
    ):
        happened = activities(events, own_stages)
        told = _step_labels(happened, events, own_labels) if own_labels else None
        yield Record(f"the case from {row_word} {first}", happened, scenario, key or None, told)


def _in_order(cells: list[str], places: Sequence[int]) -> list[str]:
    return cells if isinstance(places, range) else [cells[place] for place in places]


def _cases(
    table: _Table, steps: Coded[str], layout: Layout, source: Source, row_word: str
) -> _Cases:
    """Returns the rows by scenario and key. With no key, a group's first row tells them apart."""
    has_step, written_keys = _where(bool, steps), table.column(layout.case)
    if (is_number := _where(str.isdecimal, steps)).any():
        has_step &= ~(is_number & _where(_TOTAL.fullmatch, written_keys))
    scenarios = GroupColumn(table.column(layout.scenario))
    keys = GroupColumn(written_keys, forgets=scenarios.is_new)
    groups_start = layout.case is None and not scenarios.is_written.all()
    groups = np.cumsum(scenarios.is_written & groups_start)
    if layout.scenario is not None:
        is_needed = has_step & (keys.is_new | (scenarios.above == 0) | (keys.above == 0))
        header, may_repeat = layout.headers[layout.scenario], keys.is_new | groups_start
        scenarios.check(header, table.rows, row_word, is_needed, may_repeat)
    if layout.case is not None:
        keys.check(layout.headers[layout.case], table.rows, row_word, has_step, may_repeat=False)
    if missing := source.options.get("missing"):
        for marks in table.marks:
            has_step &= ~_where(lambda cell: has_missing([cell], missing), Coded.of(marks))

    kept = np.flatnonzero(has_step)
    firsts, numbers = combinations(
        scenarios.filled.codes[kept], keys.filled.codes[kept], groups[kept]
    )
    numbers = np.argsort(np.argsort(firsts))[numbers]
    places, sizes = kept[np.argsort(numbers, kind="stable")], np.bincount(numbers)
    bounds = np.append(0, np.cumsum(sizes))
    if len(too_long := bounds[:-1][sizes > _MOST_ROWS_OF_CASE]):
        row = table.rows[places[too_long + _MOST_ROWS_OF_CASE]].min()
        raise InputError(f"{row_word} {row}: over the limit of {MAX_STEPS_IN_SEQUENCE:,} steps.")
    if layout.case is None and (layout.unused or layout.order[1:]) and not groups.any():
        raise _no_case_column(layout)
    source.left_out("rows with no step", [f"{row_word} {at}" for at in table.rows[~has_step]])
    starts = places[bounds[:-1]]
    return _Cases(
        table, places, bounds.tolist(), scenarios.filled.take(starts), keys.filled.take(starts)
    )


def _has_ties(columns: list[Column]) -> bool:
    cases = zip(*(cells for _, cells in columns), strict=True)
    return any(len(set(zip(*case, strict=True))) < len(case[0]) for case in cases)


def _no_case_column(layout: Layout) -> InputError:
    return InputError(
        f"no usual column says which sequence a row belongs to. {layout.listing()} "
        "Name it with --case-column."
    )


def _order(
    marks: list[Column], rows: Runs, layout: Layout, source: Source, row_word: str
) -> list[Sequence[int]]:
    """Returns the places of each case's rows in order."""
    if layout.order:
        order = sorted_places(marks, rows, row_word, source.options, source.understood)
        if layout.has_unsure_numbers:
            _check_times_agree(marks, rows, order)
        return order
    order = [range(len(case)) for case in rows]
    _check_file_order(marks, rows, order, row_word)
    source.understood.append("order: as in the file")
    return order


def _step_labels(steps: list[str], events: list[str], cells: list[str]) -> list[StepLabels]:
    """Returns each step's labels. Where several rows make one step, any of them may give these."""
    if len(steps) < len(events):
        by_step = {event: cell for event, cell in zip(events, cells, strict=True) if cell}
        cells = [by_step.get(step, "") for step in steps]
    return [list(filter(str.strip, cell.split("|"))) or None for cell in cells]


def _check_file_order(
    columns: list[Column], rows: Runs, order: list[Sequence[int]], row_word: str
) -> None:
    """Refuses to overrule, in silence, a column that looks like times or step numbers."""
    for header, cases in columns:
        if re.search("start|begin|onset|time", header, re.IGNORECASE):
            check_all_happened(header, cases, rows, row_word)
        if not all(map(_may_order, cases)):
            continue
        try:
            if sorted_places([(header, cases)], rows, "row", {}) == order:
                continue
        except InputError:
            pass  # unreadable or ambiguous, so it may differ too
        raise InputError(
            f"{header!r} may give another order than the rows have. "
            f"Add --order-column {header!r} to use it, or --file-order."
        )


def _check_times_agree(columns: list[Column], rows: Runs, order: list[Sequence[int]]) -> None:
    numbers, *times = columns
    if not all(map(_may_order, times[0][1])):
        return
    try:
        by_time = sorted_places([*times, numbers], rows, "row", {})
    except InputError:
        return  # unreadable or ambiguous, so the numbers decide
    if by_time != order:
        raise InputError(
            f"{numbers[0]!r} and {times[0][0]!r} give different orders. Choose with --order-column."
        )


def _may_order(marks: list[str]) -> bool:
    """Tells whether cells are dates, could be Unix times, or count the steps, unlike prices."""
    values = sorted(number(cell) for cell in marks if fits(number, cell))
    if not values:
        return any(marks)
    counts = values[0] in (0, 1) and values == [values[0] + n for n in range(len(marks))]
    return counts or values[0] > 10**9
