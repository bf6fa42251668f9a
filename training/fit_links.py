"""Fits the confidence of a link from an event to a scenario, on the pairs in `links.txt`."""

from pathlib import Path

import numpy as np

from kb.arrays import Floats
from kb.library import scripts
from kb.matching.expansions import Names, clues
from kb.matching.weights import Weights
from training.choices import fit_choices, yes_or_no

Pair = tuple[str, str, str]  # an event's scenario, its label, and a candidate

_PAIRS = Path(__file__).with_name("links.txt")


def fit() -> Weights:
    pairs = labelled_pairs()
    return fit_choices([yes_or_no(clues_of(list(pairs)), np.array(list(pairs.values())))])


def labelled_pairs() -> dict[Pair, bool]:
    """Return whether each pair is right, of those that the library's graphs would weigh."""
    lines = (line.split(" | ") for line in _PAIRS.read_text("utf-8").splitlines() if line[0] != "#")
    return {
        (parent, label, candidate): verdict == "yes"
        for verdict, parent, label, candidate in lines
        if {parent, candidate} <= scripts().keys() and Names([candidate]).candidates(label, parent)
    }


def clues_of(pairs: list[Pair]) -> dict[str, Floats]:
    """Return each clue's value for each pair."""
    rows = [
        clues(name, list(scripts()[name].events.values()), label, [candidate])
        for name, label, candidate in pairs
    ]
    return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
