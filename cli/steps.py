"""Commands that ask about lists of steps and whole sequences, each with its view."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from kb.cli.app import (
    ASK,
    Context,
    Db,
    InScenario,
    Json,
    app,
    knowledge_base,
    knowledge_base_for_phrases,
)
from kb.cli.events import add_pair_command, show_explanation, show_order, show_same
from kb.cli.output import bar, count, emit, note, show, table, text
from kb.cli.remarks import heading, match_notes, origin_notes, pair_notes, quoted, unseen_notes

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

    import kb as results
    from kb.graph import Event


Steps = Annotated[
    list[str] | None, typer.Argument(help="Steps, in any words.", metavar="[STEP]...")
]
Named = Annotated[
    str | None, typer.Argument(help="The scenario, as with --scenario.", metavar="[SCENARIO]")
]


_WORTH_SHOWING = 0.02
_COLOURS = {"misordered": "yellow", "missing": "cyan", "unexpected": "red"}


def _add_steps_command(name: str, summary: str, example: str) -> None:
    def command(
        steps: Steps = None,
        scenario: InScenario = None,
        context: Context = None,
        db: Db = None,
        as_json: Json = False,
    ) -> None:
        with knowledge_base_for_phrases(db) as kb:
            emit(getattr(kb, name)(steps or [], scenario, context), as_json, VIEWS[name])

    help = f"{summary}\n\nExample: kb {name} {example}"
    app.command(name, help=help, rich_help_panel=ASK)(command)


def show_next_events(answer: results.NextEvents) -> None:
    if answer.answered:
        title = f"After {quoted(answer.given[-1].text)}" if answer.given else "First"
        chances = [(text(event.label), event.probability) for event in answer.events]
        chances.append((text("(nothing follows)", "dim"), answer.end_probability))
        chances.sort(key=lambda chance: -chance[1])
        show(heading(title, answer), "\n")
        show(_chances("event", [c for c in chances if c[1] >= _WORTH_SHOWING]))
    _notes(answer)


def show_sorted_steps(answer: results.SortedSteps) -> None:
    show(heading("In order", answer), "\n")
    _numbered(answer.steps)
    if answer.inferred:
        unseen_notes(answer)
        return
    _notes(answer)
    if answer.unmatched:
        note("A step that matches no event is placed by its wording alone.")


@app.command(rich_help_panel=ASK)
def check(
    steps: Steps = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if there are problems, as for CI.")
    ] = False,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Find what is misordered, missing or unexpected in a sequence.

    Example: kb check "get on the bus" "wait for the bus" "sit down" "get off"
    """
    with knowledge_base_for_phrases(db) as kb:
        answer = kb.check(steps or [], scenario, context)
    emit(answer, as_json, show_checked)
    if strict and answer.problems:
        raise typer.Exit(1)


def show_checked(answer: results.Checked) -> None:
    found = count(len(answer.problems), "problem") if answer.problems else "No problems found"
    show(heading(found, answer), "\n")
    rows = table("> ", "step", "problem", "why")
    for at in range(len(answer.given) + 1):
        here = [problem for problem in answer.problems if problem.at == at]
        for problem in here:
            colour = _COLOURS[problem.kind]
            label = problem.step or (problem.event.label if problem.event else "")
            number = "+" if problem.step is None else str(at + 1)
            rows.add_row(
                number, text(label, colour), text(problem.kind, colour), text(problem.message)
            )
        if at < len(answer.given) and not any(problem.step for problem in here):
            rows.add_row(str(at + 1), text(answer.given[at].text))
    if answer.problems:
        show(rows)
    _notes(answer)


@app.command(rich_help_panel=ASK)
def choose(
    options: Annotated[
        list[str], typer.Option("--option", "-o", help="A possible next step. Give several.")
    ],
    steps: Steps = None,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Say which of the options comes after these steps.

    Example: kb choose "get on the bus" --option "pay the fare" --option "get off"
    """
    with knowledge_base_for_phrases(db) as kb:
        emit(kb.choose(steps or [], options, scenario, context), as_json, show_choice)


def show_choice(answer: results.Choice) -> None:
    if answer.answered:
        show(heading(f"Next: {quoted(answer.options[0].text)}", answer), "\n")
        rows = table("option", "taken for", ">probability")
        for option in answer.options:
            rows.add_row(text(option.text), _taken_for(option), bar(option.probability))
        show(rows)
    _notes(answer, answer.options)


@app.command(rich_help_panel=ASK)
def missing(
    steps: Steps = None,
    at: Annotated[
        int | None,
        typer.Option(min=0, help="How many steps come before the gap. Default: every likely gap."),
    ] = None,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Say what these steps leave out, and where.

    Example: kb missing "get on the bus" "sit down" "get off" --at 1
    """
    with knowledge_base_for_phrases(db) as kb:
        emit(kb.missing(steps or [], at, scenario, context), as_json, show_missing)


def show_missing(answer: results.MissingEvents) -> None:
    events = [event for event in answer.events if event.probability >= _WORTH_SHOWING]
    if events:
        show(heading("Left out", answer), "\n")
        rows = table("event", "where", ">probability")
        for event in events:
            rows.add_row(text(event.label), _place(answer, event.at), bar(event.probability))
        show(rows)
    elif answer.answered:
        show(heading("Nothing seems to be left out", answer))
    _notes(answer)


@app.command(rich_help_panel=ASK)
def typical(
    name: Named = None,
    expand: Annotated[bool, typer.Option("--expand", help="Tell sub-scenarios too.")] = False,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Tell how a scenario usually goes.

    Example: kb typical "making tea"
    """
    with knowledge_base(db) as kb:
        emit(kb.typical(_either(name, scenario), context, expand), as_json, show_typical)


def show_typical(answer: results.Typical) -> None:
    show(text(f"How {answer.scenario} usually goes", "bold"), "\n")
    show(_course(answer.events, answer.expansions))
    if answer.hidden:
        hidden = count(answer.hidden, "rare, optional or alternative event")
        show("\n", text(f"{hidden} left out: see kb show.", "dim"))
    origin_notes(answer)


@app.command(rich_help_panel=ASK)
def sample(
    name: Named = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many sequences.")] = 1,
    seed: Annotated[int, typer.Option(help="Another seed gives other sequences.")] = 0,
    scenario: InScenario = None,
    context: Context = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Make up plausible sequences in people's words.

    Example: kb sample "making tea" --count 3 --seed 7
    """
    with knowledge_base(db) as kb:
        emit(kb.sample(_either(name, scenario), context, count, seed), as_json, show_sample)


def show_sample(answer: results.Sample) -> None:
    for number, sequence in enumerate(answer.sequences, 1):
        show("\n" * (number > 1), heading(f"Sample {number}", answer))
        _numbered(sequence.steps)
    origin_notes(answer)


def show_between(answer: results.Between, first: str, second: str) -> None:
    if answer.first and answer.second:
        ends = [quoted(answer.first.label), quoted(answer.second.label)]
        show(heading("Between {} and {}".format(*ends), answer), "\n")
        show(_course(answer.events) if answer.events else "Nothing usually comes between them.")
        if answer.hidden:
            show("\n", text(f"{count(answer.hidden, 'rare event')} left out.", "dim"))
        if answer.relation == "after":
            note("{} comes after {}.".format(*ends))
    pair_notes(answer, first, second)


def _either(argument: str | None, option: str | None) -> str | None:
    if None not in (argument, option) and argument != option:
        raise typer.BadParameter("Name the scenario once.", param_hint="--scenario")
    return option if argument is None else argument


def _chances(header: str, chances: Sequence[tuple[Text, float]]) -> Table:
    rows = table(header, ">probability")
    for label, probability in chances:
        rows.add_row(label, bar(probability))
    return rows


def _course(events: Sequence[Event], expansions: Sequence[results.ExpandedEvent] = ()) -> Table:
    rows, expanded = table("> ", "event", ">told by"), {each.event: each for each in expansions}

    def add(event: Event, number: str, depth: int) -> None:
        label = text("    " * depth + event.label) + text(" (repeats)" * event.repeats, "dim")
        if inner := expanded.pop(event.id, None):
            by_model = ", model-written" * bool(inner.model_written)
            label += text(f" → {inner.scenario} ({inner.confidence:.0%}{by_model})", "cyan")
        rows.add_row(number, label, bar(event.frequency))
        for step in inner.events if inner else ():
            add(step, "", depth + 1)

    for number, event in enumerate(events, 1):
        add(event, str(number), 0)
    return rows


def _numbered(steps: list[str]) -> None:
    for number, step in enumerate(steps, 1):
        show(text(f"{number:>3}. ", "dim"), text(step))


def _place(answer: results.StepsAnswer, at: int) -> Text:
    return text(f"after {quoted(answer.given[at - 1].text)}" if at else "at the start", "dim")


def _taken_for(step: results.GivenStep) -> Text:
    return text("; ".join(match.label for match in step.matches) or "no event", "dim")


def _notes(answer: results.StepsAnswer, others: Sequence[results.GivenStep] = ()) -> None:
    for step in {step.text: step for step in (*answer.given, *others)}.values():
        if not step.matches:
            match_notes(step.text, None, step.nearest)
        for match in step.matches:
            match_notes(step.text, match)
    origin_notes(answer)


VIEWS: dict[str, Callable[..., None]] = {
    "between": show_between,
    "check": show_checked,
    "choose": show_choice,
    "explain": show_explanation,
    "missing": show_missing,
    "next": show_next_events,
    "order": show_order,
    "same": show_same,
    "sort": show_sorted_steps,
    "typical": show_typical,
}


_add_steps_command("next", "Predict what comes after these steps.", '"wait for the bus" "get on"')
_add_steps_command("sort", "Put steps in order.", '"pay the fare" "get off" "wait for the bus"')
add_pair_command(
    "between", "List what happens between two events.", '"get on the bus" "get off"', show_between
)
