"""What a method or ranker is given, and what a method gives back."""

from dataclasses import dataclass

from kb.arrays import Ints
from kb.text.phrases import Phrases

UNASSIGNED = -1


@dataclass(frozen=True)
class Corpus:
    """One scenario: its distinct wordings, and each sequence as rows of those wordings.

    Sequences stand in the order of their content hashes, so any prefix is a fair sample
    that does not depend on the order of files.
    """

    wordings: Phrases
    sequences: list[Ints]


@dataclass(frozen=True)
class Grouping:
    """An event number, or UNASSIGNED, for each step of each sequence.

    A method that has its own rule for edges gives them too. They may hold cycles.
    """

    events: list[Ints]
    edges: set[tuple[int, int]] | None = None
