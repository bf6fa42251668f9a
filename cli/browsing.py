"""Commands that list what the store holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import (
    BROWSE,
    Db,
    Json,
    ScenarioName,
    app,
    knowledge_base,
)
from kb.cli.output import count, emit, show, table, text

if TYPE_CHECKING:
    from kb.results.contents import Scenarios, Sequences


@app.command(rich_help_panel=BROWSE)
def scenarios(db: Db = None, as_json: Json = False) -> None:
    """List the scenarios.

    Example: kb scenarios
    """
    with knowledge_base(db) as kb:
        emit(kb.scenarios(), as_json, _scenarios)


@app.command(rich_help_panel=BROWSE)
def sequences(scenario: ScenarioName, db: Db = None, as_json: Json = False) -> None:
    """List a scenario's sequences as they were written.

    Example: kb sequences "riding a bus"
    """
    with knowledge_base(db) as kb:
        emit(kb.sequences(scenario), as_json, _sequences)


@app.command("show", rich_help_panel=BROWSE)
def show_graph(
    scenario: ScenarioName,
    all: Annotated[bool, typer.Option("--all", help="Show rare events, and ids, too.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show a scenario's events on a timeline.

    Example: kb show "riding a bus"
    """
    from kb.cli.timeline import timeline

    with knowledge_base(db) as kb:
        emit(kb.show(scenario), as_json, lambda graph: timeline(graph, all))


def _scenarios(result: Scenarios) -> None:
    if not result.scenarios:
        show("The store has no scenarios. Add some with kb ingest.")
        return
    rows = table("scenario", ">sequences", ">events", "")
    for s in result.scenarios:
        state = text("stale: run kb induce" if s.stale else "", "yellow")
        rows.add_row(text(s.name), text(s.sequences), text(s.events), state)
    show(rows)


def _sequences(result: Sequences) -> None:
    lines = text("")
    for sequence in result.sequences:
        lines.append(text(sequence.key, "bold"))
        lines.append(text(f"  {sequence.source}", "dim"))
        lines.append(text(f"  {sequence.flag}" if sequence.flag else "", "yellow"))
        for slot, step in enumerate(sequence.steps, 1):
            lines.append(f"\n{slot:4}  ", "dim").append(text(step))
        lines.append("\n\n")
    show(lines, text(count(len(result.sequences), "sequence"), "dim"))
