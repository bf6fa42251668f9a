"""What a clause's wording alone says about the event that it tells."""

from dataclasses import replace

import numpy as np

from kb.arrays import Array, Floats, softmax
from kb.induction.corpus import UNASSIGNED
from kb.model import Model
from kb.text.clauses import Clause
from kb.text.contrast import Polarity
from kb.text.phrases import Phrases

_NEIGHBOUR_SHARPNESS = 15
_NEIGHBOUR_WEIGHT = 8
_CLASSIFIER_WEIGHT = 12
_RIDGE = 0.5
# At this similarity to the nearest step, a clause is as likely to tell an event as not.
_EVEN_SIMILARITY = 0.42
_TELLING_SHARPNESS = 8
_STATE_PENALTY = 1.5
_UNREAL_PENALTY = 1.0
_LENGTH_BONUS = 0.8
_USUAL_WORDS = 5
_DENYING_SIMILARITY = 0.55


class ClauseEvidence:
    """Nearest steps, joined by a kernel ridge classifier that learns what sets events apart."""

    def __init__(self, model: Model) -> None:
        self._space = model.space
        self._polarity = Polarity.of(model.space.exemplars)
        rows, events, times = model.usage[model.usage[:, 1] != UNASSIGNED].T
        uses = np.zeros((len(model.space.exemplars), len(model.event_ids)))
        uses[rows, events] = times
        self._assigned = uses.any(axis=1)
        self._wordings = uses / np.maximum(uses.sum(axis=0), 1)
        self._prior = uses.sum(axis=0) / uses.sum()
        features, weights = model.space.exemplar_features, np.maximum(uses.sum(axis=1), 1)
        gram = _kernel(features @ features.T) + np.diag(_RIDGE / weights)
        self._classifier = np.linalg.solve(gram, uses / weights[:, None])

    def odds(self, clauses: list[Clause], phrases: Phrases) -> Floats:
        """For each clause and event, how much likelier the wording is than if it told none."""
        negated = np.array([clause.negated for clause in clauses])
        which, nearest = self._compare(phrases, negated)
        telling = _TELLING_SHARPNESS * (nearest - _EVEN_SIMILARITY) + list(map(_form, clauses))
        return which * (np.exp(telling) / (which @ self._prior))[:, None]

    def denied(self, clauses: list[Clause], phrases: Phrases) -> dict[int, int]:
        """By clause, the event that it says did not happen."""
        rows = [row for row, clause in enumerate(clauses) if clause.negated]
        if not rows:
            return {}
        which, nearest = self._compare(phrases.take(rows), np.zeros(len(rows), bool))
        found = zip(rows, which.argmax(axis=1).tolist(), nearest, strict=True)
        return {row: event for row, event, near in found if near >= _DENYING_SIMILARITY}

    def _compare(self, phrases: Phrases, negated: Array) -> tuple[Floats, Floats]:
        """Each phrase's spread over the events, and its similarity to the nearest step."""
        similarity = self._space.similarity(phrases).astype(np.float64)
        opposed = replace(Polarity.of(phrases), negated=negated).contrasts(self._polarity)
        agreeing = np.where(opposed, -1, similarity)
        density = np.exp(_NEIGHBOUR_SHARPNESS * agreeing) @ self._wordings
        neighbours = np.log(density + 1e-12) / _NEIGHBOUR_SHARPNESS
        votes = _kernel(similarity) @ self._classifier
        which = softmax(_NEIGHBOUR_WEIGHT * neighbours + _CLASSIFIER_WEIGHT * votes)
        return which, agreeing[:, self._assigned].max(axis=1)


def _kernel(similarity: Floats) -> Floats:
    return np.exp(2 * (similarity - 1))


def _form(clause: Clause) -> float:
    """Log-odds from the grammar. Extra words dilute a clause's similarity, so length gives back."""
    length = _LENGTH_BONUS * np.log(len(clause.text.split()) / _USUAL_WORDS)
    return float(length - _STATE_PENALTY * clause.is_state - _UNREAL_PENALTY * clause.unreal)
