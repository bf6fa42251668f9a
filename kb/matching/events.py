"""Which event a phrase means."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from kb.embedding.encoder import load_encoder, recent_embeddings
from kb.embedding.phrases import Phrases
from kb.english.quantities import Quantities, agreed_quantities, differ, quantities
from kb.english.spelling import Speller
from kb.english.wording import WORD, check_text, wording
from kb.english.words import leading_verbs
from kb.graph import ScriptGraph
from kb.limits import MAX_STEP_CHARACTERS
from kb.matching.scoring import POSSIBLE, EventScorer, PhraseMatch
from kb.results.answers import SURE, Match, Offer

_RIVAL_SHARE = 0.15
_MOST_REMEMBERED = 4096
_PHRASES_AT_ONCE = 256


class Matcher:
    """Finds the events that phrases mean, by id, by label, or by their meaning."""

    def __init__(self, graph: ScriptGraph) -> None:
        index, events = graph.index, graph.events
        self._index = index
        self._events = events
        self._rows = index.space.rows
        self._by_id = {event.id: number for number, event in enumerate(events)}
        self._by_label: dict[str, list[int]] = {}
        for number, event in enumerate(events):
            self._by_label.setdefault(wording(event.label), []).append(number)
        self.scorer = EventScorer(index)
        self._meanings: dict[str, PhraseMatch] = {}
        self.size = len(events)

    def read(self, text: str) -> PhraseMatch:
        if text not in self._meanings:
            self.read_ahead([text])
        return self._meanings[text]

    def read_ahead(self, texts: Iterable[str]) -> None:
        """Many phrases at once take a fraction of the time."""
        if unread := self.unread(texts):
            self.remember(self.meanings(unread))

    def remember(self, meanings: list[PhraseMatch]) -> None:
        """Keep these for `read`."""
        if len(self._meanings) > _MOST_REMEMBERED:
            self._meanings.clear()
        self._meanings.update((meaning.text, meaning) for meaning in meanings)

    def meanings(self, texts: list[str]) -> list[PhraseMatch]:
        """Return what distinct phrases mean, in any order. Any thread may call this."""
        found, unnamed = [], list[tuple[str, str]]()
        for text in texts:
            check_text(text, "The phrase", MAX_STEP_CHARACTERS)
            plain = wording(text)
            if named := [self._by_id[text]] if text in self._by_id else self._by_label.get(plain):
                found.append(self._named(text, named))
            else:
                is_known = plain in self._rows or self._index.leaves_out(plain)
                spelt = plain if is_known else self._speller.correct(plain)
                unnamed.append((text, spelt))
        for start in range(0, len(unnamed), _PHRASES_AT_ONCE):
            some = dict(unnamed[start : start + _PHRASES_AT_ONCE])
            meanings = self.scorer.read(self._embed(list(some.values())))
            for (text, spelt), meaning in zip(some.items(), meanings, strict=True):
                if self._index.leaves_out(spelt):
                    meaning = meaning.refused()
                meaning = self._with_quantities_checked(meaning, spelt)
                found.append(meaning if text == spelt else replace(meaning, text=text))
        return found

    @cached_property
    def verbs(self) -> frozenset[str]:
        """The verbs that the scenario's steps open with."""
        return leading_verbs(self._index.space.exemplars.texts)

    def unread(self, texts: Iterable[str]) -> list[str]:
        return [text for text in dict.fromkeys(texts) if text not in self._meanings]

    def match(self, meaning: PhraseMatch, event: int | None = None) -> Match | None:
        """Return the meaning's match, or another event as a possible one."""
        event = meaning.event if event is None else event
        if event is None:
            return None
        probability = round(meaning.known * float(meaning.distribution[event]), 4)
        likeliest = self.ranking(meaning)[:4] if probability < SURE else []
        rivals = [e for e in likeliest if e != event and meaning.distribution[e] >= _RIVAL_SHARE]
        return Match(
            **vars(self._events[event]),
            score=_score(meaning, event),
            probability=probability,
            uncertain=probability < SURE,
            rivals=[self._events[rival].label for rival in rivals],
        )

    def nearest(self, *meanings: PhraseMatch) -> list[Offer]:
        """Return the events to offer for each of these phrases that matches nothing."""
        return [
            Offer(**vars(self._events[event]), score=_score(meaning, event), phrase=text)
            for text, meaning in {meaning.text: meaning for meaning in meanings}.items()
            if meaning.event is None
            for event in np.argsort(-meaning.scores, kind="stable")[:3]
        ]

    def ranking(self, meaning: PhraseMatch) -> list[int]:
        return np.argsort(-meaning.distribution, kind="stable").tolist()

    def phrase(self, meaning: PhraseMatch) -> Phrases:
        """For the ranker. An event named by id or label is represented by a wording of its own."""
        if meaning.phrase is not None:
            return meaning.phrase
        assert meaning.event is not None
        label = wording(self._events[meaning.event].label)
        return self._embed(
            [label] if label in self._rows else self.wordings(meaning.event, label)[:1]
        )

    def wordings(self, event: int, fallback: str = "") -> list[str]:
        """An event's wordings, most used first."""
        texts = self._index.space.exemplars.texts
        return [texts[row] for row in self.scorer.wordings(event)] or [fallback]

    def is_stored(self, text: str) -> bool:
        """Say whether the text is an event's id or label, or a wording that the index has."""
        plain = wording(text)
        return text in self._by_id or plain in self._by_label or plain in self._rows

    def _named(self, text: str, events: list[int]) -> PhraseMatch:
        distribution = np.zeros(len(self._events))
        distribution[events] = [max(self._events[event].support, 1) for event in events]
        scores = (distribution > 0).astype(float)
        distribution /= distribution.sum()
        return PhraseMatch(text, distribution, 1, 1, scores, int(distribution.argmax()), None)

    def _with_quantities_checked(self, meaning: PhraseMatch, text: str) -> PhraseMatch:
        """Rule out each event whose writers agree on another quantity than the phrase gives."""
        if meaning.event is None or not (given := quantities(text)) or text in self._rows:
            return meaning
        fits = np.array([not differ(agreed, given) for agreed in self._agreed_quantities])
        if fits[meaning.event]:
            return meaning
        # "floor four" may be nearest to "floor 3" and mean "floor 4".
        instead = (
            event
            for event in self.ranking(meaning)
            if fits[event]
            and meaning.probabilities[event] >= POSSIBLE
            and any(a.agrees(b) for a in given for b in self._agreed_quantities[event])
        )
        if (event := next(instead, None)) is None:
            return meaning.refused()
        distribution = meaning.distribution * fits
        return replace(meaning, event=event, distribution=distribution / distribution.sum())

    def _embed(self, texts: list[str]) -> Phrases:
        packed = self._index.space.exemplars.packed[[self._rows.get(text, 0) for text in texts]]
        if new := [row for row, text in enumerate(texts) if text not in self._rows]:
            memory = recent_embeddings(self._index.settings.encoder)
            packed[new] = memory.embed([texts[row] for row in new]).packed
        return Phrases(texts, packed)

    @cached_property
    def _agreed_quantities(self) -> list[Quantities]:
        uses: list[dict[str, int]] = [{} for _ in self._events]
        for row, event, times in self._index.assigned_usage.T.tolist():
            uses[event][self._index.space.exemplars.texts[row]] = times
        return list(map(agreed_quantities, uses))

    @cached_property
    def _speller(self) -> Speller:
        texts = self._index.space.exemplars.texts
        encoder = load_encoder(self._index.settings.encoder)
        words = set(WORD.findall(" ".join(texts)))
        usage = self._index.usage.tolist()
        steps = (texts[row] for row, _, uses in usage for _ in range(min(uses, 5)))
        return Speller(steps, lambda word: word in words or encoder.knows(word))


def _score(meaning: PhraseMatch, event: int) -> float:
    return round(float(meaning.scores[event]), 4)
