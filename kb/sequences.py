"""Sequences as they come from files, and the ids that identify what is stored."""

import json
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from hashlib import blake2b
from json.encoder import encode_basestring_ascii as _as_json

LIBRARY = "library"  # an origin, as are "model:NAME" and "link:ID". A user's own files have none.


@dataclass(frozen=True)
class Labels:
    """Labels say which events a sequence's steps tell. They bind within its source alone."""

    steps: tuple[tuple[str, ...] | None, ...]  # None leaves it open, and () says that it tells none
    alternatives: tuple[tuple[str, ...], ...] = ()  # labels of events of which one does only one

    def of(self, slot: int) -> tuple[str, ...] | None:
        """Return the labels of the step at this place, counted from 1."""
        return self.steps[slot - 1] if slot <= len(self.steps) else None


@dataclass(slots=True)  # not frozen, which would make a log's 100,000 four times as slowly
class Sequence:
    """A sequence is one person's steps for a scenario. `key` tells it from others like it."""

    scenario: str
    key: str
    steps: tuple[str, ...]
    source: str = ""
    has_own_key: bool = True  # else the key is a `derived_key`
    origin: str = ""
    labels: Labels | None = None


def origin_kind(origin: str) -> str:
    """Return "library", "model" or "link", or nothing for a user's own sequence."""
    return origin.partition(":")[0]


def is_model_written(origin: str) -> bool:
    """Say whether a language model wrote the sequences that have this origin."""
    return origin_kind(origin) in (LIBRARY, "model")


def authorship(model_written: float) -> str:
    """Return the mark for evidence of which a model wrote this share, or nothing for none."""
    return "partly " * (model_written < 1) + "model-written" if model_written else ""


def content_id(*parts: object) -> str:
    """Return a short hash of values that JSON can hold."""
    return _hashed(json.dumps(parts))


def steps_id(steps: Iterable[str], *texts: str) -> str:
    """Return `content_id(*texts, steps)`, in half the time."""
    start = ", ".join([*map(_as_json, texts), "["])
    return _hashed(f"[{start}{', '.join(map(_as_json, steps))}]]")


def _hashed(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()


def upload_source(name: str, content: bytes) -> str:
    """Return the source of a file that came as bytes. Its content stands in for its folder."""
    return f"upload:{blake2b(content, digest_size=8).hexdigest()}/{name}"


def is_upload(source: str) -> bool:
    return source.startswith("upload:")


def derived_key(steps: tuple[str, ...], copy: int) -> str:
    """Return the key of the first, second, … sequence that has these steps and no id of its own.

    It comes from the steps and not the place, so that editing a file leaves the other keys.
    """
    return f"{steps_id(steps)[:8]}-{copy}"


def is_derived_key(key: str, steps: tuple[str, ...]) -> bool:
    copy = key.rpartition("-")[2]
    return copy.isdecimal() and key == derived_key(steps, int(copy))


def step_id(sequence_id: str, slot: int) -> str:
    """Return the id of the step at this place in a sequence, counted from 1."""
    return f"{sequence_id}.{slot}"


def step_ids(sequence_id: str, steps: int) -> list[str]:
    """Return the ids of all steps of a sequence that has this many."""
    return [sequence_id + ending for ending in _step_id_endings(steps)]


@cache
def _step_id_endings(steps: int) -> list[str]:
    return [step_id("", slot) for slot in range(1, steps + 1)]


def sequence_of(step: str) -> str:
    """Return the id of the sequence that the step with this id belongs to."""
    return step.partition(".")[0]


def slot_of(step: str) -> int:
    """Return the place in its sequence of the step with this id."""
    return int(step.rpartition(".")[2])


def name_key(name: str) -> str:
    """Return a name without what makes no difference: case, spacing and kind of apostrophe."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("’", "'").split())


def nearest_names(key: str, known: Collection[str]) -> list[str]:
    """Return the three `name_key`s to offer for one that is unknown: those that hold it first."""
    containing = sorted((other for other in known if key and key in other), key=len)
    as_words = [other for other in containing if f" {key} " in f" {other} "]
    return list(dict.fromkeys(as_words + containing + get_close_matches(key, known)))[:3]
