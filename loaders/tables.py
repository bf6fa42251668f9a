"""Sequences in a table: one row for each step, or one row for each sequence."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from kb.errors import InputError
from kb.limits import MAX_STEPS_IN_SEQUENCE
from kb.loaders.columns import Layout, Row, find_layout, header_score
from kb.loaders.event_order import READINGS, Column, fits, number, once_each, sorted_places
from kb.loaders.loaded import Record
from kb.loaders.source import MAX_ROWS_ABOVE_HEADER, Source, lines

SAMPLE_ROWS = 2 * MAX_ROWS_ABOVE_HEADER
_FORMULA_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
_TOTAL = re.compile(r"(?:grand )?totals?:?|count:?", re.IGNORECASE)  # a spreadsheet's last row
_UNANSWERED = "{}"  # Mechanical Turk's empty field
_MOST_ROWS_OF_CASE = 10 * MAX_STEPS_IN_SEQUENCE  # an activity may have several transitions

_Event = tuple[int, str, str, *tuple[str, ...]]  # row, step, transition, the cells that order it


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that aren't empty, without the spaces around their cells."""
    for at, cells in rows:
        if any(stripped := [cell.strip() for cell in cells]):
            yield at, stripped


def records(rows: Iterable[Row], source: Source, row_word: str) -> Iterator[Record]:
    rest = filled(rows)
    top = list(islice(rest, SAMPLE_ROWS))
    if not top:
        return
    layout = find_layout(top, source.options)
    source.understood += _described(layout, row_word)
    body = _body(chain(top, rest), layout, row_word)
    if layout.wide:
        for at, cells in body:
            steps = [cells[column] for column in layout.steps if cells[column] != _UNANSWERED]
            scenario, key = _cell(cells, layout.scenario), _cell(cells, layout.case)
            yield Record(f"{row_word} {at}", steps, scenario, key)
    else:
        sample = [cells for at, cells in top if at > layout.row]
        yield from _long(body, layout, _possible_orders(layout, sample, source), source, row_word)


def _described(layout: Layout, row_word: str) -> list[str]:
    shape = "sequence" if layout.wide else "step"
    roles: dict[str, Sequence[int | None]] = {
        "steps": layout.steps,
        "case": [layout.case],
        "scenario": [layout.scenario],
        "lifecycle": [layout.transition],
        "not used": layout.unused,
    }
    return [f"header in {row_word} {layout.row}, then one row for each {shape}"] + [
        f"{role}: {', '.join(repr(layout.headers[at]) for at in columns if at is not None)}"
        for role, columns in roles.items()
        if columns and columns != [None]
    ]


def _cell(cells: list[str], column: int | None) -> str:
    return "" if column is None else cells[column]


def _body(rows: Iterable[Row], layout: Layout, row_word: str) -> Iterator[Row]:
    headers = layout.headers
    width = max(at for at, header in enumerate(headers, 1) if header)
    needed = [c for c in (layout.scenario, None if layout.wide else layout.case) if c is not None]
    for at, cells in rows:
        if at <= layout.row or cells == headers:
            continue
        if any(cells[width:]):
            raise InputError(
                f"{row_word} {at} has more cells than the header. "
                "Put quotes around a text that holds the separator."
            )
        cells += [""] * (width - len(cells))
        if layout.is_subheader(cells):
            continue
        for column in layout.steps:
            if _FORMULA_ERROR.fullmatch(cells[column]):
                raise InputError(f"{row_word} {at}: a step is the error {cells[column]}.")
        for column in needed:
            if not cells[column] and any(cells[step] for step in layout.steps):
                raise InputError(f"{row_word} {at}: {headers[column]!r} is empty. Fill it in.")
        yield at, cells


def _possible_orders(layout: Layout, sample: list[list[str]], source: Source) -> list[int]:
    """Columns of numbers or dates under unknown headers, where no known one gives the order."""
    if layout.order or source.options.get("file_order"):
        return []
    return [
        column
        for column in layout.unused
        if (cells := [row[column] for row in sample if row[column:] and row[column]])
        and any(all(fits(reading, cell) for cell in cells) for reading in READINGS.values())
    ]


def _long(
    body: Iterable[Row], layout: Layout, possible: list[int], source: Source, row_word: str
) -> Iterator[Record]:
    if layout.case is None and (layout.unused or len(layout.order) > 1):
        raise InputError(_no_case(layout))
    columns = layout.order or possible
    cases: dict[tuple[str, str], list[_Event]] = {}
    stepless = []
    for at, cells in body:
        step = cells[layout.steps[0]]
        if not step or (step.isdecimal() and _TOTAL.fullmatch(_cell(cells, layout.case))):
            stepless.append(f"{row_word} {at}")
            continue
        events = cases.setdefault((_cell(cells, layout.scenario), _cell(cells, layout.case)), [])
        transition = sys.intern(_cell(cells, layout.transition))
        events.append((at, sys.intern(step), transition, *[cells[column] for column in columns]))
        if len(events) > _MOST_ROWS_OF_CASE:
            raise InputError(f"{row_word} {at}: over the limit of {MAX_STEPS_IN_SEQUENCE:,} steps.")
    source.left_out("rows with no step", stepless)
    _check_cases(list(cases.values()), layout, source)

    marks: list[Column] = [
        (layout.headers[column], _marks(cases.values(), place))
        for place, column in enumerate(columns)
    ]
    if layout.order:
        order = sorted_places(marks, row_word, source.options.get("date_format"), source.understood)
        if layout.has_unsure_numbers:
            _check_times_agree(list(cases.values()), layout, order)
    else:
        order = [list(range(len(events))) for events in cases.values()]
        _check_file_order(marks, order)
        source.understood.append("order: as in the file")
    for ((scenario, key), events), places in zip(cases.items(), order, strict=True):
        steps = once_each([(events[place][1], events[place][2]) for place in places])
        yield Record(f"the case from {row_word} {events[0][0]}", steps, scenario, key)


def _marks(cases: Iterable[list[_Event]], place: int) -> Iterator[list[tuple[int, str]]]:
    return ([(event[0], str(event[3 + place])) for event in events] for events in cases)


def _no_case(layout: Layout) -> str:
    return (
        f"no usual column says which sequence a row belongs to. {layout.listing()} "
        "Name it with --case-column."
    )


def _check_cases(cases: list[list[_Event]], layout: Layout, source: Source) -> None:
    """Refuse a guess that makes each row a sequence, or runs numbered lists together."""
    if source.options.get("case_column"):
        return
    if layout.case is not None:
        if len(cases) > 2 and all(len(events) == 1 for events in cases):
            raise InputError(f"{layout.headers[layout.case]!r} never repeats: {_no_case(layout)}")
    elif layout.order and any(len({e[3:] for e in events}) < len(events) for events in cases):
        raise InputError(_no_case(layout))


def _check_file_order(columns: list[Column], order: list[list[int]]) -> None:
    """Refuse to overrule, in silence, a column that looks like times or step numbers."""
    for header, marks in columns:
        cases = list(marks)
        if not all(map(_may_order, cases)):
            continue
        try:
            if sorted_places([(header, cases)], "row", None) == order:
                continue
        except InputError:
            pass  # unreadable or ambiguous, so it may differ too
        raise InputError(
            f"{header!r} may give another order than the rows have. "
            f"Add --order-column {header!r} to use it, or --file-order."
        )


def _check_times_agree(cases: list[list[_Event]], layout: Layout, order: list[list[int]]) -> None:
    numbers, *times = [
        (layout.headers[column], list(_marks(cases, place)))
        for place, column in enumerate(layout.order)
    ]
    if not all(map(_may_order, times[0][1])):
        return
    try:
        by_time = sorted_places([*times, numbers], "row", None)
    except InputError:
        return  # unreadable or ambiguous, so the numbers decide
    if by_time != order:
        raise InputError(
            f"{numbers[0]!r} and {times[0][0]!r} give different orders. Choose with --order-column."
        )


def _may_order(marks: list[tuple[int, str]]) -> bool:
    """Dates do. Numbers do when they count the steps, unlike prices, or could be Unix times."""
    values = sorted(number(cell) for _, cell in marks if fits(number, cell))
    if not values:
        return any(cell for _, cell in marks)
    counts = values[0] in (0, 1) and values == [values[0] + n for n in range(len(marks))]
    return counts or values[0] > 10**9


_SEPARATORS = ",;\t|"


def read_delimited(source: Source) -> Iterator[Record]:
    text = source.text()

    def sense(separator: str) -> tuple[int, int]:
        best = (0, 0)
        with suppress(InputError):
            for _, cells in islice(filled(_rows(text, separator)), SAMPLE_ROWS):
                best = max(best, (header_score(cells, source.options), len(cells)))
        return best

    separator = max(_SEPARATORS, key=sense)
    source.understood.append(f"separator: {separator!r}")
    return records(_rows(text, separator), source, "line")


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}. Check the quotes in this row.") from error
