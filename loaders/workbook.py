"""Excel workbooks. Every visible sheet that has a column of steps is read."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, time, timedelta
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from kb.errors import InputError
from kb.loaders import tables
from kb.loaders.columns import NoHeaderError, Row
from kb.loaders.loaded import Record
from kb.loaders.source import Source, check_size

_MOST_ROWS = 1 << 20  # Excel's own limit


def read_workbook(source: Source) -> Iterator[Record]:
    found: dict[str, list[Record]] = {}
    headless: dict[str, NoHeaderError] = {}
    with _reading():
        with ZipFile(source.stream) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
        sheets = load_workbook(source.stream, read_only=True, data_only=True).worksheets
    for sheet in sheets:
        if sheet.sheet_state == "visible":
            row_word = f"sheet {sheet.title!r}, row"
            try:
                with warnings.catch_warnings(action="ignore"):
                    found[sheet.title] = list(tables.records(_rows(sheet), source, row_word))
            except NoHeaderError as error:
                headless[sheet.title] = error
    found = {title: records for title, records in found.items() if records}
    if headless and not found:
        title, problem = next(iter(headless.items()))
        raise InputError(f"sheet {title!r}: {problem}")
    source.left_out("sheets with no column of steps", [repr(title) for title in headless])
    source.left_out("hidden sheets", [repr(s.title) for s in sheets if s.sheet_state != "visible"])
    for title, records in found.items():
        names_scenario = len(found) > 1 and not re.fullmatch(r"\w+ ?\d+", title)  # not "Sheet2"
        for record in records:
            yield replace(record, scenario=record.scenario or title) if names_scenario else record


@contextmanager
def _reading() -> Iterator[None]:
    """openpyxl raises whatever its parsers do, and warns about styles that don't matter here."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"not a readable xlsx workbook: {error}") from error


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size
    try:
        for at, cells in enumerate(sheet.iter_rows(), 1):
            if at > _MOST_ROWS:
                raise ValueError(f"it has over {_MOST_ROWS:,} rows")
            yield at, [_text(cell) for cell in cells]
    except Exception as error:
        raise InputError(f"sheet {sheet.title!r} can't be read: {error}") from error


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    if type(value) in (int, float) and value == int(value):
        zeros = cell.number_format if re.fullmatch("0+", cell.number_format) else ""
        return str(int(value)).zfill(len(zeros))  # as shown: 007
    return "" if value is None else str(value)
