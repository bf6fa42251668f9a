"""This module parses JSON, and finds a sequence's steps in a parsed value."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import TYPE_CHECKING, Any

from kb.errors import InputError
from kb.loaders.columns import (
    NUMBER_HEADERS,
    STEP_HEADERS,
    TIME_HEADERS,
    TRANSITION_HEADERS,
    plain_header,
)
from kb.loaders.event_order import (
    activities,
    are_transitions,
    has_missing,
    is_lifecycle,
    sorted_places,
)
from kb.loaders.loaded import Record
from kb.loaders.source import MAX_NESTING, ReadOptions, lines
from kb.loaders.step_text import cell_steps

if TYPE_CHECKING:
    from pydantic import ValidationError

TOO_DEEP = f"it is nested more than {MAX_NESTING} deep."
_SPACE = re.compile(r"\s*")
_NUMBERED_FIELD = re.compile(r"(\D*)(\d{1,4})")


class Number(str):
    """This class keeps a number as it was written, since an id of 1.10 is not 1.1."""


def values(text: str, first_line: int = 1, lenient: bool = False) -> Iterator[tuple[Any, int]]:
    """Yields each of the JSON values that follow one another, with the line where it starts.

    `lenient` lets pass what web pages get wrong: line breaks in texts, and repeated names.
    """
    decoder = _LENIENT if lenient else _STRICT
    end, start, line = 0, 0, first_line
    while (at := _after_space(text, end)) < len(text) or not end:
        line, start = line + text.count("\n", start, at), at
        try:
            value, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            place = f"line {first_line + error.lineno - 1}, column {error.colno}"
            raise InputError(f"{place}: not JSON: {error.msg}.") from error
        except KeyError as error:
            raise InputError(f"from line {line}: an object has the list {error} twice.") from error
        except RecursionError as error:
            raise InputError(f"line {line}: {TOO_DEEP}") from error
        yield value, line


def line_values(texts: Iterable[str]) -> Iterator[tuple[Any, str]]:
    """Yields the value on each line that isn't blank, with its place."""
    for number, line in enumerate(texts, 1):
        if line.strip():
            yield from ((value, f"line {number}") for value, _ in values(line.rstrip(), number))


def listed_values(text: str) -> Iterator[tuple[Any, str]]:
    """Yields the values of JSON Lines or the items of a JSON list, each with its place."""
    if not text.lstrip().startswith("["):
        return line_values(lines(text))
    items = (
        item for value, _ in values(text) for item in (value if type(value) is list else [value])
    )
    return ((item, f"item {number}") for number, item in enumerate(items, 1))


def refusal(place: str, error: "ValidationError") -> InputError:
    """Returns an error that names the first thing that Pydantic found wrong."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    return InputError(
        ": ".join(filter(None, [place, field and f"`{field}`", problem["msg"]])) + "."
    )


def fields(value: Any) -> dict[str, Any]:
    """Returns an object's fields by lower-case name. Any other value has none."""
    return {name.lower(): item for name, item in value.items()} if isinstance(value, dict) else {}


def step_list(value: Any, options: ReadOptions) -> tuple[Any, str | None]:
    """Returns what holds an object's steps, and the name of a step's text if the user gave it."""
    chosen = options.get("step_column")
    found, rest = _field(value, chosen) if chosen else (None, "")
    if found is not None:
        return found, rest or None
    named = fields(value)
    return named.get("steps", named.get("directions", named.get("instructions"))), chosen


def record(value: Any, place: str, options: ReadOptions, scenario: str | None = None) -> Record:
    """Returns the sequence that a list of steps, or an object with such a list, stands for."""
    named = fields(value)
    steps, text_field = (value, None) if isinstance(value, list) else step_list(value, options)
    if not isinstance(steps, list | dict):
        found = f" Name it with --step-column: {', '.join(list(named)[:12])}." if named else ""
        raise InputError(f'{place}: expected an object with a list of "steps".{found}')
    name = named.get("scenario", scenario or named.get("title"))
    key = named.get("key", named.get("id"))
    if chosen := options.get("scenario_column"):
        name = _required(value, chosen, place)
    if chosen := options.get("case_column"):
        key = _required(value, chosen, place)
    if not isinstance(name, str | None) or not isinstance(key, str | None):
        raise InputError(f'{place}: "scenario" must be a text, and "id" a text or a number.')
    texts = _step_texts(steps, place, options, text_field)
    if separator := options.get("step_separator"):
        texts = [step for text in texts for step in cell_steps(text, [separator])]
    return Record(
        place,
        texts,
        name and str(name),
        key and str(key),
        _labels(value, steps, texts, place, options),
    )


def _labels(value: Any, steps: Any, texts: list[str], place: str, options: ReadOptions) -> Any:
    """Returns what stands beside the steps as their labels."""
    if options.get("ignore_labels"):
        return None
    labels, _ = _field(value, options.get("label_column") or "events")
    if labels is None or labels is steps:
        return None
    if texts != steps:
        raise InputError(
            f"{place}: labels need a list with one plain text for each step. To read the steps "
            "without them, add --ignore-labels."
        )
    return labels


def json_cell_steps(cell: str, place: str, options: ReadOptions) -> list[str]:
    """Returns the steps in a cell that holds JSON, or a list as Python and pandas print it."""
    if re.match(r"""[\[{\s]*'""", cell) or "', \"" in cell or "\", '" in cell:
        try:
            cell = json.dumps(ast.literal_eval(re.sub(r"(?<=['\"])\s+(?=['\"])", ",", cell)))
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
            raise InputError(f"{place}: the list of steps is not well formed.") from error
    try:
        (value, _), *more = values(cell, lenient=True)
    except InputError as error:
        raise InputError(f"{place}, in the cell of steps, {error}") from error
    if more:
        raise InputError(f"{place}: the cell of steps holds several JSON values.")
    while isinstance(value, list) and len(value) == 1 and _holds_steps(value[0]):
        value = value[0]  # Mechanical Turk and Label Studio wrap an answer in a list.
    return _step_texts(value, place, options, None)


def _without_repeated_lists(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    made = dict(pairs)
    for name, value in pairs:
        if isinstance(value, list) and value != made[name]:
            raise KeyError(name)
    return made


_STRICT = json.JSONDecoder(
    parse_float=Number, parse_int=Number, object_pairs_hook=_without_repeated_lists
)
_LENIENT = json.JSONDecoder(parse_float=Number, parse_int=Number, strict=False)


def _after_space(text: str, at: int) -> int:
    return space.end() if (space := _SPACE.match(text, at)) else at


def _field(value: Any, path: str) -> tuple[Any, str]:
    """Follows a path such as "data.steps.text" to a value or a list, and returns the rest of it."""
    named = fields(value)
    if path.lower() in named:
        return named[path.lower()], ""
    name, _, rest = path.lower().partition(".")
    inner = named.get(name)
    if isinstance(inner, list) and len(inner) == 1 and "." in rest:
        found = _field(inner[0], rest)  # Label Studio wraps an annotation and its result in lists.
        return found if isinstance(found[0], list) else (inner, rest)
    if isinstance(inner, dict):
        return _field(inner, rest)
    return inner if isinstance(inner, list) else None, rest


def _required(value: Any, path: str, place: str) -> Any:
    found, rest = _field(value, path)
    if found is None or rest:
        raise InputError(
            f"{place}: {path!r} has no value. The fields are: {', '.join(fields(value))}."
        )
    return found


def _holds_steps(value: Any) -> bool:
    return isinstance(value, dict) and _inner_list(value) is not None


def _inner_list(value: dict[str, Any]) -> list[Any] | None:
    """Returns the steps of {"step1": …, "step2": …}, or those in an object's one list."""
    numbered = [(m[1], int(m[2]), value[m[0]]) for m in map(_NUMBERED_FIELD.fullmatch, value) if m]
    if len({prefix for prefix, _, _ in numbered}) == 1:
        return [step or "" for *_, step in sorted(numbered, key=lambda field: field[1])]
    lists = {name: item for name, item in fields(value).items() if isinstance(item, list)}
    return lists.get("steps", next(iter(lists.values())) if len(lists) == 1 else None)


def _step_texts(steps: Any, place: str, options: ReadOptions, text_field: str | None) -> list[str]:
    if isinstance(steps, dict):
        if (inner := _inner_list(steps) if steps else []) is None:
            raise InputError(f"{place}: the steps are an object with no list or numbered fields.")
        steps = inner
    if set(map(type, steps)) <= {str}:
        return steps
    if objects := [step for step in steps if isinstance(step, dict)]:
        name = text_field or _text_field(objects, place)
        steps = [step if isinstance(step, dict) else {name: step} for step in steps]
        return _object_texts(steps, name, place, options)
    slot = next(slot for slot, step in enumerate(steps, 1) if type(step) is not str)
    raise InputError(f"{place}: step {slot} is not a text.")


def _usual_fields(names: list[str], tiers: Iterable[str]) -> list[str]:
    found = ([name for name in names if plain_header(name) in tier.split()] for tier in tiers)
    return next(filter(None, found), [])


def _text_field(steps: list[dict[str, Any]], place: str) -> str:
    """Returns the name of the field that holds the steps' texts."""
    filled = Counter(
        name
        for step in steps
        for name, value in step.items()
        if type(value) is str and not value.isdecimal()
    )
    most = [name for name, count in filled.items() if count == max(filled.values())]
    names = _usual_fields(most, [*STEP_HEADERS, "name", "title label value"])
    if len(names) != 1:
        raise InputError(
            f"{place}: name the field that holds each step's text with --step-column: "
            f"{', '.join(names or list(filled)[:12])}."
        )
    return names[0]


def _object_texts(
    steps: list[dict[str, Any]], text_field: str, place: str, options: ReadOptions
) -> list[str]:
    """Reads steps that are objects as if they were a table's rows."""

    def column(name: str) -> list[str]:
        cells = [_required(step, name, f"{place}, step {n}") for n, step in enumerate(steps, 1)]
        if not all(isinstance(cell, str) for cell in cells):
            raise InputError(f"{place}: {name!r} is not a text or a number in every step.")
        return [str(cell) for cell in cells]

    shared = [
        name
        for name in steps[0]
        if name != text_field and all(isinstance(step.get(name), str) for step in steps)
    ]
    texts = column(text_field)
    stages = _usual_fields(shared, TRANSITION_HEADERS) or [
        name
        for name in shared
        if are_transitions(column(name)) and is_lifecycle(zip(texts, column(name), strict=True))
    ]
    events = list(zip(texts, column(stages[0]) if stages else repeat(""), strict=False))
    # A step's "time" is as often its duration.
    times = [name for name in shared if plain_header(name) != "time"]
    usual = _usual_fields(shared, NUMBER_HEADERS)[:1] + _usual_fields(times, TIME_HEADERS)[:1]
    ordering = [chosen] if (chosen := options.get("order_column")) else usual
    missing = options.get("missing")
    cells = {name: column(name) for name in ordering}
    kept = [
        at
        for at, (text, _) in enumerate(events)
        if not has_missing([text, *(cells[name][at] for name in cells)], missing)
    ]
    if ordering and not options.get("file_order"):
        marks = [(name, [[cells[name][at] for at in kept]]) for name in ordering]
        [order] = sorted_places(marks, [[at + 1 for at in kept]], f"{place}, step", options)
        kept = [kept[at] for at in order]
    return activities([events[at][0] for at in kept], [events[at][1] for at in kept])
