"""A graph as JSON, GraphML or CSV, and its sequences as an event log."""

import csv
import re
from collections import Counter
from io import StringIO
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kb.graph import Link
from kb.results.contents import EventWithSteps, Sequences, ShownGraph
from kb.results.encoding import to_json

_XES = "http://www.xes-standard.org/"


def json(graph: ShownGraph) -> str:
    return to_json(graph).decode() + "\n"


def graphml(graph: ShownGraph) -> str:
    import networkx

    made = networkx.MultiDiGraph(name=graph.scenario)
    for event in graph.events:
        made.add_node(event.id, **event_fields(event))
    for number, (relation, link) in enumerate(relations(graph)):
        fields = dict(vars(link), relation=relation)
        made.add_edge(fields.pop("source"), fields.pop("target"), f"e{number}", **fields)
    root = networkx.GraphMLWriter(made).xml
    indent(root)
    return xml_document(root)


def xes(listed: Sequences) -> str:
    """A trace for each sequence, and an event for each step as it was written."""
    log = Element("log", {"xes.version": "1849-2016", "xes.features": "", "xmlns": _XES})
    SubElement(log, "extension", name="Concept", prefix="concept", uri=f"{_XES}concept.xesext")
    for scope in "trace", "event":
        _name(SubElement(log, "global", scope=scope), "")
    SubElement(log, "classifier", name="Activity", keys="concept:name")
    _name(log, listed.scenario)
    uses = Counter(sequence.key for sequence in listed.sequences)
    for sequence in listed.sequences:
        trace = SubElement(log, "trace")
        # Process mining tools would join two traces of one name into one case.
        _name(trace, sequence.key if uses[sequence.key] == 1 else f"{sequence.key} {sequence.id}")
        for step in sequence.steps:
            _name(SubElement(trace, "event"), step)
    indent(log)
    return xml_document(log)


def _name(owner: Element, name: str) -> None:
    SubElement(owner, "string", key="concept:name", value=name)


# A spreadsheet set to another separator starts new cells inside the text, so those count too.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_EVENT_FIELDS = "label support frequency position is_optional repeats".split()
_LINK_FIELDS = "confidence ranker_score support against".split()
_MOST_WORDINGS = 10


def events(graph: ShownGraph) -> str:
    labels = {event.id: event.label for event in graph.events}
    following: dict[str, list[str]] = {id: [] for id in labels}
    for edge in graph.precedes:
        following[edge.source].append(labels[edge.target])
    rows = [
        [e.id, *event_fields(e).values(), " | ".join(following[e.id]), " | ".join(_wordings(e))]
        for e in graph.events
    ]
    return _table(["id", *_EVENT_FIELDS, "precedes", "wordings"], rows)


def edges(graph: ShownGraph) -> str:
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


def relations(graph: ShownGraph) -> list[tuple[str, Link]]:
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


# Terminals obey control characters, and XML 1.0 can't hold most of these, not even as references.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")


def printable(text: str, replacement: str = "\ufffd") -> str:
    """Returns the text with no control characters but tabs and line breaks."""
    return _UNPRINTABLE.sub(replacement, text)


def xml_document(root: Element) -> str:
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{printable(tostring(root, "unicode"))}\n'
