"""Whether further sequences would still change a scenario's graph.

`benchmarks/settling.py` checks that a graph with little novelty is nearer to the final one.
"""

from collections.abc import Iterable

from kb.induction.task import Task

LEAST_SEQUENCES = 15  # fewer have so few steps that one more or less decides
SETTLED_BELOW = 0.02  # one step in fifty, or something new from about every fifth person


def novelty(task: Task, collected: Iterable[str]) -> float | None:
    """Return the chance that the next person's step is new to the graph, or None for too few.

    This is the Good-Turing estimate: the share of the collected sequences' steps that tell nothing
    which another sequence tells. Flagged sequences change no graph, so they are left out.
    """
    counted = set(collected)
    if len(counted) < LEAST_SEQUENCES:
        return None
    from kb.induction.pipeline import induce_graph  # SciPy would slow the start of every command

    graph = induce_graph(task)
    counted -= {flag.id for flag in graph.flags}
    shared = {event.id for event in graph.events if event.support > 1}
    known = {each.step for each in graph.memberships if each.event in shared}
    steps = [step for sequence in counted for step in task.step_ids(sequence)]
    return sum(step not in known for step in steps) / len(steps) if steps else None
