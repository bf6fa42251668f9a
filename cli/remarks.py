"""What any answer may say besides: where it comes from, and how its phrases were understood."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kb.cli.output import note, text
from kb.sequences import authorship

if TYPE_CHECKING:
    from rich.text import Text

    from kb.graph import Event
    from kb.results.answers import Answer, Match, PairAnswer


def quoted(phrase: str) -> str:
    return f"“{phrase}”"


def stale_note(scenario: str | None) -> None:
    graph = f"The graph of {scenario!r}" if scenario else "A graph"
    note(f"{graph} is older than its sequences. Run kb induce.")


def authorship_note(model_written: float) -> None:
    if model_written:
        note(f"The sequences behind this answer are {authorship(model_written)}.", "dim")


def origin_notes(answer: Answer) -> None:
    authorship_note(answer.model_written)
    if answer.rival_scenarios:
        note(f"Also fits: {', '.join(answer.rival_scenarios)}. Choose with --scenario.")
    if answer.stale:
        stale_note(answer.scenario)


def match_notes(phrase: str, match: Match | None, nearest: Sequence[Event] = ()) -> None:
    """Say so whenever an answer is not plainly for what was asked."""
    if match is None:
        offers = ", ".join(quoted(event.label) for event in nearest)
        note(f"No event matches {quoted(phrase)}." + (f" Nearest: {offers}." if offers else ""))
    elif match.uncertain and (match.rivals or phrase != match.label):  # else only its scenario is
        rivals = (
            f" It may also mean {' or '.join(map(quoted, match.rivals))}." if match.rivals else ""
        )
        note(f"Unsure that {quoted(phrase)} means {quoted(match.label)}.{rivals}")


def pair_notes(answer: PairAnswer, first: str, second: str) -> None:
    for phrase, match in {first: answer.first, second: answer.second}.items():
        match_notes(phrase, match, [offer for offer in answer.nearest if offer.phrase == phrase])
    origin_notes(answer)


def heading(words: str, answer: Answer) -> Text:
    return text(words, "bold") + text(answer.scenario and f"  in {answer.scenario}", "dim")


def unseen_notes(answer: Answer) -> None:
    lack = f"There is no scenario {answer.scenario!r}" if answer.scenario else "No scenario fits"
    note(f"{lack}, so the general ranker inferred this.")
    if answer.rival_scenarios:
        note(f"Did you mean {' or '.join(map(repr, answer.rival_scenarios))}?")
