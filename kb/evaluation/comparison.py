"""Comparing methods and rankers, without changing the store."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from kb.errors import InputError
from kb.evaluation import MEASURES
from kb.evaluation.cases import Case, by_key, cases_of
from kb.evaluation.experiment import run
from kb.evaluation.gold import read_gold
from kb.evaluation.report import scores
from kb.jobs.inducing import Progress
from kb.loaders import load
from kb.results.evaluation import Evaluation
from kb.sequences import name_key
from kb.settings import Settings
from kb.store.scenarios import by_id, named
from kb.store.sequences import in_file_order, steps_by_sequence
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

    cases = {}
    for found in [named(store, name) for name in names] or by_id(store).values():
        steps = steps_by_sequence(store, found.id)
        rows = in_file_order(store, found.id)
        sequences = by_key((row["key"], steps[row["id"]]) for row in rows)
        settings = found.settings or Settings()
        cases[name_key(found.name)] = Case(found.name, sequences, encoder=settings.encoder)
    return cases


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
