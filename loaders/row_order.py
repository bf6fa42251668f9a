"""Putting each case's rows in order. One reading must fit a whole column."""

import re
from collections.abc import Iterable
from heapq import merge
from itertools import pairwise
from typing import Any

from kb.errors import InputError
from kb.loaders.readings import Reading, fits, readings

Mark = tuple[int, str]  # a row's number, and its cell
Column = tuple[str, Iterable[list[Mark]]]  # the header, and the marks of each case
_CLOCK, _ISO, _YEAR_FIRST = "times of day", "ISO 8601 times", "dates, year first"
_MOST_IDLE_HOURS = 16


def sorted_places(
    columns: Iterable[Column],
    row_word: str,
    date_format: str | None,
    understood: list[str] | None = None,
) -> list[list[int]]:
    """For each case, its rows' places in order. Later columns break ties, and then the file."""
    ranks: list[list[int]] = []
    for header, cases in columns:
        name, new = _ranks(header, list(cases), row_word, date_format)
        if understood is not None:
            understood.append(f"order: {header!r}, read as {name}")
        if ranks:
            new = [_dense(list(zip(a, b, strict=True))) for a, b in zip(ranks, new, strict=True)]
        ranks = new
        if all(len(set(case)) == len(case) for case in ranks):
            break
    return [sorted(range(len(case)), key=case.__getitem__) for case in ranks]


def _dense(values: list[Any]) -> list[int]:
    rank = {value: place for place, value in enumerate(sorted(set(values)))}
    return [rank[value] for value in values]


def _ranks(
    header: str, cases: list[list[Mark]], row_word: str, date_format: str | None
) -> tuple[str, list[list[int]]]:
    candidates = readings(date_format)
    found: dict[str, list[list[int]]] = {}
    for name, reading in candidates.items():
        if name == _YEAR_FIRST and _ISO in found:  # the same order, at ten times the cost
            continue
        try:
            found[name] = [_dense([reading(cell) for _, cell in case]) for case in cases]
        except (ValueError, ArithmeticError, re.error):
            continue
        except TypeError as error:
            raise InputError(f"{header!r} mixes times with and without a time zone.") from error
    if not found:
        row, cell = max(_first_misfit(reading, cases) for reading in candidates.values())
        problem = f"{cell[:60]!r} in {header!r} doesn't fit the column's numbers or dates"
        raise InputError(
            f"{row_word} {row}: {problem if cell else f'{header!r} is empty'}. Correct it, or "
            "use --date-format (as in '%d.%m.%Y %H:%M'), --order-column or --file-order."
        )
    if _CLOCK in found:
        _check_midnight(header, cases, candidates[_CLOCK], row_word)
    (name, ranks), *others = found.items()
    for other, other_ranks in others:
        for case, ours, theirs in zip(cases, ranks, other_ranks, strict=True):
            if ours != theirs:
                row, cell = next(m for m, a, b in zip(case, ours, theirs, strict=True) if a != b)
                raise InputError(
                    f"{row_word} {row}: {cell!r} in {header!r} is ambiguous: as {name} and as "
                    f"{other} the order differs. For dates, add --date-format, as in '%d/%m/%Y' "
                    "or '%m/%d/%Y %H:%M'. Otherwise renumber, or add --file-order."
                )
    return name if name == _ISO else " or ".join(found), ranks


def _check_midnight(header: str, cases: list[list[Mark]], clock: Reading, row_word: str) -> None:
    """With no date, 00:20 below 23:50 is as likely the next day as the same one."""
    for case in cases:
        hours = [clock(cell).hour for _, cell in case]
        gaps = (later - earlier for earlier, later in pairwise(sorted(hours)))
        if hours != sorted(hours) and max(gaps) > _MOST_IDLE_HOURS:
            raise InputError(
                f"{row_word} {case[0][0]}: this case's times in {header!r} may run past midnight. "
                "Add their dates, --file-order, or for one day --date-format, as in '%H:%M'."
            )


def _first_misfit(reading: Reading, cases: list[list[Mark]]) -> Mark:
    return next(mark for mark in merge(*cases) if not fits(reading, mark[1]))
