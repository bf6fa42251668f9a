"""Kernel ridge regression from a wording to its event."""

import numpy as np

from kb.arrays import Floats
from kb.model import Model

_RIDGE = 0.5


def uses_by_event(model: Model) -> Floats:
    """How many steps of each event have each exemplar's wording."""
    rows, events, times = model.assigned_usage
    uses = np.zeros((len(model.space.exemplars), len(model.event_ids)), np.float32)
    uses[rows, events] = times
    return uses


def event_kernel(similarity: Floats) -> Floats:
    return np.exp(1.5 * (similarity - 1))


def fit_classifier(similarity: Floats, uses: Floats) -> Floats:
    """Weights that turn a phrase's kernel over the exemplars into a vote for each event."""
    steps = np.maximum(uses.sum(axis=1, keepdims=True), 1)
    return np.linalg.solve(event_kernel(similarity) + np.diagflat(_RIDGE / steps), uses / steps)
