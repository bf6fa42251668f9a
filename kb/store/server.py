"""Neo4j, through its official driver."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, Self
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions, graph

from kb.cypher import query
from kb.errors import QueryError, StoreError, TransientStoreError
from kb.store.contents import own_ids, read_all, replace_in_place
from kb.store.driver import Batch, Mode, OvertakenError, Row


class ServerDriver:
    """Neo4j shows a commit to readers piece by piece, so a counter is odd while one is applied.

    A read counts only if the counter was even before it and is the same after it.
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
        with self._named_errors(), self._session(mode) as session:
            if mode == "create":
                self._set_up(session)
            self._transaction = session.begin_transaction()
            self._meta: Row | None = None
            if mode == "read":
                with self._undisturbed(session):
                    yield
            else:
                yield

    def meta(self) -> Row | None:
        return self._meta or next(iter(self.run(query("meta"), {})), None)

    def upgrade_layout(self, from_format: int) -> None:
        """Neo4j needs no property declared."""

    def commit(self) -> None:
        with self._session("write") as aside:
            counter = aside.run(query("schema_neo4j_commit_begins")).value()[0]
            self._transaction.commit()
            with suppress(exceptions.GqlError):  # the work is stored, and a reader can do this
                aside.run(query("schema_neo4j_commit_ends"), counter=counter).consume()

    def run(self, query: str, parameters: Row) -> list[Row]:
        return list(_rows(self._transaction.run(query, parameters)))

    def run_each(self, query: str, rows: list[Any]) -> None:
        self._transaction.run(query, rows=rows).consume()

    def stream(self, query: str) -> Iterator[Row]:
        return _rows(self._transaction.run(query))

    def contents(self) -> Iterator[Batch]:
        return read_all(self, own_ids(self))

    def replace_contents(self, batches: Iterable[Batch]) -> None:
        replace_in_place(self, batches)

    def run_untrusted(self, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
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
        """Closing it rolls back what was not committed."""
        session = self._driver.session(
            database=self._database,
            default_access_mode=neo4j.READ_ACCESS if mode == "read" else neo4j.WRITE_ACCESS,
            bookmark_manager=self._driver.execute_query_bookmark_manager,
        )
        try:
            yield session
        except KeyboardInterrupt:
            self._driver.close()  # a rollback would wait for the query; hanging up doesn't
            raise
        finally:
            with suppress(Exception):  # the server rolls back for a connection that broke
                session.close()

    @contextmanager
    def _undisturbed(self, session: neo4j.Session) -> Iterator[None]:
        before = self._transaction.run(query("schema_neo4j_version")).data()
        self._meta = before[0] if before else None
        if self._meta and self._meta["commits"] % 2:
            self._wait_for_commit(self._meta["commits"])
            raise OvertakenError
        try:
            yield
        except QueryError:
            raise
        except Exception as error:  # what a half-seen write causes is no answer
            self._transaction.close()
            if session.run(query("schema_neo4j_version")).data() != before:
                raise OvertakenError from error
            raise
        if self._transaction.run(query("schema_neo4j_version")).data() != before:
            raise OvertakenError

    def _wait_for_commit(self, counter: int) -> None:
        """Its writer may have been killed, so whoever gets the writers' lock next ends it."""
        with self._session("write") as session:
            waiting = session.begin_transaction()
            waiting.run(query("schema_neo4j_wait_for_writer")).consume()
            waiting.run(query("schema_neo4j_commit_ends"), counter=counter).consume()
            waiting.commit()

    def _set_up(self, session: neo4j.Session) -> None:
        # In this order, since another process may be setting up too.
        in_use = sorted(session.run(query("schema_neo4j_labels_in_use")).value())
        if session.run(query("meta")).data():
            return
        if in_use:
            raise StoreError(
                f"The Neo4j database at {self.name} already has nodes labelled "
                f"{', '.join(in_use)} that are not scriptkb's. Use another database."
            )
        for statement in query("schema_neo4j").split(";"):
            session.run(statement).consume()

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
            kind = TransientStoreError if error.is_retryable() else StoreError
            raise kind(f"Neo4j at {self.name} failed: {error.message}") from error
        except exceptions.DriverError as error:
            timed_out = "time" in str(error).lower()
            kind = TransientStoreError if error.is_retryable() and not timed_out else StoreError
            raise kind(
                f"Neo4j can't be reached at {self.name}. Check the address and that the server "
                f"runs. ({str(error).splitlines()[0].rstrip(':')})"
            ) from error


def _rows(result: neo4j.Result) -> Iterator[Row]:
    columns = result.keys()
    return (dict(zip(columns, record, strict=True)) for record in result)


def _plain(value: Any) -> Any:
    if isinstance(value, graph.Path):
        nodes, relationships = list(value.nodes), list(value.relationships)
        return {"nodes": _plain(nodes), "relationships": _plain(relationships)}
    if isinstance(value, graph.Entity | dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.to_native() if hasattr(value, "to_native") else value
