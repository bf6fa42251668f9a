"""Commands by which an owner fixes a graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import BUILD, Db, InScenario, Json, Phrase, ScenarioName, app, knowledge_base
from kb.cli.output import count, emit, note, show, table, text
from kb.cli.remarks import origin_notes

if TYPE_CHECKING:
    from kb.results.reports import Corrected, Corrections
    from kb.results.reviews import Review

correct = typer.Typer(no_args_is_help=True)
app.add_typer(
    correct,
    name="correct",
    help="Fix a graph. Corrections hold through re-induction.\n\n"
    'Example: kb correct list "riding a bus"',
    rich_help_panel=BUILD,
)

Steps = Annotated[list[str], typer.Argument(help="Each a step's text, or one step's id.")]


def _add_pair_command(name: str, method: str, summary: str, example: str) -> None:
    def command(
        scenario: ScenarioName, first: Phrase, second: Phrase, db: Db = None, as_json: Json = False
    ) -> None:
        with knowledge_base(db) as kb:
            emit(getattr(kb, method)(scenario, first, second), as_json, _show_corrected)

    help = f'{summary}\n\nExample: kb correct {name} "riding a bus" {example}'
    correct.command(name, help=help)(command)


_add_pair_command(
    "merge", "merge", "Make two events one.", '"walk to the bus stop" "wait for the bus"'
)
_add_pair_command(
    "assert",
    "assert_order",
    "State that one event comes before another.",
    '"greet the driver" "thank the driver"',
)
_add_pair_command(
    "forbid", "forbid_order", "Keep one event from being put before another.", '"pay" "sit down"'
)


@correct.command()
def move(
    scenario: ScenarioName,
    steps: Steps,
    to: Annotated[str, typer.Option(help="The event that they belong to.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Move steps to another event.

    Example: kb correct move "riding a bus" "request your stop" --to "press the stop button"
    """
    with knowledge_base(db) as kb:
        emit(kb.move(scenario, steps, to), as_json, _show_corrected)


@correct.command()
def split(scenario: ScenarioName, steps: Steps, db: Db = None, as_json: Json = False) -> None:
    """Make some steps an event of their own.

    Example: kb correct split "riding a bus" "pay cash"
    """
    with knowledge_base(db) as kb:
        emit(kb.split(scenario, steps), as_json, _show_corrected)


@correct.command()
def relabel(
    scenario: ScenarioName,
    event: Phrase,
    label: Annotated[str, typer.Argument(help="Its new label.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Give an event another label.

    Example: kb correct relabel "riding a bus" "get on the bus" "board"
    """
    with knowledge_base(db) as kb:
        emit(kb.relabel(scenario, event, label), as_json, _show_corrected)


@correct.command()
def link(
    scenario: ScenarioName,
    event: Phrase,
    to: Annotated[str, typer.Argument(help="The scenario that tells it in detail.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Link an event to the scenario that tells it in detail, and to no other.

    Example: kb correct link "eating at a restaurant" "order drinks" "making tea"
    """
    with knowledge_base(db) as kb:
        emit(kb.link_event(scenario, event, to), as_json, _show_corrected)


@correct.command()
def unlink(
    scenario: ScenarioName,
    event: Phrase,
    to: Annotated[str | None, typer.Argument(help="Default: every scenario.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Keep an event from being linked to a scenario.

    Example: kb correct unlink "riding a bus" "sit down" "making tea"
    """
    with knowledge_base(db) as kb:
        emit(kb.unlink_event(scenario, event, to), as_json, _show_corrected)


@correct.command("list")
def list_corrections(scenario: ScenarioName, db: Db = None, as_json: Json = False) -> None:
    """List a scenario's corrections.

    Example: kb correct list "riding a bus"
    """
    with knowledge_base(db) as kb:
        emit(kb.corrections(scenario), as_json, _show_corrections)


@correct.command()
def undo(
    scenario: ScenarioName,
    number: Annotated[int | None, typer.Argument(help="Default: the last one.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Take back a correction.

    Example: kb correct undo "riding a bus"
    """
    with knowledge_base(db) as kb:
        emit(kb.undo(scenario, number), as_json, lambda result: _show_corrected(result, "Undid"))


@app.command(rich_help_panel=BUILD)
def review(
    name: Annotated[str | None, typer.Argument(metavar="SCENARIO", help="Its name.")] = None,
    count: Annotated[int, typer.Option("--count", "-n", help="The most to list.")] = 10,
    accept: Annotated[str | None, typer.Option(metavar="ID", help="Make this one.")] = None,
    dismiss: Annotated[str | None, typer.Option(metavar="ID", help="Reject this one.")] = None,
    scenario: InScenario = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List the merges, splits and moves that a graph most likely needs, or settle one.

    Example: kb review "riding a bus"
    """
    if not (named := name or scenario) or (name and scenario):
        raise typer.BadParameter("name one scenario.")
    if accept is not None and dismiss is not None:
        raise typer.BadParameter("give --accept or --dismiss, not both.")
    with knowledge_base(db) as kb:
        if accept is not None:
            emit(kb.accept(named, accept), as_json, _show_corrected)
        elif dismiss is not None:
            emit(kb.dismiss(named, dismiss), as_json, _show_corrected)
        else:
            emit(kb.review(named, count), as_json, _show_review)


def _show_review(result: Review) -> None:
    for each in result.suggestions:
        chance = text(f"  {each.probability:.0%} likely", "dim")
        show(text(each.id, "cyan"), "  ", text(each.description, "bold"), chance)
        for title, group in ("Steps", each.steps), ("Staying", each.stay), ("Joining", each.target):
            if group:
                show(text(f"{'':10}{title} ({group.steps}): {'; '.join(group.wordings)}"))
        show(text(f"{'':10}{' '.join(each.evidence)}", "dim"), "\n")
    if result.suggestions:
        show(text("Settle one with --accept ID or --dismiss ID.", "dim"))
    else:
        show(text(f"There is nothing to suggest for {result.scenario!r}."))
    origin_notes(result)


def _show_corrected(result: Corrected, verb: str = "Made") -> None:
    made = result.correction
    for warning in result.warnings:
        note(f"{result.scenario}: {warning}")
    show(text(f"{verb} correction {made.number}: {made.description}."))
    size = f"{count(result.events, 'event')} and {count(result.edges, 'edge')}"
    show(text(f"The graph of {result.scenario!r} now has {size}.", "dim"))


def _show_corrections(result: Corrections) -> None:
    rows = table(">#", "correction")
    for correction in result.corrections:
        mark = text("  (idle: none of its steps is left)" * correction.idle, "yellow")
        rows.add_row(text(correction.number), text(correction.description) + mark)
    show(rows if result.corrections else text(f"{result.scenario!r} has no corrections."))
