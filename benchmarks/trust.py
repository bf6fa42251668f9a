"""Whether matches and `same` are right when they say that they are sure, on DeScript's gold.

    python -m benchmarks.trust [--dev]

A whole run also writes its table into docs/figures.md.
"""

import argparse
from collections.abc import Callable
from itertools import combinations

import numpy as np

from benchmarks.corpora import DEVELOPMENT, descript_gold
from benchmarks.figures import markdown_table, write_section
from benchmarks.folds import induce_folds, temporary_store
from kb.arrays import Array
from kb.evaluation import held_out, metrics
from kb.evaluation.cases import FOLDS
from kb.evaluation.held_out import Request, Trial, generator
from kb.results.answers import SURE

_PAIRS = 1500
_REQUIRED = {
    "Match is right": "0.78",
    "Matches that are sure": "0.60",
    "Sure matches are right": "0.90",
    "`same`, F1": "0.70",
    "`same` is right when sure": "0.80",
}


def labelled_steps(trial: Trial) -> list[tuple[str, str]]:
    """Return the text and the gold label of each held-out step that is no catch-all."""
    return [
        (text, label)
        for key, labels in trial.held_out.labels.items()
        for text, label in zip(trial.held_out.sequences[key], labels, strict=True)
        if label is not None
    ]


def matches(trial: Trial) -> Array:
    """Return a row for each held-out step: is its match right, is it sure, and its probability."""
    steps = labelled_steps(trial)
    [answers] = trial.ask([[Request(op="before", event=text) for text, _ in steps]])
    return np.array(
        [
            (trial.gold_of[match.id] == label, not match.uncertain, match.probability)
            if (match := answer.match)
            else (0, 0, 0)
            for (_, label), answer in zip(steps, answers, strict=True)
        ]
    )


def sameness(trial: Trial) -> Array:
    """Return a row for each pair of texts: are they one event, is that said, and how surely."""
    pairs = [(a, b) for a, b in combinations(labelled_steps(trial), 2) if a[0] != b[0]]
    random = generator(trial.seed, trial.case.name, "same")
    pairs = [pairs[n] for n in random.permutation(len(pairs))[:_PAIRS]]
    [answers] = trial.ask([[Request(op="same", first=a[0], second=b[0]) for a, b in pairs]])
    return np.array(
        [
            (a[1] == b[1], answer.same, answer.probability)
            for (a, b), answer in zip(pairs, answers, strict=True)
        ]
    )


def calibration_error(is_right: Array, probabilities: Array) -> float:
    """Return the mean gap between probability and accuracy, over ten equal bins from 0 to 1."""
    bins = np.minimum((10 * probabilities).astype(int), 9)
    return float(np.abs(np.bincount(bins, is_right - probabilities)).sum() / len(bins))


def figures(folds: list[list[Trial]]) -> dict[str, float]:
    """Return each measure. `folds` has the five trials of each scenario."""
    firsts = [trials[0] for trials in folds]
    is_right, is_sure, chance = np.concatenate([matches(trial) for trial in firsts]).T
    is_same, said_same, same_chance = np.concatenate([sameness(trial) for trial in firsts]).T

    def mean(
        measure: Callable[[Trial], metrics.Counts], formula: Callable[[Array], Array], most: int
    ) -> float:
        counts = [[rows for t in own[:most] for rows in measure(t).values()] for own in folds]
        return float(np.mean([formula(np.concatenate(own).sum(axis=0)) for own in counts]))

    return {
        "Match is right": is_right.mean(),
        "Matches that are sure": is_sure.mean(),
        "Sure matches are right": is_right[is_sure > 0].mean(),
        "Calibration error of matches": calibration_error(is_right, chance),
        "`same`, F1": 2 * is_same @ said_same / (is_same.sum() + said_same.sum()),
        "`same` is right when sure": is_same[same_chance >= SURE].mean(),
        "What precedes, F1": mean(held_out.what_precedes, metrics.f_score, 1),
        "Missing step, top 1": mean(held_out.missing_step, metrics.accuracy, FOLDS),
        "Next step, top 1": mean(held_out.next_step, metrics.accuracy, FOLDS),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure how far matches can be trusted.")
    parser.add_argument("--dev", action="store_true", help="only the development scenarios")
    only_development = parser.parse_args().dev
    names = DEVELOPMENT if only_development else descript_gold()
    with temporary_store() as kb:
        found = figures([induce_folds(kb, [descript_gold()[name]], FOLDS) for name in names])
    header = "Held-out steps", "Development four" if only_development else "Ten gold scenarios"
    rows = [(title, f"{value:.3f}", _REQUIRED.get(title, "")) for title, value in found.items()]
    table = markdown_table([*header, "Required"], rows)
    print(table)
    if not only_development:
        write_section("trust", table)


if __name__ == "__main__":
    main()
