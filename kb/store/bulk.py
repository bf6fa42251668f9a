"""Many rows into the embedded engine through a CSV file, which it reads faster than parameters."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from operator import itemgetter
from tempfile import NamedTemporaryFile
from typing import IO, Any

from kb.store.driver import Row

_FEWEST_ROWS = 200
_UNWINDING = "UNWIND $rows AS row\n"
_FIELD = re.compile(r"\brow\.(\w+)")
_TYPES = {str: "STRING", int: "INT64", float: "DOUBLE", bool: "BOOLEAN"}
_DIALECT = """file_format='csv', header=false, auto_detect=false, parallel=false, escape='"'"""


@contextmanager
def bulk_query(query: str, rows: list[Any]) -> Iterator[tuple[str, Row]]:
    """A query and its parameters that do what `query` does with `$rows`."""
    for name in set(_FIELD.findall(query)):
        if all(row[name] is None for row in rows):  # the engine would take such a column for text
            query = re.sub(rf"\brow\.{name}\b", "NULL", query)
    types = _column_types(query, rows) if len(rows) >= _FEWEST_ROWS else None
    file = _csv_file(rows, types) if types else None
    if not (types and file):
        yield query, {"rows": rows}
        return
    with file:
        headers = ", ".join(f"row_{name} {kind}" for name, kind in types.items())
        loading = f"LOAD WITH HEADERS ({headers}) FROM {file.name!r} ({_DIALECT})\n"
        yield _FIELD.sub(r"row_\1", query).replace(_UNWINDING, loading), {}


def _csv_file(rows: list[Row], names: Iterable[str]) -> IO[str] | None:
    """A temporary file of the rows, or None where none can be written."""
    with suppress(OSError), ExitStack() as unfinished:
        file = unfinished.enter_context(
            NamedTemporaryFile("w", prefix="scriptkb-", encoding="utf-8", newline="")
        )
        columns = (map(itemgetter(name), rows) for name in names)
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(zip(*columns, strict=True))
        file.flush()
        unfinished.pop_all()
        return file
    return None


def _column_types(query: str, rows: list[Row]) -> dict[str, str] | None:
    """None unless CSV can carry every value. It has no lists or bytes, and reads "" as null."""
    if _UNWINDING not in query:
        return None
    types = {}
    for name in dict.fromkeys(_FIELD.findall(query)):
        values = [row[name] for row in rows]
        kind, *others = set(map(type, values))
        if others or kind not in _TYPES or "" in values:
            return None
        types[name] = _TYPES[kind]
    return types
