"""Inducing in a temporary store, and counting what each system gets right."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from kb.evaluation import held_out
from kb.evaluation.cases import FOLDS, Case
from kb.evaluation.induced import edge_counts
from kb.evaluation.metrics import FIGURES, Counts
from kb.evaluation.paraphrases import Grouping, paraphrase_counts
from kb.settings import Settings

if TYPE_CHECKING:
    from kb.knowledge_base import KnowledgeBase

Tallies = dict[str, list[Counts]]  # by figure, for each system, by scenario
WHOLE = None  # in place of a fold: nothing is held out

_ON_HELD_OUT = {
    "order": held_out.order,
    "precedes": held_out.what_precedes,
    "missing": held_out.missing_step,
    "next": held_out.next_step,
}


def folds(measure: str, case: Case) -> Sequence[int | None]:
    """The inductions that a measure needs. There are none if the case lacks what it takes."""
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
    """One induction serves every measure that it can, and passes its embeddings to the next.

    Each case is induced with its own encoder, whatever the system's.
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
    systems: int
    found: list[tuple[int, str, Counts]] = field(default_factory=list)
    groupings: dict[str, list[Grouping]] = field(default_factory=lambda: defaultdict(list))

    def score(self, system: int, trial: held_out.Trial, measures: list[str]) -> None:
        case = trial.case
        for measure in measures:
            if measure == "paraphrase":
                groupings = self.groupings[case.name]
                groupings.append(Grouping.induced(trial.kb.show(case.name), case))
                if len(groupings) == self.systems:  # the pairs are drawn from all of them
                    counts = paraphrase_counts(case, groupings, trial.seed)
                    self.found += [(n, case.name, figures) for n, figures in enumerate(counts)]
            elif measure == "graph":
                self.found.append((system, case.name, edge_counts(trial.kb.show(case.name), case)))
            else:
                self.found.append((system, case.name, _ON_HELD_OUT[measure](trial)))

    def tallies(self) -> Tallies:
        """Folds are joined. A scenario stays only where every system has a value for it."""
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
