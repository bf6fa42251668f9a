"""Handing a scenario to other programs."""

from dataclasses import replace
from typing import Any

from kb.api.base import reads
from kb.api.browsing import Browsing
from kb.errors import InputError
from kb.export import FORMATS
from kb.results.contents import Edge
from kb.results.exporting import ClosedGraph, Exported
from kb.store import scenarios


class Exporting(Browsing):
    @reads
    def graph(self, scenario: str, min_frequency: float = 0) -> ClosedGraph:
        """Like `show`, with every ordered pair. Leaving out rare events keeps the rest's order."""
        if not 0 <= min_frequency <= 1:
            raise InputError("The least frequency must lie between 0 and 1.")
        stored = self._knowledge(scenarios.named(self._store, scenario)).graph
        before = [
            Edge(source=event.id, target=stored.events[later].id, **edge)
            for number, event in enumerate(stored.events)
            for later, edge in stored.neighbours("after", number).items()
        ]
        whole = ClosedGraph(**vars(self.show(scenario)), before=before)
        return _without_rare(whole, min_frequency) if min_frequency else whole

    def export(self, scenario: str, format: str = "json", min_frequency: float = 0) -> Exported:
        """Write a scenario's graph in one of `kb.export.FORMATS`, or its sequences as "xes"."""
        if format not in FORMATS:
            raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
        write = FORMATS[format].load_writer()
        if format == "xes":
            if min_frequency:
                raise InputError("An event log holds every step. Leave out the least frequency.")
            log = self.sequences(scenario)
            return Exported(scenario=log.scenario, format=format, stale=False, content=write(log))
        graph = self.graph(scenario, min_frequency)
        content = write(graph)
        return Exported(scenario=graph.scenario, format=format, stale=graph.stale, content=content)


def _without_rare(graph: ClosedGraph, min_frequency: float) -> ClosedGraph:
    import networkx

    events = [event for event in graph.events if event.frequency >= min_frequency]
    kept = {event.id for event in events}
    links: dict[str, Any] = {
        name: [link for link in getattr(graph, name) if {link.source, link.target} <= kept]
        for name in ("before", "alternatives", "either_order", "next")
    }
    order = networkx.DiGraph([(edge.source, edge.target) for edge in links["before"]])
    direct = networkx.transitive_reduction(order)
    precedes = [edge for edge in links["before"] if direct.has_edge(edge.source, edge.target)]
    return replace(graph, events=events, precedes=precedes, **links)
