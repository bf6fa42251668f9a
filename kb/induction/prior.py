"""The general ranker, which orders the steps of any scenario, and the orders it learns from.

The package holds one, the order prior. `kb train` adapts a copy of it, which the store holds.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from io import BytesIO
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from kb.arrays import Floats
from kb.embedding.encoder import recent_embeddings
from kb.embedding.phrases import Phrases, unpack
from kb.english.wording import wording
from kb.errors import StoreError
from kb.parameters import fitted
from kb.sequences import content_id
from kb.settings import current_encoder

GENERAL_VERSION = 1
_ENOUGH_SEQUENCES = 30
PRIOR_FILE = Path(__file__).with_name("order-prior.npz")


@dataclass(frozen=True)
class OrderParameters:
    """The fitted values that say how far each source of order is to be believed."""

    prior_scale: float  # calibrates the order prior
    prior_weight: float  # of the prior within the ranker of a scenario with one sequence
    least_ranker_edge: float  # the confidence that orders two events of which no writer has both


ORDER = fitted(OrderParameters, "order")


def scarcity(sequences: int) -> float:
    """Return 1 for one sequence, falling to 0 where a scenario's own evidence needs no help."""
    return max(0, 1 - math.log(max(sequences, 1), _ENOUGH_SEQUENCES))


class Layers(NamedTuple):
    """The weights of a network with one hidden layer. A first axis may run over several."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def roles(self, features: Floats) -> Floats:
        """Return for each step its place on a timeline, what it provides and what it needs."""
        inner = np.maximum(features @ self.hidden + self.hidden_bias, 0)
        return inner @ self.output + self.output_bias


def log_odds_of_roles(first: Floats, second: Floats) -> Floats:
    """A step comes first when its place is earlier, and when it provides what the other needs."""
    width = first.shape[-1] // 2
    provides, needs = slice(1, 1 + width), slice(1 + width, None)
    serves = first[..., provides] @ second[..., needs].mT
    is_served = first[..., needs] @ second[..., provides].mT
    return second[..., :1].mT - first[..., :1] + (serves - is_served) / width**0.5


@dataclass(frozen=True)
class GeneralRanker:
    """One small network, or several that vote, over the embeddings of one encoder."""

    encoder: str
    encoder_version: str | None
    scale: float  # calibrates the log-odds
    networks: Layers

    def log_odds(self, scenario: str, steps: list[str]) -> Floats:
        """For each pair (row, column), that the row comes first. `scenario` may be empty."""
        if not steps:
            return np.zeros((0, 0))
        embed = recent_embeddings(self.encoder).embed
        phrases = embed([wording(step) for step in steps])
        topic = embed([wording(scenario)]).topics if scenario else 0 * phrases.topics
        return self.between(phrases, phrases, topic).astype(np.float64)

    def between(self, first: Phrases, second: Phrases, topic: Floats) -> Floats:
        """Return the same for steps that are embedded, in a scenario with this topic."""
        rows = self.networks.roles(step_features(first, topic))
        columns = rows if second is first else self.networks.roles(step_features(second, topic))
        return self.scale * log_odds_of_roles(rows, columns).mean(axis=0)

    def to_bytes(self) -> bytes:
        header = {
            "version": GENERAL_VERSION,
            "encoder": self.encoder,
            "encoder_version": self.encoder_version,
            "scale": self.scale,
        }
        arrays = {name: array.astype(np.float16) for name, array in self.networks._asdict().items()}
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
        networks = Layers(*(arrays[name].astype(np.float32) for name in Layers._fields))
        encoder, version = current_encoder(header["encoder"]), header.get("encoder_version")
        return cls(encoder, version, header["scale"], networks)


@cache
def order_prior() -> GeneralRanker:
    """Return the general ranker that comes with the package, for the default encoder."""
    return replace(GeneralRanker.from_bytes(PRIOR_FILE.read_bytes()), scale=ORDER.prior_scale)


def step_features(steps: Phrases, topics: Floats) -> Floats:
    """Return each step's views and what it shares with its scenario's topic, at about one scale."""
    views, width = unpack(steps.packed).reshape(len(steps), -1), topics.shape[-1]
    shared = steps.topics * topics
    parts = views, shared * width**0.5, shared.sum(axis=1, keepdims=True) / 2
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
