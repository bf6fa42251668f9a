"""Commands that learn order across scenarios, and from prose."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import BUILD, Db, Json, app, knowledge_base
from kb.cli.output import count, emit, note, print_json, progress, show, text
from kb.settings import DEFAULT_ENCODER

if TYPE_CHECKING:
    from kb.results.reports import Trained, Untrained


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
    """Learn one ranker from the whole store, so that order and sort answer for any scenario.

    Example: kb train --pairs pairs.jsonl
    """
    with knowledge_base(db) as kb, progress("Training") as advance:
        result = kb.train(map(str, pairs or ()), map(str, orders or ()), encoder, advance)
    emit(result, as_json, _trained)


@app.command(rich_help_panel=BUILD)
def untrain(db: Db = None, as_json: Json = False) -> None:
    """Remove the general ranker, and the pairs and partial orders that were given for it.

    Example: kb untrain
    """
    with knowledge_base(db) as kb:
        emit(kb.untrain(), as_json, _untrained)


def _trained(result: Trained) -> None:
    sequences, pairs = count(result.sequences, "sequence"), count(result.pairs, "pair")
    orders = count(result.partial_orders, "partial order")
    show(text(f"Trained the general ranker on {sequences}, {pairs} and {orders}."))
    if unused := result.sequences + result.pairs + result.partial_orders - result.used:
        note(f"Left out {unused:,} of them: they order no two steps, or lie past the limit.")
    if result.held_out_accuracy is None:
        note("With only one scenario, it can't be checked on others. Expect little of it.")
    else:
        checked = count(result.held_out_pairs, "pair")
        show(text(f"Accuracy on held-out scenarios: {result.held_out_accuracy:.2f} ({checked})."))


def _untrained(result: Untrained) -> None:
    if result.had_ranker:
        show(text(f"Removed the general ranker and {count(result.forgotten, 'given order')}."))
    else:
        show(text("The store has no general ranker."))
