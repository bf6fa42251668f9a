"""Commands that ask about one event or two, each with its view."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from kb.cli.app import (
    ASK,
    Context,
    Db,
    InScenario,
    Json,
    Phrase,
    app,
    knowledge_base_for_phrases,
)
from kb.cli.output import bar, count, emit, note, show, table, text
from kb.cli.remarks import (
    authorship_note,
    heading,
    match_notes,
    origin_notes,
    pair_notes,
    quoted,
    stale_note,
    unseen_notes,
)
from kb.english.wording import wording

if TYPE_CHECKING:
    from kb.questions.conditions import Responses
    from kb.questions.events import Matches, Neighbours, Participants
    from kb.questions.pairs import Explanation, Order, Same
    from kb.questions.roles import Fillers


Direct = Annotated[bool, typer.Option("--direct", help="Only the graph's immediate neighbours.")]
MinConfidence = Annotated[
    float | None, typer.Option(min=0, max=1, help="Default: 0.8, or 0.5 in a tiny scenario.")
]
MinFrequency = Annotated[
    float | None, typer.Option(min=0, max=1, help="Leave out rarer events. Default: 0.1.")
]


PairView = Callable[[Any, str, str], None]
_MOST_WITNESSES = 8
_RELATIONS = {
    "before": "{} comes before {}",
    "after": "{} comes after {}",
    "either": "{} and {} happen in either order",
    "exclusive": "{} and {} are alternatives: one or the other happens",
    "same": "{} and {} are the same event",
    "unknown": "The order of {} and {} is unknown",
}


@app.command(rich_help_panel=ASK)
def match(
    event: Phrase,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Find the events that a phrase may mean.

    Example: kb match "hop on"
    """
    with knowledge_base_for_phrases(db) as kb:
        emit(kb.match(event, scenario, context), as_json, show_matches)


def show_matches(answer: Matches) -> None:
    if not answer.events:
        note("No event matches." + (" These are the nearest." if answer.nearest else ""))
    if events := answer.events or answer.nearest:
        rows = table("event", "scenario", ">probability", "also written")
        for event in events:
            label = text(event.label, "bold") + text(" (unsure)" * event.uncertain, "yellow")
            others = [other for other in event.wordings if other != wording(event.label)]
            wordings = text("; ".join(others[:3]), "dim")
            rows.add_row(label, text(event.scenario), f"{event.probability:.2f}", wordings)
        show(rows)
    authorship_note(answer.model_written)
    if answer.stale:
        stale_note(None)


def _add_neighbour_command(side: str) -> None:
    def command(
        event: Phrase,
        scenario: InScenario = None,
        context: Context = None,
        direct: Direct = False,
        min_confidence: MinConfidence = None,
        min_frequency: MinFrequency = None,
        db: Db = None,
        as_json: Json = False,
    ) -> None:
        with knowledge_base_for_phrases(db) as kb:
            answer = getattr(kb, side)(
                event, scenario, context, direct, min_confidence, min_frequency
            )
        emit(answer, as_json, lambda found: show_neighbours(found, side, event))

    help = (
        f'List what happens {side} an event.\n\nExample: kb {side} "pay the fare" -s "riding a bus"'
    )
    app.command(side, help=help, rich_help_panel=ASK)(command)


def show_neighbours(answer: Neighbours, side: str, phrase: str) -> None:
    if answer.match is not None:
        show(heading(f"{side.title()} {quoted(answer.match.label)}", answer), "\n")
        rows = table("event", ">told by", ">confidence", ">for", ">against")
        for event in answer.events:
            label = text(event.label) + text(" (optional)" * event.is_optional, "dim")
            evidence = f"{event.confidence:.2f}", str(event.support), str(event.against)
            rows.add_row(label, bar(event.share), *evidence)
        nothing = "Nothing follows it." if side == "after" else "Nothing comes before it."
        show(rows if answer.events else nothing)
        if answer.hidden:
            hidden = count(answer.hidden, "rare or doubtful event")
            show("\n", text(f"{hidden} hidden: see --min-frequency and --min-confidence.", "dim"))
    match_notes(phrase, answer.match, answer.nearest)
    origin_notes(answer)


def add_pair_command(name: str, summary: str, example: str, view: PairView) -> None:
    def command(
        first: Phrase,
        second: Phrase,
        scenario: InScenario = None,
        context: Context = None,
        db: Db = None,
        as_json: Json = False,
    ) -> None:
        with knowledge_base_for_phrases(db) as kb:
            answer = getattr(kb, name)(first, second, scenario, context)
        emit(answer, as_json, lambda found: view(found, first, second))

    help = f"{summary}\n\nExample: kb {name} {example}"
    app.command(name, help=help, rich_help_panel=ASK)(command)


def _verdict(answer: Order | Explanation, first: str, second: str) -> None:
    names = [
        quoted(phrase if match is None or answer.relation == "same" else match.label)
        for phrase, match in ((first, answer.first), (second, answer.second))
    ]
    show(heading(_RELATIONS[answer.relation].format(*names), answer))
    evidence = f"{count(answer.support, 'sequence')} for, {answer.against} against"
    if not (answer.first and answer.second) or answer.relation == "same":
        evidence = "inferred from the wording alone"
    show(text(f"Probability that {names[0]} is first: {answer.probability:.2f} ({evidence})"))


def show_order(answer: Order, first: str, second: str) -> None:
    _verdict(answer, first, second)
    if answer.unseen:
        unseen_notes(answer)
    else:
        pair_notes(answer, first, second)


def show_same(answer: Same, first: str, second: str) -> None:
    if answer.first and answer.second:
        a, b = quoted(answer.first.label), quoted(answer.second.label)
        show(heading(f"Yes, both are {a}" if answer.same else f"No, they are {a} and {b}", answer))
        show(f"Probability that they are the same: {answer.probability:.2f}")
    pair_notes(answer, first, second)


def show_explanation(answer: Explanation, first: str, second: str) -> None:
    _verdict(answer, first, second)
    for side, witnesses in ("For", answer.sequences_for), ("Against", answer.sequences_against):
        if not witnesses:
            continue
        rows = table(side, "earlier step", "later step", "source")
        for w in witnesses[:_MOST_WITNESSES]:
            steps = [f"{w.first_slot}. {w.first_text}", f"{w.second_slot}. {w.second_text}"]
            steps = steps if side == "For" else steps[::-1]
            source = w.source + ", model-written" * w.model_written
            rows.add_row(text(w.sequence), *map(text, steps), text(source, "dim"))
        show("")
        show(rows)
        if (more := len(witnesses) - _MOST_WITNESSES) > 0:
            show(text(f"… and {more} more: see --json.", "dim"))
    pair_notes(answer, first, second)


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
    with knowledge_base_for_phrases(db) as kb:
        answer = kb.participants(event, scenario, context)
    emit(answer, as_json, lambda found: show_participants(found, event))


def show_participants(answer: Participants, phrase: str | None) -> None:
    if answer.answered:
        of = f" of {quoted(answer.match.label)}" if answer.match else ""
        show(heading(f"Participants{of}", answer), "\n")
        rows = table("participant", "kind", ">named", "also called", "in")
        for found in answer.participants:
            others = text(", ".join(found.wordings[1:5]), "dim")
            events = "; ".join(found.events[:3]) + "; …" * (len(found.events) > 3)
            rows.add_row(
                text(found.label, "bold"),
                text(found.kind),
                text(found.support),
                others,
                text(events),
            )
        show(rows if answer.participants else "The steps name none.")
    if phrase is not None:
        match_notes(phrase, answer.match, answer.nearest)
    origin_notes(answer)


@app.command(rich_help_panel=ASK)
def role(
    role: Annotated[Literal["who", "where", "with", "needs"], typer.Argument(help="What to tell.")],
    event: Annotated[str | None, typer.Argument(help="Default: the whole scenario.")] = None,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Say who does an event, where, with what, or what it needs.

    Example: kb role needs "pay the fare" -s "riding a bus"
    """
    with knowledge_base_for_phrases(db) as kb:
        answer = kb.role(role, event, scenario, context)
    emit(answer, as_json, lambda found: show_fillers(found, event))


def show_fillers(answer: Fillers, phrase: str | None) -> None:
    if not answer.nearest:
        of = f": {quoted(answer.match.label)}" if answer.match else ""
        show(heading(f"{answer.role.capitalize()}{of}", answer), "\n")
        rows = table("participant", "kind", ">named", "probability")
        for each in answer.participants:
            name = text(each.label, "bold")
            rows.add_row(name, text(each.kind), text(each.support), bar(each.probability))
        show(rows if answer.participants else "The steps don't say.")
    if phrase is not None:
        match_notes(phrase, answer.match, answer.nearest)
    origin_notes(answer)


@app.command(rich_help_panel=ASK)
def suppose(
    situation: Annotated[str, typer.Argument(help="What has happened, in any words.")],
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Say what the steps call for in a situation.

    Example: kb suppose "it tastes bitter" -s "making tea"
    """
    with knowledge_base_for_phrases(db) as kb:
        answer = kb.suppose(situation, scenario, context)
    emit(answer, as_json, lambda found: show_responses(found, situation))


def show_responses(answer: Responses, situation: str) -> None:
    show(heading(f"In case of {quoted(situation)}", answer), "\n")
    rows = table("condition", "what to do", "probability")
    for event in answer.events:
        rows.add_row(text(event.condition), text(event.action, "bold"), bar(event.probability))
    show(rows if answer.events else "No step speaks of that.")
    if answer.conditions:
        note(f"The steps' conditions are: {'; '.join(answer.conditions)}.")
    origin_notes(answer)


_add_neighbour_command("before")
_add_neighbour_command("after")
add_pair_command(
    "order", "Say which of two events comes first.", '"pay the fare" "sit down"', show_order
)
add_pair_command(
    "same", "Say whether two phrases are one event.", '"board" "get on the bus"', show_same
)
add_pair_command(
    "explain",
    "Show the sequences for and against an order.",
    '"pay the fare" "sit down"',
    show_explanation,
)
