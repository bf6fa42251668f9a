"""Whether a graph that `kb link list` calls settled is near the one from all the sequences.

Run: python -m benchmarks.settling. It uses only DeScript's four development scenarios.
"""

import numpy as np

from benchmarks.corpora import DEVELOPMENT, descript
from benchmarks.figures import markdown_table, write_section
from kb.collecting.settling import SETTLED_BELOW, change, recent_change
from kb.evaluation.metrics import generator
from kb.graph import Scenario
from kb.induction.pipeline import induce_graph
from kb.induction.task import Task

_SIZES = (15, 25, 40, 60)
_SHUFFLES = 4


def trials() -> list[tuple[int, float, float]]:
    """Return each size with its recent change, and the change that is still to come."""
    found = []
    for name in DEVELOPMENT:
        sequences = {str(n): tuple(s) for n, s in enumerate(descript()[name].sequences.values())}
        final = induce_graph(Task(Scenario(name, name), sequences))
        for shuffle in range(_SHUFFLES):
            ids = generator(shuffle, name, "arrivals").permutation(list(sequences)).tolist()
            for size in _SIZES:
                so_far = {id: sequences[id] for id in ids[:size]}
                task = Task(final.scenario, so_far, embedded=final.index.space.exemplars)
                if (recent := recent_change(task, ids[:size])) is not None:
                    found.append((size, recent, change(induce_graph(task), final)))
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
    header = "", "Trials", "Settled", "Changed by the last ten", "Change to come, mean", "At most"
    by_recent, by_size = np.corrcoef([to_come, reported, sizes**-0.5])[0, 1:]
    section = (
        f"{markdown_table(header, rows)}\n\nThe change to come correlates at {by_recent:.2f} with "
        f"the recent change, and at {by_size:.2f} with 1 / √sequences."
    )
    print(section)
    write_section("settling", section)


if __name__ == "__main__":
    main()
