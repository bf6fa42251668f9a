"""The default system's quality, beside what is required of it.

    python -m benchmarks.quality [measure ...] [--dev]

A whole run also writes its tables into docs/figures.md.
"""

import argparse
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import corpora, variations
from benchmarks.figures import markdown_table, write_section
from kb import KnowledgeBase
from kb.evaluation import metrics
from kb.evaluation.against_gold import events_of_steps
from kb.evaluation.cases import Case
from kb.evaluation.comparison import run
from kb.evaluation.metrics import FIGURES, Counts, overall
from kb.results.contents import ShownGraph
from kb.settings import Settings

MEASURES = ("paraphrase", "few", "precedes", "noise", "order", "graph", "missing", "next")
MEASURES += ("procedures", "recipes")
_NOISE_SEEDS = range(3)
_REQUIRED = {
    "precedes_f1": "0.80",
    "missing_top1": "0.61",
    "next_top1": "0.48",
    "order_accuracy": "0.88",
    "calibration_error": "≤ 0.02",
    "edge_f1": "0.91",
}


@dataclass(frozen=True)
class Row:
    title: str
    scenarios: Collection[str]
    value: Callable[[Collection[str]], float]  # over some of the scenarios
    required: str = ""

    def cell(self, scenarios: Collection[str]) -> str:
        present = [name for name in scenarios if name in self.scenarios]
        return f"{self.value(present):.3f}" if present else ""


def counted(figure: str, counts: Counts, title: str | None = None) -> Row:
    return Row(
        title or FIGURES[figure].title,
        counts,
        lambda names: overall(FIGURES[figure], {name: counts[name] for name in names}),
        "" if title else _REQUIRED.get(figure, ""),
    )


def averaged(title: str, values: dict[str, float], required: str = "") -> Row:
    return Row(title, values, lambda names: mean(values[name] for name in names), required)


def default_system(cases: list[Case], measures: Collection[str]) -> dict[str, Counts]:
    return {
        figure: counts
        for figure, (counts,) in run(KnowledgeBase, cases, [Settings()], measures).items()
    }


def graphs_of(cases: list[Case]) -> list[ShownGraph]:
    with TemporaryDirectory() as folder, KnowledgeBase(Path(folder, "quality.kb")) as kb:
        for case in cases:
            kb.add(case.name, {key: list(steps) for key, steps in case.sequences.items()})
        kb.induce()
        return [kb.show(case.name) for case in cases]


def b_cubed_of(case: Case, graph: ShownGraph) -> float:
    """Return a graph's B-cubed F1, as the mean of scoring steps by first and by last event."""

    def score(last: bool) -> float:
        events = events_of_steps(graph, case, last)
        found = [event for key in case.labels for event in events[key]]
        gold = [label for labels in case.labels.values() for label in labels]
        return float(metrics.b_cubed(metrics.b_cubed_counts(found, gold).sum(axis=0)))

    return mean(map(score, (False, True)))


def b_cubed(cases: list[Case]) -> dict[str, float]:
    """Return each case's `b_cubed_of`."""
    graphs = zip(cases, graphs_of(cases), strict=True)
    return {case.name: b_cubed_of(case, graph) for case, graph in graphs}


def few_sequences(gold: list[Case]) -> Iterator[Row]:
    threes = {case.name: variations.in_threes(case) for case in gold}
    cases = [case for group in threes.values() for case in group]
    unmerged = {c.name: float(metrics.b_cubed(variations.no_merging(c).sum(axis=0))) for c in cases}
    for title, scores, required in (
        ("Three sequences, B-cubed F1", b_cubed(cases), "0.83"),
        ("Three sequences, baseline of no merging", unmerged, ""),
    ):
        means = {name: mean(scores[case.name] for case in group) for name, group in threes.items()}
        yield averaged(title, means, required)


def noise(gold: list[Case], clean: dict[str, float]) -> Row:
    others = list(corpora.descript().values())
    runs = [
        b_cubed([variations.with_noise(case, others, seed) for case in gold])
        for seed in _NOISE_SEEDS
    ]
    losses = {name: clean[name] - mean(noisy[name] for noisy in runs) for name in clean}
    return averaged(f"B-cubed lost to noise, mean of {len(runs)} seeds", losses, "≤ 0.01")


def link_f1(graph: ShownGraph, links: corpora.Links) -> float:
    """Return the F1 of "two sentences share an event" against a dish's links."""
    sums = np.zeros(3)
    for (first, second), linked in links.items():
        shared = {
            (one.slot - 1, other.slot - 1)
            for event in graph.events
            for one, other in product(event.steps, repeat=2)
            if (one.sequence, other.sequence) == (first, second)
        }
        sums += metrics.retrieval_counts(shared, linked)
    return float(metrics.f_score(sums))


def long_steps_table(measures: Collection[str]) -> str:
    """Both corpora are development data."""
    rows = []
    if "procedures" in measures:
        rows.append(averaged("Work procedures, B-cubed F1", b_cubed(corpora.procedures()), "0.76"))
    if "recipes" in measures:
        dishes, links = zip(*corpora.aligned_recipes(), strict=True)
        scores = map(link_f1, graphs_of(list(dishes)), links)
        by_dish = {dish.name: score for dish, score in zip(dishes, scores, strict=True)}
        rows.append(averaged("Real recipes, link F1", by_dish, "0.62"))
    return markdown_table(
        ["Long steps", "Development", "Required"],
        ([row.title, row.cell(row.scenarios), row.required] for row in rows),
    )


def descript_rows(measures: Collection[str], gold: list[Case], every: list[Case]) -> Iterator[Row]:
    on_gold = [measure for measure in ("precedes", "missing", "next") if measure in measures]
    if {"paraphrase", "noise"} & set(measures):
        clean = b_cubed(gold)
        yield averaged("Paraphrase, B-cubed F1", clean, "0.75")
    tallies = default_system(gold, on_gold)
    yield from (counted(figure, tallies[figure]) for figure in _REQUIRED if figure in tallies)
    if "few" in measures:
        yield from few_sequences(gold)
    if "noise" in measures:
        yield noise(gold, clean)
    if "order" in measures:
        yield from (counted(*item) for item in default_system(every, ["order"]).items())


def descript_tables(measures: Collection[str], development_only: bool) -> Iterator[str]:
    gold, every = (
        [
            case
            for name, case in cases.items()
            if name in corpora.DEVELOPMENT or not development_only
        ]
        for cases in (corpora.descript_gold(), corpora.descript())
    )
    if not (rows := list(descript_rows(measures, gold, every))):
        return
    names = [case.name for case in gold]
    columns: dict[str, Collection[str]] = {"Development four": corpora.DEVELOPMENT}
    if not development_only:
        others = [name for name in names if name not in corpora.DEVELOPMENT]
        columns |= {"Other six": others, "All ten": names, "All 40": corpora.descript()}

    def cells(row: Row) -> list[str]:
        return [row.cell(c) if len(c) <= len(row.scenarios) else "" for c in columns.values()]

    yield markdown_table(
        ["DeScript", *columns, "Required"], ([r.title, *cells(r), r.required] for r in rows)
    )
    judged = [row for row in rows if row.required]
    yield markdown_table(
        ["Scenario", *(row.title for row in judged)],
        ([name, *(row.cell([name]) for row in judged)] for name in names),
    )


def task_graph_table() -> str:
    recipes = corpora.captain_cook()
    baseline = {recipe.name: variations.never_reversed(recipe) for recipe in recipes}
    rows = [
        counted("edge_f1", default_system(recipes, ["graph"])["edge_f1"]),
        counted("edge_f1", baseline, "Baseline of the pairs never seen reversed"),
    ]
    names = sorted(baseline)
    development = names[::3]
    parts = development, [name for name in names if name not in development], names
    return markdown_table(
        ["CaptainCook4D", "Development 8", "Other 16", "All 24 recipes", "Required"],
        ([row.title, *map(row.cell, parts), row.required] for row in rows),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the default system's quality.")
    parser.add_argument("measure", nargs="*", help=f"{', '.join(MEASURES)}; default: all")
    parser.add_argument("--dev", action="store_true", help="only the development data")
    options = parser.parse_args()
    if unknown := set(options.measure) - set(MEASURES):
        parser.error(f"unknown measure {min(unknown)}")
    if options.dev and "graph" in options.measure:
        parser.error("--dev is for DeScript; the CaptainCook4D table shows its parts apart")
    measures = options.measure or MEASURES
    tables = list(descript_tables(measures, options.dev))
    if {"procedures", "recipes"} & set(measures):
        tables.append(long_steps_table(measures))
    if "graph" in measures and not options.dev:
        tables.append(task_graph_table())
    print(markdown := "\n\n".join(tables))
    if not (options.measure or options.dev):
        write_section("quality", markdown)


if __name__ == "__main__":
    main()
