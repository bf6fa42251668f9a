"""How often `check` finds a planted fault in held-out DeScript sequences, and cries wolf.

Run: python -m benchmarks.checking
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.corpora import DEVELOPMENT, descript
from benchmarks.figures import markdown_table, write_section
from benchmarks.folds import induce_folds, temporary_store
from kb.evaluation.cases import FOLDS
from kb.evaluation.held_out import Trial
from kb.evaluation.metrics import generator
from kb.questions.checking import Problem

_COMMON = 0.8
_KINDS = ("misordered", "missing", "unexpected")
MEASURES = (
    "Untouched: any alarm",
    *(f"Untouched: {kind}" for kind in _KINDS),
    "Found: two steps swapped",
    "Found: two neighbours swapped",
    "Found: a step deleted",
    f"Found: a step deleted whose event {_COMMON:.0%} of writers tell",
    "Found: a step from another scenario",
)


def outcomes(trial: Trial, foreign: list[str]) -> Iterator[tuple[str, bool]]:
    """A fault counts as found only if a new problem of its kind names that step or its event."""
    anything, *by_kind, swap, neighbours, deletion, common_deletion, intruder = MEASURES
    random, name = generator(trial.seed, trial.case.name, "checking"), trial.case.name
    for steps in map(list, trial.held_out.sequences.values()):
        untouched = trial.kb.check(steps, name)
        known = set(map(_identity, untouched.problems))

        def new(changed: list[str], kind: str, known: set[object] = known) -> list[Problem]:
            found = trial.kb.check(changed, name).problems
            return [p for p in found if p.kind == kind and _identity(p) not in known]

        yield anything, bool(untouched.problems)
        for measure, kind in zip(by_kind, _KINDS, strict=True):
            yield measure, any(problem.kind == kind for problem in untouched.problems)
        if len(steps) < 2:
            continue

        left = int(random.integers(len(steps) - 1))
        pairs = {swap: random.permutation(len(steps))[:2].tolist(), neighbours: [left, left + 1]}
        for measure, (a, b) in pairs.items():
            swapped = list(steps)
            swapped[a], swapped[b] = steps[b], steps[a]
            yield measure, any({p.at, p.other_at} & {a, b} for p in new(swapped, "misordered"))

        for at, step in enumerate(untouched.given):
            named = {p.event.id for p in new(steps[:at] + steps[at + 1 :], "missing") if p.event}
            is_found = any(match.id in named for match in step.matches)
            yield deletion, is_found
            if any(match.frequency >= _COMMON for match in step.matches):
                yield common_deletion, is_found

        at = int(random.integers(len(steps) + 1))
        invaded = [*steps[:at], foreign[random.integers(len(foreign))], *steps[at:]]
        yield intruder, any(problem.at == at for problem in new(invaded, "unexpected"))


def _identity(problem: Problem) -> object:
    return problem.kind, problem.step, problem.event, problem.other_step


def rates(trials: list[Trial]) -> list[str]:
    """Each measure, pooled over the trials."""
    results = defaultdict(list)
    for trial in trials:
        others = (c for c in descript().values() if c.name != trial.case.name.rpartition(" ")[0])
        foreign = [step for case in others for steps in case.sequences.values() for step in steps]
        for measure, happened in outcomes(trial, foreign):
            results[measure].append(happened)
    return [f"{np.mean(results[m]):.1%} of {len(results[m]):,}" for m in MEASURES]


def main() -> None:
    development = [case for name, case in descript().items() if name in DEVELOPMENT]
    rest = [case for name, case in descript().items() if name not in DEVELOPMENT]
    with temporary_store() as kb:
        columns = rates(induce_folds(kb, development, FOLDS)), rates(induce_folds(kb, rest, 1))
    header = "Measure", "Development four, five folds", f"The other {len(rest)}, one fold"
    table = markdown_table(header, zip(MEASURES, *columns, strict=True))
    print(table)
    write_section("checking", table)


if __name__ == "__main__":
    main()
