"""What the store needs of a database, and the reading and writing of whole tables on any."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any, Literal, Protocol, TypeVar

from kb.store.schema import Table, tables

Row = dict[str, Any]
Columns = Mapping[str, Sequence[Any]]  # the same as rows, at a fraction of the cost
Batch = tuple[Table, list[Row]]
Mode = Literal["read", "write", "create", "private"]


class Queries(Protocol):
    """This is the part of a database that runs queries within an open transaction."""

    def run(self, query: str, parameters: Row) -> list[Row]:
        """Run a query and return its rows."""

    def run_each(self, query: str, rows: list[Any]) -> None:
        """Run a query that unwinds `$rows`."""

    def load(self, query: str, tables: Iterable[Columns]) -> None:
        """Run a query that unwinds `$rows` and creates something for each, in any order."""

    def stream(self, query: str, parameters: Row | None = None) -> Iterator[Row]:
        """Yield a query's rows without holding them all in memory."""


class Driver(Protocol):
    """A driver gives `Store` the transactions of one kind of database."""

    name: str  # safe to print

    @property
    def queries(self) -> Queries:
        """Return what runs queries in the open transaction."""

    def transaction(self, mode: Mode) -> AbstractContextManager[None]:
        """Open a transaction, which is rolled back unless `commit` is called.

        "private" migrates an embedded store that can't be written: only this driver's later reads
        see what it commits.

        A read that may have met another's commit raises `OvertakenError`.
        """

    def would_keep_writer_waiting(self) -> bool:
        """Say, between transactions, whether a write that began now would wait for another's."""

    def meta(self) -> Row | None:
        """Return the store's format, and a `generation` that changes with every write."""

    def upgrade_layout(self, from_format: int) -> None:
        """Within a write, give an older store today's layout. New properties start as null."""

    def expect(self, rows: int) -> None:
        """Get ready to load this many rows, within a write that has changed nothing yet."""

    def commit(self) -> None:
        """Store what the open transaction has changed."""

    def run_untrusted(self, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
        """Return the first rows of a user's query as plain values, within an open read."""

    def contents(self) -> Iterator[Batch]:
        """Yield all that is scriptkb's, nodes first."""

    def replace_contents(self, batches: Iterable[Batch]) -> None:
        """Replace all that is scriptkb's by these batches, within the open write."""

    def close(self) -> None:
        """Let go of the file or the connection."""


class OvertakenError(Exception):
    """The work must start over: a commit came in mid-read, or a write must be made in stages."""


ROWS_IN_BATCH = 20_000
_MODELS_IN_BATCH = 20

Item = TypeVar("Item")


def in_batches(table: Table, rows: Iterable[Item]) -> Iterator[list[Item]]:
    """Yield the rows in lists that are small enough for one query on this table."""
    remaining = iter(rows)
    size = _MODELS_IN_BATCH if _is_bulky(table) else ROWS_IN_BATCH
    while batch := list(islice(remaining, size)):
        yield batch


def length_of(columns: Columns) -> int:
    """Return how many rows these columns hold."""
    return len(next(iter(columns.values())))


def in_slices(columns: Columns) -> Iterator[Columns]:
    """Yield the rows in columns of plain lists that are short enough for one query."""
    for start in range(0, length_of(columns), ROWS_IN_BATCH):
        yield {name: list(own[start : start + ROWS_IN_BATCH]) for name, own in columns.items()}


def as_rows(columns: Columns) -> list[Row]:
    """Return the rows that these columns hold."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def read_all(database: Queries) -> Iterator[Batch]:
    """Yield the rows of every table, nodes first."""
    for table in tables().values():
        for rows in in_batches(table, _rows(database, table)):
            yield table, rows


def insert(database: Queries, table: Table, rows: list[Row]) -> None:
    """Add these rows to a table."""
    database.run_each(table.query("create_links" if table.is_link else "create_nodes"), rows)


def replace_in_place(database: Queries, batches: Iterable[Batch]) -> None:
    """Make the database hold these batches and nothing else of scriptkb's.

    Nodes that live on are updated, so that links which users made to them last.
    """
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
