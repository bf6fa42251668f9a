"""Answers about one event or two, for people."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from kb.cli.output import bar, count, note, show, table, text
from kb.cli.remarks import (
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
    from kb.questions.events import Matches, Neighbours
    from kb.questions.pairs import Explanation, Order, Same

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


def matches(answer: Matches) -> None:
    if not answer.events:
        note("No event matches." + (" These are the nearest." if answer.nearest else ""))
    if events := answer.events or answer.nearest:
        rows = table("event", "scenario", ">score", "also written")
        for event in events:
            label = text(event.label, "bold") + text(" (unsure)" * event.uncertain, "yellow")
            others = [other for other in event.wordings if other != wording(event.label)]
            wordings = text("; ".join(others[:3]), "dim")
            rows.add_row(label, text(event.scenario), f"{event.score:.2f}", wordings)
        show(rows)
    if answer.stale:
        stale_note(None)


def neighbours(answer: Neighbours, side: str, phrase: str) -> None:
    if answer.match is not None:
        show(heading(f"{side.title()} {quoted(answer.match.label)}", answer), "\n")
        rows = table("event", ">told by", ">confidence", ">for", ">against")
        for event in answer.events:
            label = text(event.label) + text(" (optional)" * event.is_optional, "dim")
            evidence = f"{event.confidence:.2f}", str(event.support), str(event.against)
            rows.add_row(label, bar(event.share), *evidence)
        show(rows if answer.events else f"Nothing usually comes {side} it.")
        if answer.hidden:
            hidden = count(answer.hidden, "rare or doubtful event")
            show("\n", text(f"{hidden} hidden: see --min-frequency and --min-confidence.", "dim"))
    match_notes(phrase, answer.match, answer.nearest)
    origin_notes(answer)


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


def order(answer: Order, first: str, second: str) -> None:
    if answer.answered:
        _verdict(answer, first, second)
    else:
        show(heading(_RELATIONS["unknown"].format(quoted(first), quoted(second)), answer))
    if answer.unseen:
        unseen_notes(answer, answer.inferred)
    if not answer.unseen or (answer.nearest and not answer.inferred):
        pair_notes(answer, first, second)


def same(answer: Same, first: str, second: str) -> None:
    if answer.first and answer.second:
        a, b = quoted(answer.first.label), quoted(answer.second.label)
        show(heading(f"Yes, both are {a}" if answer.same else f"No, they are {a} and {b}", answer))
        show(f"Probability that they are the same: {answer.probability:.2f}")
    pair_notes(answer, first, second)


def explanation(answer: Explanation, first: str, second: str) -> None:
    _verdict(answer, first, second)
    for side, witnesses in ("For", answer.sequences_for), ("Against", answer.sequences_against):
        if not witnesses:
            continue
        rows = table(side, "earlier step", "later step", "source")
        for w in witnesses[:_MOST_WITNESSES]:
            steps = [f"{w.first_slot}. {w.first_text}", f"{w.second_slot}. {w.second_text}"]
            steps = steps if side == "For" else steps[::-1]
            rows.add_row(text(w.sequence), *map(text, steps), text(w.source, "dim"))
        show("")
        show(rows)
        if (more := len(witnesses) - _MOST_WITNESSES) > 0:
            show(text(f"… and {more} more: see --json.", "dim"))
    pair_notes(answer, first, second)
