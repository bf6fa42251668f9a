"""The general ranker: on proScript, and as a help to scenarios with few sequences.

    python -m benchmarks.general

It also writes its tables into docs/figures.md.
"""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from shutil import copy
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import corpora
from benchmarks.figures import markdown_table, write_section
from kb import KnowledgeBase
from kb.arrays import Array
from kb.embedding.encoder import load_encoder
from kb.english.wording import wording
from kb.evaluation import held_out, metrics
from kb.evaluation.cases import Case
from kb.evaluation.metrics import FIGURES, Counts, generator, resampled
from kb.loaders.partial_orders import read_orders
from kb.results.reports import Estimate

_SEQUENCE_COUNTS = (0, 1, 3, 10)
_ASKED_SEQUENCES = 8
_SAME_SCENARIO = 0.7  # cosine of two names
_ACCURACY = FIGURES["order_accuracy"]


def proscript(split: str) -> Path:
    return corpora.data_folder() / "proscript" / f"{split}.json"


def train_store(path: Path) -> None:
    """A store that holds a ranker of proScript's train split, and no scenario."""
    with KnowledgeBase(path) as kb:
        kb.add("placeholder", [["step"]])  # training creates no store
        kb.remove("placeholder")
        kb.train(orders=[proscript("train")])


def cell(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.value:{sign}.3f} [{estimate.low:.3f}, {estimate.high:.3f}]"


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
        ["`order`, mean over scripts", mean(list(map(metrics.accuracy_counts, of_truth)))],
        ["`order`, pairs pooled", f"{metrics.accuracy(metrics.accuracy_counts(pooled)):.3f}"],
        ["`sort`, mean over scripts", mean(by_sort)],
        [
            "Calibration error",
            f"{metrics.calibration_error(metrics.calibration_counts(pooled)):.3f}",
        ],
    ]
    return (
        f"Accuracy on the {len(pooled):,} ordered pairs of proScript's {len(scripts):,} dev "
        "scripts, without goal and start, after `kb train` on its train split alone. Intervals "
        f"are 95%.\n\n{markdown_table(['Measure', 'Value'], rows)}"
    )


def untrained_cases() -> list[Case]:
    """proScript has scripts for many of DeScript's scenarios. Those are left out."""
    trained = sorted({wording(script.scenario) for script in read_orders(proscript("train"))})
    encoder, cases = load_encoder(), corpora.descript()
    nearest = (encoder.embed(list(cases)).topics @ encoder.embed(trained).topics.T).max(axis=1)
    return [
        case
        for (name, case), cosine in zip(cases.items(), nearest, strict=True)
        if cosine < _SAME_SCENARIO and name not in corpora.DEVELOPMENT
    ]


def accuracies(kb: KnowledgeBase, cases: list[Case]) -> dict[str, Counts]:
    """By question and scenario."""
    counts: dict[str, Counts] = {"order": {}, "sort": {}}
    for case in cases:
        seen, unseen = case.split(0)
        asked = unseen.only(list(unseen.sequences)[:_ASKED_SEQUENCES])
        trial = held_out.Trial(kb, case, seen, asked, seed=0)
        counts["order"][case.name] = held_out.order(trial)["order_accuracy"]
        counts["sort"][case.name] = np.array(
            [
                sort_counts(kb, case.name, [*s], np.array([*combinations(range(len(s)), 2)]))
                for s in asked.sequences.values()
                if len(s) > 1
            ]
        )
    return counts


def few_sequence_rows(trained: Path, cases: list[Case], size: int) -> Iterator[list[str]]:
    with KnowledgeBase(copy(trained, trained.with_name(f"{size}.kb"))) as kb:
        if size:
            for case in cases:
                kb.add(case.name, list(case.split(0)[0].sequences.values())[:size])
            kb.induce()
        helped = accuracies(kb, cases)
        kb.untrain()
        alone = accuracies(kb, cases) if size else None
    for question, counts in helped.items():
        after = resampled(_ACCURACY, counts, 0)
        without = gain = "–"
        if alone:
            before = resampled(_ACCURACY, alone[question], 0)
            without, gain = f"{before.value:.3f}", cell(after.less(before), "+")
        yield [f"`{question}`", str(size), without, f"{after.value:.3f}", gain]


def few_sequences_table(trained: Path) -> str:
    cases = untrained_cases()
    rows = [row for size in _SEQUENCE_COUNTS for row in few_sequence_rows(trained, cases, size)]
    header = ["Question", "Sequences", "Without", "With the general ranker", "Gain"]
    return (
        f"Accuracy on the pairs of {_ASKED_SEQUENCES} held-out sequences in each of {len(cases)} "
        "scenarios of DeScript, with the same ranker. They are those whose name has a cosine "
        f"below {_SAME_SCENARIO} to every name that it was trained on.\n\n"
        f"{markdown_table(header, sorted(rows, key=lambda row: row[0]))}"
    )


def main() -> None:
    with TemporaryDirectory() as folder:
        train_store(trained := Path(folder, "trained.kb"))
        with KnowledgeBase(trained) as kb:
            first = proscript_table(kb)
        tables = f"{first}\n\n{few_sequences_table(trained)}"
    print(tables)
    write_section("general", tables)


if __name__ == "__main__":
    main()
