"""How often `check` finds a planted fault in held-out sequences, and how often it cries wolf.

Run: python -m benchmarks.checking [--dev]
With --dev it reads only the development data, and writes nothing.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from benchmarks.corpora import DEVELOPMENT, descript, procedures
from benchmarks.figures import markdown_table, write_section
from benchmarks.folds import induce_folds, temporary_store
from kb.evaluation.cases import FOLDS, Case
from kb.evaluation.held_out import Trial
from kb.evaluation.metrics import generator
from kb.questions.checking import Problem

_COMMON = 0.8
_FEW = 10  # sequences, of which a fold learns from eight
_PREREQUISITE_SUPPORT = 5
_REQUIRED = {"Untouched: any alarm": "≤ 10%", "Two steps swapped: misordered": "45%"}
_REQUIRED_ON_PROCEDURES = {
    "Untouched: misordered": "≤ 12%",
    "A step moved ahead: misordered": "50%",
}
_KINDS = ("misordered", "missing", "unexpected")
MEASURES = (
    "Untouched: any alarm",
    *(f"Untouched: {kind}" for kind in _KINDS),
    "Two steps swapped: misordered",
    "Found: two steps swapped",
    "Found: two neighbours swapped",
    "Found: a step deleted",
    f"Found: a step deleted whose event {_COMMON:.0%} of writers tell",
    "Found: a step from another scenario",
)


def outcomes(trial: Trial, foreign: list[str]) -> Iterator[tuple[str, bool]]:
    """A fault counts as found only if a new problem of its kind names that step or its event."""
    anything, *by_kind, alarm, swap, neighbours, deletion, common_deletion, intruder = MEASURES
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
            if measure == swap:
                yield alarm, bool(_misordered(trial, swapped))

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


def _misordered(trial: Trial, steps: list[str]) -> list[Problem]:
    return [p for p in trial.kb.check(steps, trial.case.name).problems if p.kind == "misordered"]


def broken_prerequisites(trials: list[Trial]) -> list[tuple[str, str]]:
    """Move each step just ahead of each that precedes it in five sequences and follows it in none.

    The labels of all of a procedure's sequences say which those are. A share is a mean over the
    held-out sequences, and then over the procedures.
    """
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        procedure = trial.case.name.rpartition(" ")[0]
        told = (dict.fromkeys(filter(None, labels)) for labels in trial.case.labels.values())
        orders = Counter(pair for events in told for pair in combinations(events, 2))
        for key, labels in trial.held_out.labels.items():
            steps = list(trial.held_out.sequences[key])
            kinds = {problem.kind for problem in trial.kb.check(steps, trial.case.name).problems}
            results["Untouched: any alarm"][procedure].append(bool(kinds))
            results["Untouched: misordered"][procedure].append("misordered" in kinds)
            reported, named = [], []
            for (early, one), (late, other) in combinations(enumerate(labels), 2):
                if orders[one, other] >= _PREREQUISITE_SUPPORT and not orders[other, one]:
                    moved = list(steps)
                    moved.insert(early, moved.pop(late))
                    problems = _misordered(trial, moved)
                    reported.append(bool(problems))
                    named.append(any(early in (p.at, p.other_at) for p in problems))
            if reported:
                results["A step moved ahead: misordered"][procedure].append(np.mean(reported))
                results["… and that step is named"][procedure].append(np.mean(named))
    return [
        (measure, f"{np.mean([np.mean(own) for own in shares.values()]):.1%}")
        for measure, shares in results.items()
    ]


def _first_few(case: Case) -> Case:
    return case.only(islice(case.sequences, _FEW))


def main() -> None:
    is_dev = "--dev" in sys.argv
    development = [case for name, case in descript().items() if name in DEVELOPMENT]
    rest = [case for name, case in descript().items() if name not in DEVELOPMENT]
    runs = {
        "Development four, from eight sequences": (list(map(_first_few, development)), FOLDS),
        "Development four, five folds": (development, FOLDS),
    }
    if not is_dev:
        runs[f"The other {len(rest)}, one fold"] = rest, 1
    columns = []
    for cases, folds in runs.values():
        with temporary_store() as kb:
            columns.append(rates(induce_folds(kb, cases, folds)))
    with temporary_store() as kb:
        moves = broken_prerequisites(induce_folds(kb, procedures(), FOLDS))
    required = [_REQUIRED.get(measure, "") for measure in MEASURES]
    tables = "\n\n".join(
        [
            markdown_table(
                ("DeScript", *runs, "Required"), zip(MEASURES, *columns, required, strict=True)
            ),
            markdown_table(
                ("Work procedures (development data)", "Five folds", "Required"),
                ((*row, _REQUIRED_ON_PROCEDURES.get(row[0], "")) for row in moves),
            ),
        ]
    )
    print(tables)
    if not is_dev:
        write_section("checking", tables)


if __name__ == "__main__":
    main()
