"""All that a store holds, table by table: for dumps, and for rewriting a file."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from kb.store.driver import Batch, Queries, Row
from kb.store.schema import Table, tables

# The `Model` nodes that belong to no scenario.
GENERAL_RANKER, GIVEN_ORDERS = "general-ranker", "given-orders"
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
