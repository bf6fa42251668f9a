"""One open LadybugDB file, with the work-arounds that the engine needs.

Whoever opens it holds the store's lock.
"""

import os
import re
import resource
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import ladybug

from kb.cypher import query
from kb.errors import QueryError, StoreError
from kb.store.dialect import with_equivalents
from kb.store.driver import Columns, Row, as_rows, in_slices
from kb.store.embedded import bulk, shelves
from kb.store.embedded.files import logs_of
from kb.store.schema import Table, declarations, tables

# A writer keeps the engine's limit, 80% of memory. Its checkpoint holds several copies of a
# whole column, so under a fixed limit a large store could never be written again.
_READER_POOL_BYTES = 512 << 20  # well within what a user's query may take
_LEAST_ROOM_BYTES, _AMPLE_ROOM_BYTES = 128 << 20, 128 << 30
# A hash index takes 3 MB for a few hundred ids. A tree has no such floor, but is rewritten whole.
_KEYED_BY_TREE = "Event", "Participant"
_UNWINDING_IDS = "UNWIND $rows AS id\n"
_MOST_IDS_APART = 5
_ROWS_AT_ONCE = 1000
# Since 0.19 the optimiser loses the order of `WITH … ORDER BY … LIMIT`.
_MISPLANNED = re.compile(r"\bWITH\b.*\bORDER\s+BY\b.*\bRETURN\b", re.IGNORECASE | re.DOTALL)


def _reservations(path: Path, read_only: bool) -> dict[str, Any]:
    """Return the options that keep the engine within this process's address space.

    The engine reserves addresses for its cache and for the largest file. Its default of 8 TB is
    slow to give back.
    """
    allowed = resource.getrlimit(resource.RLIMIT_AS)[0]
    size = sum(file.stat().st_size for file in (path, *logs_of(path)) if file.exists())
    if allowed == resource.RLIM_INFINITY:
        return {
            "buffer_pool_size": _READER_POOL_BYTES if read_only else 0,
            "max_db_size": _power_of_two(4 * size + _AMPLE_ROOM_BYTES),
        }
    # The shares leave room for the service's two readers and writer, and for the encoder.
    largest = max(size + _LEAST_ROOM_BYTES, 0 if read_only else allowed // 4)
    return {
        "buffer_pool_size": min(_READER_POOL_BYTES, allowed // 16) if read_only else allowed // 8,
        "max_db_size": _power_of_two(largest),
        "max_num_threads": min(os.cpu_count() or 1, 4),  # each reserves a stack and a heap
    }


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


class Engine:
    """An engine runs queries on one open file. It has the methods of `Queries`."""

    def __init__(self, path: Path, name: str, read_only: bool) -> None:
        self._path, self._name = path, name
        self._is_disk_full = False
        self._has_shelves: bool | None = None
        try:
            with ctrl_c_deferred():
                self._database = ladybug.Database(
                    path,
                    read_only=read_only,
                    auto_checkpoint=False,
                    # A log that ends in mid-record is a write that was killed before it committed.
                    throw_on_wal_replay_failure=False,
                    **_reservations(path, read_only),
                )
                self._connection = ladybug.Connection(self._database)
        except RuntimeError as error:
            raise StoreError(f"{name} can't be opened as a store: {error}") from error
        if not read_only:
            self.run("CALL force_checkpoint_on_close=false")  # there it could only fail unseen

    def run(self, query: str, parameters: Row | None = None) -> list[Row]:
        with ctrl_c_deferred(), self._named_errors():
            return list(_rows(self._connection, self._shelved(query, parameters), parameters))

    def run_each(self, query: str, rows: list[Any]) -> None:
        if names := bulk.FIELD.findall(query):
            self._load_batch(query, {name: [row[name] for row in rows] for name in set(names)})
        elif len(rows) <= _MOST_IDS_APART and _UNWINDING_IDS in query:
            # From a parameter the engine follows links. From a list it scans their whole table.
            for id in rows:
                one = query.replace(_UNWINDING_IDS, "").replace("{id: id}", "{id: $id}")
                self.run(one, {"id": id})
        else:
            self.run(query, {"rows": rows})

    def load(self, query: str, tables: Iterable[Columns]) -> None:
        for columns in chain.from_iterable(map(in_slices, tables)):
            self._load_batch(query, columns)

    def _load_batch(self, query: str, columns: Columns) -> None:
        query = bulk.with_nulls(query, columns)
        with bulk.from_file(query, columns, self._path) as load:
            if load:
                self.run(load.statement)
            else:
                self.run(query, {"rows": as_rows(columns)})

    def stream(self, query: str, parameters: Row | None = None) -> Iterator[Row]:
        rows = _rows(self._connection, self._shelved(query, parameters), parameters)
        while True:
            with ctrl_c_deferred(), self._named_errors():
                some = list(islice(rows, _ROWS_AT_ONCE))
            yield from some
            if len(some) < _ROWS_AT_ONCE:
                return

    def run_untrusted(self, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
        with ladybug.Connection(self._database) as connection:
            if _MISPLANNED.search(query):
                connection.execute("CALL enable_plan_optimizer=false")
            connection.execute("BEGIN TRANSACTION READ ONLY")  # a private copy is writable
            connection.set_query_timeout(max(1, round(timeout * 1000)))
            try:
                return [_plain(row) for row in islice(_rows(connection, query, parameters), limit)]
            except RuntimeError as error:
                if str(error).startswith("Interrupted"):  # the engine has no error codes
                    raise TimeoutError from error
                raise QueryError(with_equivalents(str(error), query)) from error

    def table_names(self) -> set[str]:
        return {row["name"] for row in self.run(query("schema_embedded_tables"))}

    def column_names(self, table: str) -> set[str]:
        return {row["name"] for row in self.run(query("schema_embedded_columns") % {"name": table})}

    def own_tables(self) -> list[Table]:
        """Return those of our tables and properties that the file has.

        An older format has fewer.
        """
        present, found = self.table_names(), []
        for table in tables().values():
            if table.name in present:
                columns = self.column_names(table.name)
                shared = {name: kind for name, kind in table.properties.items() if name in columns}
                found.append(replace(table, properties=shared))
        return found

    def complete_layout(self) -> None:
        """Add the tables and columns that the schema declares and the file lacks."""
        present = self.own_tables()
        names_present = self.table_names()
        for name, statement in declarations().items():
            if name not in names_present:
                has_tree = name in _KEYED_BY_TREE
                self.run(f"CALL enable_default_hash_index={not has_tree}")
                self.run(statement)
                if has_tree:
                    self.run(query("schema_embedded_tree_index") % {"name": name})
        for table in present:
            for name, kind in tables()[table.name].properties.items():
                if name not in table.properties:
                    self._add_column(table.name, name, kind)
        for name in sorted(set(shelves.COLUMNS) - self.column_names("Model")):
            self._add_column("Model", name, "BLOB")
        self._has_shelves = True

    def _add_column(self, table: str, column: str, kind: str) -> None:
        self.run(
            query("schema_embedded_add_column") % {"table": table, "column": column, "type": kind}
        )

    def _shelved(self, query: str, parameters: Row | None) -> str:
        if not shelves.concern(query):
            return query
        if self._has_shelves is None:
            self._has_shelves = self.column_names("Model").issuperset(shelves.COLUMNS)
        return shelves.reaching(query, parameters or {}) if self._has_shelves else query

    def begin(self) -> None:
        self.run("BEGIN TRANSACTION")

    def commit(self) -> None:
        """Commit, and move the log into the file, so that the file alone is the store."""
        with ctrl_c_deferred():
            self.run("COMMIT")
            self.run("CHECKPOINT")

    def close(self) -> None:
        with ctrl_c_deferred():
            if not self._database.read_only and not self._database.is_closed:
                with suppress(StoreError):  # none is open after a commit or a failed query
                    self.run("ROLLBACK")
                if self._is_disk_full:
                    discard_further_writes(logs_of(self._path))
            self._connection.close()
            self._database.close()

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        """Turn the engine's errors into ours.

        All are `RuntimeError`, so only their text differs.
        """
        try:
            yield
        except RuntimeError as error:
            if "Cannot write to file" in str(error):
                self._is_disk_full = True
                cause = "can't be written. Is the disk full?"
                raise StoreError(f"The store {self._name} {cause}") from error
            raise StoreError(f"The store {self._name} failed: {error}") from error


def _rows(
    connection: ladybug.Connection, query: str, parameters: Row | None = None
) -> Iterator[Row]:
    result = connection.execute(query, parameters)
    assert not isinstance(result, list)
    with result:
        columns = result.get_column_names()
        for row in result:
            yield dict(zip(columns, row, strict=True))


def _plain(value: Any) -> Any:
    """Return a value with its nodes and relationships as their properties, as Neo4j's come."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_NODES" in value:
        return {"nodes": _plain(value["_NODES"]), "relationships": _plain(value["_RELS"])}
    if "_LABEL" in value:
        return {key: item for key, item in value.items() if key[0] != "_" and item is not None}
    return {key: _plain(item) for key, item in value.items()}


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """Hold back a Ctrl-C until the block has ended.

    The engine loses a Ctrl-C that comes as it loads, starts a query or frees a result.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed:
            raise KeyboardInterrupt


def discard_further_writes(logs: list[Path]) -> None:
    """Send whatever the engine still writes to these logs to /dev/null.

    On closing, the engine retries a failed write to its log, and aborts if that fails too.
    """
    files = [log.stat() for log in logs if log.exists()]
    with open(os.devnull, "wb") as nowhere:
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):  # the listing's own descriptor is closed by now
                if any(os.path.samestat(os.fstat(descriptor), file) for file in files):
                    os.dup2(nowhere.fileno(), descriptor, inheritable=False)
