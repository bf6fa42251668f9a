"""Whether further sequences still change a scenario's graph.

The graph is induced twice in memory, with and without the latest third of what was collected.
`benchmarks/settling.py` checks that a small change foretells a graph near the final one.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from kb.graph import LEAST_CONFIDENCE, ScriptGraph
from kb.induction.pipeline import induce_graph
from kb.induction.task import Task

LEAST_SEQUENCES = 15  # so that at least five are the latest
SETTLED_BELOW = 0.1

Facts = dict[Any, float]  # each with the share of people who would tell it


def latest_change(task: Task, arrivals: list[str]) -> float | None:
    """Return the share of the graph that the latest sequences changed, or None for too few.

    `arrivals` are the ids of the collected sequences, oldest first.
    """
    if len(arrivals) < LEAST_SEQUENCES:
        return None
    return change_by(task, arrivals[-(len(arrivals) // 3) :])


def change_by(task: Task, added: Collection[str]) -> float:
    """Return the share of a graph's events and orders that differs without these sequences.

    Events and orders make up half each, and count by how often people tell them.
    """
    rest = {id: steps for id, steps in task.sequences.items() if id not in added}
    earlier = induce_graph(replace(task, sequences=rest, previous_events={}))
    members = defaultdict(list)
    for membership in earlier.memberships:
        members[membership.event].append(membership.step)
    later = induce_graph(replace(task, previous_events=dict(members)))  # so events keep their ids
    return sum(map(_unshared, _facts(earlier), _facts(later))) / 2


def _facts(graph: ScriptGraph) -> tuple[Facts, Facts]:
    told = {event.id: event.frequency for event in graph.events}
    known = [(e.source, e.target) for e in graph.before if e.confidence >= LEAST_CONFIDENCE]
    return told, {(first, second): told[first] * told[second] for first, second in known}


def _unshared(first: Facts, second: Facts) -> float:
    """Return the share of all the weight that is on facts which only one side has."""
    both = first | second
    total = sum(both.values())
    return sum(both[fact] for fact in first.keys() ^ second.keys()) / total if total else 0.0
