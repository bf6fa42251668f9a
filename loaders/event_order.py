"""This module puts a case's events in order, and tells which of them are activities."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import lru_cache, partial
from itertools import chain, pairwise
from operator import lt
from typing import Any

from kb.errors import InputError
from kb.loaders.source import ReadOptions

Reading = Callable[[str], Any]  # It gives a sortable value, or raises a ValueError.

_NUMBER = re.compile(r"(?:step ?|#)?([-+]?\d{1,30}(?:[.,]\d+)?(?:e[-+]?\d\d?)?)[.)]?", re.I)
_OUTLINE = re.compile(r"\d{1,2}(?:\.[1-9]\d?)?")
_DATE = re.compile(r"(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})\.?(?:[T, ]+(.+))?")
_CLOCK_TIME = re.compile(r"\d{1,2}(?::\d\d| ?[ap]\.?m)", re.IGNORECASE)
_ELAPSED = re.compile(r"\d{1,6}(?::\d\d){1,2}(?:\.\d+)?")


def number(cell: str) -> Decimal:
    if not (match := _NUMBER.fullmatch(cell)):
        raise ValueError(cell)
    return Decimal(match[1].replace(",", "."))


def _outline(cell: str) -> tuple[int, ...]:
    """Reads an outline number, so that 1.10 comes after 1.9."""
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
    if not _CLOCK_TIME.match(cell):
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
    """Reads a date with the month's name, which has only one meaning."""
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


Column = tuple[str, list[list[str]]]  # the header, and the cells of each case
Rows = Sequence[Iterable[Any]]  # the numbers that each case's rows have in messages
Places = Sequence[int]  # It is a `range` if, and only if, it counts up from 0.
_CLOCK, _ISO, _YEAR_FIRST = "times of day", "ISO 8601 times", "dates, year first"
_MOST_IDLE_HOURS = 16
_MINUSES = "-", "−"
_NO_TIME = re.compile(r"[-−](?:1|9+)(?:[.,]0+)?")


def sorted_places(
    columns: list[Column],
    rows: Rows,
    row_word: str,
    options: ReadOptions,
    understood: list[str] | None = None,
) -> list[Places]:
    """Returns the places of each case's rows in order. Later columns break ties, then the file.

    One reading must fit a whole column.
    """
    ranks: list[Places] = []
    for header, cases in columns:
        check_all_happened(header, cases, rows, row_word)
    for header, cases in columns:
        name, new = _ranks(header, cases, rows, row_word, options.get("date_format"))
        if understood is not None:
            understood.append(f"order: {header!r}, read as {name}")
        if ranks:
            new = [_dense(list(zip(a, b, strict=True))) for a, b in zip(ranks, new, strict=True)]
        ranks = new
        if all(isinstance(case, range) or len(set(case)) == len(case) for case in ranks):
            break
    return [case if isinstance(case, range) else _by_rank(case) for case in ranks]


def _by_rank(ranks: Places) -> Places:
    places = range(len(ranks))
    return places if (order := sorted(places, key=ranks.__getitem__)) == [*places] else order


def _marks(cases: list[list[str]], rows: Rows) -> Iterable[tuple[int, str]]:
    """Yields each cell after its row's number."""
    return zip(chain.from_iterable(rows), chain.from_iterable(cases), strict=True)


def has_missing(cells: Iterable[str], missing: str | None) -> bool:
    """Tells whether any cell is the user's mark for what never happened. -1.0 counts as -1."""
    if missing and fits(number, missing):
        return any(fits(number, cell) and number(cell) == number(missing) for cell in cells)
    return any(cell == missing for cell in cells if cell)


def check_all_happened(header: str, cases: list[list[str]], rows: Rows, row_word: str) -> None:
    """Refuses a time such as -1, which marks a skipped step unless other times are negative too."""
    cells = "\0" + "\0".join(map("\0".join, cases))
    if not any(f"\0{minus}" in cells for minus in _MINUSES):
        return
    negative = [mark for mark in _marks(cases, rows) if mark[1].startswith(_MINUSES)]
    if negative and all(_NO_TIME.fullmatch(cell) for _, cell in negative):
        row, cell = min(negative)
        raise InputError(
            f"{row_word} {row}: {cell} in {header!r} may mark a step that never happened. Add "
            f"--missing={cell} to leave such steps out, or --file-order to keep them."
        )


def _dense(values: list[Any]) -> Places:
    if all(map(lt, values, values[1:])):  # as in most logs
        return range(len(values))
    rank = {value: place for place, value in enumerate(sorted(set(values)))}
    return [rank[value] for value in values]


def _ranks(
    header: str, cases: list[list[str]], rows: Rows, row_word: str, date_format: str | None
) -> tuple[str, list[Places]]:
    candidates = readings(date_format)
    found: dict[str, list[Places]] = {}
    for name, reading in candidates.items():
        if name == _YEAR_FIRST and _ISO in found:  # the same order, at ten times the cost
            continue
        try:
            found[name] = [_dense(list(map(reading, case))) for case in cases]
        except (ValueError, ArithmeticError, re.error):
            continue
        except TypeError as error:
            raise InputError(f"{header!r} mixes times with and without a time zone.") from error
    if not found:
        marks = sorted(_marks(cases, rows))
        row, cell = max(_first_misfit(reading, marks) for reading in candidates.values())
        problem = f"{cell[:60]!r} in {header!r} doesn't fit the column's numbers or dates"
        raise InputError(
            f"{row_word} {row}: {problem if cell else f'{header!r} is empty'}. Correct it, or "
            "use --date-format (as in '%d.%m.%Y %H:%M'), --order-column or --file-order."
        )
    if _CLOCK in found:
        _check_midnight(header, cases, rows, candidates[_CLOCK], row_word)
    (name, ranks), *others = found.items()
    for other, other_ranks in others:
        for numbers, case, ours, theirs in zip(rows, cases, ranks, other_ranks, strict=True):
            if ours != theirs:
                ranked = zip(numbers, case, ours, theirs, strict=True)
                row, cell = next((row, cell) for row, cell, a, b in ranked if a != b)
                raise InputError(
                    f"{row_word} {row}: {cell!r} in {header!r} is ambiguous: as {name} and as "
                    f"{other} the order differs. For dates, add --date-format, as in '%d/%m/%Y' "
                    "or '%m/%d/%Y %H:%M'. Otherwise renumber, or add --file-order."
                )
    return name if name == _ISO else " or ".join(found), ranks


def _check_midnight(
    header: str, cases: list[list[str]], rows: Rows, clock: Reading, row_word: str
) -> None:
    """Refuses 00:20 below 23:50, which with no date is as likely the next day as the same one."""
    for numbers, case in zip(rows, cases, strict=True):
        hours = [clock(cell).hour for cell in case]
        gaps = (later - earlier for earlier, later in pairwise(sorted(hours)))
        if hours != sorted(hours) and max(gaps) > _MOST_IDLE_HOURS:
            raise InputError(
                f"{row_word} {min(numbers)}: this case's times in {header!r} may run past "
                "midnight. Add their dates, --file-order, or for one day --date-format, as in "
                "'%H:%M'."
            )


def _first_misfit(reading: Reading, marks: list[tuple[int, str]]) -> tuple[int, str]:
    return next(mark for mark in marks if not fits(reading, mark[1]))


# These are the words of XES's two lifecycle models, and their usual forms in other logs.
_COMPLETE = re.compile(
    r"|(?:closed)?complete.*|closed|(?:end|finish|pass)(?:ed)?|stop(?:ped)?|done|ok|success"
)
_CALLED_OFF = re.compile(r"(?:auto|manual)?skip(?:ped)?|withdrawn?|(?:closed)?cancell?(?:ed.*)?")
_ABORTED = re.compile(r"(?:ate|pi)?abort(?:ed|activity|case)?")
_RUNNING = re.compile(r"start(?:ed)?|begin|resumed?|(?:open)?running.*|inprogress")
_OTHER_STATE = re.compile(r"scheduled?|(?:re)?assign(?:ed)?|suspend(?:ed)?|open.*|unknown|failed")
_STATES = _COMPLETE, _CALLED_OFF, _ABORTED, _RUNNING, _OTHER_STATE


@lru_cache(maxsize=1 << 10)
def _state(transition: str) -> re.Pattern[str] | None:
    word = "".join(filter(str.isalnum, transition.lower()))
    return next((state for state in _STATES if state.fullmatch(word)), None)


def are_transitions(cells: list[str]) -> bool:
    """Tells whether a column holds nothing but the stages of a lifecycle."""
    return bool(cells) and all(cell[0].isalpha() and _state(cell) for cell in cells)


def _ends_in_transition(name: str) -> bool:
    return "+" in name and are_transitions([name.rpartition("+")[2] or "+"])


def is_lifecycle(events: Iterable[tuple[str, str]]) -> bool:
    """Tells whether one case's statuses are its activities' stages, and not outcomes or its own.

    A ticket's own status also goes from "open" to "in progress", and may end as "cancelled".
    """
    staged = [(activity, _state(status)) for activity, status in events]
    states = [state for _, state in staged]
    started = {activity for activity, state in staged if state is _RUNNING}
    goes_on = any(activity in started and state is not _RUNNING for activity, state in staged)
    called_off = _CALLED_OFF in (states if _COMPLETE in states else states[:-1])
    return goes_on or (called_off and len(set(states)) > 1)


def activities(names: list[str], transitions: Sequence[str]) -> list[str]:
    """Returns the activities that happened, given each event's activity and any transitions.

    An activity counts each time it completes. One that never does counts once, at its first
    event, unless it was skipped, withdrawn, or aborted before it started.

    >>> activities(["pay", "sit", "tip", "pay"], ["start", "start", "withdraw", "complete"])
    ['sit', 'pay']
    """
    events: Iterable[tuple[str, str]] = zip(names, transitions, strict=False)
    if not any(transitions):
        if not all(map(_ends_in_transition, names)):
            return names
        events = [name.rpartition("+")[::2] for name in names]  # ProM writes "pay+start".
    states = [(activity, _state(transition)) for activity, transition in events]
    started = {activity for activity, state in states if state is _RUNNING}
    settled = {
        activity
        for activity, state in states
        if state is _COMPLETE
        or state is _CALLED_OFF
        or (state is _ABORTED and activity not in started)
    }
    steps = []
    for activity, state in states:
        if state is _COMPLETE or activity not in settled:
            steps.append(activity)
            settled.add(activity)
    return steps
