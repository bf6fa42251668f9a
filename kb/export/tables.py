"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections import Counter
from io import StringIO
from typing import Any

from kb.export.markup import printable
from kb.results.contents import EventWithSteps, Link, ScriptGraph

# A spreadsheet set to another separator starts new cells inside the text, so those count too.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_EVENT_FIELDS = "label support frequency position is_optional repeats".split()
_LINK_FIELDS = "confidence ranker_score support against".split()
_MOST_WORDINGS = 10


def events(graph: ScriptGraph) -> str:
    labels = {event.id: event.label for event in graph.events}
    following: dict[str, list[str]] = {id: [] for id in labels}
    for edge in graph.precedes:
        following[edge.source].append(labels[edge.target])
    rows = [
        [e.id, *event_fields(e).values(), " | ".join(following[e.id]), " | ".join(_wordings(e))]
        for e in graph.events
    ]
    return _table(["id", *_EVENT_FIELDS, "precedes", "wordings"], rows)


def edges(graph: ScriptGraph) -> str:
    labels = {event.id: event.label for event in graph.events}
    rows = [
        [link.source, labels[link.source], relation, link.target, labels[link.target]]
        + [getattr(link, name, "") for name in _LINK_FIELDS]
        for relation, link in relations(graph)
    ]
    header = ["source", "source_label", "relation", "target", "target_label", *_LINK_FIELDS]
    return _table(header, rows)


def event_fields(event: EventWithSteps) -> dict[str, Any]:
    return {name: getattr(event, name) for name in _EVENT_FIELDS}


def relations(graph: ScriptGraph) -> list[tuple[str, Link]]:
    ordered: list[tuple[str, Link]] = [("precedes", edge) for edge in graph.precedes]
    return ordered + [("alternative_to", link) for link in graph.alternatives]


def _wordings(event: EventWithSteps) -> list[str]:
    uses = Counter(step.text for step in event.steps)
    return [text for text, _ in uses.most_common(_MOST_WORDINGS)]


def _table(header: list[str], rows: list[list[Any]]) -> str:
    """Excel needs the byte-order mark to read UTF-8."""
    table = StringIO()
    safe = [[_FORMULA.sub(r"\1'", c) if isinstance(c, str) else c for c in row] for row in rows]
    csv.writer(table).writerows([header, *safe])
    return "\ufeff" + printable(table.getvalue())
