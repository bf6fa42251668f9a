"""Sequences as they come from files, and the ids that identify what is stored."""

import json
import unicodedata
from dataclasses import dataclass
from hashlib import blake2b


@dataclass(frozen=True)
class Sequence:
    """One person's steps for a scenario. `key` tells it from others with the same steps."""

    scenario: str
    key: str
    steps: tuple[str, ...]
    source: str = ""


def content_id(*parts: object) -> str:
    return blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()


def step_id(sequence_id: str, slot: int) -> str:
    return f"{sequence_id}.{slot}"


def name_key(name: str) -> str:
    """Scenario names that differ only in case, spacing or kind of apostrophe are the same."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("’", "'").split())
