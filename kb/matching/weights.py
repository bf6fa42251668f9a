"""The weights of the log-linear models that match texts, as fitted on held-out scenarios."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kb.arrays import Array, Floats
from kb.parameters import fitted

Weights = dict[str, float]  # by the name of a clue
Clues = Mapping[str, Array | float]  # by name; their shapes broadcast to one


@dataclass(frozen=True)
class MatchingWeights:
    """`training/fit_matching.py` fits these in turn, each on top of those before it."""

    event: Weights = field(default_factory=dict)  # which event a phrase means, if any
    on_topic: Weights = field(default_factory=dict)  # whether it belongs to the scenario
    known: Weights = field(default_factory=dict)  # if so, whether the graph has its event
    next: Weights = field(default_factory=dict)  # which event follows some steps
    gap: Weights = field(default_factory=dict)  # which one is missing between them
    story: Weights = field(default_factory=dict)  # which event a clause tells, or none


@dataclass(frozen=True)
class ScenarioWeights:
    """`training/fit_scenarios.py` fits these."""

    text: Weights = field(default_factory=dict)  # which scenario a text is about, or none
    phrases: Weights = field(default_factory=dict)  # which one a question's phrases are steps of


MATCHING = fitted(MatchingWeights, "matching")
SCENARIOS = fitted(ScenarioWeights, "scenarios")


def weigh(weights: Weights, clues: Clues) -> Floats:
    """Return the weighted sum of the clues."""
    return np.asarray(sum(weight * clues[name] for name, weight in weights.items()), float)
