"""A story's clauses, and which event each tells: the event scorer, with the story as a prior."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kb.arrays import Floats, logit, softmax, sum_by, unit
from kb.embedding.encoder import recent_embeddings
from kb.embedding.phrases import Phrases
from kb.english.clauses import Clause, clauses, tells_a_habit
from kb.english.sentences import sentences
from kb.english.wording import check_text, wording
from kb.english.words import lemmas
from kb.errors import InputError
from kb.graph import ScriptGraph
from kb.index import ScenarioIndex
from kb.matching.events import Matcher
from kb.matching.everyday import everyday
from kb.matching.weights import MATCHING, Clues, weigh

MAX_TEXT_CHARACTERS = 50_000


@dataclass(frozen=True)
class Story:
    sentences: list[str]
    clauses: list[Clause]
    owners: list[int]  # each clause's sentence

    @classmethod
    def from_text(cls, text: str, what: str = "The text") -> Self:
        check_text(text, what, MAX_TEXT_CHARACTERS)
        return cls._of(sentences(text))

    @classmethod
    def from_sentences(cls, given: list[str]) -> Self:
        if isinstance(given, str):
            raise InputError("`sentences` is a list. Give a whole story as `text`.")
        check_text(" ".join(given), "The text", MAX_TEXT_CHARACTERS)
        return cls._of(given)

    @classmethod
    def _of(cls, told: list[str]) -> Self:
        is_habit = tells_a_habit(told)
        found = [(n, clause) for n, text in enumerate(told) for clause in clauses(text, is_habit)]
        found = [(n, replace(c, unreal=True) if told[n].endswith("?") else c) for n, c in found]
        return cls(told, [clause for _, clause in found], [owner for owner, _ in found])

    def embedded(self, encoder: str) -> Phrases:
        return recent_embeddings(encoder).embed([clause.text for clause in self.clauses])


_SKIP = 0.6  # how much less likely an event is told next for each step that lies between
_ORDER_PRIOR = 3  # in sequences
_JUMP = 0.1
_DWELL = 0.1


class StoryReader:
    """Reads the stories of one scenario."""

    def __init__(self, graph: ScriptGraph) -> None:
        self._index, self._scorer = graph.index, graph.derived(Matcher).scorer
        self._encoder = graph.index.settings.encoder
        [self._name] = recent_embeddings(self._encoder).embed([wording(graph.scenario.name)]).topics
        self._prior = _shares(graph.index.counts.diagonal() + 1e-3)
        self._lemmas = _Lemmas(graph.index)

    def told(self, story: Story, as_if_real: bool = False) -> Floats:
        """Return the probability that each clause tells each event. The rest is for none.

        With `as_if_real`, to wish for an event or to plan it counts as telling it.
        """
        clues = dict(self.clues(story))
        if as_if_real:
            clues["unreal"] = 0.0
        scores = weigh(MATCHING.story, clues)
        return softmax(np.pad(scores, ((0, 0), (0, 1))))[:, :-1]

    def denied(self, story: Story) -> dict[int, int]:
        """Return by clause the event that it says did not happen."""
        if not (rows := [row for row, clause in enumerate(story.clauses) if clause.negated]):
            return {}
        meanings = self._scorer.read(story.embedded(self._encoder).take(rows), affirmed=True)
        found = zip(rows, meanings, strict=True)
        return {row: meaning.event for row, meaning in found if meaning.event is not None}

    def clues(self, story: Story) -> Clues:
        """Return the clues that the row's clause tells the column's event, as against none."""
        phrases, size = story.embedded(self._encoder), len(story.clauses)
        evidence = self._scorer.evidence(phrases, np.array([c.negated for c in story.clauses]))
        which, known = evidence.distributions + 1e-9, evidence.known.clip(1e-6, 0.99)
        _, sentence, sizes = np.unique(story.owners, return_inverse=True, return_counts=True)
        place = np.arange(size) / size
        odds = which * (known / (1 - known) / (which @ self._prior))[:, None]
        expected = expected_by_order(self._transitions, odds)
        of_clause = {
            "known": logit(known),
            "awaited": np.log(np.vecdot(expected, which) + 1e-9),
            "on_topic": logit(evidence.on_topic.clip(1e-6, 0.99)),
            "action": everyday().action_scores(phrases),
            "unreal": np.array([clause.unreal for clause in story.clauses]),
            "length": np.log([len(clause.text.split()) for clause in story.clauses]),
            # A longer story opens with its setting and closes with a comment.
            "opening": np.exp(-8 * place) * min(size / 10, 1) ** 2,
            "closing": np.exp(-8 * place[::-1]) * min(size / 10, 1) ** 2,
            # "I took a bath" names the whole scenario, not one of its events.
            "naming": phrases.topics @ self._name,
        }
        return {
            "event": np.log(which),
            "sentence": np.log(sum_by(sentence, which) / sizes[:, None])[sentence],
            # An event that every clause resembles only shares the story's nouns.
            "throughout": np.log(which.mean(axis=0) + 0.01),
            "lemmas": self._lemmas.cosines(phrases.texts),
            "order": np.log(_shares(expected) * len(self._prior) + 1e-9),
            **{name: clue[:, None] for name, clue in of_clause.items()},
            "bias": 1.0,
        }

    @cached_property
    def _transitions(self) -> Floats:
        """Which event a story tells next, after each event and, in the last row, at its start.

        Stories skip steps, dwell on one, and now and then jump anywhere.
        """
        size = len(self._prior)
        follows = np.zeros((size + 1, size))
        for path in self._index.paths:
            walk = np.append(size, path)
            for gap in range(1, min(len(walk), 16)):
                np.add.at(follows, (walk[:-gap], walk[gap:]), _SKIP ** (gap - 1))
        later = np.vstack([self._index.confidence, np.ones(size)])
        onward = _shares(follows + _ORDER_PRIOR * _shares(later * self._prior))
        dwell = np.eye(size + 1, size)
        return _shares((1 - _JUMP - _DWELL) * onward + _JUMP * self._prior + _DWELL * dwell)


class _Lemmas:
    """TF-IDF over base forms. It finds an event's words in a long clause, and "pay" in "paid"."""

    def __init__(self, index: ScenarioIndex) -> None:
        steps = index.space.exemplars.texts
        vocabulary = sorted({word for step in steps for word in lemmas(step)})
        self._columns = {word: column for column, word in enumerate(vocabulary)}
        held = self._held(steps)
        self._idf = np.log((len(steps) + 1) / held.sum(axis=0))
        self._events = unit(index.uses_by_event().T @ unit(held * self._idf))

    def cosines(self, texts: list[str]) -> Floats:
        """Return the cosine of each text to the mean of each event's steps."""
        return unit(self._held(texts) * self._idf) @ self._events.T

    def _held(self, texts: list[str]) -> Floats:
        held = np.zeros((len(texts), len(self._columns)), np.float32)
        for row, text in enumerate(texts):
            held[row, [self._columns[word] for word in lemmas(text) if word in self._columns]] = 1
        return held


def expected_by_order(transitions: Floats, odds: Floats) -> Floats:
    """Return the odds that each clause tells each event and not none, by the other clauses alone.

    This is forward-backward over a hidden Markov model whose state is the event told last.
    A clause that tells none has odds 1 and keeps the state.
    """
    state: Floats = np.zeros(len(transitions))
    state[-1] = 1
    earlier = []
    for clause in odds:
        earlier.append(state)
        state = _shares(state + np.append(state @ transitions * clause, 0))
    rest: Floats = np.ones(len(transitions))
    expected = np.zeros_like(odds)
    for at, state in reversed(list(enumerate(earlier))):
        expected[at] = state @ transitions * rest[:-1] / (state @ rest)
        rest = _shares(rest + transitions @ (odds[at] * rest[:-1]))
    return expected


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)
