"""LadybugDB: one file, no server."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import ladybug

from kb.cypher import query
from kb.errors import NoStoreError, QueryError, StoreError
from kb.store.driver import Mode, Row
from kb.store.locking import StoreLock

# Since 0.19 the optimiser loses the order of `WITH … ORDER BY … LIMIT`.
_MISPLANNED = re.compile(r"\bWITH\b.*\bORDER\s+BY\b.*\bRETURN\b", re.IGNORECASE | re.DOTALL)


class EmbeddedDriver:
    """Between transactions it holds no lock, so a long-lived reader never blocks a writer."""

    isolates_readers = True

    def __init__(self, path: str) -> None:
        self.name = path
        self._path = Path(path).expanduser().resolve()
        self._lock = StoreLock(self._path)
        self._database: ladybug.Database | None = None
        self._opened_at: object = None  # the state of the file that the open database has seen

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[None]:
        try:
            if self._path.is_dir():
                raise StoreError(f"{self.name} is a folder. A store is a file, such as scripts.kb.")
            if mode == "create":
                self._path.parent.mkdir(parents=True, exist_ok=True)
            elif not self._path.exists():
                raise NoStoreError(self.name)
            with self._reading() if mode == "read" else self._writing(mode == "create"):
                yield
        except OSError as error:
            raise StoreError(f"The store {self.name} can't be used: {error}") from error

    def commit(self) -> None:
        self.run("COMMIT", {})

    def run(self, query: str, parameters: Row) -> list[Row]:
        try:
            return _rows(self._connection, query, parameters)
        except RuntimeError as error:
            raise StoreError(f"The store {self.name} failed: {error}") from error

    def run_untrusted(self, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
        assert self._database is not None
        with ladybug.Connection(self._database) as connection:
            if _MISPLANNED.search(query):
                connection.execute("CALL enable_plan_optimizer=false")
            connection.set_query_timeout(max(1, round(timeout * 1000)))
            try:
                return [_plain(row) for row in _rows(connection, query, parameters, limit)]
            except RuntimeError as error:
                if str(error).startswith("Interrupted"):
                    raise TimeoutError from error
                raise QueryError(str(error)) from error

    def close(self) -> None:
        database, self._database = self._database, None
        if database is not None:
            self._connection.close()
            database.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        while True:
            with self._lock.reading() as token:
                status = self._path.stat()
                state = token, status.st_ino, status.st_size, status.st_mtime_ns
                if self._database is not None and state == self._opened_at:
                    yield
                    return
                if not self._was_interrupted():
                    self._open(read_only=True)
                    self._check_tables(create=False)
                    self._opened_at = state
                    yield
                    return
            self._recover()

    @contextmanager
    def _writing(self, create: bool) -> Iterator[None]:
        with self._lock.writing():
            self._open(read_only=False)
            try:
                self.run("BEGIN TRANSACTION", {})
                self._check_tables(create)
                yield
            finally:
                with suppress(StoreError):  # none is open after a commit or a failed query
                    self.run("ROLLBACK", {})
                self.close()

    def _was_interrupted(self) -> bool:
        logs = (f"{self._path}{suffix}" for suffix in (".wal", ".wal.checkpoint", ".shadow"))
        return any(os.path.exists(log) and os.path.getsize(log) for log in logs)

    def _recover(self) -> None:
        """Only a writer can replay the log that a killed process left."""
        with self._lock.writing():
            self._open(read_only=False)
            try:
                self.run("CHECKPOINT", {})
            finally:
                self.close()
            if self._was_interrupted():
                raise StoreError(f"The store {self.name} can't finish its interrupted write.")

    def _open(self, read_only: bool) -> None:
        self.close()
        self._opened_at = None
        try:
            # A log that ends in mid-record is a write that was killed before it committed.
            database = ladybug.Database(
                self._path, read_only=read_only, throw_on_wal_replay_failure=False
            )
            self._connection = ladybug.Connection(database)
        except RuntimeError as error:
            raise StoreError(f"{self.name} can't be opened as a store: {error}") from error
        self._database = database

    def _check_tables(self, create: bool) -> None:
        tables = {row["name"] for row in self.run(query("schema_embedded_tables"), {})}
        if tables and not tables >= {"Meta", "Scenario"}:
            raise StoreError(f"{self.name} is a LadybugDB database, but not a scriptkb store.")
        if not tables and not create:
            raise NoStoreError(self.name)
        if not tables:
            for statement in query("schema_embedded").split(";"):
                self.run(statement, {})


def _rows(
    connection: ladybug.Connection, query: str, parameters: Row, limit: int | None = None
) -> list[Row]:
    result = connection.execute(query, parameters)
    assert not isinstance(result, list)
    with result:
        columns = result.get_column_names()
        rows = result.get_all() if limit is None else result.get_n(limit)
        return [dict(zip(columns, row, strict=True)) for row in rows]


def _plain(value: Any) -> Any:
    """Nodes and relationships as their properties, as Neo4j's come."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_NODES" in value:
        return {"nodes": _plain(value["_NODES"]), "relationships": _plain(value["_RELS"])}
    if "_LABEL" in value:
        return {key: item for key, item in value.items() if key[0] != "_" and item is not None}
    return {key: _plain(item) for key, item in value.items()}
