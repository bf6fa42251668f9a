"""The labels, relationships and properties, as `cypher/schema_embedded.cypher` declares them."""

import re
from dataclasses import dataclass
from functools import cache

from kb.cypher import query

ENDS = ("source_id", "target_id")
_DECLARATION = re.compile(r"CREATE \w+ TABLE (\w+)\(\s*(?:FROM (\w+) TO (\w+))?([^)]*)\)")


@dataclass(frozen=True, eq=False)
class Table:
    """A table holds the nodes with one label, or the relationships of one type."""

    name: str
    properties: dict[str, str]  # their types, by name
    source: str  # the labels that a relationship joins, or empty
    target: str

    @property
    def is_link(self) -> bool:
        return bool(self.source)

    @property
    def columns(self) -> dict[str, str]:
        return dict.fromkeys(ENDS if self.is_link else (), "STRING") | self.properties

    def query(self, name: str) -> str:
        """Return `cypher/table_<name>.cypher`, filled in for this table."""
        ends = ["a.id AS source_id", "b.id AS target_id"] if self.is_link else []
        names = self.properties
        return query(f"table_{name}") % {
            "name": self.name,
            "source": self.source,
            "target": self.target,
            "returned": ", ".join([*ends, *(f"n.{p} AS {p}" for p in names)]),
            "properties": f"{{{', '.join(f'{p}: row.{p}' for p in names)}}}" if names else "",
            "assignments": ", ".join(f"n.{p} = row.{p}" for p in names if p != "id"),
        }


@cache
def tables() -> dict[str, Table]:
    """Return the tables by name, nodes first. `Meta` describes one database, so it is left out."""
    declared = [
        Table(name, dict(re.findall(r"(\w+) ([\w\[\]]+)[^,]*", columns)), source, target)
        for name, source, target, columns in _DECLARATION.findall(query("schema_embedded"))
    ]
    return {t.name: t for t in sorted(declared, key=lambda t: t.is_link) if t.name != "Meta"}


def declarations() -> dict[str, str]:
    """Return the statement that creates each table in the embedded engine, by its name."""
    return {found[1]: found[0] for found in _DECLARATION.finditer(query("schema_embedded"))}


@cache
def statement(name: str) -> str:
    """Return `cypher/<name>.cypher`, or for "Label.name" a `table_` query filled in for a label."""
    label, _, template = name.rpartition(".")
    return tables()[label].query(template) if label else query(name)


# The `Model` nodes that belong to no scenario.
GENERAL_RANKER, GIVEN_ORDERS = "general-ranker", "given-orders"
