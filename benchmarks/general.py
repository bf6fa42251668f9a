"""The general ranker: as shipped, with no or few sequences, and after training on proScript.

    python -m benchmarks.general [--dev]

With --dev it scores only the four development scenarios. A whole run also writes its tables into
docs/figures.md.
"""

import argparse
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import corpora
from benchmarks.figures import markdown_table, write_section
from kb import KnowledgeBase
from kb.arrays import Array
from kb.evaluation import held_out, metrics
from kb.evaluation.cases import Case
from kb.evaluation.metrics import FIGURES, generator, resampled
from kb.loaders.partial_orders import read_orders
from kb.results.reports import Estimate

_SEQUENCE_COUNTS = (0, 1, 3, 10)
_REQUIRED = {0: "0.77", 3: "0.83"}
_REQUIRED_ERROR = {0: "≤ 0.05"}
_ACCURACY = FIGURES["order_accuracy"]


def proscript(split: str) -> Path:
    return corpora.data_folder() / "proscript" / f"{split}.json"


@contextmanager
def empty_store() -> Iterator[KnowledgeBase]:
    with TemporaryDirectory() as folder, KnowledgeBase(Path(folder, "empty.kb")) as kb:
        kb.add("placeholder", [["step"]])  # neither a question nor training creates a store
        kb.remove("placeholder")
        yield kb


def cell(estimate: Estimate) -> str:
    return f"{estimate.value:.3f} [{estimate.low:.3f}, {estimate.high:.3f}]"


def sort_counts(kb: KnowledgeBase, name: str, steps: list[str], pairs: Array) -> Array:
    """How many of the pairs (earlier, later) `sort` puts in that order, of how many."""
    result = kb.sort(sorted(steps), name).steps
    earlier, later = np.array([result.index(step) for step in steps])[pairs].T
    return metrics.accuracy_counts((np.sign(later - earlier) + 1) / 2)


def proscript_table(kb: KnowledgeBase) -> str:
    of_truth, by_sort = [], []
    scripts = [script for script in read_orders(proscript("dev")) if script.edges]
    for script in scripts:
        steps, pairs = list(script.steps), np.array(script.ordered_pairs())
        by_sort.append(sort_counts(kb, script.scenario, steps, pairs))
        turned = generator(0, script.scenario).random(len(pairs)) < 0.5
        answers = kb.batch(
            {"op": "order", "first": steps[a], "second": steps[b], "scenario": script.scenario}
            for a, b in np.where(turned[:, None], pairs[:, ::-1], pairs)
        )
        of_truth.append(np.abs(turned - np.array([answer.probability for answer in answers])))

    def mean(rows: list[Array]) -> str:
        counts = {str(number): row[None] for number, row in enumerate(rows)}
        return cell(resampled(_ACCURACY, counts, 0).estimate())

    pooled = np.concatenate(of_truth)
    rows = [
        ["`order`, mean over scripts", mean(list(map(metrics.accuracy_counts, of_truth))), "0.79"],
        ["`order`, pairs pooled", f"{metrics.accuracy(metrics.accuracy_counts(pooled)):.3f}", ""],
        ["`sort`, mean over scripts", mean(by_sort), ""],
        [
            "Calibration error",
            f"{metrics.calibration_error(metrics.calibration_counts(pooled)):.3f}",
            "",
        ],
    ]
    return (
        f"Accuracy on the {len(pooled):,} ordered pairs of proScript's {len(scripts):,} dev "
        "scripts, without goal and start, after `kb train` on its train split alone. Intervals "
        f"are 95%.\n\n{markdown_table(['Measure', 'Value', 'Required'], rows)}"
    )


def few_sequences_row(cases: list[Case], size: int) -> list[str]:
    by_order, errors, by_sort = {}, {}, {}
    with empty_store() as kb:
        if size:
            for case in cases:
                kb.add(case.name, list(case.split(0)[0].sequences.values())[:size])
            kb.induce()
        for case in cases:
            seen, asked = case.split(0)
            counts = held_out.order(held_out.Trial(kb, case, seen, asked, seed=0))
            by_order[case.name] = counts["order_accuracy"]
            errors[case.name] = counts["calibration_error"]
            by_sort[case.name] = np.array(
                [
                    sort_counts(kb, case.name, [*s], np.array([*combinations(range(len(s)), 2)]))
                    for s in asked.sequences.values()
                    if len(s) > 1
                ]
            )
    return [
        str(size),
        cell(resampled(_ACCURACY, by_order, 0).estimate()),
        _REQUIRED.get(size, ""),
        f"{metrics.overall(FIGURES['calibration_error'], errors):.3f}",
        _REQUIRED_ERROR.get(size, ""),
        f"{metrics.overall(_ACCURACY, by_sort):.3f}",
    ]


def few_sequences_table(names: Collection[str]) -> str:
    cases = [corpora.descript()[name] for name in names]
    header = ["Sequences", "`order`", "Required", "Calibration error", "Required", "`sort`"]
    return (
        f"Accuracy on the pairs within every fifth sequence of {len(cases)} DeScript scenarios, "
        "with the first few of the other sequences stored and nothing trained.\n\n"
        f"{markdown_table(header, (few_sequences_row(cases, size) for size in _SEQUENCE_COUNTS))}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the general ranker.")
    parser.add_argument("--dev", action="store_true", help="only the development scenarios")
    if parser.parse_args().dev:
        print(few_sequences_table(corpora.DEVELOPMENT))
        return
    print(shipped := few_sequences_table(corpora.descript_gold()))
    with empty_store() as kb:
        kb.train(orders=[proscript("train")])
        print(trained := proscript_table(kb))
    write_section("general", f"{shipped}\n\n{trained}")


if __name__ == "__main__":
    main()
