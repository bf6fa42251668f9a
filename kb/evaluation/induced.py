"""A graph's events in the terms of the gold."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from kb.errors import InputError
from kb.evaluation.cases import END, START, Case
from kb.evaluation.metrics import Counts, retrieval_counts, with_ends
from kb.results.contents import ShownGraph


def events_of_steps(graph: ShownGraph, case: Case) -> dict[str, list[str | None]]:
    """By key, each step's event id. A step that tells several events counts as its lowest part."""
    events: dict[str, list[str | None]] = {k: [None] * len(s) for k, s in case.sequences.items()}
    members = [(step, event.id) for event in graph.events for step in event.steps]
    for step, id in sorted(members, key=lambda member: -member[0].part):
        events[step.sequence][step.slot - 1] = id
    return events


def majority_labels(
    graph: ShownGraph, case: Case, labels: Mapping[str, Sequence[str | None]]
) -> dict[str, str | None]:
    """For each event, the label that most of its labelled steps have. A tie goes to the first."""
    events = events_of_steps(graph, case)
    votes: dict[str | None, Counter[str | None]] = defaultdict(Counter)
    for key, sequence in labels.items():
        for event, label in zip(events[key], sequence, strict=True):
            votes[event][label] += 1
    winners = {event: counts.most_common(1)[0][0] for event, counts in votes.items()}
    return {event.id: winners.get(event.id) for event in graph.events}


def edge_counts(graph: ShownGraph, case: Case) -> Counts:
    """A gold graph's nodes are gold events where there are labels, and else the steps' texts."""
    gold = case.graph or frozenset()
    nodes = {node for edge in gold for node in edge} - {START, END}
    for names in case.labels, case.sequences:
        if any(name in nodes for sequence in names.values() for name in sequence):
            node_of = majority_labels(graph, case, names) | {START: START, END: END}
            edges = [(edge.source, edge.target) for edge in graph.precedes]
            given = with_ends([event.id for event in graph.events], edges)
            counts = retrieval_counts([(node_of[a], node_of[b]) for a, b in given], gold)
            return {"edge_f1": counts[None]}
    raise InputError(f"{case.name}: no node of the gold graph is a step's text or a gold event.")
