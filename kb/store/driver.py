"""What the store needs of a database, and the reading and writing of whole tables on any."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any, Literal, Protocol, TypeVar

from kb.store.schema import Table, tables

Row = dict[str, Any]
Batch = tuple[Table, list[Row]]
Mode = Literal["read", "write", "create", "private"]


class Queries(Protocol):
    def run(self, query: str, parameters: Row) -> list[Row]: ...

    def run_each(self, query: str, rows: list[Any]) -> None:
        """Run a query that unwinds `$rows`."""

    def stream(self, query: str) -> Iterator[Row]: ...


class Driver(Protocol):
    name: str  # safe to print

    @property
    def queries(self) -> Queries:
        """Those of the open transaction."""

    def transaction(self, mode: Mode) -> AbstractContextManager[None]:
        """Rolled back unless `commit` is called. "create" sets up the schema if there is none.

        "private" migrates an embedded store that can't be written: only this driver's later
        reads see what it commits.

        A read that may have met another's commit raises `OvertakenError`.
        """

    def meta(self) -> Row | None:
        """The store's format, and a `generation` that changes with every write."""

    def upgrade_layout(self, from_format: int) -> None:
        """Within a write, give an older store today's layout. New properties start as null."""

    def commit(self) -> None: ...

    def run_untrusted(self, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
        """Within a reading transaction, the first rows of a user's query, as plain values."""

    def contents(self) -> Iterator[Batch]:
        """All that is scriptkb's, nodes first."""

    def replace_contents(self, batches: Iterable[Batch]) -> None: ...

    def close(self) -> None: ...


class OvertakenError(Exception):
    """The work must start over: a commit came in mid-read, or a write must be made in stages."""


_ROWS_IN_BATCH = 20_000
_MODELS_IN_BATCH = 20

Item = TypeVar("Item")


def in_batches(table: Table, rows: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(rows)
    size = _MODELS_IN_BATCH if _is_bulky(table) else _ROWS_IN_BATCH
    while batch := list(islice(remaining, size)):
        yield batch


def read_all(database: Queries) -> Iterator[Batch]:
    for table in tables().values():
        for rows in in_batches(table, _rows(database, table)):
            yield table, rows


def insert(database: Queries, table: Table, rows: list[Row]) -> None:
    database.run_each(table.query("create_links" if table.is_link else "create_nodes"), rows)


def replace_in_place(database: Queries, batches: Iterable[Batch]) -> None:
    """Nodes that live on are updated, so that links which users made to them last."""
    unmet: dict[str, set[str]] = {}  # the stored ids that no batch has had so far, by label
    for table in tables().values():
        if table.is_link:
            database.run(table.query("delete_links"), {})
        else:
            unmet[table.name] = _ids(database, table)
    for table, rows in batches:
        if old := unmet.get(table.name):
            known = [row for row in rows if row["id"] in old]
            rows = [row for row in rows if row["id"] not in old]
            database.run_each(table.query("update_nodes"), known)
            old.difference_update(row["id"] for row in known)
        insert(database, table, rows)
    for label, ids in unmet.items():
        for gone in in_batches(tables()[label], ids):
            database.run_each(tables()[label].query("delete_nodes"), gone)


def _rows(database: Queries, table: Table) -> Iterator[Row]:
    if not _is_bulky(table):
        yield from database.stream(table.query("links" if table.is_link else "nodes"))
        return
    for batch in in_batches(table, sorted(_ids(database, table))):
        yield from database.run(table.query("nodes_by_id"), {"rows": batch})


def _ids(database: Queries, table: Table) -> set[str]:
    return {row["id"] for row in database.stream(table.query("ids"))}


def _is_bulky(table: Table) -> bool:
    return "BLOB" in table.properties.values()
