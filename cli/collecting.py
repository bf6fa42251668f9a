"""Commands that gather new sequences: from a language model, and from people through a link."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import BUILD, Db, Json, app, knowledge_base
from kb.cli.output import count as counted
from kb.cli.output import emit, note, progress, show, table, text

if TYPE_CHECKING:
    from kb.results.collections import (
        ClosedLink,
        Collected,
        CollectionLinks,
        OpenedLink,
        ScenarioProgress,
        VerifiedCodes,
    )
    from kb.results.reviews import WantedScenarios

Names = Annotated[list[str], typer.Argument(help="New or stored ones.", metavar="SCENARIO...")]
LinkId = Annotated[str, typer.Argument(help="As `kb link list` shows it.", metavar="ID")]


@app.command(rich_help_panel=BUILD)
def collect(
    scenarios: Annotated[
        list[str] | None, typer.Argument(help="New or stored ones.", metavar="SCENARIO...")
    ] = None,
    endpoint: Annotated[
        str | None,
        typer.Option(help="An OpenAI-compatible server. Most end in /v1.", metavar="URL"),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="The model, as the server names it.", metavar="NAME")
    ] = None,
    count: Annotated[
        int, typer.Option(help="The lists that each scenario is to have from this model.")
    ] = 25,
    parallel: Annotated[int, typer.Option(help="How many requests run at once.")] = 4,
    suggest: Annotated[
        bool,
        typer.Option("--suggest", help="Only list --count recurring events that lack a scenario."),
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Ask a language model for step lists.

    A key, if the server needs one, comes from KB_COLLECT_API_KEY. A second run resumes.

    Example: kb collect "renting a bike" --endpoint http://127.0.0.1:8080/v1 --model local
    """
    if suggest:
        if scenarios or endpoint or model:
            raise typer.BadParameter("--suggest takes no scenario, endpoint or model.")
        with knowledge_base(db) as kb:
            emit(kb.suggest_scenarios(count), as_json, _show_wanted)
        return
    if not scenarios or endpoint is None or model is None:
        raise typer.BadParameter("give one or more scenarios, --endpoint and --model.")
    with knowledge_base(db) as kb, progress("Collecting") as advance:
        result = kb.collect(
            *scenarios,
            endpoint=endpoint,
            model=model,
            count=count,
            parallel=parallel,
            progress=advance,
        )
    for each in (each for each in result.scenarios if each.missing):
        note(
            f"{each.scenario!r} still lacks {counted(each.missing, 'list')}: the model gave only "
            "junk and repeats for too long. Run it again, or try another model."
        )
    emit(result, as_json, _show_collected)


def _show_wanted(result: WantedScenarios) -> None:
    rows = table("Event", ">Scenarios", "Such as")
    for each in result.events:
        rows.add_row(*map(text, (each.label, len(each.scenarios), "; ".join(each.scenarios[:2]))))
    show(rows if result.events else text("No event recurs that lacks a scenario."))


def _show_collected(result: Collected) -> None:
    rows = table("Scenario", ">Added", ">Had", ">Junk", ">Repeats")
    for each in result.scenarios:
        cells = each.scenario, each.added, each.already_present, each.junk, each.repeats
        rows.add_row(*map(text, cells))
    show(rows)
    if any(each.added for each in result.scenarios):
        show(text(f"They are marked {result.origin}. Next: kb induce", "dim"))


link = typer.Typer(no_args_is_help=True)
app.add_typer(
    link,
    name="link",
    help="Collect step lists from people, on a page of `kb serve`.\n\nExample: kb link list",
    rich_help_panel=BUILD,
)


@link.command("open")
def open_link(
    scenarios: Names,
    url: Annotated[
        str, typer.Option(help="Where people reach `kb serve`.")
    ] = "http://127.0.0.1:8000",
    count: Annotated[int, typer.Option(help="The sequences wanted for each scenario.")] = 25,
    least_steps: Annotated[int, typer.Option(help="The fewest steps in a sequence.")] = 5,
    most_steps: Annotated[int, typer.Option(help="The most steps in a sequence.")] = 16,
    per_minute: Annotated[
        int, typer.Option(help="The most submissions a minute from one visitor.")
    ] = 10,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Make a link through which people can add sequences to these scenarios.

    Example: kb link open "renting a bike" "packing a suitcase"
    """
    with knowledge_base(db) as kb:
        opened = kb.open_link(
            *scenarios,
            url=url,
            count=count,
            least_steps=least_steps,
            most_steps=most_steps,
            per_minute=per_minute,
        )
    emit(opened, as_json, _show_opened)


def _show_opened(opened: OpenedLink) -> None:
    show(text(f"Opened link {opened.id} for {counted(len(opened.scenarios), 'scenario')}."))
    if opened.new_scenarios:
        show(text(f"New to the store: {', '.join(map(repr, opened.new_scenarios))}."))
    show(text(opened.url, "bold cyan"))
    show(text("Copy it now: it can't be shown again. Next: kb serve --collect-only", "dim"))


@link.command("list")
def list_links(
    id: Annotated[
        str | None, typer.Argument(help="Only this link, with the reasons for skips.", metavar="ID")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show each link's progress, and how much its latest sequences changed the graph.

    Example: kb link list
    """
    with knowledge_base(db) as kb, progress("Measuring"):
        found = kb.collection_links(id)
    emit(found, as_json, lambda found: _show_links(found, with_reasons=id is not None))


def _show_links(found: CollectionLinks, with_reasons: bool) -> None:
    if not found.links:
        show(text("There are no links. Make one with `kb link open SCENARIO`."))
    for each in found.links:
        state = "open" if each.is_open else "closed"
        show(text(f"Link {each.id}", "bold"), text(f"  {state}, made on {each.opened[:10]}", "dim"))
        rows = table("Scenario", ">Sequences", ">Skips", "Graph")
        for part in each.scenarios:
            cells = part.scenario, f"{part.sequences:,} of {part.wanted:,}", len(part.skips)
            is_measured = each.is_open or with_reasons
            rows.add_row(*map(text, cells), text(_verdict(part) if is_measured else ""))
        show(rows)
        for part in each.scenarios if with_reasons else ():
            for reason in part.skips:
                show(text(f"Skipped {part.scenario!r}: ", "dim"), text(reason))


def _verdict(part: ScenarioProgress) -> str:
    if part.recent_change is None:
        return "too early to tell"
    state = "settled" if part.settled else "still changing"
    return f"{state}: the last ten changed {part.recent_change:.1%}"


@link.command()
def verify(
    id: LinkId,
    codes: Annotated[list[str], typer.Argument(help="Completion codes.", metavar="CODE...")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Check completion codes, and show the steps behind each.

    Example: kb link verify 3f9a01c7 K7M2QX9TB4WD
    """
    with knowledge_base(db) as kb:
        emit(kb.verify_codes(id, *codes), as_json, _show_codes)


def _show_codes(verified: VerifiedCodes) -> None:
    rows = table("Code", "Status", "Scenario", "Steps")
    rows.columns[0].no_wrap = rows.columns[1].no_wrap = True
    for each in verified.codes:
        status = text(each.status, "green" if each.status == "stored" else "yellow")
        steps = " → ".join(each.steps)
        rows.add_row(text(each.code), status, text(each.scenario or ""), text(steps))
    show(rows)


@link.command()
def close(id: LinkId, db: Db = None, as_json: Json = False) -> None:
    """Take no more submissions through a link. Its sequences stay.

    Example: kb link close 3f9a01c7
    """
    with knowledge_base(db) as kb:
        emit(kb.close_link(id), as_json, _show_closed)


@link.command()
def remove(
    id: LinkId,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Don't ask, even at a terminal.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Close a link, and remove all that came through it.

    Example: kb link remove 3f9a01c7
    """
    if not yes and sys.stdin.isatty():
        typer.confirm("Remove every sequence that came through this link?", abort=True, err=True)
    with knowledge_base(db) as kb:
        emit(kb.close_link(id, remove=True), as_json, _show_closed)


def _show_closed(closed: ClosedLink) -> None:
    if closed.removed:
        show(text(f"Closed link {closed.id}, and removed {counted(closed.removed, 'sequence')}."))
        show(text("Next: kb induce", "dim"))
    else:
        show(text(f"Closed link {closed.id}. It brought {counted(closed.sequences, 'sequence')}."))
