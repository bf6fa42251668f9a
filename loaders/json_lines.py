"""JSON Lines, the native format: `{"scenario": "…", "id": "…", "steps": ["…"]}` on each line."""

from collections.abc import Iterator

from kb.loaders import schema_org
from kb.loaders.json_values import line_values, record
from kb.loaders.record import Record
from kb.loaders.source import Source, lines


def read(source: Source) -> Iterator[Record]:
    for value, place in line_values(lines(source.text())):
        marked_up = isinstance(value, dict) and ("@type" in value or "@graph" in value)
        yield from (marked_up and schema_org.records(value, place)) or [record(value, place)]
