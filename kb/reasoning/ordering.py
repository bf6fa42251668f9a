"""The order of two phrases."""

import numpy as np

from kb.arrays import Array, Floats, Ints, logit, sigmoid
from kb.model import Model
from kb.reasoning.interpreting import Reading
from kb.reasoning.matching import Matcher

# How much of what the ranker sees in the very words, beyond their events, is to be believed.
_WORDING_WEIGHT = 0.5
# The ranker is surer of itself than it should be where the events have nothing to add.
RANKER_ALONE_WEIGHT = 0.7


class Ordering:
    def __init__(self, model: Model, matcher: Matcher) -> None:
        self._model = model
        self._matcher = matcher

    def ranker_log_odds(self, first: Reading, second: Reading) -> float:
        if first.phrase is None and second.phrase is None:
            return float(first.spread @ self._model.ranker_log_odds @ second.spread)
        phrases = self._matcher.phrase(first), self._matcher.phrase(second)
        return float(self._model.ranker.log_odds(*phrases)[0, 0])

    def probability(self, first: Reading, second: Reading, ranker_log_odds: float) -> float:
        """The confidence of the edges between the events that the phrases may mean."""
        by_events = np.clip(first.spread @ self._model.confidence @ second.spread, 1e-6, 1 - 1e-6)
        expected = first.spread @ self._model.ranker_log_odds @ second.spread
        return float(sigmoid(logit(by_events) + _WORDING_WEIGHT * (ranker_log_odds - expected)))


def either_order(counts: Ints, sequences: int) -> Array:
    """Pairs that writers put both ways, as against pairs with too little evidence."""
    fewer: Floats = np.minimum(counts, counts.T)
    enough = fewer >= (1 if sequences < 20 else 2)
    return (enough | (fewer > 0) & (counts + counts.T >= 4)) & ~np.eye(len(counts), dtype=bool)
