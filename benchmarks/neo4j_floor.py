"""The time that Neo4j needs only to store DeScript's nodes and links.

    python -m benchmarks.neo4j_floor

The server has scriptkb's labels and indexes, and has warmed up as for `benchmarks.speed`. The rows
are ready, the plans are made, and links name their ends by address. Transactions are small, which
is cheapest, though no ingest would be all or nothing so.
"""

import os
from collections import defaultdict
from contextlib import closing
from time import perf_counter

from neo4j import GraphDatabase, Session

from benchmarks.speed import afresh, descript_files, empty_neo4j, store_of
from benchmarks.timing import Run
from kb.store.driver import Row
from kb.store.neo4j.views import mark
from kb.store.schema import Table
from kb.store.store import Store

INGESTED = {"Scenario", "Sequence", "Step", "HAS_SEQUENCE", "HAS_STEP"}
ROWS_PER_TRANSACTION = 5000

Addresses = dict[str, dict[str, int]]  # of the stored nodes, by label and id


def creating(table: Table) -> str:
    values = ", ".join(f"{name}: $table.{name}[row]" for name in table.properties)
    each = "CYPHER replan=skip UNWIND range(0, $table.size - 1) AS row"
    if table.is_link:
        return (
            f"{each} MATCH (a) WHERE id(a) = $table.source_id[row] "
            "MATCH (b) WHERE id(b) = $table.target_id[row] "
            f"CREATE (a)-[:{table.name} {{{values}}}]->(b)"
        )
    return f"{each} CREATE (n:{table.name}:{mark(table.name)} {{{values}}}) RETURN collect(id(n))"


def create(session: Session, table: Table, rows: list[Row], addresses: Addresses) -> Run:
    columns = {name: [row[name] for row in rows] for name in table.columns}
    if table.is_link:
        columns["source_id"] = [addresses[table.source][id] for id in columns["source_id"]]
        columns["target_id"] = [addresses[table.target][id] for id in columns["target_id"]]
    transaction = session.begin_transaction()
    transaction.run(creating(table), table={"size": 0}).consume()  # makes the plan
    start = perf_counter()
    found = transaction.run(creating(table), table=columns | {"size": len(rows)}).value()
    transaction.commit()
    took = Run(perf_counter() - start)
    if not table.is_link:
        addresses[table.name].update(zip(columns["id"], found[0], strict=True))
    return took


def main() -> None:
    print(f"The whole job on the embedded store: {afresh(descript_files())()}")
    commands: dict[str, dict[Table, list[Row]]] = defaultdict(lambda: defaultdict(list))
    with closing(Store(store_of(descript_files()))) as store:
        for table, rows in store.read(lambda: list(store.contents())):
            commands["ingest" if table.name in INGESTED else "induce"][table] += rows
    addresses: Addresses = defaultdict(dict)
    with empty_neo4j() as address:
        account = os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"]
        driver = GraphDatabase.driver(address, auth=account, notifications_min_severity="OFF")
        with driver, driver.session() as session:
            for command, contents in commands.items():
                took = Run(0)
                for table, rows in contents.items():
                    for start in range(0, len(rows), ROWS_PER_TRANSACTION):
                        some = rows[start : start + ROWS_PER_TRANSACTION]
                        took += create(session, table, some, addresses)
                links = sum(len(rows) for table, rows in contents.items() if table.is_link)
                nodes = sum(map(len, contents.values())) - links
                print(f"What `kb {command}` stores, {nodes:,} nodes and {links:,} links: {took}")


if __name__ == "__main__":
    main()
