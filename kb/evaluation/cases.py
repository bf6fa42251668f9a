"""What a system is tried on: a scenario's sequences, with whatever gold exists for them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from kb.sequences import Sequence, content_id, name_key
from kb.settings import DEFAULT_ENCODER

FOLDS = 5
START, END = "START", "END"

Steps = tuple[str, ...]
Labels = tuple[str | None, ...]  # a gold event for each step, or None for one that is in no set
Edges = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Case:
    name: str
    sequences: dict[str, Steps]  # by key
    labels: dict[str, Labels] = field(default_factory=dict)  # for some of the keys
    graph: Edges | None = None
    encoder: str = DEFAULT_ENCODER

    def only(self, keys: Iterable[str]) -> Self:
        sequences = {key: self.sequences[key] for key in keys}
        labels = {key: self.labels[key] for key in sequences if key in self.labels}
        return replace(self, sequences=sequences, labels=labels)

    def with_gold(self, gold: "Case") -> Self:
        """Labelled sequences come first, and stand in for the others with their keys."""
        rest = {key: steps for key, steps in self.sequences.items() if key not in gold.sequences}
        return replace(self, sequences=gold.sequences | rest, labels=gold.labels, graph=gold.graph)

    def split(self, fold: int) -> tuple[Self, Self]:
        """What to learn from and what is held out. Fold 0 holds out the 5th, 10th, … sequence.

        Exact repeats go first, or a held-out sequence could be learnt from.
        """
        firsts: dict[Steps, str] = {}
        for key, steps in self.sequences.items():
            firsts.setdefault(steps, key)
        fold_of = {key: number % FOLDS for number, key in enumerate(firsts.values(), 1)}
        return (
            self.only(key for key in fold_of if fold_of[key] != fold),
            self.only(key for key in fold_of if fold_of[key] == fold),
        )


def by_key(sequences: Iterable[tuple[str, Iterable[str]]]) -> dict[str, Steps]:
    """Two files may use one key for different steps. The later gets a longer key."""
    keyed: dict[str, Steps] = {}
    for key, texts in sequences:
        steps = tuple(texts)
        keyed[key if keyed.get(key, steps) == steps else content_id(key, steps)] = steps
    return keyed


def generator(seed: int, *purpose: str) -> np.random.Generator:
    """Separate streams, so that a scenario's figures don't depend on which others are there."""
    return np.random.default_rng(int(content_id(seed, *purpose), 16))


def cases_of(sequences: Iterable[Sequence]) -> dict[str, Case]:
    """By `name_key`."""
    groups = defaultdict(list)
    for sequence in sequences:
        groups[name_key(sequence.scenario)].append(sequence)
    return {
        key: Case(group[0].scenario, by_key((s.key, s.steps) for s in group))
        for key, group in groups.items()
    }
