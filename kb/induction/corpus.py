"""What a method or ranker is given, and what a method gives back."""

from dataclasses import dataclass
from functools import cached_property

from kb.arrays import Ints
from kb.text.phrases import Phrases
from kb.text.space import Space

UNASSIGNED = -1
MOST_EXEMPLARS = 2000


@dataclass(frozen=True)
class Corpus:
    """One scenario: its distinct wordings, and each sequence as rows of those wordings.

    Sequences stand in the order of their content hashes, so any prefix is a fair sample
    that does not depend on the order of files.
    """

    wordings: Phrases
    sequences: list[Ints]
    illegible: frozenset[str] = frozenset()  # wordings that the encoder can't read

    @cached_property
    def space(self) -> Space:
        """Its exemplars are the first wordings, which come from the first sequences."""
        return Space(self.wordings.take(list(range(min(len(self.wordings), MOST_EXEMPLARS)))))


@dataclass(frozen=True)
class Grouping:
    """An event number, or UNASSIGNED, for each step of each sequence.

    A method that has its own rule for edges gives them too. They may hold cycles.
    """

    events: list[Ints]
    edges: set[tuple[int, int]] | None = None
    closed_vocabulary: bool = False  # each text is one event, so counts are exact


def sample_size(sequences: list[Ints], most_steps: int) -> int:
    """How many of the first sequences fit into a budget of steps. At least one does."""
    steps = 0
    for count, sequence in enumerate(sequences):
        steps += len(sequence)
        if steps > most_steps:
            return max(count, 1)
    return len(sequences)
