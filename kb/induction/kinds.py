"""Whether a noun names a person, a place or a thing, by its embedding and by how steps use it."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kb.arrays import Floats, softmax
from kb.embedding.phrases import Phrases

FILE = Path(__file__).with_name("kinds.npz")  # made by `training/fit_participants.py`

KINDS = "person", "place", "thing"
# The classifier also sets apart the things that nobody can bring along, such as "time".
SORTS = *KINDS, "notion"
# The encoder reads "cashier" as a kind of cash. The empty ending gives each sort its offset.
_ENDINGS = "", "er", "ier", "or", "ist", "ian", "ant", "ess", "ee", "man", "ry", "ion", "ment"
_ENDING = 0.5  # an ending's size beside a view, which has length 1


@dataclass(frozen=True)
class KindWeights:
    """Each array has a column for each of `SORTS`."""

    meaning: Floats  # a row for each of `meaning_features`
    governors: dict[str, Floats]  # for each word that often governs a noun, such as "ask" or "at"

    def log_odds(self, nouns: Phrases, governors: list[Counter[str]]) -> Floats:
        scores = meaning_features(nouns) @ self.meaning
        for row, counts in zip(scores, governors, strict=True):
            for word, share in usage(counts).items():
                if word in self.governors:
                    row += share * self.governors[word]
        return scores


def sort_chances(nouns: Phrases, governors: list[Counter[str]]) -> Floats:
    """Return each noun's probability of each of `SORTS`, given the words that govern it."""
    return softmax(_shipped().log_odds(nouns, governors))


def kind_of(chances: Floats) -> str:
    """Return the likeliest of `KINDS`, given the chances of `SORTS`."""
    person, place, thing, notion = chances.tolist()
    return max((thing + notion, "thing"), (place, "place"), (person, "person"))[1]


def meaning_features(nouns: Phrases) -> Floats:
    """Return the two views that tell what a lone word means, and its ending."""
    endings = np.strings.endswith(np.array(nouns.texts)[:, None], _ENDINGS)
    return np.hstack([nouns.topics, nouns.vectors, np.float32(_ENDING) * endings])


def usage(governors: Counter[str]) -> dict[str, float]:
    """Return each governor's share of a noun's uses. That of a rare noun counts for less."""
    total = governors.total() + 1
    return {word: uses / total for word, uses in governors.items()}


@cache
def _shipped() -> KindWeights:
    with np.load(FILE) as arrays:
        governors = dict(zip(arrays["words"].tolist(), arrays["governors"], strict=True))
        return KindWeights(arrays["meaning"], governors)
