"""How many rows get into Neo4j: as columns, with each node that they name looked up once.

A look-up costs the server more than the link that it is made for, and rows name few nodes.
"""

import re
from functools import cache
from operator import itemgetter

from kb.columns import Coded
from kb.store.driver import Row
from kb.store.neo4j.views import clauses

_CREATING = re.compile(
    r"UNWIND \$rows AS row\n(?P<matches>(?:MATCH .*\n)*)(?P<create>CREATE [^$]*)"
)
_MATCH = re.compile(r"(MATCH \((\w+):[\w:]+ \{id: )row\.(\w+)(\}\).*)")
_FIELD = re.compile(r"\brow\.(\w+)")
_SEEK = re.compile(r"MATCH \([^()]*\) USING INDEX SEEK \S+\s*")
# Planning a query takes as long as running it on thousands of rows. The server would do it again
# whenever the store has grown, and for each order of size of a list that is not within a map.
_PLANNED_ONCE = "CYPHER replan=skip\n"


def in_bulk(query: str, parameters: Row) -> tuple[str, Row]:
    """Return a query that is in a view, and its parameters, in the form that runs fastest.

    Only one that does no more to find its nodes than look them up for each of `$rows` is changed.
    """
    if not _has_one_plan(query):
        return query, parameters
    rows = parameters["rows"]
    if not (rewritten := _rewritten(query)):
        others = {name: value for name, value in parameters.items() if name != "rows"}
        text = query.replace("$rows", "$table.rows")
        return _PLANNED_ONCE + text, others | {"table": {"rows": rows}}
    text, looked_up, fields = rewritten
    table: Row = {"size": len(rows)} | {name: list(map(itemgetter(name), rows)) for name in fields}
    for node, field in looked_up.items():
        ids = Coded.of(map(itemgetter(field), rows))
        table |= {f"{node}_ids": ids.values, f"{node}_places": ids.codes.tolist()}
    return _PLANNED_ONCE + text, {"table": table}


@cache
def _has_one_plan(query: str) -> bool:
    """Say whether a query on `$rows` is best run the same way, whatever the database holds."""
    matches = [clause for clause in clauses(query) if clause.startswith(("MATCH", "MERGE"))]
    return "$rows" in query and all(map(_SEEK.fullmatch, matches))


@cache
def _rewritten(query: str) -> tuple[str, dict[str, str], set[str]] | None:
    """Return the new query, the field that names each matched node, and the other fields."""
    if not (creating := _CREATING.fullmatch(query)):
        return None
    lists, nodes, looked_up = [], ["row"], {}
    for line in creating["matches"].splitlines():
        if not (match := _MATCH.fullmatch(line)):
            return None
        opening, node, looked_up[node], closing = match.groups()
        ids = f"$table.{node}_ids"
        lists.append(
            f"COLLECT {{ UNWIND range(0, size({ids}) - 1) AS place "
            f"OPTIONAL {opening}{ids}[place]{closing} "
            f"RETURN {node} ORDER BY place }} AS {node}_found"
        )
        nodes.append(f"{node}_found[$table.{node}_places[row]] AS {node}")
    lines = ["UNWIND range(0, $table.size - 1) AS row"]
    if looked_up:
        are_there = " AND ".join(f"{node} IS NOT NULL" for node in looked_up)
        lines = [
            f"WITH {', '.join(lists)}",
            *lines,
            f"WITH {', '.join(nodes)} WHERE {are_there}",
        ]
    lines.append(_FIELD.sub(r"$table.\1[row]", creating["create"]))
    return "\n".join(lines), looked_up, set(_FIELD.findall(creating["create"]))
