"""This module reads sequences from a table, which has a row for each step or for each sequence."""

import csv
import re
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice

from kb.errors import InputError
from kb.limits import MAX_STEPS_IN_SEQUENCE
from kb.loaders.columns import Layout, Row, are_numbers_or_times, find_layout, header_score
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
from kb.loaders.json_values import json_cell_steps
from kb.loaders.loaded import Record, StepLabels
from kb.loaders.rejections import REJECTED, verdict_headers
from kb.loaders.source import MAX_ROWS_ABOVE_HEADER, Source, lines
from kb.loaders.step_text import JSON_CELL, cell_steps

UNSAVED = "\0"  # A cell starts with this, and then its address, if its formula has no saved value.

_SAMPLE_ROWS = 2 * MAX_ROWS_ABOVE_HEADER
_DELIMITERS = ",;\t|"
# Spreadsheets translate their errors: #VALUE! is also #WERT! and #¡VALOR!.
_FORMULA_ERROR = re.compile(r"#[^\sa-z]{3,20}[!?]|#N/?[ADV]|#GETTING_DATA|Err:5\d\d")
_TOTAL = re.compile(r"(?:grand )?totals?:?|count:?", re.IGNORECASE)  # A sheet may end in this row.
_UNANSWERED = re.compile(r"\{\}|[-−]\d{1,4}(?:[.,]0+)?")  # Mechanical Turk's {}, surveys' −99
_PADDING = {"", "-", "na", "n/a", "nan", "null", "99", "999"}  # These fill up short rows.
ONE_STEP_ADVICE = (
    "If another column holds the steps, name it with --step-column. If a cell holds several, add "
    "--step-separator. To store single steps all the same, add --single-steps."
)
_MOST_ROWS_OF_CASE = 10 * MAX_STEPS_IN_SEQUENCE  # An activity may have several transitions.

_Event = tuple[int, str, str, *tuple[str, ...]]  # Row, step, transition, and the ordering cells.


def read_delimited(source: Source) -> Iterator[Record]:
    """Reads CSV or TSV, with the delimiter under which the header makes most sense."""
    text = source.text().replace("_x000D_", "")  # Exports of workbooks keep this carriage return.

    def sense(delimiter: str) -> tuple[int, int]:
        best = (0, 0)
        with suppress(InputError):
            for _, cells in islice(_filled(_delimited_rows(text, delimiter)), _SAMPLE_ROWS):
                best = max(best, (header_score(cells, source.options), len(cells)))
                if best[0] > 3:
                    break
        return best

    delimiter = max(_DELIMITERS, key=sense)
    source.understood.append(f"separator: {delimiter!r}")
    return records(_delimited_rows(text, delimiter), source, "line")


def records(
    rows: Iterable[Row], source: Source, row_word: str, merged: Container[tuple[int, int]] = ()
) -> Iterator[Record]:
    """Yields a table's sequences. `merged` has the row and column of cells that continue above."""
    rest = _filled(rows)
    top = list(islice(rest, _SAMPLE_ROWS))
    if not top:
        return
    try:
        layout = find_layout(top, source.options)
    except InputError:
        source.columns += max((cells for _, cells in top), key=lambda c: sum(map(bool, c)))
        raise
    source.columns += layout.headers
    source.understood += _described(layout, row_word)
    source.left_out("a survey's questions", [f"{row_word} {at}" for at in layout.question_rows])
    body = _body(chain(top, rest), layout, row_word, merged)
    if verdicts := verdict_headers(layout.headers, layout.wide):
        body = _accepted(body, layout, verdicts, source, row_word)
    if layout.wide:
        found = list(_row_sequences(body, layout, source, row_word))
    else:
        sample = [cells for at, cells in top if at > max([layout.row, *layout.question_rows])]
        possible = _possible_orders(layout, sample, source)
        found = list(_case_sequences(body, layout, possible, source, row_word))
    _check_not_prompts([record for record in found if record.steps], layout, source)
    yield from found


def _delimited_rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, delimiter):
                raise InputError(
                    f"line {line}: a quoted cell runs to line {reader.line_num}, and swallows "
                    'whole rows. Remove its stray quote, or write that cell as """text".'
                )
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}. Check the quotes in this row.") from error


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Tells whether each line of a row that spans several would be a whole row without quotes."""
    between_cells = re.compile(re.escape(delimiter) + "(?! )")  # In prose a space would follow.
    if not any(between_cells.search(cell) for cell in cells if "\n" in cell or "\r" in cell):
        return False
    texts = filter(str.strip, lines(delimiter.join(cells)))
    return all(len(between_cells.split(text)) >= max(2, len(cells)) for text in texts)


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    """Yields the rows that aren't empty, without the spaces around their cells."""
    for at, cells in rows:
        if any(stripped := list(map(str.strip, cells))):
            yield at, stripped


def _described(layout: Layout, row_word: str) -> list[str]:
    shape = "sequence" if layout.wide else "step"
    roles: dict[str, Sequence[int | None]] = {
        "steps" if layout.separators is None else "list of steps": layout.steps,
        "case": [layout.case],
        "scenario": [layout.scenario],
        "event labels": [layout.label],
        "lifecycle": [layout.transition],
        "not used": layout.unused,
    }
    header = f"header in {row_word} {layout.row}, then " if layout.row else ""
    return [f"{header}one row for each {shape}"] + [
        f"{role}: {', '.join(repr(layout.headers[at]) for at in columns if at is not None)}"
        for role, columns in roles.items()
        if columns and columns != [None]
    ]


def _cell(cells: list[str], column: int | None) -> str:
    return "" if column is None else cells[column]


def _body(
    rows: Iterable[Row], layout: Layout, row_word: str, merged: Container[tuple[int, int]]
) -> Iterator[Row]:
    """Yields the rows of data, each as wide as the header and free of errors."""
    headers, steps, used, repeats = (
        layout.headers,
        layout.steps,
        layout.used,
        [*layout.repeats.items()],
    )
    width = max(at for at, header in enumerate(headers, 1) if header)
    last_header = max([layout.row, *layout.question_rows])
    keys = [column for column in (layout.scenario, layout.case) if column is not None]
    above, step_header, whole_header = headers, headers[steps[0]].lower(), "".join(headers).lower()
    for at, cells in rows:
        if at <= last_header:
            continue
        if len(cells) > width and any(cells[width:]):
            raise InputError(
                f"{row_word} {at} has more cells than the header. "
                "Put quotes around a text that holds the separator."
            )
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        if cells[steps[0]].lower() == step_header and "".join(cells).lower() == whole_header:
            continue
        if "#" in (text := "".join(cells)) or UNSAVED in text or "Err:" in text:  # Few rows do.
            for column in used:
                _check_value(cells[column], f"{row_word} {at}", headers[column])
        for repeat, first in repeats:
            if cells[first] and cells[repeat] not in ("", cells[first]):
                raise InputError(
                    f"{row_word} {at}: two columns are headed {headers[first]!r}, and they "
                    "differ. Rename one of them."
                )
            cells[first] = cells[first] or cells[repeat]
        if merged and (written := [column for column in steps if cells[column]]):
            same_case = all(cells[column] in ("", above[column]) for column in keys)
            if same_case and all((at, column) in merged for column in written):
                continue  # One step spans several rows.
            above = cells.copy()
        yield at, cells


def _accepted(
    body: Iterable[Row], layout: Layout, verdicts: list[str], source: Source, row_word: str
) -> Iterator[Row]:
    """Yields the rows that were not rejected. A scenario on a rejected one still holds below."""
    columns = [at for at, header in enumerate(layout.headers) if header in verdicts]
    rejected, is_rejected, scenario = [], False, ""
    for at, cells in body:
        if layout.wide or _cell(cells, layout.case) or any(cells[c] for c in columns):
            is_rejected = any(cells[column] in REJECTED for column in columns)
        if is_rejected:
            rejected.append(f"{row_word} {at}")
            scenario = _cell(cells, layout.scenario) or scenario
            continue
        if layout.scenario is not None:
            cells[layout.scenario], scenario = cells[layout.scenario] or scenario, ""
        yield at, cells
    source.left_out("rejected work", rejected)


def _check_value(cell: str, place: str, header: str) -> None:
    if cell.startswith(UNSAVED):
        raise InputError(
            f"{place}: {cell[1:]} is a formula with no saved value. Open the workbook in a "
            "spreadsheet program, and save it."
        )
    if _FORMULA_ERROR.fullmatch(cell):
        raise InputError(f"{place}: {header!r} holds the error {cell}. Correct it.")


class _GroupColumn:
    """A scenario or an id may be written only on the first row of its group.

    Where rows also repeat the value above them, an empty cell is a gap instead, and is refused.
    """

    def __init__(self, column: int | None) -> None:
        self.column, self.value = column, ""
        self.first_gap: int | None = None
        self.is_refused = False

    def read(self, at: int, cells: list[str], has_step: bool, may_repeat: bool = False) -> str:
        """Returns the row's value, which is the last one written."""
        if self.column is None:
            return ""
        if cell := cells[self.column]:
            self.is_refused |= cell == self.value and not may_repeat
            self.value = cell
        elif has_step:
            if not self.first_gap or not (self.value or self.is_refused):
                self.first_gap = at
            self.is_refused |= not self.value
        return self.value

    def check(self, layout: Layout, row_word: str) -> None:
        if self.column is not None and self.first_gap and self.is_refused:
            header = layout.headers[self.column]
            raise InputError(f"{row_word} {self.first_gap}: {header!r} is empty. Fill it in.")


@lru_cache(maxsize=1 << 12)  # A log has few activities, and its rows then share their texts.
def _step(cell: str, missing: str | None) -> str:
    """Returns a cell's step on one line, or nothing if the cell marks a missing answer."""
    if has_missing([cell], missing) or _UNANSWERED.fullmatch(cell):
        return ""
    return " ".join(cell.split()) if "\n" in cell or "\r" in cell else cell


def _row_sequences(
    body: Iterable[Row], layout: Layout, source: Source, row_word: str
) -> Iterator[Record]:
    scenarios = _GroupColumn(layout.scenario)
    sections = source.options.get("sections")
    for at, cells in body:
        place = f"{row_word} {at}"
        sets = (
            _row_steps([cells[c] for c in set], layout, source, place) for set in layout.step_sets
        )
        lists = list(filter(None, sets))
        if len(lists) > 1 and sections not in ("parts", "sequences"):
            raise InputError(
                f"{place} fills several sets of step columns. Say what they are, with "
                "--sections parts (of one sequence) or --sections sequences."
            )
        scenario = scenarios.read(at, cells, has_step=bool(lists))
        for steps in lists if lists and sections == "sequences" else [list(chain(*lists))]:
            yield Record(place, steps, scenario, _cell(cells, layout.case) or None)
    scenarios.check(layout, row_word)


def _row_steps(cells: list[str], layout: Layout, source: Source, place: str) -> list[str]:
    missing = source.options.get("missing")
    if layout.separators is not None and _step(cell := cells[0], missing):
        if JSON_CELL.fullmatch(cell) or cell.startswith(('["', "['", "[{", '{"')):
            cells = json_cell_steps(cell, place, source.options)
        else:
            cells = cell_steps(cell, layout.separators)
    steps = [_step(cell.strip(), missing) for cell in cells]
    while steps and steps[-1].lower() in _PADDING:
        steps.pop()
    return list(filter(None, steps))


def _possible_orders(layout: Layout, sample: list[list[str]], source: Source) -> list[int]:
    """Returns the columns of numbers or dates, where no known header gives the order."""
    if layout.order or source.options.get("file_order"):
        return []
    return [
        column
        for column in layout.unused
        if (cells := [row[column] for row in sample if row[column:] and row[column]])
        and are_numbers_or_times(cells)
    ]


def _case_sequences(
    body: Iterable[Row], layout: Layout, possible: list[int], source: Source, row_word: str
) -> Iterator[Record]:
    columns = layout.order or possible
    labels: dict[int, str] = {}  # by row
    if layout.label is not None:
        body = list(body)
        labels = {at: cells[layout.label] for at, cells in body}
    cases = _cases(body, layout, columns, source, row_word)
    marks: list[Column] = [
        (layout.headers[column], _marks(cases.values(), place))
        for place, column in enumerate(columns)
    ]
    if layout.order:
        order = sorted_places(marks, row_word, source.options, source.understood)
        if layout.has_unsure_numbers:
            _check_times_agree(list(cases.values()), layout, order)
    else:
        order = [list(range(len(events))) for events in cases.values()]
        _check_file_order(marks, order, row_word)
        source.understood.append("order: as in the file")
    has_lifecycle = not layout.has_unsure_transition or any(
        is_lifecycle(event[1:3] for event in events) for events in cases.values()
    )
    for ((scenario, key, _), events), places in zip(cases.items(), order, strict=True):
        steps = activities(
            [(events[at][1], events[at][2] if has_lifecycle else "") for at in places]
        )
        told = _step_labels(steps, [events[at] for at in places], labels) if labels else None
        yield Record(f"the case from {row_word} {events[0][0]}", steps, scenario, key or None, told)


def _step_labels(
    steps: list[str], events: list[_Event], by_row: dict[int, str]
) -> list[StepLabels]:
    """Returns each step's labels. Where several rows make one step, any of them may give these."""
    cells = [by_row[event[0]] for event in events]
    if len(steps) < len(events):
        by_step = {event[1]: cell for event, cell in zip(events, cells, strict=True) if cell}
        cells = [by_step.get(step, "") for step in steps]
    return [list(filter(str.strip, cell.split("|"))) or None for cell in cells]


def _cases(
    body: Iterable[Row], layout: Layout, columns: list[int], source: Source, row_word: str
) -> dict[tuple[str, str, int], list[_Event]]:
    """Returns the events by scenario and key. With no key, a group's first row tells them apart."""
    cases: dict[tuple[str, str, int], list[_Event]] = {}
    scenarios, keys = _GroupColumn(layout.scenario), _GroupColumn(layout.case)
    missing, [step_column] = source.options.get("missing"), layout.steps
    stepless, first_row = [], 0
    groups_start = False
    if layout.case is None and layout.scenario is not None:
        body = list(body)
        groups_start = any(not cells[layout.scenario] for _, cells in body)
    for at, cells in body:
        step, marks = _step(cells[step_column], missing), [*map(cells.__getitem__, columns)]
        if step.isdecimal() and _TOTAL.fullmatch(_cell(cells, layout.case)):
            step = ""
        scenario = ""
        if layout.scenario is not None:
            written = cells[layout.scenario]
            if written not in ("", scenarios.value):
                keys.value = ""
            if groups_start and written:
                first_row = at
            new_case = _cell(cells, layout.case) not in ("", keys.value)
            is_needed = bool(step) and (new_case or not (scenarios.value and keys.value))
            scenario = scenarios.read(at, cells, is_needed, may_repeat=new_case or groups_start)
        key = keys.read(at, cells, bool(step))
        if not step or (missing and has_missing(marks, missing)):
            stepless.append(f"{row_word} {at}")
            continue
        events = cases.setdefault((scenario, key, first_row), [])
        stage = "" if layout.transition is None else sys.intern(cells[layout.transition])
        events.append((at, step, layout.stages.get(stage, stage), *marks))
        if len(events) > _MOST_ROWS_OF_CASE:
            raise InputError(f"{row_word} {at}: over the limit of {MAX_STEPS_IN_SEQUENCE:,} steps.")
    scenarios.check(layout, row_word)
    keys.check(layout, row_word)
    if layout.case is None and (
        ((layout.unused or layout.order[1:]) and not first_row)
        or (layout.order and any(len({e[3:] for e in c}) < len(c) for c in cases.values()))
    ):
        raise InputError(
            f"no usual column says which sequence a row belongs to. {layout.listing()} "
            "Name it with --case-column."
        )
    source.left_out("rows with no step", stepless)
    return cases


def _marks(cases: Iterable[list[_Event]], place: int) -> Iterator[list[tuple[int, str]]]:
    return ([(event[0], str(event[3 + place])) for event in events] for events in cases)


def _check_not_prompts(found: list[Record], layout: Layout, source: Source) -> None:
    """Refuses a result that looks like a task's wording, or like lists that were not split."""
    if not found or source.options.get("single_steps"):
        return
    example = f"{found[0].place}: {found[0].steps[0][:60]!r} in {layout.headers[layout.steps[0]]!r}"
    if all(len(set(record.steps) if layout.unused else record.steps) == 1 for record in found):
        ids = "" if layout.wide else " If the id never repeats, name another with --case-column."
        raise InputError(
            f"every sequence would be one step, as in {example}. {layout.listing()}{ids} "
            f"{ONE_STEP_ADVICE}"
        )
    guessed = layout.has_unsure_steps and not source.options.get("step_column")
    if guessed and layout.unused and found[1:] and all(r.steps == found[0].steps for r in found):
        raise InputError(
            f"every sequence would be the same, from {example}. {layout.listing()} "
            "Name the column of steps with --step-column."
        )


def _check_file_order(columns: list[Column], order: list[list[int]], row_word: str) -> None:
    """Refuses to overrule, in silence, a column that looks like times or step numbers."""
    for header, marks in columns:
        cases = list(marks)
        if re.search("start|begin|onset|time", header, re.IGNORECASE):
            check_all_happened(header, cases, row_word)
        if not all(map(_may_order, cases)):
            continue
        try:
            if sorted_places([(header, cases)], "row", {}) == order:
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
        by_time = sorted_places([*times, numbers], "row", {})
    except InputError:
        return  # unreadable or ambiguous, so the numbers decide
    if by_time != order:
        raise InputError(
            f"{numbers[0]!r} and {times[0][0]!r} give different orders. Choose with --order-column."
        )


def _may_order(marks: list[tuple[int, str]]) -> bool:
    """Tells whether cells are dates, could be Unix times, or count the steps, unlike prices."""
    values = sorted(number(cell) for _, cell in marks if fits(number, cell))
    if not values:
        return any(cell for _, cell in marks)
    counts = values[0] in (0, 1) and values == [values[0] + n for n in range(len(marks))]
    return counts or values[0] > 10**9
