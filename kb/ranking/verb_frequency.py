"""The verb-frequency baseline of Modi and Titov (2014, section 3.1.2)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from kb.arrays import Array, Floats, Ints
from kb.induction.corpus import Corpus
from kb.ranking.verb_frames import UNKNOWN, Vocabulary, lemma_table, ordered_pairs
from kb.text.phrases import Phrases


@dataclass(frozen=True)
class VerbFrequencyRanker:
    """Prefers the order in which two steps' verbs were seen more often."""

    lemma_table: Array
    verb_pairs: Ints
    counts: Ints

    @classmethod
    def fit(cls, corpus: Corpus) -> Self:
        table = lemma_table(corpus)
        verbs = Vocabulary(table).frames(corpus.wordings.texts).predicates
        pairs = verbs[ordered_pairs(corpus.sequences)]
        known = pairs[(pairs != UNKNOWN).all(axis=1)]
        distinct, counts = np.unique(known, axis=0, return_counts=True)
        return cls(table, distinct.astype(np.int32), counts.astype(np.int32))

    def log_odds(self, first: Phrases, second: Phrases) -> Floats:
        """Counts are smoothed by one. Where the paper tosses a coin, the log-odds is zero."""
        rows = self._vocabulary.frames(first.texts).predicates
        columns = self._vocabulary.frames(second.texts).predicates
        return np.log1p(self._count(rows, columns)) - np.log1p(self._count(columns, rows)).T

    def _count(self, earlier: Ints, later: Ints) -> Ints:
        size = len(self._vocabulary)
        counts = sparse.csr_array((self.counts, tuple(self.verb_pairs.T)), shape=(size, size))
        return counts[earlier][:, later].toarray()

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.lemma_table)
