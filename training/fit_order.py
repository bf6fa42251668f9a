"""Fits the values of `kb.induction.prior.OrderParameters`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from kb.arrays import Floats, logit
from kb.embedding.encoder import recent_embeddings
from kb.english.wording import wording
from kb.graph import Scenario
from kb.induction.pipeline import induce_graph
from kb.induction.prior import order_prior, scarcity
from kb.induction.task import Task
from kb.library import Script
from kb.matching.events import Matcher
from kb.sequences import content_id
from training import splits

_SIZES = 1, 2, 3, 6  # how many of a script's sequences are seen
_AGREEING_WRITERS = 0.9  # the share that must bear out the edges that the ranker alone gives


def fit() -> dict[str, Any]:
    scripts, prior = splits.held_out(), replace(order_prior(), scale=1)
    alone = [
        prior.log_odds(script.name, texts)[np.triu_indices(len(texts), 1)]
        for script in scripts
        for texts in _texts(script)
    ]
    scale = _best_weight(0, np.concatenate(alone))
    own, added, never_met = np.hstack(
        [pairs for script in scripts for size in _SIZES for pairs in _unseen_pairs(script, size)]
    )
    weight = _best_weight(own, scale * added)
    together = (own + weight * scale * added)[never_met > 0]
    least = next(
        least
        for least in np.arange(0.8, 1, 0.01)
        if (together[np.abs(together) >= logit(least)] > 0).mean() >= _AGREEING_WRITERS
    )
    values = {"prior_scale": scale, "prior_weight": weight, "least_ranker_edge": least}
    return {name: round(float(value), 3) for name, value in values.items()}


def _unseen_pairs(script: Script, size: int) -> Iterator[Floats]:
    """Yield three rows for each other sequence, with a column for each two steps in their order.

    They are the log-odds of the scenario's own ranker, those of the prior times the scarcity, and
    whether the steps match two events of which no writer has both.
    """
    texts = _texts(script)
    seen = {content_id(number): tuple(steps) for number, steps in enumerate(texts[:size])}
    graph = induce_graph(Task(Scenario(content_id(script.name), script.name), seen))
    matcher, counts = graph.derived(Matcher), graph.index.counts
    ranker = replace(graph.index.ranker, prior_weight=0)
    for steps in texts[size:]:
        phrases = recent_embeddings(graph.index.settings.encoder).embed([*map(wording, steps)])
        prior = replace(order_prior(), scale=scarcity(size)).log_odds("", steps)
        events = [matcher.read(step).event for step in steps]
        never_met = [
            [None not in (a, b) and counts[a, b] + counts[b, a] == 0 for b in events]
            for a in events
        ]
        rows = np.array([ranker.log_odds(phrases, phrases), prior, never_met])
        yield rows[:, *np.triu_indices(len(steps), 1)]


def _texts(script: Script) -> list[list[str]]:
    return [[step.text for step in steps] for steps in script.sequences]


def _best_weight(given: Floats | float, added: Floats) -> float:
    """Return the factor for `added` that gives true orders the least logistic loss."""
    return minimize_scalar(lambda weight: np.logaddexp(0, -given - weight * added).mean()).x
