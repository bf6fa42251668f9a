"""The probability that a text means each event of a scenario, or none. Every question uses it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kb.arrays import Array, Floats, Ints, rounded, sigmoid, softmax
from kb.embedding.contrast import Polarity
from kb.embedding.phrases import Phrases
from kb.index import ScenarioIndex
from kb.matching.weights import MATCHING, Clues, weigh
from kb.results.answers import SURE

POSSIBLE, LIKELY = 0.02, 0.5
_LEAST_MATCH = 0.2  # a phrase that is somewhat like many events matches none
_SHARPNESS = 10  # of the kernel whose density around a phrase is a clue
_RIDGE = 0.5
# The library's writers say what they mean. Among a real crowd's, this share of the wordings that
# nobody else used mean something other than they seem to. Half of it holds at ten sequences.
_MISLEADING = 0.12


@dataclass(frozen=True)
class PhraseMatch:
    """How a phrase was understood. Arrays run over the scenario's events."""

    text: str
    distribution: Floats  # how likely each event is, given that one is meant
    known: float  # the probability that one is
    on_topic: float  # the probability that the phrase is a step of this scenario, known or not
    scores: Floats  # cosine to each event's nearest wording
    event: int | None  # the likeliest, if it is likely that one is meant
    phrase: Phrases | None  # none for an event's id or label, which mean just that event

    @property
    def probabilities(self) -> Floats:
        """The probability that the phrase means each event. The rest is for none."""
        return self.known * self.distribution

    @property
    def uncertain(self) -> bool:
        return self.event is None or round(self.known * self.distribution[self.event], 4) < SURE

    def refused(self) -> "PhraseMatch":
        """Return the meaning of a phrase that is known to match no event, however near it is."""
        return replace(self, event=None, known=0.0)


@dataclass(frozen=True)
class Evidence:
    """What the wordings of some phrases say. Rows are phrases, and columns are events."""

    by_event: dict[str, Array]
    by_phrase: Clues
    written: Floats  # of the steps in the phrase's very words, the share that each event has
    is_opposed: Array  # the phrase negates, or is the opposite of, all of the event's wordings
    credit: Floats  # the chance that the words can be taken at face value

    @cached_property
    def distributions(self) -> Floats:
        """Where writers used the very words, the graph's verdict counts as much as the clues."""
        scores = np.where(self.is_opposed, -50, weigh(MATCHING.event, self.by_event))
        votes = softmax(scores) + self.written
        return votes / votes.sum(axis=1, keepdims=True)

    @cached_property
    def of_any_event(self) -> Clues:
        """The clues to whether any event is meant: above all, those of the likely events."""
        chances = self.distributions
        expected = {name: np.vecdot(chances, clue) for name, clue in self.by_event.items()}
        return {**expected, **self.by_phrase, "agreement": np.vecdot(chances, chances)}

    @cached_property
    def on_topic(self) -> Floats:
        return sigmoid(weigh(MATCHING.on_topic, self.of_any_event))

    @cached_property
    def known(self) -> Floats:
        return self.on_topic * sigmoid(weigh(MATCHING.known, self.of_any_event)) * self.credit


class EventScorer:
    """Scores phrases against each event's wordings. Many at once give what each would alone."""

    def __init__(self, index: ScenarioIndex) -> None:
        self._index = index
        rows, events, uses = index.assigned_usage
        by_event = np.argsort(events, kind="stable")
        self._rows, self._events, self._uses = rows[by_event], events[by_event], uses[by_event]
        self._worded, self._starts = np.unique(self._events, return_index=True)

    def read(self, phrases: Phrases, affirmed: bool = False) -> list[PhraseMatch]:
        """Return the meaning of each phrase, or with `affirmed` of what it negates."""
        alone = list(map(Phrases, ([text] for text in phrases.texts), phrases.packed[:, None]))
        if not len(self._uses):
            zeros = np.zeros(len(self._index.event_ids))
            return [PhraseMatch(p.texts[0], zeros, 0, 0, zeros, None, p) for p in alone]
        evidence = self.evidence(phrases, np.zeros(len(phrases), bool) if affirmed else None)
        distributions, known = evidence.distributions, evidence.known.tolist()
        likeliest = (evidence.written + distributions / 1000).argmax(axis=1).tolist()
        best = evidence.known * distributions.max(axis=1)
        is_matched = evidence.written.any(axis=1) | (evidence.known >= LIKELY) & (
            best >= _LEAST_MATCH
        )
        events = [
            event if fits else None for event, fits in zip(likeliest, is_matched, strict=True)
        ]
        scores, on_topic = evidence.by_event["cosine"], evidence.on_topic.tolist()
        columns = phrases.texts, distributions, known, on_topic, scores, events, alone
        return list(map(PhraseMatch, *columns))

    def evidence(self, phrases: Phrases, negated: Array | None = None) -> Evidence:
        """Return the clues to what each phrase means. `negated` overrides what their words say."""
        index, model, polarity = self._index, self._model, Polarity.of(phrases)
        if negated is not None:
            polarity = replace(polarity, negated=negated)
        opposed = polarity.contrasts(model.polarity)
        similarity = index.space.similarity(phrases).astype(float)
        similarity[opposed] = np.minimum(similarity[opposed], 0)
        cosines = polarity.vectors @ model.polarity.vectors.T
        cosines[cosines > 0.999] = 1  # rounding leaves a vector's length a little off
        cosines[opposed] *= 1e-5  # as good as nothing, but the nearest can still be offered
        scores = self._nearest(cosines).clip(min=0)
        written = np.zeros(scores.shape)
        for at, text in enumerate(phrases.texts):
            if (row := index.space.rows.get(text)) is not None and not opposed[at, row]:
                written[at] = model.uses[row] / max(model.uses[row].sum(), 1)
        density = np.exp(_SHARPNESS * similarity) @ model.shares
        by_event = {
            "cosine": scores,
            "density": np.log(density + np.exp(-_SHARPNESS)) / _SHARPNESS / model.usual,
            "centre": similarity @ model.shares / model.lengths / model.usual,
            "votes": _kernel(similarity) @ model.classifier,
            "frequency": model.log_frequency,
            "purity": model.purity,
        }
        by_phrase: Clues = {
            "topic": rounded(phrases.topics) @ model.topic,
            "head": (rounded(phrases.heads) @ model.heads.T).max(axis=1),
            "is_stored": written.sum(axis=1),
            "unexplored": model.unexplored,
            "bias": 1.0,
        }
        misleading = _MISLEADING * index.sequences / (index.sequences + 10)
        # A phrase that is nearest to an activity with no event means that activity.
        is_left_out = cosines[:, self._left_out].max(axis=1, initial=-1) > scores.max(axis=1)
        is_opposed = self._nearest(~opposed) == 0
        credit = np.where(written.any(axis=1), 1, 1 - misleading)
        credit *= ~is_left_out & ~is_opposed.all(axis=1)
        return Evidence(by_event, by_phrase, written, is_opposed, credit)

    def wordings(self, event: int) -> Ints:
        """Return an event's exemplars, most used first."""
        own = np.flatnonzero(self._events == event)
        return self._rows[own[np.argsort(-self._uses[own], kind="stable")]]

    def _nearest(self, to_exemplars: Array) -> Floats:
        """Return the highest value among each event's exemplars, or zero if it has none."""
        nearest = np.zeros((len(to_exemplars), len(self._index.event_ids)))
        by_event = to_exemplars.take(self._rows, axis=1)
        nearest[:, self._worded] = np.maximum.reduceat(by_event, self._starts, axis=1)
        return nearest

    @cached_property
    def _left_out(self) -> Ints:
        texts = self._index.space.exemplars.texts
        unassigned = np.delete(np.arange(len(texts)), self._rows)
        return unassigned[[self._index.leaves_out(texts[row]) for row in unassigned]]

    @cached_property
    def _model(self) -> "_EventModel":
        return _EventModel(self._index)


class _EventModel:
    """What a scenario's wordings say of its events. A label or an id needs none of it."""

    def __init__(self, index: ScenarioIndex) -> None:
        exemplars = index.space.exemplars
        self.polarity = Polarity.of(exemplars)
        self.heads = rounded(exemplars.heads)
        self.topic = rounded(exemplars.mean_topic)
        self.uses = index.uses_by_event().astype(float)
        steps = self.uses.sum(axis=0)
        self.shares = self.uses / np.maximum(steps, 1)  # of an event's steps, by exemplar
        self.log_frequency = np.log((steps + 0.5) / (index.sequences + 1))
        # By Good-Turing, the chance that a step tells an event that no writer has told yet.
        self.unexplored = float((np.count_nonzero(steps == 1) + 1) / (steps.sum() + 1))

        similarity = index.space.similarity(exemplars)
        within = (self.shares * (similarity @ self.shares)).sum(axis=0)
        self.lengths = np.sqrt(np.maximum(within, 1e-6))  # of the events' centres
        # An event's purity is the mean similarity between two of its steps. That of all events is
        # the unit in which nearness is measured: long, technical steps are all less alike.
        pairs = steps * (steps - 1)
        alike = steps**2 * within - steps
        self.usual = max(float(alike.sum() + 20 * 0.45) / float(pairs.sum() + 20), 0.2)
        self.purity = (alike + 2 * self.usual) / (pairs + 2)

        # Nearness finds like wordings. Kernel ridge regression learns what sets events apart.
        times = np.maximum(self.uses.sum(axis=1, keepdims=True), 1)
        gram = _kernel(similarity) + np.diagflat(_RIDGE / times).astype(similarity.dtype)
        self.classifier = np.linalg.solve(gram, (self.uses / times).astype(gram.dtype)).astype(
            float
        )


def _kernel(similarity: Floats) -> Floats:
    return np.exp(1.5 * (similarity - 1))
