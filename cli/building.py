"""Commands that induce, remove and rename scenarios."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import (
    BUILD,
    Db,
    Json,
    ScenarioName,
    app,
    choice_of,
    knowledge_base,
)
from kb.cli.output import count, emit, note, progress, show, table, text
from kb.settings import METHODS, RANKERS

if TYPE_CHECKING:
    from kb.results.reports import Induced, Removed, Renamed


@app.command(rich_help_panel=BUILD)
def induce(
    scenarios: Annotated[list[str] | None, typer.Argument(help="Default: the stale ones.")] = None,
    all: Annotated[bool, typer.Option("--all", help="Induce every scenario.")] = False,
    method: Annotated[str | None, choice_of(METHODS)] = None,
    ranker: Annotated[str | None, choice_of(RANKERS)] = None,
    granularity: Annotated[
        float | None,
        typer.Option(min=-1, max=1, help="Below 0 for coarser events, above for finer."),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="An ONNX sentence encoder, by hub name or folder.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="Run on the Dask cluster at this address.", metavar="ADDRESS")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Align each scenario's sequences into a script graph.

    Example: kb induce "riding a bus"
    """
    with knowledge_base(db) as kb, progress("Inducing") as advance:
        result = kb.induce(
            *scenarios or [],
            all=all,
            method=method,
            ranker=ranker,
            granularity=granularity,
            encoder=encoder,
            scheduler=scheduler,
            progress=advance,
        )
    for scenario in result.scenarios:
        for warning in scenario.warnings:
            note(f"{scenario.name}: {warning}")
    emit(result, as_json, _induced)


@app.command(rich_help_panel=BUILD)
def remove(
    scenario: ScenarioName,
    sequence: Annotated[
        list[str] | None, typer.Option(help="Only the sequence with this key or id. Repeatable.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Don't ask, even at a terminal.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Remove a scenario, or some of its sequences.

    Example: kb remove "riding a bus" --sequence bus-03
    """
    if not (yes or sequence) and sys.stdin.isatty():
        typer.confirm(
            f"Remove {scenario!r} with its sequences and corrections?", abort=True, err=True
        )
    with knowledge_base(db) as kb:
        emit(kb.remove(scenario, sequence or None), as_json, _removed)


@app.command(rich_help_panel=BUILD)
def rename(
    scenario: ScenarioName,
    name: Annotated[str, typer.Argument(help="Its new name.")],
    merge: Annotated[
        bool, typer.Option("--merge", help="Join the scenario that has this name already.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Give a scenario another name.

    Example: kb rename "making tea" "brewing tea"
    """
    with knowledge_base(db) as kb:
        emit(kb.rename(scenario, name, merge), as_json, _renamed)


def _induced(result: Induced) -> None:
    if not result.scenarios:
        show("Every graph is up to date. Name scenarios, or use --all, to induce them again.")
        return
    rows = table("scenario", ">sequences", ">events", ">edges", ">flagged")
    for s in result.scenarios:
        rows.add_row(text(s.name), *map(text, (s.sequences, s.events, s.edges, s.flagged or "")))
    show(rows)


def _removed(result: Removed) -> None:
    what = count(result.sequences, "sequence")
    if result.remaining:
        show(text(f"Removed {what} from {result.scenario!r}. Next: kb induce"))
    else:
        show(text(f"Removed {result.scenario!r} and its {what}."))


def _renamed(result: Renamed) -> None:
    if result.merged:
        show(text(f"Merged {result.old!r} into {result.new!r}. Next: kb induce"))
    else:
        show(text(f"Renamed {result.old!r} to {result.new!r}."))
