"""Whether a story is about a scenario."""

from functools import cached_property

import numpy as np

from kb.arrays import Floats, unit
from kb.embedding.phrases import Phrases
from kb.english.words import lemmas

_WEIGHTS = 0.52, 0.2, 0.28, 0.08  # topic, name, coverage, the name's words
# A name such as "process 17" says nothing. The topic stands in for it, at a handicap.
_MEANINGFUL_NAME = 0.3
_NAME_HANDICAP = 0.15
_FOCUS_WEIGHT = 0.8
_USUAL_FOCUS = 0.2
_MOST_FOCUS = 0.32
_FOCUS_PRIOR = 20  # in pairs of clauses


class TextTopic:
    """What a text is about, ready to be compared with many scenarios. Repeats count once."""

    def __init__(self, sentences: list[str], clauses: Phrases) -> None:
        distinct = {text: row for row, text in enumerate(clauses.texts)}
        self._clauses = clauses.take(list(distinct.values())).topics
        self._words = set(lemmas(" ".join(sentences)))
        self.direction = unit(self._clauses.mean(axis=0))

    def aboutness(self, name: str, name_vector: Floats, topic: Floats, events: Floats) -> float:
        """How far the text has a scenario's topic, names it, and tells its main `events`.

        They stand most attested first.
        """
        clauses = self._clauses
        named = max((clauses @ name_vector).max(), (clauses @ topic).max() - _NAME_HANDICAP)
        events = events if len(events) else topic[None]
        weights = 1 / (3 + np.arange(len(events)))
        covered = np.average((clauses @ events.T).max(axis=0), weights=weights)
        spelt = self._share_of(name) if name_vector @ topic >= _MEANINGFUL_NAME else 0.5
        parts = np.array([self.direction @ topic, named, covered, spelt])
        return float(parts @ _WEIGHTS - _FOCUS_WEIGHT * (self._focus - _USUAL_FOCUS))

    def _share_of(self, name: str) -> float:
        """Of the name's words, in the text. Long words say more than "a" and "go"."""
        weights = {word: len(word) ** 2 for word in lemmas(name)}
        found = sum(weight for word, weight in weights.items() if word in self._words)
        return found / max(sum(weights.values()), 1)

    @cached_property
    def _focus(self) -> float:
        """The mean cosine between clauses. A focused text comes near its topic's neighbours too."""
        size = len(self._clauses)
        total = np.square(self._clauses.sum(axis=0)).sum() - size
        mean = (total + _FOCUS_PRIOR * _USUAL_FOCUS) / (size * (size - 1) + _FOCUS_PRIOR)
        return min(float(mean), _MOST_FOCUS)


def least_aboutness(clauses: int, sequences: int) -> float:
    """A short text and a scenario with few sequences both show less of their topic."""
    by_length = np.interp(np.log(clauses), np.log([1, 4, 20, 40]), [0.45, 0.54, 0.67, 0.7])
    return float(by_length - np.interp(sequences, [1, 3, 10], [0.035, 0.018, 0]))
