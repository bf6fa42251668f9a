"""Commands that look at what the store holds: as lists, as a timeline, or through Cypher."""

from __future__ import annotations

import json
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kb.cli.app import (
    BROWSE,
    Db,
    InScenario,
    Json,
    ScenarioName,
    app,
    knowledge_base,
)
from kb.cli.output import LONG_LISTING, count, emit, note, show, table, text
from kb.cli.remarks import match_notes, origin_notes, quoted, stale_note
from kb.english.wording import without_fillers, wording
from kb.sequences import authorship

if TYPE_CHECKING:
    from rich.text import Text

    from kb.graph import Link
    from kb.questions.binding import Rows
    from kb.results.contents import EventWithSteps, Scenarios, Sequences, ShownGraph


_RARE = 0.1
_TRACK_WIDTH = 13


@app.command(rich_help_panel=BROWSE)
def scenarios(
    query: Annotated[
        str | None, typer.Argument(help="An activity in any words: list the ten nearest.")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List the scenarios, or search them by meaning.

    Example: kb scenarios
    """
    with knowledge_base(db) as kb:
        emit(kb.scenarios(query), as_json, _show_scenarios)


def _show_scenarios(result: Scenarios) -> None:
    if not result.scenarios:
        show("The store has no scenarios. Add some with kb ingest FILE or kb ingest --library.")
        return
    rows = table("scenario", ">sequences", ">events", "", "")
    for s in result.scenarios:
        state = text("stale: run kb induce" if s.stale else "", "yellow")
        mark = text(authorship(s.model_written), "dim")
        rows.add_row(text(s.name), text(s.sequences), text(s.events), mark, state)
    show(rows)
    if len(result.scenarios) > LONG_LISTING:
        total = count(len(result.scenarios), "scenario")
        show(text(f'{total}. Search them by meaning: kb scenarios "fix a bike"', "dim"))


@app.command(rich_help_panel=BROWSE)
def sequences(scenario: ScenarioName, db: Db = None, as_json: Json = False) -> None:
    """List a scenario's sequences as they were written.

    Example: kb sequences "riding a bus"
    """
    with knowledge_base(db) as kb:
        emit(kb.sequences(scenario), as_json, _show_sequences)


def _show_sequences(result: Sequences) -> None:
    lines = text("")
    for sequence in result.sequences:
        lines.append(text(sequence.key, "bold"))
        lines.append(text(f"  {sequence.source}", "dim"))
        lines.append(text("  model-written" * sequence.model_written, "dim"))
        lines.append(text(f"  {sequence.flag}" if sequence.flag else "", "yellow"))
        for slot, step in enumerate(sequence.steps, 1):
            lines.append(f"\n{slot:4}  ", "dim").append(text(step))
        lines.append("\n\n")
    show(lines, text(count(len(result.sequences), "sequence"), "dim"))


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
    with knowledge_base(db) as kb:
        emit(kb.show(scenario), as_json, lambda graph: _show_timeline(graph, all))


def _show_timeline(graph: ShownGraph, everything: bool) -> None:
    events = [event for event in graph.events if everything or event.frequency >= _RARE]
    events = events or graph.events
    numbers = {event.id: number for number, event in enumerate(events, 1)}
    totals = f"  {count(graph.sequences, 'sequence')}, {count(len(graph.events), 'event')}"
    totals += f", {authorship(graph.model_written)}" * bool(graph.model_written)
    show(text(graph.scenario, "bold"), text(totals, "dim"), "\n")

    rows = table(">#", ">timeline", "event", ">told by", "also written")
    for event in events:
        about = text(event.label, "" if event.is_optional else "bold")
        for remark in _remarks(graph, event, numbers):
            about += text(f" {remark}", "yellow")
        if everything:
            about += text(f" {event.id}", "dim")
        told_by, wordings = f"{event.frequency:.0%}", text(_other_wordings(event), "dim")
        rows.add_row(text(numbers[event.id], "dim"), _track(event), about, told_by, wordings)
    show(rows)

    left_out = [count(len(graph.unassigned), "unassigned step")] if graph.unassigned else []
    if len(events) < len(graph.events):
        left_out.insert(0, count(len(graph.events) - len(events), "rare event") + " (--all)")
    if left_out:
        show("\n", text(f"Not shown: {', '.join(left_out)}.", "dim"))
    for sequence in graph.flagged:
        steps = "; ".join(sequence.steps)
        show(text(f"Flagged {sequence.flag}: ", "yellow"), text(f"{sequence.key}  {steps[:70]}…"))
    if graph.stale:
        stale_note(graph.scenario)


def _track(event: EventWithSteps) -> Text:
    place = round(event.position * (_TRACK_WIDTH - 1))
    mark = text("○" if event.is_optional else "●", "cyan")
    return text("─" * place, "dim") + mark + text("─" * (_TRACK_WIDTH - 1 - place), "dim")


def _remarks(graph: ShownGraph, event: EventWithSteps, numbers: dict[str, int]) -> list[str]:
    def partners(links: list[Link]) -> str:
        others = [link.target for link in links if link.source == event.id]
        others += [link.source for link in links if link.target == event.id]
        return ", ".join(f"#{n}" for n in sorted(numbers[id] for id in others if id in numbers))

    instead, unordered = partners(graph.alternatives), partners(graph.either_order)
    remarks = [f"or {instead}" if instead else "optional" if event.is_optional else ""]
    remarks.append("repeats" if event.repeats else "")
    remarks.append(f"any order with {unordered}" if unordered else "")
    remarks.append(f"in detail: {event.expands_to.scenario}" if event.expands_to else "")
    said = "; ".join(filter(None, remarks))
    return [f"({said})"] if said else []


def _other_wordings(event: EventWithSteps) -> str:
    uses = Counter(wording(step.text) for step in event.steps)
    distinct: dict[str, str] = {}
    for said in sorted(uses, key=lambda said: (-uses[said], len(said), said)):
        if len(said) <= 32:
            distinct.setdefault(without_fillers(said), said)
    distinct.pop(without_fillers(wording(event.label)), None)
    return "; ".join(list(distinct.values())[:2])


@app.command(rich_help_panel=BROWSE)
def cypher(
    query: Annotated[str, typer.Argument(help="A query that only reads.")],
    param: Annotated[
        list[str] | None,
        typer.Option(help="A parameter. Its value is read as JSON, else as text.", metavar="K=V"),
    ] = None,
    event: Annotated[
        list[str] | None,
        typer.Option(help="A parameter that gets the id of a phrase's event.", metavar="K=PHRASE"),
    ] = None,
    scenario: InScenario = None,
    timeout: Annotated[float, typer.Option(help="Seconds before the query is stopped.")] = 10,
    limit: Annotated[int, typer.Option(help="The most rows to return.")] = 100_000,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Run a read-only Cypher query.

    Example: kb cypher "MATCH (e:Event) RETURN e.label ORDER BY e.support DESC LIMIT 5"
    """
    parameters = dict(map(_parameter, param or []))
    events = dict(_named(given, "--event") for given in event or [])
    with knowledge_base(db) as kb:
        result = kb.cypher(query, parameters, timeout, limit, events, scenario)
    if result.truncated:
        note(f"There are more than {limit:,} rows. Raise --limit to get them.")
    emit(result, as_json, _show_rows)


def _named(given: str, option: str) -> tuple[str, str]:
    name, equals, value = given.partition("=")
    if not (name and equals):
        raise typer.BadParameter(f"{given!r} is not of the form name=value.", param_hint=option)
    return name, value


def _parameter(given: str) -> tuple[str, Any]:
    name, value = _named(given, "--param")
    with suppress(ValueError, RecursionError):
        return name, json.loads(value)
    return name, value


def _show_rows(result: Rows) -> None:
    if result.rows:
        grid = table(*(f" {name}" if name[:1] == ">" else name for name in result.rows[0]))
        for row in result.rows:
            grid.add_row(*(text("" if value is None else value) for value in row.values()))
        show(grid)
    show(text(count(len(result.rows), "row"), "dim"))
    if bound := result.bound:
        for event in bound.events:
            note(f"${event.name} is {quoted(event.label)} in {bound.scenario}.", "dim")
            match_notes(event.phrase, event)
        origin_notes(bound)
