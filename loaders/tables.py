"""This module reads sequences from a table, which has a row for each step or for each sequence."""

import csv
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, chain, islice, pairwise
from operator import itemgetter
from typing import Self

import numpy as np

from kb.columns import Coded
from kb.errors import InputError
from kb.loaders.cases import GroupColumn, Slab, case_sequences, step_in, with_blank
from kb.loaders.columns import Layout, Row, are_numbers_or_times, find_layout, header_score
from kb.loaders.json_values import json_cell_steps
from kb.loaders.loaded import Record
from kb.loaders.rejections import REJECTED, verdict_headers
from kb.loaders.source import MAX_ROWS_ABOVE_HEADER, Source, lines
from kb.loaders.step_text import JSON_CELL, cell_steps

UNSAVED = "\0"  # A cell starts with this, and then its address, if its formula has no saved value.

_SAMPLE_ROWS = 2 * MAX_ROWS_ABOVE_HEADER
_DELIMITERS = ",;\t|"
# Spreadsheets translate their errors: #VALUE! is also #WERT! and #¡VALOR!.
_FORMULA_ERROR = re.compile(r"#[^\sa-z]{3,20}[!?]|#N/?[ADV]|#GETTING_DATA|Err:5\d\d")
_PADDING = {"", "-", "na", "n/a", "nan", "null", "99", "999"}  # These fill up short rows.
ONE_STEP_ADVICE = (
    "If another column holds the steps, name it with --step-column. If a cell holds several, add "
    "--step-separator. To store single steps all the same, add --single-steps."
)
_ROWS_IN_BATCH = 1000


@dataclass(frozen=True)
class _Batch:
    """A batch holds the cells of some rows end to end, so that a column is one slice."""

    numbers: Sequence[int]
    lengths: list[int]
    cells: list[str]

    @classmethod
    def of(cls, rows: list[Row]) -> Self:
        numbers, cells = zip(*rows, strict=True)
        return cls(numbers, list(map(len, cells)), list(chain.from_iterable(cells)))

    def rows(self) -> Iterator[Row]:
        bounds = pairwise(accumulate(self.lengths, initial=0))
        return zip(self.numbers, (self.cells[start:end] for start, end in bounds), strict=True)


class _UnquotedRows(Iterator[Row]):
    """These are the rows of a text that has no quotes, in which many can be split at once."""

    def __init__(self, text: str, delimiter: str) -> None:
        self._lines, self._delimiter, self._read = lines(text), delimiter, 0

    def __next__(self) -> Row:
        self._read += 1
        return self._read, next(self._lines).split(self._delimiter)

    def in_batches(self) -> Iterator[_Batch]:
        """Yields the rows that are left."""
        while some := list(islice(self._lines, _ROWS_IN_BATCH)):
            first, self._read = self._read + 1, self._read + len(some)
            lengths = [line.count(self._delimiter) + 1 for line in some]
            cells = self._delimiter.join(some).split(self._delimiter)
            yield _Batch(range(first, self._read + 1), lengths, cells)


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
    rows: Iterable[Row],
    source: Source,
    row_word: str,
    merged: Container[tuple[int, int]] | None = None,
) -> Iterator[Record]:
    """Yields a table's sequences. `merged` has the row and column of cells that continue above."""
    rest = iter(rows)
    top = list(islice(_filled(rest), _SAMPLE_ROWS))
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
    verdicts = verdict_headers(layout.headers, layout.wide)

    def cleaned(rows: Iterable[Row]) -> Iterator[Row]:
        body = _body(_filled(rows), layout, row_word, () if merged is None else merged)
        return _accepted(body, layout, verdicts, source, row_word) if verdicts else body

    if layout.wide:
        found = list(_row_sequences(cleaned(chain(top, rest)), layout, source, row_word))
    else:
        sample = [cells for at, cells in top if at > max([layout.row, *layout.question_rows])]
        possible = _possible_orders(layout, sample, source)
        wanted = {*layout.used, *possible}

        def slabs() -> Iterator[Slab]:
            if verdicts or merged is not None:  # A row's fate then depends on those above it.
                yield from _slabs(cleaned(chain(top, rest)), wanted)
                return
            yield from _slabs(cleaned(top), wanted)
            for batch in _in_batches(rest):
                plain = _plain_slab(batch, layout, wanted)
                yield from [plain] if plain else _slabs(cleaned(batch.rows()), wanted)

        found = list(case_sequences(slabs(), layout, possible, source, row_word))
    _check_not_prompts([record for record in found if record.steps], layout, source)
    yield from found


def _delimited_rows(text: str, delimiter: str) -> Iterator[Row]:
    """Returns the rows. Their cells may have spaces and a line's end around them."""
    return _quoted_rows(text, delimiter) if '"' in text else _UnquotedRows(text, delimiter)


def _quoted_rows(text: str, delimiter: str) -> Iterator[Row]:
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
    width = layout.width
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
        if _may_hold_error(cells):
            for column in used:
                _check_value(cells[column], f"{row_word} {at}", headers[column])
        for again, first in repeats:
            if cells[first] and cells[again] not in ("", cells[first]):
                raise InputError(
                    f"{row_word} {at}: two columns are headed {headers[first]!r}, and they "
                    "differ. Rename one of them."
                )
            cells[first] = cells[first] or cells[again]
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


def _in_batches(rows: Iterator[Row]) -> Iterator[_Batch]:
    if isinstance(rows, _UnquotedRows):
        return rows.in_batches()
    return map(_Batch.of, iter(lambda: list(islice(rows, _ROWS_IN_BATCH)), []))


def _slabs(rows: Iterator[Row], columns: set[int]) -> Iterator[Slab]:
    while some := list(islice(rows, _ROWS_IN_BATCH)):
        numbers, cells = zip(*some, strict=True)
        yield numbers, {at: list(map(str.strip, map(itemgetter(at), cells))) for at in columns}


def _plain_slab(batch: _Batch, layout: Layout, columns: set[int]) -> Slab | None:
    """Returns the rows as they are, if it is sure that `_body` would find nothing to do in them."""
    length, *other_lengths = set(batch.lengths)
    if layout.repeats or other_lengths or length < layout.width:
        return None
    if any("".join(batch.cells[at::length]).strip() for at in range(layout.width, length)):
        return None
    by_column = {at: list(map(str.strip, batch.cells[at::length])) for at in columns}
    steps = {step.lower() for step in set(by_column[layout.steps[0]])}
    if "" in steps or layout.headers[layout.steps[0]].lower() in steps:
        return None
    return None if any(map(_may_hold_error, by_column.values())) else (batch.numbers, by_column)


def _may_hold_error(cells: list[str]) -> bool:
    return "#" in (text := "".join(cells)) or UNSAVED in text or "Err:" in text


def _check_value(cell: str, place: str, header: str) -> None:
    if cell.startswith(UNSAVED):
        raise InputError(
            f"{place}: {cell[1:]} is a formula with no saved value. Open the workbook in a "
            "spreadsheet program, and save it."
        )
    if _FORMULA_ERROR.fullmatch(cell):
        raise InputError(f"{place}: {header!r} holds the error {cell}. Correct it.")


def _row_sequences(
    body: Iterable[Row], layout: Layout, source: Source, row_word: str
) -> Iterator[Record]:
    sections, book = source.options.get("sections"), with_blank()
    rows, written, keys, told = [], [], [], []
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
        rows.append(at)
        written.append(_cell(cells, layout.scenario))
        keys.append(_cell(cells, layout.case) or None)
        told.append(lists)
    codes = book.codes(written)
    scenarios = GroupColumn(Coded(list(book), codes))
    if layout.scenario is not None:
        header, has_steps = layout.headers[layout.scenario], np.fromiter(map(bool, told), bool)
        scenarios.check(header, np.array(rows), row_word, has_steps, may_repeat=False)
    for at, scenario, key, lists in zip(rows, scenarios.filled, keys, told, strict=True):
        for steps in lists if lists and sections == "sequences" else [list(chain(*lists))]:
            yield Record(f"{row_word} {at}", steps, scenario, key)


def _row_steps(cells: list[str], layout: Layout, source: Source, place: str) -> list[str]:
    missing = source.options.get("missing")
    if layout.separators is not None and step_in(cell := cells[0], missing):
        if JSON_CELL.fullmatch(cell) or cell.startswith(('["', "['", "[{", '{"')):
            cells = json_cell_steps(cell, place, source.options)
        else:
            cells = cell_steps(cell, layout.separators)
    steps = [step_in(cell.strip(), missing) for cell in cells]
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
