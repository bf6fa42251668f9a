"""The product's queries, rewritten so that on Neo4j they reach only what is scriptkb's.

Each of our nodes has a second label, its mark: a `Step` is also a `ScriptkbStep`. A view adds the
marks to a query's patterns, so no file in `cypher/` names them. Further views show the graph before
and after a write that `staging.py` has in hand. For all this to work, a query gives each node
and relationship its label or type where it first names it, and has only `id` in a matched map.
"""

import re
from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from itertools import count

from kb.store.schema import GENERAL_RANKER, GIVEN_ORDERS, tables

# What a staged write has done to a node, as a label, or to a relationship, as a property.
NEW, GONE, CHANGED = "ScriptkbNew", "ScriptkbGone", "ScriptkbChanged"
NEW_LINK, GONE_LINK = "scriptkb_new", "scriptkb_gone"

_COMMENT = re.compile(r"^\s*//.*\n", re.MULTILINE)
_CLAUSE = re.compile(
    r"(?<!ON )\b(?=(?:MATCH|CREATE|MERGE|WHERE|WITH|UNWIND|RETURN|SET|REMOVE|DETACH"
    r"|(?<!DETACH )DELETE)\s)"
)
_NODE = re.compile(r"\((\w*):(\w+)( \{[^}]*\})?\)")
_LINK = re.compile(r"-\[(\w*)(:[^\]]+)\]-")
_LINK_BETWEEN_NAMES = re.compile(r"(\((\w+)\)<?-\[\w*:\w+)\s*(?:\{([^}]*)\})?(?=\]->?\((\w+)\))")
_MATCH_BY_ROW = re.compile(r"^MATCH \((\w*):(\w+)( \{id: .*\))$", re.MULTILINE)
_PROPERTY = re.compile(r"\b(\w+)\.(\w+)")

# Format 1 had no marks. Our nodes have this property, and hang from one of ours by this link.
_FORMAT_1 = {
    "Scenario": ("revision", None),
    "Sequence": ("sources", "HAS_SEQUENCE"),
    "Step": ("slot", "HAS_STEP"),
    "Event": ("is_optional", "HAS_EVENT"),
    "Participant": ("wordings", "INVOLVES"),
    "Correction": ("data", "HAS_CORRECTION"),
}


class View(Enum):
    SETTLED = auto()  # no write is staged
    BEFORE = auto()  # without the staged write
    AFTER = auto()  # with it
    FORMAT_1 = auto()  # a database without marks, and without a migration that is staged


def labels() -> list[str]:
    """Return the labels that have a mark."""
    return [name for name, table in tables().items() if not table.is_link]


def mark(label: str) -> str:
    """Return the second label by which scriptkb knows its own nodes."""
    return f"Scriptkb{label}"


def staged(property: str) -> str:
    """Return the name under which a `CHANGED` node keeps the property's coming value."""
    return f"scriptkb_next_{property}"


def clauses(query: str) -> list[str]:
    """Return the query's clauses, without its comments."""
    return [clause for clause in _CLAUSE.split(_COMMENT.sub("", query)) if clause.strip()]


def node_labels(query: str) -> dict[str, str]:
    """Return the label of each node of ours that the query names."""
    return {name: label for name, label, _ in _NODE.findall(query) if name and label in labels()}


def value_after(node: str, property: str) -> str:
    """Return an expression for the property's value once the staged write is in force."""
    return f"CASE WHEN {node}:{CHANGED} THEN {node}.{staged(property)} ELSE {node}.{property} END"


def is_ours_in_format_1(node: str, label: str) -> str:
    """Return a test of whether scriptkb made a node with this label, in a format 1 database."""
    above = f"{node}_above"
    if label == "Model":
        return (
            f"{node}.data IS NOT NULL AND ({node}.id IN {[GENERAL_RANKER, GIVEN_ORDERS]} OR "
            f"EXISTS {{ MATCH ({above}:Scenario {{id: {node}.id}}) "
            f"WHERE {is_ours_in_format_1(above, 'Scenario')} }})"
        )
    if label not in _FORMAT_1:
        return "false"
    property, link = _FORMAT_1[label]
    test = f"{node}.id IS :: STRING NOT NULL AND {node}.{property} IS NOT NULL"
    if link is None:
        return test
    source = tables()[link].source
    return (
        f"{test} AND EXISTS {{ MATCH ({node})<-[:{link}]-({above}:{source}) "
        f"WHERE {is_ours_in_format_1(above, source)} }}"
    )


@cache
def in_view(query: str, view: View) -> str:
    """Return the query as Neo4j is to run it. What it creates in `AFTER` is staged."""
    if view in (View.SETTLED, View.AFTER):
        query = _with_seeks(query)
    if view is View.SETTLED:
        return _with_nodes(query, lambda n, label, map: f"({n}:{label}:{mark(label)}{map})")
    names = (f"unnamed_{number}" for number in count())
    nodes = node_labels(query)

    def node(name: str, label: str, map: str) -> str:
        if view is View.AFTER:
            return f"({name}:{mark(label)}{map})"
        name = name or next(names)
        test = is_ours_in_format_1(name, label)
        if view is View.BEFORE:  # a label test would let the planner scan marks that are changing
            test = f"any(label IN labels({name}) WHERE label IN {[mark(label), GONE]})"
        return f"({name}:{label}{map} WHERE {test})"

    def link(found: re.Match[str]) -> str:
        name, hidden = found[1] or next(names), GONE_LINK if view is View.AFTER else NEW_LINK
        return f"-[{name}{found[2]} WHERE {name}.{hidden} IS NULL]-"

    def property(found: re.Match[str]) -> str:
        return value_after(*found.groups()) if found[1] in nodes and found[2] != "id" else found[0]

    def rewritten(clause: str) -> str:
        if view is View.AFTER:
            clause = _PROPERTY.sub(property, clause)
        if clause.startswith("CREATE"):
            clause = _LINK_BETWEEN_NAMES.sub(_new_link, clause)
            return _with_nodes(clause, lambda n, label, map: f"({n}:{mark(label)}:{NEW}{map})")
        clause = _with_nodes(_LINK.sub(link, clause), node)
        if clause.startswith("MERGE") and (merged := _NODE.search(clause)):
            return f"{clause} ON CREATE SET {merged[1]}:{NEW}\n"
        return clause

    return "".join(map(rewritten, clauses(query)))


def _with_seeks(query: str) -> str:
    """Have each row's node looked up by its id.

    While a label has few nodes, the planner may scan them for every row, and it keeps that plan
    as a write adds thousands.
    """

    def hinted(found: re.Match[str]) -> str:
        name, label, rest = found[1] or f"sought_{found.start()}", found[2], found[3]
        return f"MATCH ({name}:{label}{rest} USING INDEX SEEK {name}:{mark(label)}(id)"

    return _MATCH_BY_ROW.sub(hinted, query) if "$rows" in query else query


def _with_nodes(query: str, pattern: Callable[[str, str, str], str]) -> str:
    """Replace each pattern for a node of ours, given its name, its label and its map."""
    return _NODE.sub(lambda m: pattern(*m.groups("")) if m[2] in labels() else m[0], query)


def _new_link(found: re.Match[str]) -> str:
    """A link to a new node is hidden with that node. Only other links are flagged, to save time."""
    start, one, properties, other = found.groups()
    flag = f"{NEW_LINK}: CASE WHEN {one}:{NEW} OR {other}:{NEW} THEN null ELSE true END"
    return f"{start} {{{flag}{f', {properties}' if properties else ''}}}"
