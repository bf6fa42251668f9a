"""The command that scores methods and rankers."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import SHARE, Db, Json, app, choice_of, knowledge_base
from kb.cli.output import count, emit, note, progress, show, table, text
from kb.errors import InputError
from kb.evaluation import MEASURES
from kb.settings import METHODS, RANKERS

if TYPE_CHECKING:
    from rich.text import Text

    from kb.results.reports import (
        Difference,
        Estimate,
        Evaluation,
        FigureScores,
        QuestionScores,
        SystemScore,
    )


@app.command("eval", rich_help_panel=SHARE)
def evaluate(
    scenarios: Annotated[
        list[str] | None, typer.Argument(help="Default: all, or all that have gold.")
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option(help="A file or folder of sequences, in place of the store's. Repeatable."),
    ] = None,
    gold: Annotated[
        list[Path] | None,
        typer.Option(help="A file or folder of gold paraphrase sets or graphs. Repeatable."),
    ] = None,
    questions: Annotated[
        list[Path] | None,
        typer.Option(help="Score kb ask instead, on a file of questions with options. Repeatable."),
    ] = None,
    labelled_only: Annotated[
        bool, typer.Option("--labelled-only", help="Use only the sequences in the gold.")
    ] = False,
    method: Annotated[list[str] | None, choice_of(METHODS, "Repeat to compare.")] = None,
    ranker: Annotated[list[str] | None, choice_of(RANKERS, "Repeat to compare.")] = None,
    measure: Annotated[
        list[str] | None, choice_of(MEASURES, "Repeatable. Default: all that apply.")
    ] = None,
    granularity: Annotated[float, typer.Option(min=-1, max=1, help="As for kb induce.")] = 0,
    encoder: Annotated[str | None, typer.Option(help="Default: each scenario's own.")] = None,
    seed: Annotated[int, typer.Option(help="For sampled pairs and the bootstrap.")] = 0,
    per_scenario: Annotated[
        bool, typer.Option("--per-scenario", help="List each scenario too, as --json does.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Score methods and rankers on held-out sequences or against gold. The store is not changed.

    Example: kb eval "riding a bus" --method consensus --method levenshtein
    """
    if questions:
        systems = method, ranker, measure, granularity, encoder, seed
        if any([scenarios, files, gold, labelled_only, per_scenario, *systems]):
            raise InputError("--questions scores the store as it is, with only --db and --json.")
        with knowledge_base(db) as kb, progress("Asking") as advance:
            scores = kb.evaluate_questions(*questions, progress=advance)
        emit(scores, as_json, _show_question_scores)
        return
    with knowledge_base(db) as kb, progress("Evaluating") as advance:
        result = kb.evaluate(
            *scenarios or [],
            files=files or [],
            gold=gold or [],
            labelled_only=labelled_only,
            methods=method or [],
            rankers=ranker or [],
            measures=measure or [],
            granularity=granularity,
            encoder=encoder,
            seed=seed,
            progress=advance,
        )
    for warning in result.warnings:
        note(warning)
    emit(result, as_json, lambda evaluation: _show_evaluation(evaluation, per_scenario))


def _show_question_scores(result: QuestionScores) -> None:
    rows = table("question", ">asked", ">right", ">wrong", ">declined", ">score")
    for each in result.kinds:
        counts = each.questions, each.right, each.wrong, each.declined
        rows.add_row(*map(text, [each.kind, *counts, f"{each.score:.3f}"]))
    show(rows)


def _show_evaluation(result: Evaluation, per_scenario: bool) -> None:
    systems = result.figures[0].systems
    if per_scenario:
        for figure in result.figures:
            _show_by_scenario(figure)
    compared = ["system", ">score", ">difference", ">p"] if len(systems) > 1 else [">score"]
    rows = table("measure", *compared)
    for figure in result.figures:
        for score in figure.systems:
            cells = [_estimate(score.overall)]
            if len(systems) > 1:
                cells = [_system(score), *cells, *_difference(score.difference)]
            rows.add_row(text("" if score.difference else figure.title), *cells)
    show(rows)
    names = {name for figure in result.figures for name in figure.systems[0].scenarios}
    show("")
    summary = f"{count(len(names), 'scenario')}, with 95% intervals. "
    lead = "Differences are from " if len(systems) > 1 else "The system is "
    show(text(f"{summary}{lead}{_system(systems[0])}.", "dim"))


def _show_by_scenario(figure: FigureScores) -> None:
    rows = table(figure.title, *(f">{_system(score)}" for score in figure.systems))
    for name in figure.systems[0].scenarios:
        rows.add_row(text(name), *(_estimate(score.scenarios[name]) for score in figure.systems))
    show(rows)
    show("")


def _system(score: SystemScore) -> Text:
    return text(f"{score.method} + {score.ranker}")


def _estimate(estimate: Estimate, form: str = ".3f") -> Text:
    interval = "" if estimate.low is None else f" [{estimate.low:{form}}, {estimate.high:{form}}]"
    return text(format(estimate.value, form)) + text(interval, "dim")


def _difference(difference: Difference | None) -> list[Text]:
    if difference is None:
        return []
    return [_estimate(difference, "+.3f"), text(difference.p_text)]
