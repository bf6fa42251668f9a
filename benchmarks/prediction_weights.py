"""Fits the weights in kb/questions/prediction.py, on the development scenarios only.

Run: python -m benchmarks.prediction_weights
"""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import minimize

from benchmarks.corpora import DEVELOPMENT, descript_gold
from benchmarks.folds import induce_folds, temporary_store
from kb.arrays import Array, Floats, softmax
from kb.evaluation.cases import FOLDS
from kb.evaluation.held_out import Trial
from kb.matching.steps import read_steps
from kb.questions.prediction import GAP_WEIGHTS, NEXT_WEIGHTS, Gap, Weights
from kb.questions.statistics import SequenceStatistics
from kb.store import graphs

Example = tuple[Floats, Array]  # the clues of each candidate, and which candidates are right


def examples(trial: Trial, clues: Weights, open_ended: bool) -> Iterator[Example]:
    """One for each labelled step, and when predicting onwards one for the end."""
    stats = graphs.named(trial.kb._store, trial.case.name).derived(SequenceStatistics)
    gold = np.array([*(trial.gold_of[e.id] for e in stats.events), "end"], object)
    for key, labels in trial.held_out.labels.items():
        steps = list(trial.held_out.sequences[key])
        for at, label in enumerate([*labels, "end"] if open_ended else labels):
            given = steps[:at] if open_ended else steps[:at] + steps[at + 1 :]
            gap = Gap(stats, read_steps(stats.matcher, given), at, open_ended)
            allowed = ~gap.ruled_out()
            if label is not None and (right := gold[allowed] == label).any():
                yield np.array([clue(gap) for clue in clues]).T[allowed], right


def fit(found: Iterable[Example]) -> Floats:
    """The weights under which the right events are likeliest."""
    cases = list(found)

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, slope = weights @ weights, 2 * weights
        for clues, right in cases:
            chances = softmax(clues @ weights)
            total -= np.log(chances[right].sum())
            slope += (chances - chances * right / chances[right].sum()) @ clues
        return float(total), slope

    return minimize(loss, np.zeros(cases[0][0].shape[1]), jac=True, method="L-BFGS-B").x


def print_weights(trials: list[Trial]) -> None:
    for name, clues in ("NEXT_WEIGHTS", NEXT_WEIGHTS), ("GAP_WEIGHTS", GAP_WEIGHTS):
        found = (e for trial in trials for e in examples(trial, clues, clues is NEXT_WEIGHTS))
        weights = trials[0].kb._store.read(partial(fit, found))
        lines = [f"    Gap.{c.__name__}: {w:.2f}," for c, w in zip(clues, weights, strict=True)]
        print(f"{name}: Weights = {{", *lines, "}", sep="\n")


if __name__ == "__main__":
    with temporary_store() as kb:
        print_weights(induce_folds(kb, (descript_gold()[name] for name in DEVELOPMENT), FOLDS))
