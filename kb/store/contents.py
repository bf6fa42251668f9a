"""All that a store holds, table by table: for dumps, and for rewriting a file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from kb.cypher import query
from kb.store.driver import Batch, Queries, Row
from kb.store.schema import Table, tables

# The `Model` nodes that belong to no scenario.
GENERAL_RANKER, GIVEN_ORDERS = "general-ranker", "given-orders"
_ROWS_IN_BATCH = 20_000
_MODELS_IN_BATCH = 20

Item = TypeVar("Item")
Ids = dict[str, set[str]]  # by label


def in_batches(table: Table, rows: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(rows)
    size = _MODELS_IN_BATCH if _is_bulky(table) else _ROWS_IN_BATCH
    while batch := list(islice(remaining, size)):
        yield batch


def read_all(database: Queries, own: Ids | None = None) -> Iterator[Batch]:
    """With `own`, only those nodes and the relationships among them."""
    for table in tables().values():
        for rows in in_batches(table, _rows(database, table, own)):
            yield table, rows


def insert(database: Queries, table: Table, rows: list[Row]) -> None:
    database.run_each(table.query("create_links" if table.is_link else "create_nodes"), rows)


def own_ids(database: Queries) -> Ids:
    """In a database that others use too, ours is what hangs from our scenarios.

    The first relationship that the schema declares into a label is the one it hangs by.
    """
    own = {"Scenario": {row["id"] for row in database.run(query("scenarios"), {})}}
    models = own["Scenario"] | {GENERAL_RANKER, GIVEN_ORDERS}
    stored = (row["id"] for row in database.stream(tables()["Model"].query("ids")))
    own["Model"] = {id for id in stored if _is_among(id, models)}
    for table in tables().values():
        if table.is_link and table.target not in own:
            own[table.target] = _targets(database, table, own[table.source])
    return own


def replace_in_place(database: Queries, batches: Iterable[Batch]) -> None:
    """Nodes that live on are updated, so that links which users made to them last."""
    own = own_ids(database)
    for table in tables().values():
        if table.is_link:
            for links in in_batches(table, list(_rows(database, table, own))):
                database.run_each(table.query("delete_links"), links)
    kept: Ids = defaultdict(set)
    for table, rows in batches:
        if old := own.get(table.name):
            known = [row for row in rows if row["id"] in old]
            database.run_each(table.query("update_nodes"), known)
            kept[table.name].update(row["id"] for row in known)
            rows = [row for row in rows if row["id"] not in old]
        insert(database, table, rows)
    for label, ids in own.items():
        for gone in in_batches(tables()[label], ids - kept[label]):
            database.run_each(tables()[label].query("delete_nodes"), gone)


def _rows(database: Queries, table: Table, own: Ids | None) -> Iterator[Row]:
    if table.is_link:
        for row in database.stream(table.query("links")):
            if own is None or (
                _is_among(row["source_id"], own[table.source])
                and _is_among(row["target_id"], own[table.target])
            ):
                yield row
    elif own is None and not _is_bulky(table):
        yield from database.stream(table.query("nodes"))
    else:
        ids = own[table.name] if own else {r["id"] for r in database.stream(table.query("ids"))}
        for batch in in_batches(table, sorted(ids)):
            yield from database.run(table.query("nodes_by_id"), {"rows": batch})


def _targets(database: Queries, table: Table, sources: set[str]) -> set[str]:
    return {
        row["id"]
        for batch in in_batches(table, sources)
        for row in database.run(table.query("targets"), {"rows": batch})
        if isinstance(row["id"], str)
    }


def _is_among(id: object, ids: set[str]) -> bool:
    return isinstance(id, str) and id in ids  # a user's own id may be a list


def _is_bulky(table: Table) -> bool:
    return "BLOB" in table.properties.values()
