"""Inducing each fold of a scenario as a scenario of its own, to ask about what it leaves out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from kb import KnowledgeBase
from kb.evaluation.cases import Case
from kb.evaluation.held_out import Trial


@contextmanager
def temporary_store() -> Iterator[KnowledgeBase]:
    with TemporaryDirectory() as folder, KnowledgeBase(Path(folder, "folds.kb")) as kb:
        yield kb


def induce_folds(kb: KnowledgeBase, cases: Iterable[Case], folds: int) -> list[Trial]:
    trials = []
    for case in cases:
        for fold in range(folds):
            renamed = replace(case, name=f"{case.name} {fold}")
            seen, held_out = renamed.split(fold)
            kb.add(renamed.name, {key: list(steps) for key, steps in seen.sequences.items()})
            trials.append(Trial(kb, renamed, seen, held_out, seed=0))
    kb.induce()
    return trials
