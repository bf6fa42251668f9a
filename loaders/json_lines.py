"""JSON Lines, the native format: `{"scenario": "…", "id": "…", "steps": ["…"]}` on each line."""

from collections.abc import Iterator

from kb.loaders import schema_org
from kb.loaders.json_values import parse, record
from kb.loaders.record import Record
from kb.loaders.source import Source, lines


def read(source: Source) -> Iterator[Record]:
    for number, line in enumerate(lines(source.text()), 1):
        if line.strip():
            value, place = parse(line.rstrip(), number), f"line {number}"
            marked_up = isinstance(value, dict) and ("@type" in value or "@graph" in value)
            yield from (marked_up and schema_org.records(value, place)) or [record(value, place)]
