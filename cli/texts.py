"""Commands that take English text, a question or a story, each with its view."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kb.cli.app import (
    ASK,
    Context,
    Db,
    InScenario,
    Json,
    app,
    knowledge_base_for_phrases,
)
from kb.cli.events import (
    show_fillers,
    show_matches,
    show_neighbours,
    show_participants,
    show_responses,
)
from kb.cli.output import bar, emit, note, show, table, text
from kb.cli.remarks import heading, origin_notes, stale_note
from kb.cli.steps import VIEWS
from kb.errors import InputError
from kb.sequences import authorship

if TYPE_CHECKING:
    from kb.questions.ask import Asked
    from kb.questions.locating import Detection
    from kb.questions.stories import StoryReading

StoryText = Annotated[
    str | None, typer.Argument(help="The text, or - for standard input.", metavar="[TEXT]")
]
StoryFile = Annotated[Path | None, typer.Option("--file", help="A UTF-8 file with the text.")]


@app.command(rich_help_panel=ASK)
def detect(
    story: StoryText = None,
    file: StoryFile = None,
    scenario: Annotated[
        str | None, typer.Option("--scenario", "-s", help="Consider only this scenario.")
    ] = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Say which scenario a text is about, if any.

    Example: kb detect "I boiled some water and let the tea steep."
    """
    given = _given(story, file)
    with knowledge_base_for_phrases(db) as kb:
        emit(kb.detect(given, scenario, context), as_json, _show_detection)


def _show_detection(answer: Detection) -> None:
    show(text(answer.scenario or "The text is about no known scenario.", "bold"))
    if answer.candidates:
        rows = table("candidate", ">probability", ">score", ">needed", "")
        for found in answer.candidates:
            figures = found.probability, found.score, found.needed
            mark = text(authorship(found.model_written), "dim")
            rows.add_row(text(found.scenario), *(f"{figure:.2f}" for figure in figures), mark)
        show("")
        show(rows)
    if answer.stale:
        stale_note(answer.scenario)


@app.command(rich_help_panel=ASK)
def read(
    story: StoryText = None,
    file: StoryFile = None,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Find the events that a story tells, and those that it implies.

    Example: kb read "I waited for the bus. I sat by the window and got off downtown."
    """
    given = _given(story, file)
    with knowledge_base_for_phrases(db) as kb:
        emit(kb.read(given, scenario=scenario, context=context), as_json, _show_reading)


def _show_reading(answer: StoryReading) -> None:
    show(heading("Told", answer), "\n")
    rows = table("sentence", "events")
    for sentence in answer.sentences:
        lines = [text(e.label, "bold") + text(f" {e.score:.2f}", "dim") for e in sentence.events]
        lines += [text(f"not: {event.label}", "yellow") for event in sentence.denied]
        lines += [text(f"not said to be done: {e.label}", "yellow") for e in sentence.unrealised]
        cell = text("")
        for number, line in enumerate(lines or [text("none", "dim")]):
            cell += "\n" if number else ""
            cell += line
        rows.add_row(text(sentence.text), cell)
    show(rows)
    if answer.implied:
        rows = table("implied, not told", ">probability")
        for event in answer.implied:
            rows.add_row(text(event.label), bar(event.probability))
        show("")
        show(rows)
    origin_notes(answer)


def _given(story: str | None, file: Path | None) -> str:
    from kb.matching.stories import MAX_TEXT_CHARACTERS

    if (story is None) == (file is None):
        raise typer.BadParameter("Give one of TEXT, - for standard input, and --file.")
    if story is not None and story != "-":
        return story
    name = file or "standard input"
    try:
        with open(file or sys.stdin.fileno(), encoding="utf-8-sig", closefd=bool(file)) as stream:
            given = stream.read(MAX_TEXT_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"Can't read {name}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"The text in {name} is not UTF-8.") from error
    if len(given) > MAX_TEXT_CHARACTERS:
        raise InputError(f"The text is past the limit of {MAX_TEXT_CHARACTERS:,} characters.")
    return given


@app.command(rich_help_panel=ASK)
def ask(
    question: Annotated[list[str], typer.Argument(help="In English.", metavar="QUESTION")],
    scenario: InScenario = None,
    context: Context = None,
    near: Annotated[
        str | None, typer.Option(help="A scenario to prefer, unless the question is about another.")
    ] = None,
    options: Annotated[
        list[str] | None, typer.Option("--option", "-o", help="A possible answer. Repeatable.")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Answer a plain question, or rank its options.

    Example: kb ask "Do I sit down before paying the fare?"
    """
    with knowledge_base_for_phrases(db, with_parser=True) as kb:
        emit(kb.ask(" ".join(question), scenario, context, near, options), as_json, show_asked)


def show_asked(answer: Asked) -> None:
    if answer.options:
        rows = table("option", "probability")
        for option in answer.options:
            rows.add_row(text(option.text), bar(option.probability))
        show(text(answer.sentence, "bold green"), "\n")
        show(rows)
        if answer.answer:
            origin_notes(answer.answer)
        return
    if answer.op is None:
        note(answer.sentence + " Try one like these:" * bool(answer.forms))
        for form in answer.forms:
            note(f"  {form}")
        return
    sureness = f" ({round(answer.probability * 10_000) // 100}% sure)" * answer.answered
    show(text(answer.sentence, "bold green"), text(sureness, "dim"), "\n")
    given = answer.arguments
    if answer.op == "participants":
        show_participants(answer.answer, given.get("event"))
    elif answer.op == "role":
        show_fillers(answer.answer, given.get("event"))
    elif answer.op == "suppose":
        show_responses(answer.answer, given["situation"])
    elif answer.op == "match":
        show_matches(answer.answer)
    elif "event" in given:
        show_neighbours(answer.answer, answer.op, given["event"])
    elif "first" in given:
        VIEWS[answer.op](answer.answer, given["first"], given["second"])
    else:
        VIEWS[answer.op](answer.answer)
    show("\n", text(f"Taken as: {_command(answer.op, given)}", "dim"))


def _command(op: str, arguments: dict[str, Any]) -> str:
    positional = "role", "situation", "event", "first", "second"
    words = [arguments[name] for name in positional if name in arguments]
    words += arguments.get("steps", []) + ["--direct"] * ("direct" in arguments)
    words += [word for option in arguments.get("options", []) for word in ("--option", option)]
    return shlex.join(["kb", op, *words, "-s", arguments["scenario"]])
