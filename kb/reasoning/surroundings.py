"""The events on one side of an event, or between two. Each list comes with how many it hides."""

from kb.induction.graph import LEAST_CONFIDENCE
from kb.reasoning.knowledge import Knowledge
from kb.results.events import Event
from kb.results.order import Neighbour

_LEAST_FREQUENCY = 0.1


def neighbours(
    knowledge: Knowledge,
    query: str,
    event: int,
    min_confidence: float | None,
    min_frequency: float | None,
) -> tuple[list[Neighbour], int]:
    if min_confidence is None:
        min_confidence = 0.5 if knowledge.is_tiny else LEAST_CONFIDENCE
    if min_frequency is None:
        min_frequency = _LEAST_FREQUENCY
    edges, support = knowledge.graph.neighbours(query, event), knowledge.events[event].support
    events = [
        Neighbour(**vars(knowledge.events[e]) | edge, share=round(edge["support"] / support, 4))
        for e, edge in edges.items()
        if edge["confidence"] >= min_confidence and knowledge.events[e].frequency >= min_frequency
    ]
    return events, len(edges) - len(events)


def events_between(knowledge: Knowledge, first: int, second: int) -> tuple[list[Event], int]:
    start, end = sorted((first, second))
    earlier = knowledge.graph.neighbours("before", end)
    later = knowledge.graph.neighbours("after", start)
    inside = [knowledge.events[event] for event in later if event in earlier]
    events = [event for event in inside if event.frequency >= _LEAST_FREQUENCY]
    return events, len(inside) - len(events)
