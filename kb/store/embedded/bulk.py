"""How many rows get into the engine: through CSV files, which it reads faster than parameters."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from tempfile import NamedTemporaryFile
from typing import IO, Any

from kb.store.driver import Columns

FIELD = re.compile(r"\brow\.(\w+)")
UNWINDING = "UNWIND $rows AS row\n"

_FEWEST_ROWS = 200
_TYPES = {str: "STRING", int: "INT64", float: "DOUBLE", bool: "BOOLEAN"}
_DIALECT = """file_format='csv', header=false, auto_detect=false, escape='"'"""
_MATCH = re.compile(r"MATCH \((\w+):\w+ \{id: (row_\w+)\}\)\n")
_CREATE = re.compile(
    r"CREATE (?:\((?P<source>\w+)\)-\[:(?P<link>\w+)(?: \{(?P<of_link>[^}]*)\})?\]->)?"
    r"\((?:(?P<target>\w+)|:(?P<label>\w+) \{(?P<of_node>[^}]*)\})\)\s*"
)
_PROPERTY = re.compile(r"(\w+): ([^,\s]+)")


def with_nulls(query: str, columns: Columns) -> str:
    """Return the query with NULL for each column of nulls, which the engine would take for text."""
    return FIELD.sub(
        lambda field: "NULL" if all(value is None for value in columns[field[1]]) else field[0],
        query,
    )


@dataclass(frozen=True)
class Load:
    """A load is a query that takes its rows from CSV files, whose columns have these types."""

    query: str  # as it is written for `$rows`
    headers: str
    has_line_breaks: bool  # the engine can then not split a file between its threads

    def statement(self, files: list[IO[bytes]]) -> str:
        """Return the query as it reads these files."""
        return self._reading(files) + self._body

    def copies(self, files: list[IO[bytes]]) -> list[str]:
        """Return the `COPY` statements that do the query's work, or none if they can't.

        The query may match nodes by id, and then create a node, a relationship, or a
        relationship to a new node. Unlike MATCH, `COPY` fails if a node is missing.
        """
        ids = dict(_MATCH.findall(self._body))
        if not (made := _CREATE.fullmatch(_MATCH.sub("", self._body))):
            return []

        def copy(table: str, ends: list[str], properties: dict[str, str]) -> str:
            given = {name: value for name, value in properties.items() if value != "NULL"}
            values = (f"{value} AS c{n}" for n, value in enumerate([*ends, *given.values()]))
            rows = f"{self._reading(files)}RETURN {', '.join(values)}"
            return f"COPY {table}({', '.join(given)}) FROM ({rows})"

        of_node, of_link = (dict(_PROPERTY.findall(made[p] or "")) for p in ("of_node", "of_link"))
        statements = [copy(made["label"], [], of_node)] if made["label"] else []
        if made["link"]:
            ends = [ids[made["source"]], of_node.get("id") or ids[made["target"]]]
            statements.append(copy(made["link"], ends, of_link))
        return statements

    @property
    def _body(self) -> str:
        return FIELD.sub(r"row_\1", self.query.partition(UNWINDING)[2])

    def _reading(self, files: list[IO[bytes]]) -> str:
        options = f"{_DIALECT}, parallel={not self.has_line_breaks}"
        return f"LOAD WITH HEADERS ({self.headers}) FROM {[f.name for f in files]} ({options})\n"


def as_file(query: str, columns: Columns) -> tuple[Load, IO[bytes]] | None:
    """Return a temporary file of the rows and how to load it, unless parameters must carry them.

    CSV has no lists or bytes, and the engine reads "" as null.
    """
    if UNWINDING not in query:
        return None
    headers, cells = [], []
    for name in dict.fromkeys(FIELD.findall(query)):
        values = columns[name]
        kind, *others = set(map(type, values))
        if len(values) < _FEWEST_ROWS or others or kind not in _TYPES:
            return None
        if kind is str and not all(values):
            return None
        headers.append(f"row_{name} {_TYPES[kind]}")
        cells.append(_escaped(values) if kind is str else _spelt(values))
    text = '"\n"'.join(map('","'.join, zip(*cells, strict=True)))
    has_line_breaks = "\r" in text or text.count("\n") >= len(cells[0])
    with suppress(OSError), ExitStack() as unfinished:
        file = unfinished.enter_context(NamedTemporaryFile(prefix="scriptkb-"))
        file.write(f'"{text}"\n'.encode())
        file.flush()
        unfinished.pop_all()
        return Load(query, ", ".join(headers), has_line_breaks), file
    return None


def _escaped(texts: Sequence[str]) -> Sequence[str]:
    return [text.replace('"', '""') for text in texts] if '"' in "".join(texts) else texts


def _spelt(numbers: Sequence[Any]) -> Sequence[str]:
    """Return numbers as text. A column has few different ones, so each is spelt once."""
    return list(map({number: str(number) for number in set(numbers)}.__getitem__, numbers))
