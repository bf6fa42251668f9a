"""Whether the latest sequences have still changed a scenario's graph.

This looks back. `benchmarks/settling.py` measures how little it says of the change to come.
"""

from collections import defaultdict
from dataclasses import replace

from kb.graph import LEAST_CONFIDENCE, ScriptGraph
from kb.induction.task import Task

LATEST = 10
LEAST_SEQUENCES = 15  # so that there was a graph before the latest
SETTLED_BELOW = 0.05

Facts = dict[str | tuple[str, str], float]  # events, or orders of two, with their frequencies


def recent_change(task: Task, collected: list[str]) -> float | None:
    """Return how much of the graph the latest collected sequences changed, or None for too few.

    `collected` are ids, oldest first. Flagged sequences change no graph, so they do not count.
    """
    if len(collected) < LEAST_SEQUENCES:
        return None
    from kb.induction.pipeline import induce_graph  # SciPy would slow the start of every command

    now = induce_graph(task)
    flagged = {flag.id for flag in now.flags}
    counted = [id for id in collected if id in task.sequences and id not in flagged]
    if len(counted) < LEAST_SEQUENCES:
        return None
    earlier = {id: steps for id, steps in task.sequences.items() if id not in counted[-LATEST:]}
    without = replace(task, sequences=earlier, embedded=now.index.space.exemplars)
    return change(induce_graph(without), now)


def change(earlier: ScriptGraph, later: ScriptGraph) -> float:
    """Return the share of events and sure orders that only one graph has, weighted by frequency."""
    from kb.induction.pipeline import event_ids

    members = _members(later)
    inherited = event_ids(later.scenario.id, list(members.values()), _members(earlier))
    before = _facts(earlier, {event.id: event.id for event in earlier.events})
    after = _facts(later, dict(zip(members, inherited, strict=True)))
    return sum(map(_unshared, before, after)) / 2


def _members(graph: ScriptGraph) -> dict[str, list[str]]:
    members = defaultdict(list)
    for membership in graph.memberships:
        members[membership.event].append(membership.step)
    return members


def _facts(graph: ScriptGraph, ids: dict[str, str]) -> tuple[Facts, Facts]:
    told: Facts = {ids[event.id]: event.frequency for event in graph.events}
    sure = [edge for edge in graph.before if edge.confidence >= LEAST_CONFIDENCE]
    orders = [(ids[edge.source], ids[edge.target]) for edge in sure]
    return told, {(first, second): told[first] * told[second] for first, second in orders}


def _unshared(first: Facts, second: Facts) -> float:
    both = first | second
    lone = sum(both[fact] for fact in first.keys() ^ second.keys())
    return lone / sum(both.values()) if lone else 0.0
