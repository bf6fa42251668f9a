"""Comparing methods and rankers: each induces in a temporary store, and is scored there."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from kb.errors import InputError
from kb.evaluation import MEASURES, held_out
from kb.evaluation.against_gold import StepGrouping, edge_counts, paraphrase_counts
from kb.evaluation.cases import FOLDS, Case, case_of, cases_of, read_gold
from kb.evaluation.metrics import FIGURES, Counts, scores
from kb.jobs.inducing import Progress
from kb.library import scripts
from kb.library.splits import split_of
from kb.loaders import load
from kb.results.reports import Evaluation
from kb.sequences import is_model_written, name_key
from kb.settings import Settings
from kb.store.scenarios import by_id, named
from kb.store.sequences import as_written
from kb.store.store import Store

if TYPE_CHECKING:
    from kb.knowledge_base import KnowledgeBase


Paths = Sequence[str | PathLike[str]]
_MOST_NAMED = 5


def evaluate(
    store: Store,
    open_store: Callable[[Path], KnowledgeBase],
    *names: str,
    files: Paths = (),
    gold: Paths = (),
    labelled_only: bool = False,
    methods: Sequence[str] = (),
    rankers: Sequence[str] = (),
    measures: Sequence[str] = (),
    granularity: float = 0.0,
    encoder: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Evaluation:
    """Score each method with each ranker, in temporary stores that `open_store` opens."""

    if any(
        isinstance(given, str | PathLike) for given in (files, gold, methods, rankers, measures)
    ):
        raise InputError("Give files, gold, methods, rankers and measures as lists.")
    if unknown := set(measures) - set(MEASURES):
        raise InputError(
            f"There is no measure {min(unknown)!r}. Choose from {', '.join(MEASURES)}."
        )
    if labelled_only and (files or not gold):
        raise InputError("--labelled-only takes its sequences from --gold, and no --files.")
    pairs = product(methods or [Settings.method], rankers or [Settings.ranker])
    systems = [Settings(method, ranker, granularity) for method, ranker in dict.fromkeys(pairs)]

    golds, warnings = read_gold(gold), []
    if labelled_only:
        corpus = {key: case for key, case in golds.items() if case.labels}
    elif files:
        loaded = load(files)
        corpus, warnings = cases_of(loaded.sequences), loaded.notes
    else:
        corpus = store.read(lambda: _stored_cases(store, names))
    cases = _chosen(corpus, golds, names, warnings)
    warnings += _seen_in_training(cases)
    if encoder is not None:
        cases = [replace(case, encoder=encoder) for case in cases]

    wanted = list(dict.fromkeys(measures)) or _applicable(cases)
    tallies = run(open_store, cases, systems, wanted, seed, progress or (lambda *_: None))
    for measure in wanted:
        figure, needs = MEASURES[measure]
        scored = tallies[figure][0] if figure in tallies else {}
        if left_out := [case.name for case in cases if case.name not in scored]:
            warnings.append(f"No {measure!r} score for {_listed(left_out)}: it takes {needs}.")
    predicted = tallies.keys() & {"missing_top1", "next_top1"}
    if predicted and len(systems) > 1 and not all(case.labels for case in cases):
        warnings.append("Without gold sets, missing and next step favour coarser events.")
    if not tallies:
        raise InputError("\n".join(["Nothing could be measured.", *warnings]))
    figures = [scores(name, counts, systems, seed) for name, counts in tallies.items()]
    return Evaluation(figures=figures, seed=seed, warnings=warnings)


def _stored_cases(store: Store, names: Sequence[str]) -> dict[str, Case]:
    """Where people wrote any of a scenario's sequences, those are what a system must get right."""
    cases = {}
    for found in [named(store, name) for name in names] or by_id(store).values():
        written = as_written(store, found)
        by_people = [each for each in written if not is_model_written(each.origin)]
        encoder = (found.settings or Settings()).encoder
        case = case_of(found.name, by_people or written)
        cases[name_key(found.name)] = replace(case, encoder=encoder)
    return cases


def _seen_in_training(cases: list[Case]) -> list[str]:
    """Return a warning for the scenarios whose script in the library shaped the shipped model."""
    splits = {name_key(name): split_of(script) for name, script in scripts().items()}
    uses = {"training": "training data", "held out": "used to fit thresholds"}
    return [
        f"The library's scripts for {_listed(names)} were {use}, so these scores may flatter."
        for split, use in uses.items()
        if (names := [case.name for case in cases if splits.get(name_key(case.name)) == split])
    ]


def _chosen(
    corpus: dict[str, Case], golds: dict[str, Case], names: Sequence[str], warnings: list[str]
) -> list[Case]:
    if not corpus:
        raise InputError("\n".join(["There are no sequences to evaluate on.", *warnings]))
    there = f"There are sequences for {_listed([case.name for case in corpus.values()])}."
    if unknown := [name for name in names if name_key(name) not in corpus]:
        raise InputError(f"There is no scenario {unknown[0]!r}. {there}")
    keys = sorted(set(map(name_key, names)) or corpus.keys() & (golds or corpus).keys())
    unused = [case.name for key, case in golds.items() if key not in keys]
    if golds and len(unused) == len(golds):
        raise InputError(f"The gold is for {_listed(unused)}. {there}")
    if unused and not names:
        warnings.append(f"The gold for {_listed(unused)} was not used: there is no such scenario.")
    return [corpus[key].with_gold(golds[key]) if key in golds else corpus[key] for key in keys]


def _applicable(cases: list[Case]) -> list[str]:
    labels, graph = any(case.labels for case in cases), any(case.graph for case in cases)
    has_gold = {"paraphrase": labels, "precedes": labels, "graph": graph}
    return [measure for measure in MEASURES if has_gold.get(measure, True)]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(repr, names[:_MOST_NAMED])) + more


Tallies = dict[str, list[Counts]]  # by figure, for each system, by scenario
WHOLE = None  # in place of a fold: nothing is held out

_ON_HELD_OUT = {
    "order": held_out.order,
    "precedes": held_out.what_precedes,
    "missing": held_out.missing_step,
    "next": held_out.next_step,
}


def folds(measure: str, case: Case) -> Sequence[int | None]:
    """Return the inductions that a measure needs.

    There are none if the case lacks what it takes.
    """
    if measure in ("paraphrase", "graph"):
        return [WHOLE] if (case.graph if measure == "graph" else case.labels) else []
    held = case.split(0)[1]
    if not held.sequences or (measure == "precedes" and not held.labels):
        return []
    # Labelled sequences are scarce, so each gets its turn.
    return range(FOLDS if case.labels and measure in ("missing", "next") else 1)


def run(
    open_store: Callable[[Path], KnowledgeBase],
    cases: Sequence[Case],
    systems: Sequence[Settings],
    measures: Collection[str],
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Tallies:
    """Return what each system gets right in each case.

    One induction serves every measure that it can, and passes its embeddings to the next. Each case
    is induced with its own encoder, whatever the system's.
    """
    plan: dict[int | None, dict[str, list[str]]] = {fold: {} for fold in (WHOLE, *range(FOLDS))}
    for case in cases:
        for measure in measures:
            for fold in folds(measure, case):
                plan[fold].setdefault(case.name, []).append(measure)
    total, done = len(systems) * sum(map(len, plan.values())), 0
    ledger = _Ledger(len(systems))
    with TemporaryDirectory() as folder, open_store(Path(folder, "evaluation.kb")) as kb:
        for fold, wanted in plan.items():
            if not (present := [case for case in cases if case.name in wanted]):
                continue
            splits = [(case, case) if fold is WHOLE else case.split(fold) for case in present]
            _hold_only(kb, [seen for seen, _ in splits], Path(folder, "sequences.jsonl"))
            for number, system in enumerate(systems):
                _induce(kb, present, system)
                for case, split in zip(present, splits, strict=True):
                    ledger.score(number, held_out.Trial(kb, case, *split, seed), wanted[case.name])
                    progress(done := done + 1, total)
    return ledger.tallies()


def _hold_only(kb: KnowledgeBase, cases: list[Case], file: Path) -> None:
    lines = (
        json.dumps({"scenario": case.name, "id": key, "steps": steps})
        for case in cases
        for key, steps in case.sequences.items()
    )
    file.write_text("\n".join(lines))
    kb.ingest(file, replace=True)


def _induce(kb: KnowledgeBase, cases: list[Case], system: Settings) -> None:
    for encoder in dict.fromkeys(case.encoder for case in cases):
        kb.induce(
            *(case.name for case in cases if case.encoder == encoder),
            method=system.method,
            ranker=system.ranker,
            granularity=system.granularity,
            encoder=encoder,
        )


@dataclass
class _Ledger:
    """The ledger collects the counts of each system, scenario and fold."""

    systems: int
    found: list[tuple[int, str, Counts]] = field(default_factory=list)
    groupings: dict[str, list[StepGrouping]] = field(default_factory=lambda: defaultdict(list))

    def score(self, system: int, trial: held_out.Trial, measures: list[str]) -> None:
        case = trial.case
        for measure in measures:
            if measure == "paraphrase":
                groupings = self.groupings[case.name]
                groupings.append(StepGrouping.induced(trial.kb.show(case.name), case))
                if len(groupings) == self.systems:  # the pairs are drawn from all of them
                    counts = paraphrase_counts(case, groupings, trial.seed)
                    self.found += [(n, case.name, figures) for n, figures in enumerate(counts)]
            elif measure == "graph":
                self.found.append((system, case.name, edge_counts(trial.kb.show(case.name), case)))
            else:
                self.found.append((system, case.name, _ON_HELD_OUT[measure](trial)))

    def tallies(self) -> Tallies:
        """Return the counts with folds joined, for scenarios in which every system has a value."""
        tallies: Tallies = {figure: [{} for _ in range(self.systems)] for figure in FIGURES}
        for system, name, figures in self.found:
            for figure, rows in figures.items():
                counts = tallies[figure][system]
                counts[name] = np.concatenate([counts[name], rows]) if name in counts else rows
        for figure, by_system in tallies.items():
            for name in list(by_system[0]):
                sums = np.array([counts[name].sum(axis=0) for counts in by_system])
                if np.isnan(FIGURES[figure].formula(sums)).any():
                    for counts in by_system:
                        del counts[name]
        return {figure: by_system for figure, by_system in tallies.items() if by_system[0]}
