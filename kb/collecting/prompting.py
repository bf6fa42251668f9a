"""Varied prompts for step lists, and the reading of what a language model answers."""

import random
import re
from itertools import pairwise

from kb.collecting.bounds import MAX_STEPS, MAX_WRITTEN_CHARACTERS
from kb.english.wording import WORD, wording

_WRITERS = (
    "does this every week",
    "did this for the first time yesterday",
    "is always in a hurry",
    "is careful and leaves nothing out",
    "is explaining it to a child",
    "is explaining it to a visitor from abroad",
    "is a student with little money",
    "is retired and takes their time",
    "lives in a big city",
    "lives in the countryside",
    "does it the old-fashioned way",
    "likes gadgets and shortcuts",
)
_STYLES = (
    "a command of two to four words",
    "a terse note without articles",
    "a short, plain command",
    "a command that names the things which are used",
    "a casual phrase of at most eight words",
)
_SCOPES = (
    "Begin with the preparations.",
    "Go on until all is finished.",
    "Keep to the main steps.",
    "Include small steps that others would forget.",
)
_LEAST_STEPS = 3
_LEAST_DISTINCT = 0.7

_NUMBERED = re.compile(r"[ #*]{0,6}(?:step )?(\d{1,3})(?:[.)]\**\s|:)(.*)", re.IGNORECASE)
_BULLETED = re.compile(r"[-*•] (.*)")
_EMPHASIS = re.compile(r"(?<!\w)\*+(?=\S)|(?<=\S)\*+(?!\w)|`")


def prompt(scenario: str) -> str:
    """Return a prompt for one list. Its writer, style, scope and length are drawn at random."""
    return (
        f"Activity: {scenario}\n\n"
        f"List what typically happens in this activity, in order, as told by someone who "
        f"{random.choice(_WRITERS)}. {random.choice(_SCOPES)} "
        f"Write about {random.randint(5, 14)} steps, in the language of the activity's name. "
        f"Each step is one action, written as {random.choice(_STYLES)}. "
        "Answer only with a numbered list, one step on each line."
    )


def steps_in(answer: str) -> tuple[str, ...] | None:
    """Return the steps of the list in an answer, or None if it holds no usable one.

    >>> steps_in("Sure!\\n1. Boil water.\\n2. **Add** tea\\n3) Drink\\nEnjoy!")
    ('Boil water', 'Add tea', 'Drink')
    """
    items = _items(answer.rpartition("</think>")[2].splitlines())  # some models think aloud first
    items = _headings_or_all([" ".join(_EMPHASIS.sub("", item).split()) for item in items])
    steps = tuple(item.rstrip(".:") for item in items)
    is_usable = (
        _LEAST_STEPS <= len(steps) <= MAX_STEPS
        and all(map(_is_step, steps))
        and not _loops(list(map(wording, steps)))
    )
    return steps if is_usable else None


def _items(lines: list[str]) -> list[str]:
    """Return the items of the one numbered list, or else the bullets.

    Where numbers start over or jump, it is unknown which items are the steps, so there are none.
    """
    numbered = [found for line in lines if (found := _NUMBERED.fullmatch(line))]
    if not numbered:
        return [found[1] for line in lines if (found := _BULLETED.fullmatch(line))]
    is_one_list = all(int(found[1]) == number for number, found in enumerate(numbered, 1))
    return [found[2] for found in numbered] if is_one_list else []


def _headings_or_all(items: list[str]) -> list[str]:
    """Return the headings of items that all read "Boil water: first fill…", or else the items.

    Headings that are mostly one word name a speaker or a phase, and not an action.
    """
    headings = [item.partition(": ")[0] for item in items if ": " in item]
    are_actions = 2 * sum(" " in heading for heading in headings) > len(items)
    return headings if len(headings) == len(items) and are_actions else items


def _loops(steps: list[str]) -> bool:
    """Say whether a step comes twice in a row, or many come again. A list may return to a few."""
    is_stuck = any(step == following for step, following in pairwise(steps))
    return is_stuck or len(set(steps)) < _LEAST_DISTINCT * len(steps)


def _is_step(text: str) -> bool:
    return len(text) <= MAX_WRITTEN_CHARACTERS and text.isprintable() and bool(WORD.search(text))
