"""Following a story through a script: a hidden Markov model over its clauses."""

import numpy as np

from kb.arrays import Array, Floats, logit, sigmoid
from kb.model import Model

_SKIP = 0.6  # how much less likely an event is told next for each step that lies between
_ORDER_PRIOR = 3  # in sequences
_JUMP = 0.1
_DWELL = 0.1


def story_transitions(model: Model) -> Floats:
    """Which event a story tells next, after each event and, in the last row, at its start.

    Stories skip steps, dwell on one, and now and then jump anywhere.
    """
    size = len(model.event_ids)
    follows = np.zeros((size + 1, size))
    for path in model.paths:
        walk = np.append(size, path)
        for gap in range(1, min(len(walk), 16)):
            np.add.at(follows, (walk[:-gap], walk[gap:]), _SKIP ** (gap - 1))
    anywhere = _shares(model.counts.diagonal() + 1e-3)
    later = np.vstack([model.confidence, np.ones(size)])
    onward = _shares(follows + _ORDER_PRIOR * _shares(later * anywhere))
    dwell = np.eye(size + 1, size)
    return _shares((1 - _JUMP - _DWELL) * onward + _JUMP * anywhere + _DWELL * dwell)


def forward_backward(transitions: Floats, odds: Floats) -> Floats:
    """The probability that each clause tells each event. The rest of a row is for none.

    The state is the event told last. A clause that tells none has odds 1 and keeps the state.
    """
    state: Floats = np.zeros(len(transitions))
    state[-1] = 1
    earlier = []
    for clause in odds:
        earlier.append(state)
        state = _shares(state + np.append(state @ transitions * clause, 0))
    rest: Floats = np.ones(len(transitions))
    told = np.zeros_like(odds)
    for at, state in reversed(list(enumerate(earlier))):
        onward = odds[at] * rest[:-1]
        telling = state @ transitions * onward
        told[at] = telling / (telling.sum() + state @ rest)
        rest = _shares(rest + transitions @ onward)
    return told


def at_least_once(told: Floats) -> Floats:
    """Over the rows."""
    return 1 - np.prod(1 - told, axis=0)


def implied_probabilities(model: Model, told: Array) -> Floats:
    """That each event has happened by the story's end, given the events that it tells.

    An event must go with the told ones in people's sequences, and come before one of them.
    """
    counts, support = model.counts, model.counts.diagonal()
    frequency = (support + 0.5) / (model.sequences + 1)
    together = (counts + counts.T)[:, told].clip(max=support[told])
    given_each = (together + 2 * frequency[:, None]) / (support[told] + 2)
    goes_with = sigmoid(np.average(logit(given_each), axis=1, weights=support[told] + 1))
    # One told event that people never list with it, such as a rewording, speaks against it.
    goes_with = np.minimum(goes_with, 2 * given_each.min(axis=1))
    return goes_with * model.confidence[:, told].max(axis=1)


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)
