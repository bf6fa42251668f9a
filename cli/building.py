"""Commands that build on the stored sequences: inducing, removing, renaming and training."""

from __future__ import annotations

import sys
from pathlib import Path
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
from kb.cli.output import LONG_LISTING, count, emit, note, print_json, progress, show, table, text
from kb.settings import DEFAULT_ENCODER, METHODS, RANKERS

if TYPE_CHECKING:
    from kb.results.reports import Induced, Removed, Renamed, Trained, Untrained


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
        str | None,
        typer.Option(help="A sentence encoder's hub name or folder. Default: by language."),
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
    emit(result, as_json, _show_induced)


def _show_induced(result: Induced) -> None:
    if not result.scenarios:
        show("Every graph is up to date. Name scenarios, or use --all, to induce them again.")
        return
    if len(result.scenarios) > LONG_LISTING:
        sequences, events, flagged = (
            sum(getattr(s, size) for s in result.scenarios)
            for size in ("sequences", "events", "flagged")
        )
        made = f"{count(len(result.scenarios), 'scenario')} with {count(events, 'event')}"
        left_out = f", of which {flagged:,} are flagged" if flagged else ""
        show(text(f"Induced {made} from {count(sequences, 'sequence')}{left_out}."))
        return
    rows = table("scenario", ">sequences", ">events", ">edges", ">flagged")
    for s in result.scenarios:
        rows.add_row(text(s.name), *map(text, (s.sequences, s.events, s.edges, s.flagged or "")))
    show(rows)


@app.command(rich_help_panel=BUILD)
def remove(
    scenario: Annotated[
        str | None, typer.Argument(help="A scenario's name. With --origin, default: all.")
    ] = None,
    sequence: Annotated[
        list[str] | None, typer.Option(help="Only the sequence with this key or id. Repeatable.")
    ] = None,
    origin: Annotated[
        str | None,
        typer.Option(help="Only the sequences from library, model[:NAME] or link[:ID]."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Don't ask, even at a terminal.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Remove a scenario, some of its sequences, or all sequences of one origin.

    Example: kb remove "riding a bus" --sequence bus-03
    """
    if (scenario or origin) and not (yes or sequence) and sys.stdin.isatty():
        what = f"{scenario!r} with its sequences and corrections"
        if origin:
            what = f"the sequences from {origin!r}, and any scenario that has no others"
        typer.confirm(f"Remove {what}?", abort=True, err=True)
    with knowledge_base(db) as kb:
        emit(kb.remove(scenario, sequence or None, origin), as_json, _show_removed)


def _show_removed(result: Removed) -> None:
    what = count(result.sequences, "sequence")
    if not result.scenario:
        then = " Next: kb induce" if result.remaining else ""
        show(text(f"Removed {what} from {count(len(result.scenarios), 'scenario')}.{then}"))
    elif result.remaining:
        show(text(f"Removed {what} from {result.scenario!r}. Next: kb induce"))
    else:
        show(text(f"Removed {result.scenario!r} and its {what}."))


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
        emit(kb.rename(scenario, name, merge), as_json, _show_renamed)


def _show_renamed(result: Renamed) -> None:
    if result.merged:
        show(text(f"Merged {result.old!r} into {result.new!r}. Next: kb induce"))
    else:
        show(text(f"Renamed {result.old!r} to {result.new!r}."))


@app.command(rich_help_panel=BUILD)
def mine(
    paths: Annotated[list[Path], typer.Argument(help="English text files or folders, or -.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Find happens-before pairs in prose, and write them as JSON Lines for kb train.

    Example: kb mine books > pairs.jsonl
    """
    found = 0
    with knowledge_base(db) as kb:
        for pair in kb.mine(*map(str, paths)):
            print_json(pair)
            found += 1
    note(f"Found {count(found, 'pair')}.")


@app.command(rich_help_panel=BUILD)
def train(
    pairs: Annotated[
        list[Path] | None, typer.Option(help="A file from kb mine. May be repeated.")
    ] = None,
    orders: Annotated[
        list[Path] | None,
        typer.Option(help="Partial orders, as JSON Lines or proScript. May be repeated."),
    ] = None,
    encoder: Annotated[
        str, typer.Option(help="An ONNX model's hub name or folder.")
    ] = DEFAULT_ENCODER,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Adapt the general ranker, which orders the steps of any scenario, to the whole store.

    Example: kb train --pairs pairs.jsonl
    """
    with knowledge_base(db) as kb, progress("Training") as advance:
        result = kb.train(map(str, pairs or ()), map(str, orders or ()), encoder, advance)
    emit(result, as_json, _show_trained)


def _show_trained(result: Trained) -> None:
    sequences, pairs = count(result.sequences, "sequence"), count(result.pairs, "pair")
    orders = count(result.partial_orders, "partial order")
    show(text(f"Trained the general ranker on {sequences}, {pairs} and {orders}."))
    if unused := result.sequences + result.pairs + result.partial_orders - result.used:
        note(f"Left out {unused:,} of them: they order no two steps, or lie past the limit.")
    if result.held_out_accuracy is None:
        note("With only one scenario, it can't be checked on others.")
    else:
        checked = count(result.held_out_pairs, "pair")
        show(text(f"Accuracy on held-out scenarios: {result.held_out_accuracy:.2f} ({checked})."))


@app.command(rich_help_panel=BUILD)
def untrain(db: Db = None, as_json: Json = False) -> None:
    """Return to the general ranker that scriptkb comes with, and forget the given orders.

    Example: kb untrain
    """
    with knowledge_base(db) as kb:
        emit(kb.untrain(), as_json, _show_untrained)


def _show_untrained(result: Untrained) -> None:
    if result.had_ranker:
        show(text(f"Removed the trained ranker and {count(result.forgotten, 'given order')}."))
    else:
        show(text("The store has no trained ranker."))
