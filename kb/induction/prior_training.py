"""Fitting a general ranker on frozen embeddings, in NumPy."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from kb.arrays import Array, Floats, Ints, sigmoid
from kb.embedding.encoder import load_encoder
from kb.embedding.files import encoder_version
from kb.induction.prior import (
    GeneralRanker,
    Layers,
    PartialOrder,
    log_odds_of_roles,
    order_prior,
    step_features,
)
from kb.settings import DEFAULT_ENCODER, current_encoder

NETWORKS = 4
HIDDEN = 384
ROLES = 64
_FOLDS = 10  # each network is checked on one of them, which it doesn't learn from
_EPOCHS = 12
_ORDERS_PER_BATCH = 32
_MOST_BATCHES_PER_EPOCH = 250
_ORDERS_PER_SCENARIO = 8  # in one epoch, so that large scenarios don't drown the others
_LEARNING_RATE = 2e-3
_INPUT_DROPOUT = 0.3
_HIDDEN_DROPOUT = 0.2
_NAMELESS_SHARE = 0.1  # questions may name no scenario
_SCENARIOS_FOR_FULL_RATE = 2000  # fewer would overwrite more of the prior than they teach
_LEAST_SHARE_OF_RATE = 0.25
# The scales that serve when nothing is held out. They count as two held-out scenarios.
_ADAPTED_SCALE, _FRESH_SCALE = 0.75, 0.1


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
        """Return the features of the orders' steps, and rows (earlier, later) of their numbers."""
        sizes = np.array([len(self._steps[order]) for order in orders])
        topics = self._phrases.take(self._scenarios[orders]).topics
        topics[~self._named[orders] | hide_name] = 0
        steps = self._phrases.take(np.concatenate([self._steps[order] for order in orders]))
        starts = sizes.cumsum() - sizes
        pairs = [self._pairs[order] + start for order, start in zip(orders, starts, strict=True)]
        return step_features(steps, topics.repeat(sizes, axis=0)), np.concatenate(pairs)


def fit(
    orders: list[PartialOrder],
    encoder: str,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Fitted:
    """Adapt the order prior to orders from `training_sample`. Another encoder starts from nothing.

    On one machine, equal orders give equal rankers.
    """
    encoder = current_encoder(encoder)
    prior = order_prior() if encoder == DEFAULT_ENCODER else None
    lessons = _Lessons(orders, encoder)
    share = min(max(len(lessons.groups) / _SCENARIOS_FOR_FULL_RATE, _LEAST_SHARE_OF_RATE), 1)
    rate, usual_scale = (
        (share * _LEARNING_RATE, _ADAPTED_SCALE) if prior else (_LEARNING_RATE, _FRESH_SCALE)
    )
    networks, held_out, checked = [], [np.zeros(0)], 0
    for number in range(NETWORKS):
        progress(number, NETWORKS)
        random, groups = np.random.default_rng(number), list(lessons.groups)
        if len(groups) > 1:
            checks = groups[number::_FOLDS]
            del groups[number::_FOLDS]
        else:
            checks = []
        if prior:
            network = Layers(*(layer[0].copy() for layer in prior.networks))
        else:
            network = _random_network(lessons.batch(np.array([0]))[0].shape[1], random)
        _descend(network, lessons, groups, rate, random)
        networks.append(network)
        checked += len(checks)
        for features, pairs in map(lessons.batch, _batches(checks, random)):
            roles = network.roles(features)
            held_out.append(log_odds_of_roles(roles, roles)[*pairs.T])
    log_odds = np.concatenate(held_out)
    scale = usual_scale * (calibration_scale(log_odds) / usual_scale) ** (checked / (checked + 2))
    layers = Layers(*map(np.stack, zip(*networks, strict=True)))
    return Fitted(GeneralRanker(encoder, encoder_version(encoder), scale, layers), scale * log_odds)


def calibration_scale(held_out: Floats) -> float:
    """Return the factor that gives held-out pairs the least logistic loss. It never sharpens."""
    scales = np.geomspace(0.02, 1, 50).tolist()
    return min(scales, key=lambda scale: np.logaddexp(0, -scale * held_out).sum())


def gradient(network: Layers, features: Floats, pairs: Ints, kept: Floats | float = 1.0) -> Layers:
    """Return the gradient of the pairs' mean logistic loss. `kept` drops out hidden units."""
    inner = np.maximum(features @ network.hidden + network.hidden_bias, 0) * kept
    roles = inner @ network.output + network.output_bias
    pull = np.zeros((len(roles), len(roles)), roles.dtype)
    pull[*pairs.T] = -sigmoid(-log_odds_of_roles(roles, roles)[*pairs.T]) / len(pairs)
    pull = pull - pull.T
    provides, needs = np.split(roles[:, 1:] / ROLES**0.5, 2, axis=1)
    by_roles = np.hstack([pull.sum(axis=0)[:, None], pull @ needs, -pull @ provides])
    by_inner = by_roles @ network.output.T * (inner > 0) * kept
    return Layers(
        features.T @ by_inner,
        by_inner.sum(axis=0, keepdims=True),
        inner.T @ by_roles,
        by_roles.sum(axis=0, keepdims=True),
    )


def _descend(
    network: Layers,
    lessons: _Lessons,
    groups: list[list[int]],
    top_rate: float,
    random: np.random.Generator,
) -> None:
    """Change the network in place, by Adam (Kingma and Ba 2015) under dropout."""

    def kept(rows: int, columns: int, share: float) -> Floats:
        draws = random.integers(256, size=(rows, columns), dtype=np.uint8)
        return (draws >= int(256 * share)) * np.float32(1 / (1 - share))

    means, squares = ([np.zeros_like(layer) for layer in network] for _ in range(2))
    batches = [batch for _ in range(_EPOCHS) for batch in _batches(groups, random)]
    for step, batch in enumerate(batches, 1):
        done = (step - 0.5) / len(batches)
        rate = top_rate * min(done / 0.1, (1 - done) / 0.9)
        rate *= math.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        features, pairs = lessons.batch(batch, random.random(len(batch)) < _NAMELESS_SHARE)
        features *= kept(len(features), features.shape[1], _INPUT_DROPOUT)
        slopes = gradient(network, features, pairs, kept(len(features), HIDDEN, _HIDDEN_DROPOUT))
        for layer, slope, mean, square in zip(network, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope * slope - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-8)


def _random_network(inputs: int, random: np.random.Generator) -> Layers:
    arrays = []
    for rows, columns in (inputs, HIDDEN), (HIDDEN, 1 + 2 * ROLES):
        arrays += [random.uniform(-1, 1, (rows, columns)) / rows**0.5, np.zeros((1, columns))]
    return Layers(*(array.astype(np.float32) for array in arrays))


def _batches(groups: list[list[int]], random: np.random.Generator) -> Iterator[Ints]:
    """Yield one epoch."""
    drawn = [o for group in groups for o in random.permutation(group)[:_ORDERS_PER_SCENARIO]]
    if drawn:
        count = min(math.ceil(len(drawn) / _ORDERS_PER_BATCH), _MOST_BATCHES_PER_EPOCH)
        yield from np.array_split(random.permutation(drawn), count)
