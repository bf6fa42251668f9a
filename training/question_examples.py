"""The model-written questions in `training/questions/`, as examples with their spans marked.

`docs/encoder.md` gives the files' format. Frames are filled from the training scripts alone.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Self

from kb.english.wording import wording
from kb.library import Script
from kb.questions.parser import DIRECTED, KINDS, WORD_OR_MARK, Parse
from training import splits
from training.inflection import PASSIVES, VerbPhrase, base_of
from training.rewording import reworded

FOLDER = Path(__file__).with_name("questions")

_SPAN = re.compile(r"\[(\w)(?:=(\S+))? ([^\]]+)\]")
_SLOT = re.compile(r"\{(\w):(\w+)(\*?)\}")
_ROLES = {"": "", "t": "activity", "o": "option"}  # any other letter marks an event
_ORDER_WORD = re.compile(r"\b(?:before|after|then|first|when|while|once|if|next|last)\b|[.:;?\[\]]")
_JOINTS = [", ", ", ", ", ", ", ", ", then ", " then ", "; ", " -> ", " > ", " and ", " / ", ". "]
_MOST_WORDS = 9  # in a step that fills a slot
_WRITTEN_SHARE = 0.3
_AMONG_THE_FIRST = 6, None, None, None, None  # a kind's commonest frames stand first
_HEAD_START = 40  # in frames, so that a kind with few is still learnt
_WEIGHTS = {
    "order": 3,
    "before": 1.3,
    "after": 1.3,
    "how": 1.5,
    "who": 1.5,
}  # of a frame, beside 1 for the other kinds


@dataclass(frozen=True)
class Part:
    """A span, or the words between two."""

    text: str
    letter: str = ""  # as in the files
    key: str = ""  # of the span's event in its script, for a held-out question

    @property
    def role(self) -> str:
        return _ROLES.get(self.letter, "event")

    @property
    def words(self) -> list[str]:
        return WORD_OR_MARK.findall(self.text.lower().replace("’", "'"))


@dataclass(frozen=True)
class Example:
    kind: str
    parts: tuple[Part, ...]

    @classmethod
    def of(cls, kind: str, marked: str) -> Self:
        """Read a question whose spans stand in brackets."""
        pieces = _SPAN.split(marked)
        parts = [Part(pieces[0])]
        for letter, key, text, after in zip(*[iter(pieces[1:])] * 4, strict=True):
            parts += [Part(text, letter, key or ""), Part(after)]
        return cls(kind, tuple(parts))

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    def spans(self, role: str) -> list[Part]:
        """Return the spans of one role, in the order that a `Parse` has them."""
        own = [part for part in self.parts if part.role == role]
        return sorted(own, key=lambda part: part.letter) if self.kind in DIRECTED else own

    @property
    def parse(self) -> Parse:
        """The right parse."""
        events, options, activity = (
            tuple(wording(part.text) for part in self.spans(role))
            for role in ("event", "option", "activity")
        )
        return Parse(self.kind, events, options, " ".join(activity))


def examples(count: int) -> Iterator[Example]:
    """Yield this many examples to train on, which are the same every time."""
    chance, frames = Random(0), _sections("frames-*.txt")
    scenes, asides = frames.pop("scene", ["{q}"]), frames.pop("aside", ["{q}"])
    written = [_example(line) for lines in _sections("written-*.txt").values() for line in lines]
    fillers = [Filler(script, chance) for script in splits.training()]
    weights = [_WEIGHTS.get(kind, 1) * (len(frames[kind]) + _HEAD_START) for kind in frames]
    for kind in chance.choices(list(frames), weights, k=count):
        filler = chance.choice(fillers)
        if chance.random() < _WRITTEN_SHARE:
            example = chance.choice(written)
            kind, frame = example.kind, _as_frame(example, chance)
        else:
            frame = chance.choice(frames[kind][: chance.choice(_AMONG_THE_FIRST)])
        kind, frame = reworded(kind, frame, chance)
        if not re.search(r"[{\[]t\b", frame) and kind != "other" and chance.random() < 0.35:
            frame = _wrapped(frame, chance.choice(scenes))
        if chance.random() < 0.1:
            frame = _wrapped(frame, chance.choice(asides))
        yield _carelessly_typed(Example.of(kind, filler.fill(frame)), chance)


@cache
def held_out_questions() -> dict[str, list[Example]]:
    """Return the questions about each held-out script, by its name. Nothing trains on them."""
    return {name: list(map(_example, lines)) for name, lines in _sections("held-out.txt").items()}


class Filler:
    """Fills a frame's slots from one script."""

    def __init__(self, script: Script, chance: Random) -> None:
        self._chance, self._name = chance, script.name
        steps = (wording(step.text) for steps in script.sequences for step in steps)
        self._texts = [*map(wording, script.events.values())] * 2 + [
            re.sub(r"^(?:i|we|you) ", "", step)
            for step in steps
            if step.count(" ") < _MOST_WORDS and not _ORDER_WORD.search(step)
        ]

    def fill(self, frame: str) -> str:
        """Return the question with its spans in brackets."""
        return _SLOT.sub(lambda slot: self._spans(*slot.groups()), frame)

    def _spans(self, letter: str, form: str, is_list: str) -> str:
        chance, words = self._chance, self._activity if letter == "t" else self._event
        count = chance.choice([2, 2, 2, 3, 3, 3, 4, 5, 7]) if is_list else 1
        *others, last = (f"[{letter} {words(form)}]" for _ in range(count))
        joint = last_joint = chance.choice(_JOINTS)
        if joint == ", ":
            last_joint = chance.choice([", ", " and ", ", and ", " and then "])
        return joint.join(others) + last_joint * bool(others) + last

    def _activity(self, form: str) -> str:
        if form == "base" and self._chance.random() < 0.25:  # "How do I pay the fare?"
            return self._event(form)
        name = self._name.lower().replace("one's", self._chance.choice(["my", "your", "the"]))
        if not (phrase := VerbPhrase.of(name)):
            return name
        if form in ("noun", "any"):
            return phrase.setting(self._chance)
        return self._in_form(phrase, form) or name

    def _event(self, form: str) -> str:
        chance = self._chance
        for _ in range(30):
            text = chance.choice(self._texts).replace("your ", chance.choice(["my ", "your "]))
            phrase = VerbPhrase.of(text)
            # A step that has a subject of its own stands where a passive may.
            is_clause = text.startswith("the ") and form in ("passive", "passed", "clause")
            if form == "any" or is_clause:
                return text
            if phrase and (words := self._in_form(phrase, form)):
                return words
        return text

    def _in_form(self, phrase: VerbPhrase, form: str) -> str | None:
        chance = self._chance
        if form == "noun":
            return phrase.noun(chance)
        if form in PASSIVES:
            return phrase.passive(form, chance)
        return (replace(phrase, rest="") if chance.random() < 0.1 else phrase).inflected(form)


def _sections(pattern: str) -> dict[str, list[str]]:
    """Return the lines of some files, by the heading that they stand under."""
    sections = defaultdict(list)
    for file in sorted(FOLDER.glob(pattern)):
        heading = ""
        for line in filter(None, file.read_text(encoding="utf-8").splitlines()):
            if line.startswith("# "):
                heading = line[2:]
            else:
                sections[heading].append(line)
    return sections


def _example(line: str) -> Example:
    kind, marked = line.split(" | ", 1)
    assert kind in KINDS, line
    return Example.of(kind, marked)


def _as_frame(example: Example, chance: Random) -> str:
    """Some spans that open with a verb become slots, so that the question is not learnt by rote."""

    def marked(part: Part) -> str:
        if not part.letter:
            return part.text
        first = part.words[0]
        if (verb := base_of(first)) and chance.random() < 0.5:
            for form in "base", "ing", "pp", "past":
                if VerbPhrase(verb, "").inflected(form) == first:
                    return f"{{{part.letter}:{form}}}"
        return f"[{part.letter} {part.text}]"

    return "".join(map(marked, example.parts))


def _wrapped(frame: str, wrapper: str) -> str:
    """The question loses its mark if the wrapper's sentence goes on."""
    goes_on = re.search(r"\{q\}\s*[^\sA-Z]", wrapper)
    return wrapper.replace("{q}", frame.rstrip("?.") if goes_on else frame)


def _carelessly_typed(example: Example, chance: Random) -> Example:
    """Return the example as it reaches the parser, at times with slips and without its marks."""
    slips, marks = (
        chance.choice([0, 0, 0, 0.08]),
        chance.choice(["", "", "", "", "?", "?'", "?.,'"]),
    )

    def mistyped(word: re.Match[str]) -> str:
        if chance.random() >= slips:
            return word[0]
        at = chance.randrange(1, len(word[0]) - 1)
        head, one, other, tail = word[0][:at], word[0][at], word[0][at + 1], word[0][at + 2 :]
        stray = chance.choice(string.ascii_lowercase)
        return (
            head + chance.choice([other + one, other, one, one + one + other, stray + other]) + tail
        )

    def typed(part: Part) -> Part:
        text = re.sub(r"[A-Za-z]{4,}", mistyped, part.text)
        return replace(part, text=text.translate(dict.fromkeys(map(ord, marks))))

    *parts, last = map(typed, example.parts)
    return replace(example, parts=(*parts, replace(last, text=last.text.rstrip(" .!"))))
