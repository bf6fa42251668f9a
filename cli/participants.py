"""The command that asks who and what takes part."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import ASK, Context, Db, InScenario, Json, app, knowledge_base
from kb.cli.output import emit, show, table, text
from kb.cli.remarks import heading, match_notes, origin_notes, quoted

if TYPE_CHECKING:
    from kb.questions.events import Participants


@app.command(rich_help_panel=ASK)
def participants(
    event: Annotated[str | None, typer.Argument(help="Default: the whole scenario.")] = None,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List the people and things that take part.

    Example: kb participants "pay the fare" -s "riding a bus"
    """
    with knowledge_base(db) as kb:
        answer = kb.participants(event, scenario, context)
    emit(answer, as_json, lambda found: view(found, event))


def view(answer: Participants, phrase: str | None) -> None:
    if answer.answered:
        of = f" of {quoted(answer.match.label)}" if answer.match else ""
        show(heading(f"Participants{of}", answer), "\n")
        rows = table("participant", ">named", "also called", "in")
        for found in answer.participants:
            others = text(", ".join(found.wordings[1:5]), "dim")
            events = "; ".join(found.events[:3]) + "; …" * (len(found.events) > 3)
            rows.add_row(text(found.label, "bold"), text(found.support), others, text(events))
        show(rows if answer.participants else "The steps name none.")
    if phrase is not None:
        match_notes(phrase, answer.match, answer.nearest)
    origin_notes(answer)
