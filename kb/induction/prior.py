"""The general ranker, which orders the steps of any scenario, and the orders it learns from."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from itertools import combinations, pairwise
from typing import Self

import numpy as np

from kb.arrays import Floats
from kb.embedding.encoder import recent_embeddings
from kb.embedding.phrases import Phrases
from kb.english.wording import wording
from kb.errors import StoreError
from kb.sequences import content_id

GENERAL_VERSION = 1
_LAYERS = ("hidden", "hidden_bias", "output", "output_bias")


@dataclass(frozen=True)
class GeneralRanker:
    """Several small networks that vote. The first axis of each array runs over them.

    A network gives each step a place on a timeline, what it provides and what it needs. A step
    comes first when its place is earlier, and when it provides what the other needs.
    """

    encoder: str
    scale: float  # calibrates the log-odds
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def log_odds(self, scenario: str, steps: list[str]) -> Floats:
        """For each pair (row, column), that the row comes first. `scenario` may be empty."""
        if not steps:
            return np.zeros((0, 0))
        memory = recent_embeddings(self.encoder)
        phrases = memory.embed([wording(step) for step in steps])
        topic = np.zeros_like(phrases.vectors[:1])
        if scenario:
            topic = memory.embed([wording(scenario)]).vectors
        hidden = np.maximum(step_features(phrases, topic) @ self.hidden + self.hidden_bias, 0)
        outputs = hidden @ self.output + self.output_bias
        provides, needs = np.split(outputs[..., 1:], 2, axis=-1)
        leads = provides @ needs.mT / needs.shape[-1] ** 0.5 - outputs[..., :1]
        return self.scale * (leads - leads.mT).mean(axis=0).astype(np.float64)

    def to_bytes(self) -> bytes:
        header = {"version": GENERAL_VERSION, "encoder": self.encoder, "scale": self.scale}
        arrays = {name: getattr(self, name).astype(np.float16) for name in _LAYERS}
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        archive = BytesIO()
        np.savez(archive, allow_pickle=False, **arrays)
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = np.load(BytesIO(data), allow_pickle=False)
        header = json.loads(arrays["header"].tobytes())
        if header["version"] > GENERAL_VERSION:
            raise StoreError(
                "The general ranker was trained by a newer scriptkb. Upgrade scriptkb, "
                "or run `kb train` again."
            )
        layers = (arrays[name].astype(np.float32) for name in _LAYERS)
        return cls(header["encoder"], header["scale"], *layers)


def step_features(steps: Phrases, scenarios: Floats) -> Floats:
    """A step's meaning, its verb, and what it shares with its scenario, at about one scale."""
    vectors, width = steps.vectors, scenarios.shape[1]
    shared = vectors * scenarios
    parts = vectors, steps.heads, shared * width**0.5, shared.sum(axis=1, keepdims=True) / 2
    return np.hstack(parts) * (width**0.5 / 2)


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
