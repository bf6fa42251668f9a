"""Parsing JSON, and the object that both JSON formats use for a sequence."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import ValidationError

from kb.errors import InputError
from kb.loaders.loaded import Record
from kb.loaders.source import MAX_NESTING, lines

TOO_DEEP = f"it is nested more than {MAX_NESTING} deep."


class Number(str):
    """A number as it was written: an id of 1.10 is not 1.1."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    made = dict(pairs)
    for name, value in pairs:
        if isinstance(value, list) and value != made[name]:
            raise KeyError(name)
    return made


def parse(text: str, first_line: int = 1, lenient: bool = False) -> Any:
    """`lenient` lets pass what web pages get wrong: line breaks in texts, and repeated names."""
    try:
        return json.loads(
            text,
            parse_float=Number,
            parse_int=Number,
            strict=not lenient,
            object_pairs_hook=None if lenient else _object,
        )
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{place}: not JSON: {error.msg}.") from error
    except KeyError as error:
        problem = f"an object has the list {error} twice"
        raise InputError(f"from line {first_line}: {problem}.") from error
    except RecursionError as error:
        raise InputError(f"line {first_line}: {TOO_DEEP}") from error


def line_values(texts: Iterable[str]) -> Iterator[tuple[Any, str]]:
    """The value on each line that isn't blank, with its place."""
    for number, line in enumerate(texts, 1):
        if line.strip():
            yield parse(line.rstrip(), number), f"line {number}"


def listed_values(text: str) -> Iterator[tuple[Any, str]]:
    """From JSON Lines, or from one JSON list."""
    if text.lstrip().startswith("["):
        return ((value, f"item {number}") for number, value in enumerate(parse(text), 1))
    return line_values(lines(text))


def fields(value: Any) -> dict[str, Any]:
    """An object's fields by lower-case name. Anything else has none."""
    return {name.lower(): item for name, item in value.items()} if isinstance(value, dict) else {}


def record(value: Any, place: str, scenario: str | None = None) -> Record:
    """From a list of steps, or an object that has one."""
    named = {"steps": value} if isinstance(value, list) else fields(value)
    if not isinstance(steps := named.get("steps"), list):
        found = f" Its fields are: {', '.join(list(named)[:12])}." if named else ""
        raise InputError(f'{place}: expected an object with a list of "steps".{found}')
    for slot, step in enumerate(steps, 1):
        if type(step) is not str:
            raise InputError(f"{place}: step {slot} is not a text.")
    name = named.get("scenario", scenario or named.get("title"))
    key = named.get("key", named.get("id"))
    if not isinstance(name, str | None) or not isinstance(key, str | None):
        raise InputError(f'{place}: "scenario" must be a text, and "id" a text or a number.')
    return Record(place, steps, name and str(name), key and str(key))


def refusal(place: str, error: ValidationError) -> InputError:
    """For the first thing that is wrong."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    return InputError(
        ": ".join(filter(None, [place, field and f"`{field}`", problem["msg"]])) + "."
    )
