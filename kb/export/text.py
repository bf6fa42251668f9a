"""The formats that other programs read: JSON, GraphML, XES, CSV, Mermaid and DOT."""

import csv
import re
import textwrap
from collections import Counter
from dataclasses import fields
from io import StringIO
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kb.graph import Event, Link
from kb.results.contents import EventWithSteps, Sequences, ShownGraph
from kb.results.encoding import to_json
from kb.sequences import authorship

_XES = "http://www.xes-standard.org/"


def json(graph: ShownGraph) -> str:
    """Return a graph as `kb show --json` prints it."""
    return to_json(graph).decode() + "\n"


def graphml(graph: ShownGraph) -> str:
    """Return a graph's events, edges and alternatives as GraphML."""
    import networkx

    made = networkx.MultiDiGraph(name=graph.scenario, model_written=float(graph.model_written))
    for event in graph.events:
        made.add_node(event.id, **event_fields(event))
    for number, (relation, link) in enumerate(relations(graph)):
        values = dict(vars(link), relation=relation)
        made.add_edge(values.pop("source"), values.pop("target"), f"e{number}", **values)
    root = networkx.GraphMLWriter(made).xml
    indent(root)
    return xml_document(root)


def xes(listed: Sequences) -> str:
    """Return a trace for each sequence, and an event for each step as it was written."""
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
        if sequence.origin:
            SubElement(trace, "string", key="origin", value=sequence.origin)
        if sequence.model_written:
            SubElement(trace, "boolean", key="model_written", value="true")
        for step in sequence.steps:
            _name(SubElement(trace, "event"), step)
    indent(log)
    return xml_document(log)


def _name(owner: Element, name: str) -> None:
    SubElement(owner, "string", key="concept:name", value=name)


# A spreadsheet set to another separator starts new cells inside the text, so those count too.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_EVENT_FIELDS = [field.name for field in fields(Event) if field.name != "id"]
_LINK_FIELDS = "confidence ranker_score support against".split()
_MOST_WORDINGS = 10


def events(graph: ShownGraph) -> str:
    """Return a CSV table with a row for each event."""
    labels = {event.id: event.label for event in graph.events}
    following: dict[str, list[str]] = {id: [] for id in labels}
    for edge in graph.precedes:
        following[edge.source].append(labels[edge.target])
    rows = [
        [e.id, *event_fields(e).values(), " | ".join(following[e.id]), " | ".join(_wordings(e))]
        for e in graph.events
    ]
    return _table(graph, ["id", *_EVENT_FIELDS, "precedes", "wordings"], rows)


def edges(graph: ShownGraph) -> str:
    """Return a CSV table with a row for each edge and each pair of alternatives."""
    labels = {event.id: event.label for event in graph.events}
    rows = [
        [link.source, labels[link.source], relation, link.target, labels[link.target]]
        + [getattr(link, name, "") for name in _LINK_FIELDS]
        for relation, link in relations(graph)
    ]
    header = ["source", "source_label", "relation", "target", "target_label", *_LINK_FIELDS]
    return _table(graph, header, rows)


def event_fields(event: EventWithSteps) -> dict[str, Any]:
    return {name: getattr(event, name) for name in _EVENT_FIELDS}


def relations(graph: ShownGraph) -> list[tuple[str, Link]]:
    ordered: list[tuple[str, Link]] = [("precedes", edge) for edge in graph.precedes]
    return ordered + [("alternative_to", link) for link in graph.alternatives]


def _wordings(event: EventWithSteps) -> list[str]:
    uses = Counter(step.text for step in event.steps)
    return [text for text, _ in uses.most_common(_MOST_WORDINGS)]


def _table(graph: ShownGraph, header: list[str], rows: list[list[Any]]) -> str:
    """Return rows as CSV that holds no formula. Excel needs the byte-order mark to read UTF-8."""
    table = StringIO()
    safe = [[_FORMULA.sub(r"\1'", c) if isinstance(c, str) else c for c in row] for row in rows]
    marked = ([*row, graph.model_written] for row in safe)
    csv.writer(table).writerows([[*header, "model_written"], *marked])
    return "\ufeff" + printable(table.getvalue())


# Terminals obey control characters, and XML 1.0 can't hold most of these, not even as references.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")


def printable(text: str, replacement: str = "\ufffd") -> str:
    """Return the text with no control characters but tabs and line breaks."""
    return _UNPRINTABLE.sub(replacement, text)


def xml_document(root: Element) -> str:
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{printable(tostring(root, "unicode"))}\n'


_LINE_CHARACTERS = 28
_SURE = 0.9


def mermaid(graph: ShownGraph) -> str:
    """Return a graph as a Mermaid flowchart."""
    names = {event.id: f"e{number}" for number, event in enumerate(graph.events, 1)}
    lines = ["classDef optional stroke-dasharray: 4 3,fill:none"]
    for event in graph.events:
        label = "<br>".join(map(_mermaid_text, _caption(event)))
        lines.append(f'{names[event.id]}("{label}"){":::optional" if event.is_optional else ""}')
    for edge in graph.precedes:
        arrow = "==>" if edge.confidence >= _SURE else "-->"
        lines.append(f"{names[edge.source]} {arrow}|{edge.confidence:.2f}| {names[edge.target]}")
    lines += [f"{names[link.source]} -.-|or| {names[link.target]}" for link in graph.alternatives]
    title = f"---\ntitle: {authorship(graph.model_written)}\n---\n" if graph.model_written else ""
    return f"{title}flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def dot(graph: ShownGraph) -> str:
    """Return a graph in Graphviz's language."""
    mark = f" ({authorship(graph.model_written)})" if graph.model_written else ""
    lines = [
        f'graph [label="{_dot_text(graph.scenario)}{mark}", labelloc=t, fontname=Helvetica]',
        'node [shape=box, style="rounded,filled", fillcolor="#dbe7ff", fontname=Helvetica]',
        'edge [color="#64748b", fontname=Helvetica, fontsize=9]',
    ]
    for event in graph.events:
        label = "\\n".join(map(_dot_text, _caption(event)))
        style = ', style="rounded,dashed"' if event.is_optional else ""
        lines.append(f'"{event.id}" [label="{label}"{style}]')
    for edge in graph.precedes:
        look = f'label=" {edge.confidence:.2f}", penwidth={2 if edge.confidence >= _SURE else 1}'
        lines.append(f'"{edge.source}" -> "{edge.target}" [{look}]')
    for link in graph.alternatives:
        look = 'label="or", dir=none, style=dashed, constraint=false, color="#c2410c"'
        lines.append(f'"{link.source}" -> "{link.target}" [{look}]')
    return "digraph script {\n" + "".join(f"    {line};\n" for line in lines) + "}\n"


def _caption(event: EventWithSteps) -> list[str]:
    label = _on_one_line(event.label)
    lines = textwrap.wrap(label, _LINE_CHARACTERS, max_lines=4, placeholder="…")
    return [*lines, f"{event.frequency:.0%}{', repeats' if event.repeats else ''}"]


def _on_one_line(text: str) -> str:
    return " ".join(printable(text, " ").split())


def _mermaid_text(text: str) -> str:
    """Return a text with its punctuation as character codes.

    Mermaid reads HTML, Markdown, icons, formulas and directives in a label, but not in codes.
    """
    return re.sub(r"[^\w ,.?!%'\x80-\U0010ffff]|[_\ufb02\u00b6]", lambda c: f"#{ord(c[0])};", text)


def _dot_text(text: str) -> str:
    return _on_one_line(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
