"""Whether a graph that `kb link list` calls settled is near the one from all the sequences.

Run: python -m benchmarks.settling. It uses only DeScript's four development scenarios.
"""

from collections import defaultdict

import numpy as np

from benchmarks.corpora import DEVELOPMENT, descript
from benchmarks.figures import markdown_table, write_section
from kb.collecting.settling import SETTLED_BELOW, novelty
from kb.evaluation.metrics import generator
from kb.graph import LEAST_CONFIDENCE, Scenario, ScriptGraph
from kb.induction.pipeline import event_ids, induce_graph
from kb.induction.task import Task

_SIZES = (15, 25, 40, 60)
_SHUFFLES = 4


def change(earlier: ScriptGraph, final: ScriptGraph) -> float:
    """Return the share of events and orders that only one graph has, weighted by frequency."""
    members = _members(final)
    inherited = event_ids(final.scenario.id, list(members.values()), _members(earlier))
    before = _facts(earlier, {event.id: event.id for event in earlier.events})
    after = _facts(final, dict(zip(members, inherited, strict=True)))
    return sum(map(_unshared, before, after)) / 2


def _members(graph: ScriptGraph) -> dict[str, list[str]]:
    members = defaultdict(list)
    for membership in graph.memberships:
        members[membership.event].append(membership.step)
    return members


def _facts(graph: ScriptGraph, ids: dict[str, str]) -> tuple[dict, dict]:
    told = {ids[event.id]: event.frequency for event in graph.events}
    sure = [edge for edge in graph.before if edge.confidence >= LEAST_CONFIDENCE]
    orders = [(ids[edge.source], ids[edge.target]) for edge in sure]
    return told, {(first, second): told[first] * told[second] for first, second in orders}


def _unshared(first: dict, second: dict) -> float:
    both = first | second
    return sum(both[fact] for fact in first.keys() ^ second.keys()) / sum(both.values())


def trials() -> list[tuple[int, float, float]]:
    """Return each size with its novelty, and the change that is still to come."""
    found = []
    for name in DEVELOPMENT:
        sequences = {str(n): tuple(s) for n, s in enumerate(descript()[name].sequences.values())}
        final = induce_graph(Task(Scenario(name, name), sequences))
        for shuffle in range(_SHUFFLES):
            ids = generator(shuffle, name, "arrivals").permutation(list(sequences)).tolist()
            for size in _SIZES:
                task = Task(Scenario(name, name), {id: sequences[id] for id in ids[:size]})
                found.append((size, novelty(task, ids[:size]), change(induce_graph(task), final)))
    return found


def main() -> None:
    sizes, reported, to_come = np.array(trials()).T
    settled = reported < SETTLED_BELOW
    groups = {f"After {size} sequences": sizes == size for size in _SIZES}
    groups |= {"Called settled": settled, "Called still changing": ~settled}
    rows = [
        (
            name,
            str(chosen.sum()),
            f"{settled[chosen].mean():.0%}",
            f"{reported[chosen].mean():.1%}",
            f"{to_come[chosen].mean():.1%}",
            f"{to_come[chosen].max():.1%}",
        )
        for name, chosen in groups.items()
        if chosen.any()
    ]
    header = "", "Trials", "Settled", "Novelty", "Change to come, mean", "At most"
    by_novelty, by_size = np.corrcoef([to_come, reported, sizes**-0.5])[0, 1:]
    section = (
        f"{markdown_table(header, rows)}\n\nThe change to come correlates at {by_novelty:.2f} with "
        f"novelty, and at {by_size:.2f} with 1 / √sequences."
    )
    print(section)
    write_section("settling", section)


if __name__ == "__main__":
    main()
