"""What the general ranker learns from. Sequences and mined pairs are partial orders too."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Self

import numpy as np

from kb.sequences import content_id
from kb.text.wording import wording

MOST_TRAINING_STEPS = 300_000
_MOST_STEPS_OF_ONE_ORDER = 40


@dataclass(frozen=True, order=True)
class PartialOrder:
    scenario: str  # empty when it is not known
    steps: tuple[str, ...]
    edges: tuple[tuple[int, int], ...]  # (earlier, later), acyclic

    @classmethod
    def chain(cls, scenario: str, steps: Iterable[str]) -> Self:
        """A repeated step counts where it first stands."""
        firsts = tuple(dict.fromkeys(map(wording, steps)))
        return cls(scenario, firsts, tuple(pairwise(range(len(firsts)))))

    def ordered_pairs(self) -> list[tuple[int, int]]:
        """The edges and all that follows from them."""
        if self.edges == tuple(pairwise(range(len(self.steps)))):
            return list(combinations(range(len(self.steps)), 2))
        import networkx as nx

        return sorted(nx.transitive_closure_dag(nx.DiGraph(self.edges)).edges)

    def for_training(self) -> Self:
        """As wordings, with an edge for every ordered pair. A long order is thinned evenly."""
        size = min(len(self.steps), _MOST_STEPS_OF_ONE_ORDER)
        kept = np.linspace(0, len(self.steps) - 1, size).round().astype(int).tolist()
        place = {step: number for number, step in enumerate(kept)}
        pairs = ((place[a], place[b]) for a, b in self.ordered_pairs() if a in place and b in place)
        steps = tuple(wording(self.steps[step]) for step in kept)
        return type(self)(wording(self.scenario), steps, tuple(pairs))


def training_sample(orders: Iterable[PartialOrder]) -> list[PartialOrder]:
    """Chosen by content, up to MOST_TRAINING_STEPS: scenarios take turns, then come the unnamed."""
    turns = Counter[str]()
    queue: list[tuple[bool, int, int, PartialOrder]] = []
    for order in sorted(orders, key=lambda order: content_id(*vars(order).values())):
        turns[order.scenario] += 1
        queue.append((not order.scenario, turns[order.scenario], len(queue), order))
    sample, steps = [], 0
    for *_, order in sorted(queue):
        if (prepared := order.for_training()).edges:
            steps += len(prepared.steps)
            if steps > MOST_TRAINING_STEPS:
                break
            sample.append(prepared)
    return sample
