"""How many rows get into the engine: through CSV files, which it reads faster than parameters."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from kb.columns import as_text, values_in
from kb.store.driver import Columns, length_of
from kb.store.embedded.files import ROWS_SUFFIX

FIELD = re.compile(r"\brow\.(\w+)")
UNWINDING = "UNWIND $rows AS row\n"

_FEWEST_ROWS = 200
_SEPARATOR = "\x1f"  # between the texts of a list
# Elsewhere, all who open a file in /dev/fd share one position in it, and so miss rows.
_REOPENS_UNNAMED_FILES = sys.platform == "linux"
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

    def value(field: re.Match[str]) -> str:
        return "NULL" if all(each is None for each in values_in(columns[field[1]])) else field[0]

    return FIELD.sub(value, query)


@dataclass(frozen=True)
class Load:
    """A load is a query that takes its rows from a CSV file."""

    reading: str  # the clause that reads the file
    body: str

    @property
    def statement(self) -> str:
        return self.reading + self.body

    def copies(self) -> list[str]:
        """Return the `COPY` statements that do the query's work, or none if they can't.

        The query may match nodes by id, and then create a node, a relationship, or a
        relationship to a new node. Unlike MATCH, `COPY` fails if a node is missing.
        """
        ids = dict(_MATCH.findall(self.body))
        if not (made := _CREATE.fullmatch(_MATCH.sub("", self.body))):
            return []

        def copy(table: str, ends: list[str], properties: dict[str, str]) -> str:
            given = {name: value for name, value in properties.items() if value != "NULL"}
            values = (f"{value} AS c{n}" for n, value in enumerate([*ends, *given.values()]))
            rows = f"{self.reading}RETURN {', '.join(values)}"
            return f"COPY {table}({', '.join(given)}) FROM ({rows})"

        of_node, of_link = (dict(_PROPERTY.findall(made[p] or "")) for p in ("of_node", "of_link"))
        statements = [copy(made["label"], [], of_node)] if made["label"] else []
        if made["link"]:
            ends = [ids[made["source"]], of_node.get("id") or ids[made["target"]]]
            statements.append(copy(made["link"], ends, of_link))
        return statements


@contextmanager
def from_file(query: str, columns: Columns, store: Path) -> Iterator[Load | None]:
    """Yield the query as it reads its rows from a file, unless parameters must carry them.

    They must if the rows are few or hold bytes or nulls, or if the file can't be written.
    """
    used = {name: columns[name] for name in FIELD.findall(query)}
    if UNWINDING not in query or not used or length_of(used) < _FEWEST_ROWS:
        yield None
        return
    lists = {name: texts for name, column in used.items() if (texts := _joined(column))}
    used |= lists
    kinds = {name: set(map(type, values_in(column))) for name, column in used.items()}
    if any(len(own) > 1 or not own <= _TYPES.keys() for own in kinds.values()):
        yield None
        return
    with ExitStack() as files:
        try:
            with ExitStack() as unfinished:
                file, path = unfinished.enter_context(_private_file(store))
                has_line_breaks = _write(used, file)
                files.push(unfinished.pop_all())
        except OSError:
            yield None
            return
        headers = ", ".join(f"row_{name} {_TYPES[kind]}" for name, (kind,) in kinds.items())
        options = f"{_DIALECT}, parallel={not has_line_breaks}"  # threads split a file at lines
        reading = f"LOAD WITH HEADERS ({headers}) FROM '{path}' ({options})\n"
        if lists:
            split = {name: f"string_split(row_{name}, '{_SEPARATOR}') AS " for name in lists}
            values = (f"{split.get(name, '')}row_{name}" for name in used)
            reading += f"WITH {', '.join(values)}\n"
        yield Load(reading, FIELD.sub(r"row_\1", query.partition(UNWINDING)[2]))


def _joined(column: Sequence[Any]) -> list[str] | None:
    """Return a text for each of a column's lists of texts, if splitting would give them back."""
    if not all(isinstance(own, list) and own for own in values_in(column)):
        return None
    items = chain.from_iterable(values_in(column))
    if not all(isinstance(item, str) and item and _SEPARATOR not in item for item in items):
        return None
    return list(map(_SEPARATOR.join, column))


@contextmanager
def _private_file(store: Path) -> Iterator[tuple[IO[bytes], str]]:
    """Yield a new file, and its path as a query spells it.

    A file with no name ends with the process, however that ends. Where the engine can't read one,
    the file lies with the store's own, and the next write deletes what a kill has left.
    """
    if _REOPENS_UNNAMED_FILES:
        with TemporaryFile() as unnamed:
            yield unnamed, f"/dev/fd/{unnamed.fileno()}"
        return
    if not store.is_file():
        raise FileNotFoundError(store)  # it is a copy in memory
    path = f"{store}{ROWS_SUFFIX}"
    with open(path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as named:
        try:
            yield named, re.sub(r"['\\]", r"\\\g<0>", glob.escape(path))
        finally:
            os.unlink(path)


def _write(columns: Columns, file: IO[bytes]) -> bool:
    """Write the rows as CSV, and say whether any of their texts holds a line break."""
    line_breaks = 0
    for text in as_text(columns.values(), _spelt, "", "\n"):
        line_breaks += text.count("\n") + ("\r" in text)
        file.write(text.encode())
    file.flush()
    return line_breaks > length_of(columns)


def _spelt(values: Sequence[Any]) -> Iterable[str]:
    if not isinstance(values[0], str):  # A column has few different numbers, so each is spelt once.
        return map({number: str(number) for number in set(values)}.__getitem__, values)
    if '"' in "".join(values):
        values = [text.replace('"', '""') for text in values]
    return [f'"{text}"' for text in values]
