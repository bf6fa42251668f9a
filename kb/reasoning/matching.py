"""Which event a phrase means."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kb.lazy import lazy
from kb.limits import MAX_STEP_CHARACTERS
from kb.model import Model
from kb.reasoning.interpreting import Interpreter, Reading
from kb.results.events import Event, Match, ScoredEvent
from kb.text.encoder import load_encoder
from kb.text.memory import recent_embeddings
from kb.text.phrases import Phrases
from kb.text.spelling import Speller
from kb.text.wording import WORD, check_text, wording

_NUMBER = re.compile(r"\d+")
_RIVAL_SHARE = 0.15
_MOST_REMEMBERED = 4096
_PHRASES_AT_ONCE = 256


class Matcher:
    def __init__(self, model: Model, events: list[Event]) -> None:
        self._model = model
        self._events = events
        self._rows = model.space.rows
        self._by_id = {event.id: number for number, event in enumerate(events)}
        self._by_label: dict[str, list[int]] = {}
        for number, event in enumerate(events):
            self._by_label.setdefault(wording(event.label), []).append(number)
        self._interpreter = Interpreter(model)
        self._readings: dict[str, Reading] = {}
        self.least_score = self._interpreter.least_score

    def read(self, text: str) -> Reading:
        if text not in self._readings:
            self.read_ahead([text])
        return self._readings[text]

    def read_ahead(self, texts: Iterable[str]) -> None:
        """Many phrases at once take a fraction of the time."""
        if len(self._readings) > _MOST_REMEMBERED:
            self._readings.clear()
        unnamed: list[tuple[str, str]] = []
        for text in self.unread(texts):
            check_text(text, "The phrase", MAX_STEP_CHARACTERS)
            plain = wording(text)
            if named := [self._by_id[text]] if text in self._by_id else self._by_label.get(plain):
                self._readings[text] = self._named(named)
            else:
                is_known = plain in self._rows or self._model.leaves_out(plain)
                spelt = plain if is_known else self._speller.correct(plain)
                unnamed.append((text, spelt))
        for start in range(0, len(unnamed), _PHRASES_AT_ONCE):
            some = dict(unnamed[start : start + _PHRASES_AT_ONCE])
            readings = self._interpreter.read(self._embed(list(some.values())))
            for (text, spelt), reading in zip(some.items(), readings, strict=True):
                if self._model.leaves_out(spelt):
                    reading = replace(reading, event=None)
                self._readings[text] = self._with_numbers_checked(reading, spelt)

    def unread(self, texts: Iterable[str]) -> list[str]:
        return [text for text in dict.fromkeys(texts) if text not in self._readings]

    def match(self, reading: Reading, event: int | None = None) -> Match | None:
        """The reading's match, or another event as a possible one."""
        event = reading.event if event is None else event
        if event is None:
            return None
        uncertain = reading.uncertain or event != reading.event
        likeliest = self.ranking(reading)[:4] if uncertain else []
        rivals = [e for e in likeliest if e != event and reading.spread[e] >= _RIVAL_SHARE]
        return Match(
            **vars(self._events[event]),
            score=_score(reading, event),
            uncertain=uncertain,
            rivals=[self._events[rival].label for rival in rivals],
        )

    def scored(self, reading: Reading, event: int) -> ScoredEvent:
        return ScoredEvent(**vars(self._events[event]), score=_score(reading, event))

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
        return self._embed(
            [label] if label in self._rows else self.wordings(reading.event, label)[:1]
        )

    def wordings(self, event: int, fallback: str = "") -> list[str]:
        """An event's wordings, most used first."""
        texts = self._model.space.exemplars.texts
        return [texts[row] for row in self._interpreter.wordings(event)] or [fallback]

    def is_stored(self, text: str) -> bool:
        """Whether reading this text needs no encoder."""
        plain = wording(text)
        return text in self._by_id or plain in self._by_label or plain in self._rows

    def _named(self, events: list[int]) -> Reading:
        spread = np.zeros(len(self._events))
        spread[events] = [max(self._events[event].support, 1) for event in events]
        scores = (spread > 0).astype(float)
        return Reading(spread / spread.sum(), scores, int(spread.argmax()), len(events) > 1, None)

    def _with_numbers_checked(self, reading: Reading, text: str) -> Reading:
        """Where all writers give one number ("floor 3"), another number is another event."""
        if reading.event is None or not self._numbers_matter or not _NUMBER.search(text):
            return reading
        given = {tuple(_NUMBER.findall(known)) for known in self.wordings(reading.event)}
        fits = len(given) > 1 or given <= {(), tuple(_NUMBER.findall(text))}
        return reading if fits else replace(reading, event=None)

    def _embed(self, texts: list[str]) -> Phrases:
        packed = self._model.space.exemplars.packed[[self._rows.get(text, 0) for text in texts]]
        if new := [row for row, text in enumerate(texts) if text not in self._rows]:
            memory = recent_embeddings(self._model.settings.encoder)
            packed[new] = memory.embed([texts[row] for row in new]).packed
        return Phrases(texts, packed)

    @lazy
    def _numbers_matter(self) -> bool:
        """Whether some events are told apart by a number alone."""
        labels = set(self._by_label)
        return len({_NUMBER.sub("0", label) for label in labels}) < len(labels)

    @lazy
    def _speller(self) -> Speller:
        texts = self._model.space.exemplars.texts
        encoder = load_encoder(self._model.settings.encoder)
        words = set(WORD.findall(" ".join(texts)))
        usage = self._model.usage.tolist()
        steps = (texts[row] for row, _, uses in usage for _ in range(min(uses, 5)))
        return Speller(steps, lambda word: word in words or encoder.knows(word))


def _score(reading: Reading, event: int) -> float:
    return round(float(reading.scores[event]), 4)
