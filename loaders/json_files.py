"""This module reads JSON and JSON Lines: sequences, events as objects, or schema.org markup."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from kb.english.wording import WORD
from kb.errors import InputError
from kb.loaders import schema_org, tables
from kb.loaders.columns import header_score
from kb.loaders.json_values import fields, line_values, listed_values, record, step_list, values
from kb.loaders.loaded import Record
from kb.loaders.rejections import REJECTED, verdict_headers
from kb.loaders.source import NotSequencesError, ReadOptions, Source, lines
from kb.loaders.step_text import SEPARATORS, cell_steps

_SURE_HEADER_SCORE = 3  # The steps and one more column have usual names.


def read_json_lines(source: Source) -> Iterator[Record]:
    text = source.text()
    is_list = re.match(r"\s*\[\s*\{", text)  # It is one list, whatever its name says.
    items = listed_values(text) if is_list else line_values(lines(text))
    return _unless_single_steps(_items(items, source, "item" if is_list else "object"), source)


def read_json(source: Source) -> Iterator[Record]:
    return _unless_single_steps(_document(source), source)


def _unless_single_steps(records: Iterable[Record], source: Source) -> Iterator[Record]:
    """Refuses lists that each hold one phrase, which is a prompt or a list that was not split."""
    rest, singles = iter(records), []
    for one in rest:
        singles.append(one)
        if one.steps[1:] or source.options.get("single_steps"):
            return chain(singles, rest)
    for one in singles:
        text = "".join(one.steps)
        if cell_steps(text, SEPARATORS)[1:] or (singles[1:] and WORD.findall(text)[1:]):
            example = f"{one.place}: {text[:60]!r}. {tables.ONE_STEP_ADVICE}"
            raise NotSequencesError(f"every sequence would be one step, as in {example}")
    return iter(singles)


def _document(source: Source) -> Iterator[Record]:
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
        try:
            yield from _table(value, source, "item")
        except InputError as error:  # Many lists have an "id" and a "text", so a folder skips it.
            kind = InputError if options.get("step_column") else NotSequencesError
            raise kind(*error.args) from error
    elif fields(value) and all(_is_list_of_sequences(v, options) for v in value.values()):
        source.understood.append("each field of the top object is a scenario")
        for name, items in value.items():
            yield from _records({"scenario": name, "sequences": items}, repr(name), options)
    else:
        raise NotSequencesError(
            'expected objects with a list of "steps", lists of steps, {scenario: [sequences]}, '
            "or a schema.org HowTo or Recipe. Name another field of steps with --step-column."
        )


def _items(items: Iterable[tuple[Any, str]], source: Source, row_word: str) -> Iterator[Record]:
    rest = iter(items)
    if (first := next(rest, None)) is None:
        return
    if _is_row(first[0], source.options):
        yield from _table([first[0], *(value for value, _ in rest)], source, row_word)
        return
    rejected = []
    for value, place in chain([first], rest):
        if isinstance(value, dict) and _is_rejected(value):
            rejected.append(place)
            continue
        marked_up = isinstance(value, dict) and ("@type" in value or "@graph" in value)
        yield from (marked_up and schema_org.records(value, place)) or _records(
            value, place, source.options
        )
    source.left_out("rejected work", rejected)


def _is_rejected(item: dict[str, Any]) -> bool:
    marked = {name for name, value in item.items() if value in REJECTED}
    return bool(marked) and not marked.isdisjoint(verdict_headers(item, is_one_row=True))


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
