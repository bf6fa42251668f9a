"""This module reads JSON and JSON Lines: sequences, events as objects, or schema.org markup."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from kb.errors import InputError
from kb.loaders import schema_org, tables
from kb.loaders.columns import header_score
from kb.loaders.json_values import fields, line_values, listed_values, record, step_list, values
from kb.loaders.loaded import Record
from kb.loaders.source import NotSequencesError, ReadOptions, Source, lines

_SURE_HEADER_SCORE = 3  # The steps and one more column have usual names.


def read_json_lines(source: Source) -> Iterator[Record]:
    text = source.text()
    if re.match(r"\s*\[\s*\{", text):  # It is one list, whatever its name says.
        return _items(listed_values(text), source, "item")
    return _items(line_values(lines(text)), source, "object")


def read_json(source: Source) -> Iterator[Record]:
    options = source.options
    (value, _), *more = found = list(values(source.text()))
    if more:
        source.understood.append("JSON Lines")
        yield from _items(((item, f"line {line}") for item, line in found), source, "object")
    elif marked_up := schema_org.records(value):
        source.understood.append("schema.org HowTo or Recipe: each name is a scenario")
        yield from marked_up
    elif _has_sequences(value, options):
        yield from _items([(value, "the top object")], source, "object")
    elif isinstance(value, list) and value and all(type(item) is str for item in value):
        yield record(value, "the list", options)
    elif value == [] or _is_list_of_sequences(value, options):
        yield from _items(((item, f"item {n}") for n, item in enumerate(value, 1)), source, "item")
    elif isinstance(value, list) and _is_row(value[0], options):
        with _only_if_asked(options):
            yield from _table(value, source, "item")
    elif fields(value) and all(_is_list_of_sequences(v, options) for v in value.values()):
        source.understood.append("each field of the top object is a scenario")
        for name, items in value.items():
            yield from _records({"scenario": name, "sequences": items}, repr(name), options)
    else:
        raise NotSequencesError(
            'expected objects with a list of "steps", lists of steps, {scenario: [sequences]}, '
            "or a schema.org HowTo or Recipe. Name another field of steps with --step-column."
        )


@contextmanager
def _only_if_asked(options: ReadOptions) -> Iterator[None]:
    """Many lists of objects have an "id" and a "text", so in a folder an unclear one is skipped."""
    try:
        yield
    except InputError as error:
        raise (InputError if options.get("step_column") else NotSequencesError)(
            *error.args
        ) from error


def _items(items: Iterable[tuple[Any, str]], source: Source, row_word: str) -> Iterator[Record]:
    rest = iter(items)
    if (first := next(rest, None)) is None:
        return
    if _is_row(first[0], source.options):
        yield from _table([first[0], *(value for value, _ in rest)], source, row_word)
        return
    for value, place in chain([first], rest):
        marked_up = isinstance(value, dict) and ("@type" in value or "@graph" in value)
        yield from (marked_up and schema_org.records(value, place)) or _records(
            value, place, source.options
        )


def _has_sequences(value: Any, options: ReadOptions) -> bool:
    steps, _ = step_list(value, options)
    return steps is not None or isinstance(fields(value).get("sequences"), list)


def _is_list_of_sequences(value: Any, options: ReadOptions) -> bool:
    return isinstance(value, list) and any(
        _has_sequences(item, options) or (isinstance(item, list) and str in map(type, item))
        for item in value
    )


def _is_row(value: Any, options: ReadOptions) -> bool:
    """Tells whether an object has no list of steps, but fields like the headers of a table."""
    steps, _ = step_list(value, options)
    if isinstance(steps, list | dict) or fields(value).keys() & {"@type", "@graph", "sequences"}:
        return False
    return steps is not None or header_score(list(fields(value)), options) >= _SURE_HEADER_SCORE


def _table(items: list[Any], source: Source, row_word: str) -> Iterator[Record]:
    if not all(isinstance(item, dict) for item in items):
        raise InputError("objects are mixed with other values.")
    cells = [dict(_cells(item, "")) for item in items]
    headers = list(dict.fromkeys(chain.from_iterable(cells)))
    rows = ((n, [row.get(header, "") for header in headers]) for n, row in enumerate(cells, 1))
    return tables.records(chain([(0, headers)], rows), source, row_word)


def _cells(item: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    """Yields an object's fields as texts, with headers such as "data.text" for inner objects."""
    for name, value in item.items():
        if isinstance(value, dict) and prefix.count(".") < 3:
            yield from _cells(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value if isinstance(value, str) else json.dumps(value)


def _records(value: Any, place: str, options: ReadOptions) -> Iterator[Record]:
    named = fields(value)
    if not isinstance(sequences := named.get("sequences"), list):
        yield record(value, place, options)
        return
    for number, item in enumerate(sequences, 1):
        yield record(item, f"{place}, sequence {number}", options, named.get("scenario"))
