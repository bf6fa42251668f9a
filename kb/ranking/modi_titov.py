"""The event embedding ranker of Modi and Titov (2014). Only fitting needs torch and NLTK."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from kb.arrays import Array, Floats, sigmoid
from kb.errors import SetupError
from kb.induction.corpus import Corpus
from kb.ranking.verb_frames import Frames, Vocabulary, lemma_table, ordered_pairs
from kb.text.phrases import Phrases


@dataclass(frozen=True)
class ModiTitovRanker:
    """Composes a predicate with its arguments, and scores earlier events higher."""

    USES_ARGUMENTS: ClassVar[bool] = True

    lemma_table: Array
    words: Floats  # C
    predicate_transform: Floats  # R
    argument_transform: Floats  # T
    event_transform: Floats  # A
    weights: Floats  # w

    @classmethod
    def fit(cls, corpus: Corpus) -> Self:
        try:
            from kb.ranking.modi_titov_training import train
        except ImportError as error:
            raise SetupError(
                "Fitting this ranker needs torch. Run: pip install 'scriptkb[train]'"
            ) from error
        table = lemma_table(corpus)
        vocabulary = Vocabulary(table)
        frames = vocabulary.frames(corpus.wordings.texts, cls.USES_ARGUMENTS)
        return cls(table, *train(frames, ordered_pairs(corpus.sequences), len(vocabulary)))

    def log_odds(self, first: Phrases, second: Phrases) -> Floats:
        """The difference of scores, which the loss's margin of one puts on about that scale."""
        return self.ranking_score(first.texts)[:, None] - self.ranking_score(second.texts)

    def ranking_score(self, wordings: list[str]) -> Floats:
        """w · f(e)"""
        frames = self._vocabulary.frames(wordings, self.USES_ARGUMENTS)
        return _product(self.event_embedding(frames), self.weights[:, None])[:, 0]

    def event_embedding(self, frames: Frames) -> Floats:
        """f(e) = sigmoid(A · sigmoid(R · C(predicate) + the sum of T · C(argument)))"""
        predicate = _product(self.words[frames.predicates], self.predicate_transform)
        arguments = _product(self.words[frames.arguments].sum(axis=1), self.argument_transform)
        return sigmoid(_product(sigmoid(predicate + arguments), self.event_transform))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.lemma_table)


@dataclass(frozen=True)
class VerbEmbeddingRanker(ModiTitovRanker):
    """The same model on predicates alone: the paper's EE_verb."""

    USES_ARGUMENTS: ClassVar[bool] = False


def _product(rows: Floats, matrix: Floats) -> Floats:
    """rows @ matrix, but rounded alike in any batch, so that equal frames tie exactly."""
    return np.sum(rows[:, :, None] * matrix, axis=1)
