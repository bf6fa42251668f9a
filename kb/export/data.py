"""Formats for programs: JSON, GraphML and XES."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent

from kb.export.markup import xml_document
from kb.export.tables import event_fields, relations
from kb.results.contents import ScriptGraph, Sequences
from kb.results.encoding import to_json

_XES = "http://www.xes-standard.org/"


def json(graph: ScriptGraph) -> str:
    return to_json(graph).decode() + "\n"


def graphml(graph: ScriptGraph) -> str:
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
