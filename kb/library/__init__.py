"""The model-written scripts that come with the package. `docs/encoder.md` gives their format."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SCRIPTS_FOLDER = Path(__file__).with_name("scripts")


@dataclass(frozen=True)
class LabelledStep:
    """A step, or a story's sentence, with the keys of the events that it tells: none or more."""

    text: str
    events: tuple[str, ...]


@dataclass(frozen=True)
class Script:
    """One scenario of the library."""

    name: str
    area: str  # "recipes" for recipes-2.txt
    events: dict[str, str]  # from key to label, in the usual order
    alternatives: tuple[tuple[str, ...], ...]  # keys of events of which one does only one
    sequences: tuple[tuple[LabelledStep, ...], ...]
    story: tuple[LabelledStep, ...]


@cache
def scripts() -> dict[str, Script]:
    """Return every script of the library by its name, in alphabetical order."""
    found = (script for file in SCRIPTS_FOLDER.glob("*.txt") for script in read_scripts(file))
    return {script.name: script for script in sorted(found, key=lambda script: script.name)}


def read_scripts(file: Path) -> list[Script]:
    """Return the scripts of one file, in the order in which they stand there."""
    blocks = re.split(r"(?m)^# ", file.read_text(encoding="utf-8"))[1:]
    return [_script(block, area=file.stem.rpartition("-")[0]) for block in blocks]


def _script(block: str, area: str) -> Script:
    name, *lines = filter(None, map(str.strip, block.splitlines()))
    events: dict[str, str] = {}
    alternatives, sequences = [], []
    story: tuple[LabelledStep, ...] = ()
    for line in lines:
        match line.split(" ", 1):
            case "events>", rest:
                events = dict(event.split("=", 1) for event in rest.split(" | "))
            case "either>", rest:
                alternatives.append(tuple(rest.split()))
            case "story>", rest:
                story = _steps(rest)
            case _:
                sequences.append(_steps(line))
    return Script(name, area, events, tuple(alternatives), tuple(sequences), story)


def _steps(line: str) -> tuple[LabelledStep, ...]:
    parts = (step.split(": ", 1) for step in line.split(" | "))
    return tuple(
        LabelledStep(text, () if keys == "-" else tuple(keys.split("+"))) for keys, text in parts
    )
