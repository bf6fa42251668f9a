"""The events on one side of an event, or between two. Each list comes with how many it hides."""

from typing import Literal

from kb.induction.graph import LEAST_CONFIDENCE
from kb.reasoning.knowledge import Knowledge
from kb.results.events import Event
from kb.results.order import Neighbour

_LEAST_FREQUENCY = 0.1

Side = Literal["before", "after"]


def neighbours(
    knowledge: Knowledge,
    event: int,
    side: Side,
    direct: bool,
    min_confidence: float | None,
    min_frequency: float | None,
) -> tuple[list[Neighbour], int]:
    if min_confidence is None:
        min_confidence = 0.5 if knowledge.is_tiny else LEAST_CONFIDENCE
    if min_frequency is None:
        min_frequency = _LEAST_FREQUENCY
    asked = event, side, direct, min_confidence, min_frequency
    key = "neighbours", knowledge.graph.scenario.id, *asked
    found, hidden = knowledge.graph.remembered(key, lambda: _listed(knowledge, *asked))
    return list(found), hidden  # a copy, which the caller may change


def _listed(
    knowledge: Knowledge, event: int, side: Side, direct: bool, least: float, rarest: float
) -> tuple[list[Neighbour], int]:
    graph, support = knowledge.graph, max(knowledge.events[event].support, 1)
    edges = graph.neighbours(side, event)
    shown = [
        other
        for other, edge in edges.items()
        if edge["confidence"] >= least and knowledge.events[other].frequency >= rarest
    ]
    hidden = len(edges) - len(shown)
    if direct:
        adjacent = graph.neighbours(f"directly_{side}", event)
        hidden = len(adjacent.keys() - shown)
        shown = [other for other in shown if other in adjacent] or _nearest(knowledge, shown, side)
    return [
        Neighbour(
            **vars(knowledge.events[e]) | edges[e], share=round(edges[e]["support"] / support, 4)
        )
        for e in shown
    ], hidden


def _nearest(knowledge: Knowledge, events: list[int], side: Side) -> list[int]:
    """Those that lie beyond none of the others: what is next when rare neighbours are hidden."""
    beyond = {far for near in events for far in knowledge.graph.neighbours(side, near)}
    return [event for event in events if event not in beyond]


def events_between(knowledge: Knowledge, first: int, second: int) -> tuple[list[Event], int]:
    start, end = sorted((first, second))
    earlier = knowledge.graph.neighbours("before", end)
    later = knowledge.graph.neighbours("after", start)
    inside = [knowledge.events[event] for event in later if event in earlier]
    events = [event for event in inside if event.frequency >= _LEAST_FREQUENCY]
    return events, len(inside) - len(events)
