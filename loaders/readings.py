"""The ways to read a cell that puts rows in order. Each gives a sortable value or a ValueError."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

Reading = Callable[[str], Any]

_NUMBER = re.compile(r"(?:step ?|#)?([-+]?\d{1,30}(?:[.,]\d+)?(?:e[-+]?\d\d?)?)[.)]?", re.I)
_OUTLINE = re.compile(r"\d{1,2}(?:\.[1-9]\d?)?")
_DATE = re.compile(r"(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})\.?(?:[T, ]+(.+))?")
_CLOCK = re.compile(r"\d{1,2}(?::\d\d| ?[ap]\.?m)", re.IGNORECASE)
_ELAPSED = re.compile(r"\d{1,6}(?::\d\d){1,2}(?:\.\d+)?")


def number(cell: str) -> Decimal:
    if not (match := _NUMBER.fullmatch(cell)):
        raise ValueError(cell)
    return Decimal(match[1].replace(",", "."))


def _outline(cell: str) -> tuple[int, ...]:
    """Here 1.10 comes after 1.9."""
    if not _OUTLINE.fullmatch(cell):
        raise ValueError(cell)
    return tuple(map(int, cell.split(".")))


def _numeric_date(order: str, cell: str) -> datetime:
    if not (match := _DATE.fullmatch(cell)):
        raise ValueError(cell)
    day = _day(order, match[1], match[2], match[3], match[4])
    return datetime.combine(day, _clock(match[5]) if match[5] else time())


@lru_cache(maxsize=1 << 14)
def _day(order: str, first: str, separator: str, second: str, third: str) -> date:
    year = first if order[0] == "Y" else third
    if order[0] == "Y" and len(year) < 4 and (separator == "." or len(first + second + third) < 6):
        raise ValueError(year)  # nobody puts the year first in 01.02.03 or 1/2/03
    pattern = " ".join(f"%{part}" for part in (order if len(year) == 4 else order.lower()))
    return datetime.strptime(f"{first} {second} {third}", pattern).date()


@lru_cache(maxsize=1 << 17)
def _clock(cell: str) -> time:
    if not _CLOCK.match(cell):
        raise ValueError(cell)
    try:
        return time.fromisoformat(cell)
    except ValueError:
        return _parsed(cell).timetz()


def _elapsed(cell: str) -> tuple[float, ...]:
    if not _ELAPSED.fullmatch(cell):
        raise ValueError(cell)
    return (*map(float, cell.split(":")), 0.0)[:3]


def _worded_date(cell: str) -> datetime:
    """With the month's name, and so with only one reading."""
    if not re.search(r"[a-z]{3}", cell, re.IGNORECASE) or _DATE.match(cell):
        raise ValueError(cell)
    parsed = _parsed(cell)
    if parsed.year == 4:
        raise ValueError(cell)  # December and January can't be ordered without a year
    return parsed


def _parsed(cell: str) -> datetime:
    from dateutil import parser

    if len(cell) > 100:
        raise ValueError(cell)
    return parser.parse(cell, default=datetime(4, 1, 1), tzinfos=_zone)


def _zone(name: str | None, seconds: int | None) -> timezone | None:
    if name and seconds is None:
        raise ValueError(name)  # CST is in America, China and Cuba
    return None if seconds is None else timezone(timedelta(seconds=seconds))


READINGS: dict[str, Reading] = {
    "numbers": number,
    "outline numbers": _outline,
    "ISO 8601 times": datetime.fromisoformat,
    "dates, day first": partial(_numeric_date, "dmY"),
    "dates, month first": partial(_numeric_date, "mdY"),
    "dates, year first": partial(_numeric_date, "Ymd"),
    "hours and minutes": _elapsed,
    "times of day": _clock,
    "dates in words": _worded_date,
}


def readings(date_format: str | None) -> dict[str, Reading]:
    if date_format:
        return {date_format: lambda cell: datetime.strptime(cell, date_format)}
    return READINGS


def fits(reading: Reading, cell: str) -> bool:
    try:
        reading(cell)
    except (ValueError, ArithmeticError, re.error):
        return False
    return True
