"""This module reads Excel workbooks: every visible sheet that has a column of steps."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, time, timedelta
from functools import cache
from itertools import repeat
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from kb.errors import InputError
from kb.loaders import tables
from kb.loaders.columns import NoHeaderError, Row
from kb.loaders.loaded import Record
from kb.loaders.source import Source, check_size

_MOST_ROWS = 1 << 20  # This is Excel's own limit.
_MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_FORMULA = re.compile(rb"[<:]f[\s/>]")


@dataclass
class _Outline:
    """An outline has what openpyxl doesn't tell of a sheet when it streams the rows."""

    size: int = 0
    has_formulas: bool = False
    last_merged_row: dict[int, dict[int, int]] = field(default_factory=dict)  # By row and column.


def read_workbook(source: Source) -> Iterator[Record]:
    with _reading():
        with ZipFile(source.stream) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), source.most_bytes)
            # Libraries that write formulas store 0 for them, and ask Excel to calculate.
            uncalculated = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        sheets = load_workbook(source.stream, read_only=True, data_only=True).worksheets
    with_formulas = cache(lambda: load_workbook(source.stream, read_only=True))
    found: dict[str, list[Record]] = {}
    failed: dict[str, tuple[int, InputError]] = {}
    for sheet in _chosen(sheets, source):
        with _reading():
            outline = _outline(sheet)
            formulas = with_formulas()[sheet.title] if outline.has_formulas else None
        merged: set[tuple[int, int]] = set()
        rows = _unmerged(_rows(sheet, formulas, uncalculated), outline, merged)
        notes = replace(source, warnings=[])
        try:
            with warnings.catch_warnings(action="ignore"):
                found[sheet.title] = list(tables.records(rows, notes, "row", merged))
        except InputError as error:
            failed[sheet.title] = outline.size, error
        source.warnings += [f"sheet {sheet.title!r}: {warning}" for warning in notes.warnings]
    found = {title: records for title, records in found.items() if records}
    _check_sheets(failed, found, len(sheets))
    source.left_out("sheets with no column of steps", [repr(title) for title in failed])
    for title, records in found.items():
        names_scenario = (len(found) > 1 or source.options.get("sheet")) and not re.fullmatch(
            r"\w+ ?\d+",
            title,  # "Sheet2" names nothing.
        )
        for record in records:
            scenario = record.scenario or (title if names_scenario else None)
            yield replace(record, place=f"sheet {title!r}, {record.place}", scenario=scenario)


def _chosen(sheets: list[Any], source: Source) -> list[Any]:
    if not (wanted := source.options.get("sheet")):
        hidden = [sheet for sheet in sheets if sheet.sheet_state != "visible"]
        source.left_out("hidden sheets", [repr(sheet.title) for sheet in hidden])
        return [sheet for sheet in sheets if sheet not in hidden]
    if not (named := [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]):
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise InputError(f"there is no sheet {wanted!r}. The sheets are: {titles}.")
    return named


def _check_sheets(
    failed: dict[str, tuple[int, InputError]], found: dict[str, list[Record]], sheets: int
) -> None:
    """Raises the largest sheet's error. Beside sheets of steps, one with no header is harmless."""
    serious = [t for t, (_, e) in failed.items() if not (found and isinstance(e, NoHeaderError))]
    if serious:
        title = max(serious, key=lambda title: failed[title][0])
        advice = " To read only one sheet, add --sheet." if sheets > 1 else ""
        raise InputError(f"sheet {title!r}: {failed[title][1]}{advice}")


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


def _outline(sheet: Any) -> _Outline:
    """Scans the sheet's XML, since loading it whole would take many times its size in memory."""
    outline, tail = _Outline(), b""
    with sheet._get_source() as xml:
        while chunk := xml.read(1 << 20):
            outline.size += len(chunk)
            text, tail = tail + chunk, chunk[-100:]
            outline.has_formulas |= bool(_FORMULA.search(text))
            for cells in _MERGED_RANGE.findall(text):
                left, top, _, bottom = (n or 1 for n in range_boundaries(cells.decode()))
                outline.last_merged_row.setdefault(top, {})[left - 1] = bottom
    return outline


def _rows(sheet: Any, formulas: Any, uncalculated: bool) -> Iterator[Row]:
    try:
        for view in filter(None, [sheet, formulas]):
            view.reset_dimensions()  # Some programs state a wrong size.
        typed = formulas.iter_rows() if formulas else repeat(())
        for at, (cells, as_typed) in enumerate(zip(sheet.iter_rows(), typed, strict=False), 1):
            if at > _MOST_ROWS:
                raise ValueError(f"it has over {_MOST_ROWS:,} rows")
            texts = [_text(cell) for cell in cells]
            for column, formula in enumerate(as_typed):
                if formula.data_type == "f" and _is_unsaved(cells[column], uncalculated):
                    texts[column] = tables.UNSAVED + formula.coordinate
            yield at, texts
    except Exception as error:
        raise InputError(f"it can't be read: {error}.") from error


def _is_unsaved(result: Any, uncalculated: bool) -> bool:
    """Tells whether a formula lacks its result. A result of "" has the type of a text."""
    return result.data_type == "n" and (
        result.value is None or (uncalculated and result.value == 0)
    )


def _unmerged(
    rows: Iterator[Row], outline: _Outline, merged: set[tuple[int, int]]
) -> Iterator[Row]:
    """Gives a merged cell's value to each of its rows, and adds the cells so filled to `merged`."""
    spanning: dict[int, tuple[int, str]] = {}
    for at, cells in rows:
        spanning = {column: span for column, span in spanning.items() if span[0] >= at}
        for column, (_, text) in spanning.items():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
            merged.add((at, column))
        for column, last in outline.last_merged_row.get(at, {}).items():
            if column < len(cells):
                spanning[column] = last, cells[column]
        yield at, cells


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return unescape(value) if "_x" in value else value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    if type(value) in (int, float) and value == int(value):
        zeros = cell.number_format if re.fullmatch("0+", cell.number_format) else ""
        return str(int(value)).zfill(len(zeros))  # It reads as it is shown: 007.
    return "" if value is None else str(value)
