"""Whether a graph that `kb link list` calls settled is near the one from all the sequences.

Run: python -m benchmarks.settling. It uses only DeScript's four development scenarios.
"""

import numpy as np

from benchmarks.corpora import DEVELOPMENT, descript
from benchmarks.figures import markdown_table, write_section
from kb.collecting.settling import SETTLED_BELOW, change_by, latest_change
from kb.evaluation.metrics import generator
from kb.graph import Scenario
from kb.induction.task import Task

_SIZES = (15, 25, 40, 60)
_SHUFFLES = 4


def trials() -> list[tuple[int, float, float]]:
    """Return each size with the change that is reported, and the change that is still to come."""
    found = []
    for name in DEVELOPMENT:
        sequences = {str(n): tuple(s) for n, s in enumerate(descript()[name].sequences.values())}
        whole = Task(Scenario(name, name), sequences)
        for shuffle in range(_SHUFFLES):
            ids = generator(shuffle, name, "settling").permutation(list(sequences)).tolist()
            for size in _SIZES:
                so_far = Task(whole.scenario, {id: sequences[id] for id in ids[:size]})
                found.append(
                    (size, latest_change(so_far, ids[:size]), change_by(whole, ids[size:]))
                )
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
    header = "", "Trials", "Settled", "Reported change", "Change to come, mean", "At most"
    correlation = np.corrcoef(reported, to_come)[0, 1]
    section = f"{markdown_table(header, rows)}\n\nThe two changes correlate at {correlation:.2f}."
    print(section)
    write_section("settling", section)


if __name__ == "__main__":
    main()
