"""Answers about lists of steps and whole sequences, for people."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from kb.cli import order_views, participants
from kb.cli.output import bar, count, note, show, table, text
from kb.cli.remarks import heading, match_notes, origin_notes, pair_notes, quoted, unseen_notes

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

    import kb as results
    from kb.graph import Event

_WORTH_SHOWING = 0.02
_COLOURS = {"misordered": "yellow", "missing": "cyan", "unexpected": "red"}


def next_events(answer: results.NextEvents) -> None:
    if answer.answered:
        title = f"After {quoted(answer.given[-1].text)}" if answer.given else "First"
        chances = [(text(event.label), event.probability) for event in answer.events]
        chances.append((text("(nothing more)", "dim"), answer.end_probability))
        chances.sort(key=lambda chance: -chance[1])
        show(heading(title, answer), "\n")
        show(_chances("event", [c for c in chances if c[1] >= _WORTH_SHOWING]))
    _notes(answer)


def choice(answer: results.Choice) -> None:
    if answer.answered:
        show(heading(f"Next: {quoted(answer.options[0].text)}", answer), "\n")
        rows = table("option", "taken for", ">probability")
        for option in answer.options:
            rows.add_row(text(option.text), _taken_for(option), bar(option.probability))
        show(rows)
    _notes(answer, answer.options)


def missing(answer: results.MissingEvents) -> None:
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


def sorted_steps(answer: results.SortedSteps) -> None:
    if answer.unknown:
        show("The order is unknown.")
    else:
        show(heading("In order", answer), "\n")
        _numbered(answer.steps)
    if answer.inferred or answer.unknown:
        unseen_notes(answer, answer.inferred)
        return
    _notes(answer)
    if answer.unmatched:
        note("A step that matches no event is placed by its wording alone.")


def checked(answer: results.Checked) -> None:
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


def typical(answer: results.Typical) -> None:
    show(text(f"How {answer.scenario} usually goes", "bold"), "\n")
    show(_course(answer.events))
    if answer.hidden:
        hidden = count(answer.hidden, "rare, optional or alternative event")
        show("\n", text(f"{hidden} left out: see kb show.", "dim"))
    origin_notes(answer)


def between(answer: results.Between, first: str, second: str) -> None:
    if answer.first and answer.second:
        ends = [quoted(answer.first.label), quoted(answer.second.label)]
        show(heading("Between {} and {}".format(*ends), answer), "\n")
        show(_course(answer.events) if answer.events else "Nothing usually comes between them.")
        if answer.hidden:
            show("\n", text(f"{count(answer.hidden, 'rare event')} left out.", "dim"))
        if answer.relation == "after":
            note("{} comes after {}.".format(*ends))
    pair_notes(answer, first, second)


def sample(answer: results.Sample) -> None:
    for number, sequence in enumerate(answer.sequences, 1):
        show("\n" * (number > 1), heading(f"Sample {number}", answer))
        _numbered(sequence.steps)
    origin_notes(answer)


def asked(answer: results.Asked) -> None:
    if answer.op is None:
        note("That question was not understood. These are the forms that kb ask knows:")
        for form in answer.forms:
            note(f"  {form}")
        return
    if answer.reply:
        show(text(f"{answer.reply[0].upper()}{answer.reply[1:].rstrip('.')}.", "bold green"), "\n")
    given = answer.arguments
    if answer.op == "participants":
        participants.view(answer.answer, given.get("event"))
    elif "event" in given:
        order_views.neighbours(answer.answer, answer.op, given["event"])
    elif "first" in given:
        VIEWS[answer.op](answer.answer, given["first"], given["second"])
    else:
        VIEWS[answer.op](answer.answer)
    show("\n", text(f"Taken as: {_command(answer.op, given)}", "dim"))


def _command(op: str, arguments: dict[str, Any]) -> str:
    words = [arguments[name] for name in ("event", "first", "second") if name in arguments]
    words += arguments.get("steps", []) + ["--direct"] * ("direct" in arguments)
    words += [word for option in arguments.get("options", []) for word in ("--option", option)]
    return shlex.join(["kb", op, *words, "-s", arguments["scenario"]])


def _chances(header: str, chances: Sequence[tuple[Text, float]]) -> Table:
    rows = table(header, ">probability")
    for label, probability in chances:
        rows.add_row(label, bar(probability))
    return rows


def _course(events: Sequence[Event]) -> Table:
    rows = table("> ", "event", ">told by")
    for number, event in enumerate(events, 1):
        label = text(event.label) + text(" (repeats)" * event.repeats, "dim")
        rows.add_row(str(number), label, bar(event.frequency))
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
    "between": between,
    "check": checked,
    "choose": choice,
    "explain": order_views.explanation,
    "missing": missing,
    "next": next_events,
    "order": order_views.order,
    "same": order_views.same,
    "sort": sorted_steps,
    "typical": typical,
}
