"""One JSON value: sequences in a list or by scenario, or schema.org markup."""

from collections.abc import Iterator
from typing import Any

from kb.loaders import schema_org
from kb.loaders.json_values import fields, line_values, parse, record
from kb.loaders.loaded import Record
from kb.loaders.source import NotSequencesError, Source, lines


def read_json(source: Source) -> Iterator[Record]:
    value = parse(source.text())
    if marked_up := schema_org.records(value):
        source.understood.append("schema.org HowTo or Recipe: each name is a scenario")
        yield from marked_up
    elif _has_sequences(value):
        yield from _records(value, "the top object")
    elif isinstance(value, list) and value and all(type(item) is str for item in value):
        yield record(value, "the list")
    elif value == [] or _is_list_of_sequences(value):
        for number, item in enumerate(value, 1):
            yield from _records(item, f"item {number}")
    elif isinstance(value, dict) and value and all(map(_is_list_of_sequences, value.values())):
        source.understood.append("each field of the top object is a scenario")
        for name, items in value.items():
            yield from _records({"scenario": name, "sequences": items}, repr(name))
    else:
        raise NotSequencesError(
            'expected objects with a list of "steps", lists of steps, {scenario: [sequences]}, '
            "or a schema.org HowTo or Recipe."
        )


def _has_sequences(value: Any) -> bool:
    named = fields(value)
    return "steps" in named or isinstance(named.get("sequences"), list)


def _is_list_of_sequences(value: Any) -> bool:
    return isinstance(value, list) and any(
        _has_sequences(item) or (isinstance(item, list) and str in map(type, item))
        for item in value
    )


def _records(value: Any, place: str) -> Iterator[Record]:
    named = fields(value)
    if not isinstance(sequences := named.get("sequences"), list):
        yield record(value, place)
        return
    for number, item in enumerate(sequences, 1):
        yield record(item, f"{place}, sequence {number}", named.get("scenario"))


def read_json_lines(source: Source) -> Iterator[Record]:
    for value, place in line_values(lines(source.text())):
        marked_up = isinstance(value, dict) and ("@type" in value or "@graph" in value)
        yield from (marked_up and schema_org.records(value, place)) or [record(value, place)]
