"""What induction is given, what a method or ranker is given, and what a method gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from kb.arrays import Array, Floats, Ints
from kb.columns import Coded
from kb.embedding.phrases import Phrases
from kb.embedding.space import WordingSpace
from kb.graph import Scenario
from kb.induction.corrections import Correction
from kb.sequences import Labels, is_model_written, step_id, step_ids, steps_id
from kb.settings import Settings


@dataclass(frozen=True)
class Task:
    """All that decides a scenario's graph."""

    scenario: Scenario
    sequences: dict[str, tuple[str, ...]]  # steps by sequence id
    settings: Settings = field(default_factory=Settings)
    corrections: list[Correction] = field(default_factory=list)
    previous_events: dict[str, list[str]] = field(default_factory=dict)  # step ids by event id
    embedded: Phrases | None = None  # texts that this encoder has embedded before
    slots: dict[str, list[int]] = field(default_factory=dict)  # of sequences that have gaps
    origins: dict[str, str] = field(default_factory=dict)  # of the sequences that have one
    labels: dict[str, Labels] = field(default_factory=dict)  # likewise
    sources: dict[str, str] = field(default_factory=dict)  # in which each sequence's labels bind

    @cached_property
    def corpus_order(self) -> list[str]:
        """The sequences' ids by the hash of their steps, so that file order has no say."""
        ids = sorted(self.sequences)
        variants = Coded.of(map(self.sequences.__getitem__, ids))
        hashes = np.frombuffer(bytes.fromhex("".join(map(steps_id, variants.values))), ">u8")
        return list(Coded(ids, np.argsort(hashes[variants.codes], kind="stable")))

    def texts(self, ids: list[str]) -> tuple[Coded[str], list[int]]:
        """Return the texts of these sequences' steps, end to end, and how many each has."""
        return self._all_texts if ids == self.corpus_order else self._texts(ids)

    @cached_property
    def _all_texts(self) -> tuple[Coded[str], list[int]]:
        return self._texts(self.corpus_order)

    def _texts(self, ids: list[str]) -> tuple[Coded[str], list[int]]:
        sequences = list(map(self.sequences.__getitem__, ids))
        return Coded.of(chain.from_iterable(sequences)), list(map(len, sequences))

    def model_written(self, ids: list[str]) -> Array:
        """Return for each of these sequences whether a model wrote it."""
        by_model = {id for id, origin in self.origins.items() if is_model_written(origin)}
        if not by_model:
            return np.zeros(len(ids), bool)
        return np.fromiter(map(by_model.__contains__, ids), bool)

    def weights(self, ids: list[str]) -> Floats | None:
        """Return how much each of these sequences counts, unless they all count alike.

        Beside n sequences by people, one that a model wrote counts as 1 / (n + 1).
        """
        by_model = self.model_written(ids)
        by_people = len(ids) - int(by_model.sum())
        return np.where(by_model, 1 / (by_people + 1), 1) if 0 < by_people < len(ids) else None

    def step_ids(self, sequence: str) -> list[str]:
        """Return the ids of a sequence's steps, in order."""
        if slots := self.slots.get(sequence):
            return [step_id(sequence, slot) for slot in slots]
        return step_ids(sequence, len(self.sequences[sequence]))


MOST_EXEMPLARS = 2000


class _CorpusSpace(WordingSpace):
    """This space compares its exemplars only once, since every stage of induction asks for that."""

    def similarity(self, phrases: Phrases) -> Floats:
        if phrases.texts == self.exemplars.texts:
            return self._among_exemplars
        rows = [self.rows.get(text, -1) for text in phrases.texts]
        return super().similarity(phrases) if -1 in rows else self._among_exemplars[rows]

    def release(self) -> None:
        super().release()
        vars(self).pop("_among_exemplars", None)

    @cached_property
    def _among_exemplars(self) -> Floats:
        similarity = super().similarity(self.exemplars)
        similarity.flags.writeable = False
        return similarity


@dataclass(frozen=True)
class Corpus:
    """One scenario: its distinct wordings, and each sequence as rows of those wordings.

    Sequences stand in the order of their content hashes, so any prefix is a fair sample
    that does not depend on the order of files.
    """

    wordings: Phrases
    sequences: Sequence[Ints]
    illegible: frozenset[str] = frozenset()  # wordings that the encoder can't read
    weights: Floats | None = None  # of the sequences, unless each is 1

    @property
    def size(self) -> float:
        """How many sequences there are, by weight."""
        return len(self.sequences) if self.weights is None else float(self.weights.sum())

    @cached_property
    def space(self) -> WordingSpace:
        """Its exemplars are the first wordings, which come from the first sequences."""
        return _CorpusSpace(
            self.wordings.take(list(range(min(len(self.wordings), MOST_EXEMPLARS))))
        )


@dataclass(frozen=True)
class Grouping:
    """An event number, or UNASSIGNED, for each step of each sequence.

    A method that has its own rule for edges gives them too. They may hold cycles.
    """

    events: Sequence[Ints]
    edges: set[tuple[int, int]] | None = None
    closed_vocabulary: bool = False  # each text is one event, so counts are exact


def sample_size(sequences: Sequence[Ints], most_steps: int) -> int:
    """How many of the first sequences fit into a budget of steps. At least one does."""
    steps = 0
    for count, sequence in enumerate(sequences):
        steps += len(sequence)
        if steps > most_steps:
            return max(count, 1)
    return len(sequences)
