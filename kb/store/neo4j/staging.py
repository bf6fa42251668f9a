"""A write that is too large for one Neo4j transaction, and is all or nothing even so.

1. It is staged, in many small transactions that leave the old graph in place. A new node has its
   mark but not yet its label. What is deleted is only flagged, and new values lie beside the old.
2. One small transaction commits it, by saying so on the `ScriptkbWrite` node.
3. It is settled: the staged changes become plain ones, or are dropped if there was no commit.
   Settling can be repeated, so whoever next holds the writers' lock ends what a killed writer left.

At any moment a view of `views.py` shows the whole state before or after, with no need to write.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any
from uuid import uuid4

import neo4j
from neo4j.exceptions import Neo4jError

from kb.cypher import query
from kb.errors import TransientStoreError
from kb.store.driver import Row
from kb.store.migrations import FORMAT
from kb.store.neo4j.bulk import in_bulk
from kb.store.neo4j.views import (
    CHANGED,
    GONE,
    GONE_LINK,
    NEW,
    NEW_LINK,
    View,
    clauses,
    in_view,
    is_ours_in_format_1,
    labels,
    mark,
    node_labels,
    staged,
    value_after,
)
from kb.store.schema import tables

_ROWS_PER_TRANSACTION = 20_000
_NODES, _LINKS = "(n)", "()-[n]->()"
_WRITING = ("CREATE", "MERGE", "SET", "REMOVE", "DELETE", "DETACH")
_OUT_OF_MEMORY = {
    "Neo.TransientError.General.MemoryPoolOutOfMemoryError",
    "Neo.TransientError.General.OutOfMemoryError",
    "Neo.TransientError.General.TransactionMemoryLimit",
    "Neo.ClientError.General.TransactionOutOfMemoryError",
}


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, Neo4jError) and error.code in _OUT_OF_MEMORY


@cache
def is_change(text: str) -> bool:
    """Say whether one of the product's queries writes."""
    return any(clause.startswith(_WRITING) for clause in clauses(text))


@cache
def deletions_counted(text: str) -> str | None:
    """For a query that only deletes, return one that counts its rows, up to `$most`."""
    *head, last = clauses(text)
    if not last.startswith(("DELETE", "DETACH")) or is_change("".join(head)):
        return None
    return in_view(f"{''.join(head)} WITH 1 AS one LIMIT $most RETURN count(*)", View.SETTLED)


@dataclass(frozen=True)
class Plan:
    """A plan splits a change in two, since one row may delete or update any number of things."""

    first: str  # creates what the change creates, and returns the element ids for `then`
    then: str | None = None


@cache
def plan(text: str) -> Plan:
    """Return how to stage a query. It may end in a `DELETE` of one name or a `SET` on one node."""
    *leading, last = clauses(text)
    head, nodes = "".join(leading), node_labels(text)
    if not any(clause.startswith(("SET", "REMOVE", "DELETE", "DETACH")) for clause in leading):
        if last.startswith(("CREATE", "MERGE")):
            return Plan(in_view(text, View.AFTER))
        if deleted := re.fullmatch(r"(?:DETACH )?DELETE (\w+)\s*", last):
            return _deletion(head, deleted[1], nodes.get(deleted[1]))
        if (updated := re.match(r"SET (\w+)\.", last)) and updated[1] in nodes:
            _, *parts = re.split(rf"(?:^SET|,)\s+{updated[1]}\.(\w+) = ", last)
            values = dict(zip(parts[::2], parts[1::2], strict=True))
            return _update(head, updated[1], nodes[updated[1]], values)
    raise NotImplementedError(f"This query can't be part of a large write on Neo4j:\n{text}")


def _deletion(head: str, name: str, label: str | None) -> Plan:
    first = in_view(f"{head} RETURN elementId({name}) AS id", View.AFTER)
    if label is None:
        return Plan(first, _applying(_LINKS, "true", f"SET n.{GONE_LINK} = true"))
    # Without its mark, its id is free for a new node.
    return Plan(
        first, _applying(_NODES, f"n:{mark(label)}", f"SET n:{GONE} REMOVE n:{mark(label)}")
    )


def _update(head: str, name: str, label: str, values: dict[str, str]) -> Plan:
    first = (
        f"{head} WITH {name}, [{', '.join(values.values())}] AS wanted "
        f"WHERE NOT coalesce(wanted = [{', '.join(f'{name}.{p}' for p in values)}], false) "
        f"RETURN elementId({name}) AS id, wanted"
    )
    coming = {p: value_after("n", p) for p in _properties(label)}
    coming |= {p: f"row.wanted[{place}]" for place, p in enumerate(values)}
    action = f"SET {', '.join(f'n.{staged(p)} = {v}' for p, v in coming.items())} SET n:{CHANGED}"
    return Plan(in_view(first, View.AFTER), _applying(_NODES, f"n:{mark(label)}", action))


def _applying(pattern: str, test: str, action: str) -> str:
    return query("schema_neo4j_apply") % {"pattern": pattern, "test": test, "action": action}


def _properties(label: str) -> list[str]:
    return [name for name in tables()[label].properties if name != "id"]


class Staging:
    """This runs the batches of one large write. Its caller holds the writers' lock in `locked`."""

    def __init__(self, session: neo4j.Session, locked: neo4j.Transaction) -> None:
        self._session, self._locked = session, locked
        self._owner = uuid4().hex
        self._rows_per_transaction = _ROWS_PER_TRANSACTION
        self._settled_batches: int | None = None

    def begin(self) -> None:
        self._session.run(query("schema_neo4j_staging_begins"), owner=self._owner).consume()
        for label in labels():  # a node whose label its owner has removed is no longer ours
            self._sweep(f"n:{mark(label)} AND NOT n:{label}", f"REMOVE n:{mark(label)}")

    def mark_format_1(self) -> None:
        """Mark our nodes. Nothing heeds the marks until the database has format 2."""
        for label in labels():
            test = f"n:{label} AND NOT n:{mark(label)} AND {is_ours_in_format_1('n', label)}"
            self._sweep(test, f"SET n:{mark(label)}")

    def read(self, text: str, parameters: Row) -> neo4j.Result:
        return self._session.run(in_view(text, View.AFTER), parameters)

    def change(self, text: str, parameters: Row) -> None:
        steps = plan(text)
        if "rows" in parameters:
            found = self._in_batches(steps.first, parameters["rows"], parameters)
        else:
            found = self._batch(steps.first, parameters)
        if steps.then:
            self._in_batches(steps.then, found, {})

    def mark_committed(self) -> None:
        """Make the commit of the lock's transaction the commit of all that is staged."""
        self._claim(self._locked, is_committed=True)

    def settle(self) -> None:
        """Finish or undo the staged write, if there is one."""
        taking_over = query("schema_neo4j_staging_taken_over")
        left = self._session.run(taking_over, owner=self._owner, format=FORMAT).data()
        if not left:
            return
        self._settled_batches = left[0]["settled_batches"]
        is_committed = left[0]["is_committed"]
        dropped, kept = (GONE, NEW_LINK) if is_committed else (NEW, GONE_LINK)
        dropped_link = GONE_LINK if is_committed else NEW_LINK
        # Links go first, since a node may have more of them than one transaction can delete.
        is_dropped = f"n.{dropped_link} OR startNode(n):{dropped} OR endNode(n):{dropped}"
        self._sweep(is_dropped, "DELETE n", is_link=True)
        self._sweep(f"n.{kept}", f"REMOVE n.{kept}", is_link=True)
        self._sweep(f"n:{dropped}", "DETACH DELETE n")
        for label in labels():
            if is_committed:
                self._sweep(f"n:{NEW} AND n:{mark(label)}", f"SET n:{label} REMOVE n:{NEW}")
            else:
                self._sweep(f"n:{GONE} AND n:{label}", f"SET n:{mark(label)} REMOVE n:{GONE}")
            names = _properties(label)
            action = f"REMOVE n:{CHANGED}, {', '.join(f'n.{staged(p)}' for p in names)}"
            if is_committed:
                action = f"SET {', '.join(f'n.{p} = n.{staged(p)}' for p in names)} {action}"
            self._sweep(f"n:{CHANGED} AND n:{mark(label)}", action)
        self._batch(query("schema_neo4j_staging_ends"), {})

    def _sweep(self, test: str, action: str, is_link: bool = False) -> None:
        """Apply the action to every node `n` that passes the test, or every link of our types."""
        types = "|".join(name for name, table in tables().items() if table.is_link)
        among = f"()-[n:{types}]->()" if is_link else _NODES
        finding = query("schema_neo4j_find") % {"pattern": among, "test": test}
        found = [{"id": id} for (id,) in self._session.run(finding)]
        self._in_batches(_applying(_LINKS if is_link else _NODES, test, action), found, {})

    def _in_batches(self, text: str, rows: list[Any], parameters: Row) -> list[Row]:
        """Run a query on batches that shrink until they fit in a transaction's memory."""
        found, start = [], 0
        while batch := rows[start : start + self._rows_per_transaction]:
            try:
                found += self._batch(text, parameters | {"rows": batch})
                start += len(batch)
            except Neo4jError as error:
                if not is_out_of_memory(error) or len(batch) == 1:
                    raise
                self._rows_per_transaction = len(batch) // 2
        return found

    def _batch(self, text: str, parameters: Row) -> list[Row]:
        self._locked.run("RETURN 1").consume()  # an idle connection may be cut, with its lock
        with self._session.begin_transaction() as transaction:
            if self._settled_batches is None:
                self._claim(transaction)
            else:  # tells readers that what they saw may have been half settled
                self._settled_batches += 1
                self._claim(transaction, settled_batches=self._settled_batches)
            return list(rows_of(transaction.run(*in_bulk(text, parameters))))

    def _claim(self, transaction: neo4j.Transaction, **changes: object) -> None:
        """Keep a writer that has lost its lock from adding to what another has settled."""
        claim = query("schema_neo4j_staging_continues")
        if not transaction.run(claim, owner=self._owner, changes=changes).data():
            raise TransientStoreError("Another writer took over from this one on Neo4j.")


def rows_of(result: neo4j.Result) -> Iterator[Row]:
    columns = result.keys()
    return (dict(zip(columns, record, strict=True)) for record in result)
