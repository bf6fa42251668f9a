"""Fitting the general ranker, in torch, on frozen embeddings."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from kb.arrays import Array, Floats, Ints
from kb.embedding.encoder import load_encoder
from kb.induction.prior import GeneralRanker, PartialOrder, step_features

NETWORKS = 4
_FOLDS = 10  # each network is checked on one of them, which it doesn't learn from
_HIDDEN = 384
_ROLES = 64
_EPOCHS = 12
_ORDERS_PER_BATCH = 32
_MOST_BATCHES_PER_EPOCH = 250
_ORDERS_PER_SCENARIO = 8  # in one epoch, so that large scenarios don't drown the others
_LEARNING_RATE = 2e-3
_INPUT_DROPOUT = 0.3
_HIDDEN_DROPOUT = 0.2
_NAMELESS_SHARE = 0.1  # questions may name no scenario
_UNCHECKED_SCALE = 0.1


@dataclass(frozen=True)
class Fitted:
    ranker: GeneralRanker
    held_out: Floats  # single networks' log-odds for the true order of pairs that they never saw


class _Lessons:
    """The orders as arrays, grouped by scenario. One without a scenario is its own group."""

    def __init__(self, orders: list[PartialOrder], encoder: str) -> None:
        texts = sorted({text for order in orders for text in (order.scenario, *order.steps)})
        row = {text: number for number, text in enumerate(texts)}
        self._phrases = load_encoder(encoder).embed(texts)
        self._steps = [np.array([row[step] for step in order.steps]) for order in orders]
        self._pairs = [np.array(order.edges) for order in orders]
        self._scenarios = np.array([row[order.scenario] for order in orders])
        self._named = np.array([bool(order.scenario) for order in orders])
        groups = defaultdict(list)
        for number, order in enumerate(orders):
            groups[order.scenario or number].append(number)
        self.groups = list(groups.values())

    def batch(self, orders: Ints, hide_name: Array | bool = False) -> tuple[Floats, Ints]:
        """The features of the orders' steps, and rows (earlier, later) of their numbers."""
        sizes = np.array([len(self._steps[order]) for order in orders])
        topics = self._phrases.take(self._scenarios[orders]).vectors
        topics[~self._named[orders] | hide_name] = 0
        steps = self._phrases.take(np.concatenate([self._steps[order] for order in orders]))
        starts = sizes.cumsum() - sizes
        pairs = [self._pairs[order] + start for order, start in zip(orders, starts, strict=True)]
        return step_features(steps, topics.repeat(sizes, axis=0)), np.concatenate(pairs)


def fit(orders: list[PartialOrder], encoder: str, progress: Callable[[int, int], None]) -> Fitted:
    """`orders` come from `training_sample`. On one machine, equal orders give equal rankers."""
    lessons = _Lessons(orders, encoder)
    networks, held_out = [], [np.zeros(0)]
    for number in range(NETWORKS):
        progress(number, NETWORKS)
        random, groups = np.random.default_rng(number), list(lessons.groups)
        if len(groups) > 1:
            checks = groups[number::_FOLDS]
            del groups[number::_FOLDS]
        else:
            checks = []
        network = _fit_network(lessons, groups, random)
        networks.append([layer.detach().numpy() for layer in network])
        with torch.no_grad():
            for batch in _batches(checks, random):
                held_out.append(pair_log_odds(network, *lessons.batch(batch)).numpy())
    log_odds = np.concatenate(held_out)
    scale = calibration_scale(log_odds)
    layers = (np.stack(layer) for layer in zip(*networks, strict=True))
    return Fitted(GeneralRanker(encoder, scale, *layers), scale * log_odds)


def pair_log_odds(
    network: list[Tensor], features: Floats, pairs: Ints, noise: np.random.Generator | None = None
) -> Tensor:
    """`GeneralRanker.log_odds` for one network and chosen pairs. With `noise`, under dropout."""

    def dropout(layer: Tensor, share: float) -> Tensor:
        if noise is None:
            return layer
        kept = noise.integers(256, size=layer.shape, dtype=np.uint8) >= 256 * share
        return layer * torch.from_numpy(kept * np.float32(1 / (1 - share)))

    hidden, hidden_bias, output, output_bias = network
    inner = torch.relu(dropout(torch.from_numpy(features), _INPUT_DROPOUT) @ hidden + hidden_bias)
    outputs = dropout(inner, _HIDDEN_DROPOUT) @ output + output_bias
    place, provides, needs = torch.split(outputs, [1, _ROLES, _ROLES], dim=1)
    leads = provides @ needs.T / _ROLES**0.5 - place
    earlier, later = torch.from_numpy(pairs).T
    return (leads - leads.T)[earlier, later]


def calibration_scale(held_out: Floats) -> float:
    """The factor that gives held-out pairs the least logistic loss. It never sharpens."""
    if not len(held_out):
        return _UNCHECKED_SCALE
    scales = np.geomspace(0.02, 1, 50).tolist()
    return min(scales, key=lambda scale: np.logaddexp(0, -scale * held_out).mean())


def _fit_network(
    lessons: _Lessons, groups: list[list[int]], random: np.random.Generator
) -> list[Tensor]:
    width = lessons.batch(np.array([0]))[0].shape[1]
    network = [*_layer(width, _HIDDEN, random), *_layer(_HIDDEN, 1 + 2 * _ROLES, random)]
    optimizer = torch.optim.AdamW(network, fused=True)
    batches = [batch for _ in range(_EPOCHS) for batch in _batches(groups, random)]
    for done, batch in enumerate(batches):
        share = (done + 0.5) / len(batches)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(share / 0.1, (1 - share) / 0.9)
        hide_name = random.random(len(batch)) < _NAMELESS_SHARE
        loss = softplus(-pair_log_odds(network, *lessons.batch(batch, hide_name), random)).mean()
        torch.autograd.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
    return network


def _layer(inputs: int, outputs: int, random: np.random.Generator) -> list[Tensor]:
    arrays = random.uniform(-1, 1, (inputs, outputs)) / inputs**0.5, np.zeros((1, outputs))
    return [torch.tensor(array, dtype=torch.float32, requires_grad=True) for array in arrays]


def _batches(groups: list[list[int]], random: np.random.Generator) -> Iterator[Ints]:
    """One epoch."""
    drawn = [o for group in groups for o in random.permutation(group)[:_ORDERS_PER_SCENARIO]]
    if drawn:
        count = min(math.ceil(len(drawn) / _ORDERS_PER_BATCH), _MOST_BATCHES_PER_EPOCH)
        yield from np.array_split(random.permutation(drawn), count)
