"""Which event a phrase means."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from kb.arrays import Floats, softmax
from kb.limits import MAX_STEP_CHARACTERS
from kb.model import Model
from kb.reasoning.classifier import event_kernel, fit_classifier, uses_by_event
from kb.results.events import Event, Match, ScoredEvent
from kb.text.contrast import Polarity
from kb.text.encoder import load_encoder
from kb.text.memory import recent_embeddings
from kb.text.phrases import Phrases
from kb.text.spelling import Speller
from kb.text.wording import WORD, check_text, wording

_NUMBER = re.compile(r"\d+")
_SHARPNESS = 20
_VOTE_WEIGHT = 5
_CERTAIN_SHARE = 0.6
_CERTAIN_SIMILARITY = 0.5
_CERTAIN_HEAD = 0.72
_RIVAL_SHARE = 0.15


@dataclass(frozen=True)
class Reading:
    """How a phrase was understood. Arrays run over the scenario's events."""

    spread: Floats  # how likely each event is, given that one is meant
    scores: Floats  # cosine to each event's nearest wording
    event: int | None  # the match, if there is a good one
    uncertain: bool
    phrase: Phrases | None  # none for an event's id or label, which mean just that event


class Matcher:
    def __init__(self, model: Model, events: list[Event]) -> None:
        self._model = model
        self._events = events
        self._rows = {text: row for row, text in enumerate(model.space.exemplars.texts)}
        self._by_id = {event.id: number for number, event in enumerate(events)}
        self._by_label: dict[str, list[int]] = {}
        for number, event in enumerate(events):
            self._by_label.setdefault(wording(event.label), []).append(number)
        self._used_rows, self._used_events, self._uses = model.assigned_usage
        self.read: Callable[[str], Reading] = lru_cache(4096)(self._read)

    def match(self, reading: Reading, event: int | None = None) -> Match | None:
        """The reading's match, or another event as a possible one."""
        event = reading.event if event is None else event
        if event is None:
            return None
        uncertain = reading.uncertain or event != reading.event
        rivals = [e for e in self.ranking(reading)[:4] if reading.spread[e] >= _RIVAL_SHARE]
        return Match(
            **vars(self.scored(reading, event)),
            uncertain=uncertain,
            rivals=[self._events[e].label for e in rivals if uncertain and e != event],
        )

    def scored(self, reading: Reading, event: int) -> ScoredEvent:
        return ScoredEvent(
            **vars(self._events[event]), score=round(float(reading.scores[event]), 4)
        )

    def nearest(self, reading: Reading) -> list[ScoredEvent]:
        """What to offer for a phrase that matches nothing."""
        if reading.event is not None:
            return []
        return [self.scored(reading, e) for e in np.argsort(-reading.scores, kind="stable")[:3]]

    def ranking(self, reading: Reading) -> list[int]:
        return np.argsort(-reading.spread, kind="stable").tolist()

    def phrase(self, reading: Reading) -> Phrases:
        """For the ranker. An event named by id or label is represented by a wording of its own."""
        if reading.phrase is not None:
            return reading.phrase
        assert reading.event is not None
        label = wording(self._events[reading.event].label)
        return self._embed(label if label in self._rows else self.wordings(reading.event, label)[0])

    def wordings(self, event: int, fallback: str = "") -> list[str]:
        """An event's wordings, most used first."""
        own = np.flatnonzero(self._used_events == event)
        rows = self._used_rows[own[np.argsort(-self._uses[own], kind="stable")]]
        return [self._model.space.exemplars.texts[row] for row in rows] or [fallback]

    def is_stored(self, text: str) -> bool:
        """Whether reading this text needs no encoder."""
        plain = wording(text)
        return text in self._by_id or plain in self._by_label or plain in self._rows

    @cached_property
    def least_score(self) -> float:
        """The more wordings are stored, the nearer the nearest must be."""
        return float(np.interp(np.log(max(self._model.sequences, 1)), np.log([3, 80]), [0.5, 0.6]))

    def _read(self, text: str) -> Reading:
        check_text(text, "The phrase", MAX_STEP_CHARACTERS)
        plain = wording(text)
        named = [self._by_id[text]] if text in self._by_id else self._by_label.get(plain, [])
        if named:
            spread = np.zeros(len(self._events))
            spread[named] = [self._events[event].support for event in named]
            scores = (spread > 0).astype(float)
            return Reading(
                spread / spread.sum(), scores, int(spread.argmax()), len(named) > 1, None
            )
        phrase = self._embed(plain if plain in self._rows else self._speller.correct(plain))
        if not len(self._uses):
            nothing = np.zeros(len(self._events))
            return Reading(nothing, nothing, None, True, phrase)
        return self._by_meaning(phrase)

    def _by_meaning(self, phrase: Phrases) -> Reading:
        size, rows, events = len(self._events), self._used_rows, self._used_events
        opposed = self._polarity.contrasts(Polarity.of(phrase))[rows, 0]
        to_exemplars = self._model.space.similarity(phrase)[0]
        similarity = np.where(opposed, -1, to_exemplars[rows].astype(float))
        nearness = np.bincount(events, self._uses * np.exp(_SHARPNESS * similarity), size)
        votes = event_kernel(to_exemplars) @ self._classifier
        spread = softmax(np.log(nearness + 1e-30) / 2 + _VOTE_WEIGHT * votes)
        scores = np.zeros(size)
        cosines = (self._polarity.vectors @ phrase.vectors[0])[rows]
        np.maximum.at(scores, events, np.where(opposed, 0, np.minimum(cosines, 1)))

        own = rows == self._rows.get(phrase.texts[0], -1)
        if own.any():  # writers used these very words, so induction has already decided
            uses = np.bincount(events[own], self._uses[own], size)
            best = int(np.argmax(uses + spread / 2))
            shared = uses[best] < _CERTAIN_SHARE * uses.sum()
            return Reading((spread + 2 * uses / uses.sum()) / 3, scores, best, bool(shared), phrase)
        best = int(spread.argmax())
        closest = similarity[events == best].max()
        # Cosine only finds the topic. What gives "steal the bus" away is a verb that nobody used.
        odd_verb = (self._heads @ phrase.heads[0])[rows].max() < _CERTAIN_HEAD
        uncertain = spread[best] < _CERTAIN_SHARE or closest < _CERTAIN_SIMILARITY or odd_verb
        accepted = scores[best] >= self.least_score
        if numbers := _NUMBER.findall(phrase.texts[0]):
            # Where all writers give one number ("floor 3"), another number is another event.
            given = {tuple(_NUMBER.findall(text)) for text in self.wordings(best)}
            accepted &= len(given) > 1 or given <= {(), tuple(numbers)} or not self._numbers_matter
        return Reading(spread, scores, best if accepted else None, bool(uncertain), phrase)

    def _embed(self, text: str) -> Phrases:
        if text in self._rows:
            return self._model.space.exemplars.take([self._rows[text]])
        return recent_embeddings(self._model.settings.encoder).embed([text])

    @cached_property
    def _polarity(self) -> Polarity:
        return Polarity.of(self._model.space.exemplars)

    @cached_property
    def _classifier(self) -> Floats:
        """Nearness finds like wordings. This knows which differences set events apart."""
        space = self._model.space
        return fit_classifier(space.similarity(space.exemplars), uses_by_event(self._model))

    @cached_property
    def _numbers_matter(self) -> bool:
        """Whether some events are told apart by a number alone."""
        labels = set(self._by_label)
        return len({_NUMBER.sub("0", label) for label in labels}) < len(labels)

    @cached_property
    def _heads(self) -> Floats:
        return self._model.space.exemplars.heads

    @cached_property
    def _speller(self) -> Speller:
        texts, encoder = (
            self._model.space.exemplars.texts,
            load_encoder(self._model.settings.encoder),
        )
        words = set(WORD.findall(" ".join(texts)))
        steps = (texts[row] for row, _, uses in self._model.usage for _ in range(min(uses, 5)))
        return Speller(steps, lambda word: word in words or encoder.knows(word))
