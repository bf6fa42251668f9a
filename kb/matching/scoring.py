"""How well a phrase fits each event of a scenario, by its meaning."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kb.arrays import Floats, Ints, rounded, softmax
from kb.embedding.contrast import Polarity
from kb.embedding.phrases import Phrases
from kb.index import ScenarioIndex

_SHARPNESS = 20
_VOTE_WEIGHT = 5
_CERTAIN_SHARE = 0.6
_CERTAIN_SIMILARITY = 0.5
_CERTAIN_HEAD = 0.72


@dataclass(frozen=True)
class PhraseMatch:
    """How a phrase was understood. Arrays run over the scenario's events."""

    distribution: Floats  # how likely each event is, given that one is meant
    scores: Floats  # cosine to each event's nearest wording
    event: int | None  # the match, if there is a good one
    uncertain: bool
    phrase: Phrases | None  # none for an event's id or label, which mean just that event


class EventScorer:
    """Scores phrases against each event's wordings. Many at once give what each would alone."""

    def __init__(self, index: ScenarioIndex) -> None:
        self._index = index
        rows, events, uses = index.assigned_usage
        by_event = np.argsort(events, kind="stable")
        self._rows, self._events, self._uses = rows[by_event], events[by_event], uses[by_event]
        self._worded, self._starts = np.unique(self._events, return_index=True)
        # The more wordings are stored, the nearer the nearest must be.
        size = np.log(max(index.sequences, 1))
        self.least_score = float(np.interp(size, np.log([3, 80]), [0.52, 0.63]))

    def read(self, phrases: Phrases) -> list[PhraseMatch]:
        alone = [phrases.take([row]) for row in range(len(phrases))]
        if not len(self._uses):
            nothing = np.zeros(len(self._index.event_ids))
            return [PhraseMatch(nothing, nothing, None, True, phrase) for phrase in alone]
        polarity = Polarity.of(phrases)
        opposed = polarity.contrasts(self._polarity)
        to_exemplars = self._index.space.similarity(phrases).astype(float)
        similarity = np.where(opposed, -1, to_exemplars).take(self._rows, axis=1)
        nearness = self._by_event(np.add, self._uses * np.exp(_SHARPNESS * similarity))
        votes = event_kernel(to_exemplars) @ self._classifier
        distributions = softmax(np.log(nearness + 1e-30) / 2 + _VOTE_WEIGHT * votes)
        cosines = polarity.vectors @ self._polarity.vectors.T
        cosines[cosines > 0.999] = 1  # rounding leaves a vector's length a little off
        cosines[opposed] *= 1e-5  # as good as nothing, but the nearest can still be offered
        scores = self._by_event(np.maximum, cosines.take(self._rows, axis=1)).clip(min=0)

        best = np.arange(len(phrases)), distributions.argmax(axis=1)
        uncertain = (distributions[best] < _CERTAIN_SHARE) | (scores[best] < self.least_score)
        uncertain |= self._by_event(np.maximum, similarity)[best] < _CERTAIN_SIMILARITY
        # Cosine only finds the topic. What gives "steal the bus" away is a verb that nobody used.
        uncertain |= (rounded(phrases.heads) @ self._heads.T).max(axis=1) < _CERTAIN_HEAD
        on_topic = scores.max(axis=1) >= self.least_score
        if len(self._left_out):  # a phrase that is nearest to an activity with no event means that
            on_topic &= cosines[:, self._left_out].max(axis=1) <= scores.max(axis=1)
        events = [
            event if fits else None for event, fits in zip(best[1].tolist(), on_topic, strict=True)
        ]
        meanings = map(PhraseMatch, distributions, scores, events, uncertain.tolist(), alone)
        return list(map(self._as_induced, meanings, phrases.texts))

    def wordings(self, event: int) -> Ints:
        """An event's exemplars, most used first."""
        own = np.flatnonzero(self._events == event)
        return self._rows[own[np.argsort(-self._uses[own], kind="stable")]]

    def _as_induced(self, meaning: PhraseMatch, text: str) -> PhraseMatch:
        """Where writers used these very words, induction has already decided."""
        if (row := self._index.space.rows.get(text)) is None or row not in self._rows:
            return meaning
        own = self._rows == row
        uses = np.bincount(self._events[own], self._uses[own], len(meaning.distribution))
        best = int(np.argmax(uses + meaning.distribution / 2))
        is_shared = bool(uses[best] < _CERTAIN_SHARE * uses.sum())
        distribution = (meaning.distribution + 2 * uses / uses.sum()) / 3
        return PhraseMatch(distribution, meaning.scores, best, is_shared, meaning.phrase)

    def _by_event(self, combine: np.ufunc, values: Floats) -> Floats:
        """An event with no exemplar gets zero."""
        combined = np.zeros((len(values), len(self._index.event_ids)))
        combined[:, self._worded] = combine.reduceat(values, self._starts, axis=1)
        return combined

    @cached_property
    def _left_out(self) -> Ints:
        texts = self._index.space.exemplars.texts
        unassigned = np.setdiff1d(np.arange(len(texts)), self._rows)
        return unassigned[[self._index.leaves_out(texts[row]) for row in unassigned]]

    @cached_property
    def _polarity(self) -> Polarity:
        return Polarity.of(self._index.space.exemplars)

    @cached_property
    def _classifier(self) -> Floats:
        """Nearness finds like wordings. This knows which differences set events apart."""
        space = self._index.space
        weights = fit_classifier(space.similarity(space.exemplars), self._index.uses_by_event())
        return weights.astype(float)

    @cached_property
    def _heads(self) -> Floats:
        return rounded(self._index.space.exemplars.take(self._rows).heads)


_RIDGE = 0.5


def event_kernel(similarity: Floats) -> Floats:
    return np.exp(1.5 * (similarity - 1))


def fit_classifier(similarity: Floats, uses: Floats) -> Floats:
    """Weights that turn a phrase's kernel over the exemplars into a vote for each event."""
    steps = np.maximum(uses.sum(axis=1, keepdims=True), 1)
    return np.linalg.solve(event_kernel(similarity) + np.diagflat(_RIDGE / steps), uses / steps)
