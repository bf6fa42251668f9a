"""The transactions on Neo4j, through its official driver."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, Self
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions, graph

from kb.cypher import query
from kb.errors import KBError, QueryError, StoreError, TransientStoreError
from kb.store.driver import (
    Batch,
    Columns,
    Mode,
    OvertakenError,
    Row,
    as_rows,
    in_slices,
    read_all,
    replace_in_place,
)
from kb.store.migrations import FORMAT
from kb.store.neo4j.bulk import in_bulk
from kb.store.neo4j.staging import Staging, deletions_counted, is_change, is_out_of_memory, rows_of
from kb.store.neo4j.views import View, in_view, labels

# A write of more rows is staged, which is slower. So is one that the server has no memory for.
_MOST_ROWS_UNSTAGED = 100_000
_SECONDS_BETWEEN_EDITS = 1  # how often other people's commits may empty the store's cache
_SECONDS_FOR_FIRST_ANSWER = 2  # a wrong address looks like a server that is down
_SECONDS_BETWEEN_LOOKS = 0.2  # at a large write that is being waited for
_READ_ONLY = {
    "Neo.ClientError.General.ForbiddenOnReadOnlyDatabase",
    "Neo.ClientError.General.WriteOnReadOnlyAccessDatabase",
}


class ServerDriver:
    """This `Driver` runs the product's queries on the nodes that are scriptkb's.

    Neo4j shows a commit to readers piece by piece. But each query ends with a bookmark that covers
    every commit begun by then, and the next query waits until those are whole. So a read has seen
    one state if the store's version is the same before it and after that wait.
    """

    def __init__(self, address: str) -> None:
        if "@" in address:
            raise StoreError(
                "Leave the user and password out of the Neo4j address. "
                "Set NEO4J_USERNAME and NEO4J_PASSWORD instead."
            )
        self.name = address.partition("?")[0]
        self._username = os.environ.get("NEO4J_USERNAME") or "neo4j"
        self._database = os.environ.get("NEO4J_DATABASE") or None
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._has_answered = False
        self._first_answer_due = time.monotonic() + _SECONDS_FOR_FIRST_ANSWER
        self._version: Row | None = None  # at the start of the open transaction
        self._noticed: tuple[object, frozenset[str]] = None, frozenset()  # generation and bookmarks
        self._next_notice = 0.0
        self._unsettleable: str | None = None  # a staged write that this account failed to settle
        self._transaction: neo4j.Transaction | None = None  # a read has none
        self._staging: Staging | None = None
        self._stages_next_write = False
        password = os.environ.get("NEO4J_PASSWORD")
        try:
            urlsplit(address).port  # noqa: B018  (raises for a port that is no number)
            self._driver = neo4j.GraphDatabase.driver(
                address,
                auth=(self._username, password) if password else None,
                connection_timeout=4,
                connection_acquisition_timeout=6,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise StoreError(f"{self.name} is no Neo4j address: {error}") from error

    @property
    def queries(self) -> Self:
        return self

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[None]:
        self._transaction = self._staging = None
        guarded = self._reading() if mode == "read" else self._writing(mode)
        with self._named_errors(), self._session(mode) as self._open_session, guarded:
            try:
                yield
            except Exception as error:
                # After a Ctrl-C in mid-message, the driver's own tidying may fail and hide it.
                if isinstance(error.__context__, KeyboardInterrupt):
                    raise error.__context__ from None
                raise

    def would_keep_writer_waiting(self) -> bool:
        with self._named_errors():
            return self._has_writers()

    def meta(self) -> Row | None:
        if self._transaction:
            return next(rows_of(self._transaction.run(query("meta"))), None)
        return self._version and self._version | {"generation": str(self._noticed)}

    def upgrade_layout(self, from_format: int) -> None:
        """Add the marks that format 1 lacks. Neo4j needs no property declared."""
        if from_format == 1:
            self._begin_staging().mark_format_1()

    def expect(self, rows: int) -> None:
        """Stage a large write from its start, and not after a first attempt has failed."""
        if rows > _MOST_ROWS_UNSTAGED and not self._staging:
            self._stages_next_write = True
            raise OvertakenError

    def commit(self) -> None:
        assert self._transaction is not None
        if self._staging:
            self._staging.mark_committed()
        self._transaction.commit()

    def run(self, query: str, parameters: Row) -> list[Row]:
        if self._transaction and "(m:Meta " in query:  # it changes with the commit, staged or not
            return list(rows_of(self._transaction.run(query, parameters)))
        if not is_change(query):
            return list(rows_of(self._read(query, parameters)))
        if self._staging:
            self._staging.change(query, parameters)
        else:
            self._change_unstaged(query, parameters)
        return []

    def run_each(self, query: str, rows: list[Any]) -> None:
        self.run(query, {"rows": rows})

    def load(self, query: str, tables: Iterable[Columns]) -> None:
        for table in tables:
            for columns in in_slices(table):
                self.run_each(query, as_rows(columns))

    def stream(self, query: str, parameters: Row | None = None) -> Iterator[Row]:
        return rows_of(self._read(query, parameters or {}))

    def contents(self) -> Iterator[Batch]:
        return read_all(self)

    def replace_contents(self, batches: Iterable[Batch]) -> None:
        replace_in_place(self, batches)

    def run_untrusted(self, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
        self._has_read = True
        self._wait_until_settled(timeout)
        started = time.monotonic()
        # Never committed. The driver's read mode is no access control, so the plan is asked too.
        with self._session("read") as session:
            transaction = session.begin_transaction(timeout=timeout)
            try:
                if transaction.run(f"EXPLAIN {query}", parameters).consume().query_type != "r":
                    raise QueryError("This query would change the store. Only reading is allowed.")
                records = islice(transaction.run(query, parameters), limit)
                return [_plain(dict(row)) for row in records]
            except exceptions.Neo4jError as error:
                if time.monotonic() - started >= timeout:
                    raise TimeoutError from error
                raise QueryError(error.message or str(error)) from error

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def _session(self, mode: Mode) -> Iterator[neo4j.Session]:
        """Yield a session, and then roll back what it has not committed."""
        session = self._driver.session(
            database=self._database,
            default_access_mode=neo4j.READ_ACCESS if mode == "read" else neo4j.WRITE_ACCESS,
            bookmark_manager=self._bookmarks,
        )
        try:
            yield session
        except KeyboardInterrupt:
            self._driver.close()  # a rollback would wait for the query; hanging up doesn't
            raise
        finally:
            with suppress(Exception):  # the server rolls back for a connection that broke
                session.close()

    def _read(self, text: str, parameters: Row) -> neo4j.Result:
        if self._staging:
            return self._staging.read(text, parameters)
        if self._transaction:
            return self._transaction.run(*in_bulk(in_view(text, View.SETTLED), parameters))
        self._has_read = True
        return self._open_session.run(in_view(text, _view_of(self._version)), parameters)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        self._version, self._has_read = self._stored_version(), False
        if self._settle_abandoned_write():
            self._version = self._stored_version()
        bookmarks = self._last_bookmarks()
        self._notice(bookmarks)
        try:
            yield
        except QueryError:
            raise
        except Exception as error:  # what a half-seen write causes is no answer
            if self._has_read and not is_out_of_memory(error):
                self._check_undisturbed(bookmarks)
            is_unforeseen = not isinstance(error, KBError | exceptions.GqlError)
            if is_unforeseen and self._noticed[1] != bookmarks:
                self._next_notice = 0  # the cache may be at odds with an edit not yet noticed
                raise OvertakenError from error
            raise
        if self._has_read:
            self._check_undisturbed(bookmarks)

    def _notice(self, bookmarks: frozenset[str]) -> None:
        """Start a new generation at once for a write of ours, and at intervals for others."""
        generation = self._version and self._version["generation"]
        if generation != self._noticed[0]:
            self._noticed = generation, bookmarks
        elif bookmarks != self._noticed[1] and time.monotonic() >= self._next_notice:
            self._noticed = generation, bookmarks
            self._next_notice = time.monotonic() + _SECONDS_BETWEEN_EDITS

    def _check_undisturbed(self, bookmarks: frozenset[str]) -> None:
        version = self._stored_version()
        if self._last_bookmarks() != bookmarks:  # somebody has committed, and is now waited for
            version = self._stored_version()
        if version != self._version:
            if _is_staged(self._version):
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            raise OvertakenError

    def _stored_version(self) -> Row | None:
        rows = self._open_session.run(query("schema_neo4j_version")).data()
        self._has_answered = True
        return rows[0] if rows else None

    def _last_bookmarks(self) -> frozenset[str]:
        return frozenset(self._bookmarks.get_bookmarks())

    def _wait_until_settled(self, timeout: float) -> None:
        """Wait out a staged write, since a user's query has no view to hide it behind."""
        if not _is_staged(self._version):
            return
        deadline = time.monotonic() + timeout
        while _is_staged(self._stored_version()) and not self._settle_abandoned_write():
            if time.monotonic() > deadline:
                raise QueryError(
                    "A large write is under way or was interrupted, so a query would see part of "
                    "it. Try again later, or run any command with an account that may write."
                )
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        raise OvertakenError

    def _has_writers(self) -> bool:
        with self._session("write") as leader:
            return bool(leader.run(query("schema_neo4j_writers")).value()[0])

    def _settle_abandoned_write(self) -> bool:
        """Tidy up after a writer that is gone, if this account may. No answer depends on it."""
        if not self._version or self._version["staged"] in (None, self._unsettleable):
            return False
        try:
            if self._has_writers():
                return False
            self._settle()
        except (exceptions.GqlError, TransientStoreError):
            self._unsettleable = self._version["staged"]
            return False
        return True

    @contextmanager
    def _writing(self, mode: Mode) -> Iterator[None]:
        is_staged, self._stages_next_write = self._stages_next_write, False
        self._rows_left = _MOST_ROWS_UNSTAGED
        version = self._version = self._stored_version()
        if version is None and mode == "create":
            self._refuse_labels_in_use()
        if version["format"] < FORMAT if version else mode == "create":
            self._create_schema()
        try:
            with self._lock(is_long=is_staged or _view_of(version) is not View.SETTLED) as locked:
                self._transaction = locked
                Staging(self._open_session, locked).settle()
                if is_staged:
                    self._begin_staging()
                yield
        except exceptions.Neo4jError as error:
            # A constraint fails on the id of a node that has lost its label. Staging frees the id.
            if self._staging or not (
                is_out_of_memory(error) or isinstance(error, exceptions.ConstraintError)
            ):
                raise
            self._stages_next_write = True
            raise OvertakenError from error
        finally:
            if self._staging and not isinstance(sys.exception(), KeyboardInterrupt):
                with suppress(exceptions.GqlError, TransientStoreError):  # the next command can
                    self._settle()

    @contextmanager
    def _lock(self, is_long: bool) -> Iterator[neo4j.Transaction]:
        """Yield a transaction that holds the writers' lock. A long one has no time limit."""
        with self._session("write") as session:
            locked = session.begin_transaction({"scriptkb": "writer"}, 0 if is_long else None)
            locked.run(query("schema_neo4j_lock")).consume()
            yield locked

    def _change_unstaged(self, text: str, parameters: Row) -> None:
        assert self._transaction is not None
        rows = len(parameters.get("rows", "1"))
        if counting := deletions_counted(text):
            limited = parameters | {"most": self._rows_left + 1}
            rows = self._transaction.run(*in_bulk(counting, limited)).value()[0]
        self._rows_left -= rows
        if self._rows_left < 0:
            self._stages_next_write = True
            raise OvertakenError
        if rows:
            self._transaction.run(*in_bulk(in_view(text, View.SETTLED), parameters)).consume()

    def _begin_staging(self) -> Staging:
        assert self._transaction is not None
        if self._staging is None:
            self._staging = Staging(self._open_session, self._transaction)
            self._staging.begin()
        return self._staging

    def _settle(self) -> None:
        with self._lock(is_long=True) as locked, self._session("write") as session:
            Staging(session, locked).settle()

    def _refuse_labels_in_use(self) -> None:
        # In this order, since another process may be setting up too.
        in_use = sorted(self._open_session.run(query("schema_neo4j_labels_in_use")).value())
        if in_use and self._stored_version() is None:
            raise StoreError(
                f"The Neo4j database at {self.name} already has nodes labelled "
                f"{', '.join(in_use)} that are not scriptkb's. Use another database."
            )

    def _create_schema(self) -> None:
        """Create constraints before the write, since they would wait for an open transaction."""
        statements = [
            statement % {"label": label, "name": label.lower()}
            for label in labels()
            for statement in query("schema_neo4j_label").split(";")
        ]
        for statement in statements + query("schema_neo4j").split(";"):
            self._open_session.run(statement).consume()

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthError as error:
            raise StoreError(
                f"Neo4j at {self.name} refused the password for user {self._username!r}. "
                "Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from error
        except exceptions.IncompleteCommit as error:
            raise StoreError(
                f"The connection to Neo4j at {self.name} broke during a commit. The work was "
                "stored whole or not at all. It is safe to run the command again."
            ) from error
        except exceptions.Neo4jError as error:
            if error.code == "Neo.ClientError.Database.DatabaseNotFound":
                raise StoreError(
                    f"Neo4j at {self.name} has no database {self._database!r}. "
                    "Check NEO4J_DATABASE."
                ) from error
            if is_out_of_memory(error):
                raise StoreError(
                    f"Neo4j at {self.name} has too little memory for this: {error.message}"
                ) from error
            may_pass = error.is_retryable() and error.code not in _READ_ONLY
            kind = TransientStoreError if may_pass else StoreError
            raise kind(f"Neo4j at {self.name} failed: {error.message}") from error
        except exceptions.DriverError as error:
            # A cluster without a leader answers, but expires the session.
            is_there = self._has_answered or isinstance(error, exceptions.SessionExpired)
            may_pass = is_there or time.monotonic() < self._first_answer_due
            kind = TransientStoreError if may_pass and error.is_retryable() else StoreError
            raise kind(
                f"Neo4j can't be reached at {self.name}. Check the address and that the server "
                f"runs. ({str(error).splitlines()[0].rstrip(':')})"
            ) from error


def _is_staged(version: Row | None) -> bool:
    return bool(version and version["staged"])


def _view_of(version: Row | None) -> View:
    if version and version["format"] == 1:
        return View.FORMAT_1
    if version and version["staged"]:
        return View.AFTER if version["is_committed"] else View.BEFORE
    return View.SETTLED


def _plain(value: Any) -> Any:
    if isinstance(value, graph.Path):
        nodes, relationships = list(value.nodes), list(value.relationships)
        return {"nodes": _plain(nodes), "relationships": _plain(relationships)}
    if isinstance(value, graph.Entity | dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.to_native() if hasattr(value, "to_native") else value
