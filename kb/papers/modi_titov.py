"""Modi and Titov (2014): a ranker of event embeddings, and events as intervals of its timeline."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from kb.arrays import Array, Floats, Ints, sigmoid
from kb.embedding.phrases import Phrases
from kb.errors import SetupError
from kb.index import Ranker
from kb.induction.task import Corpus, Grouping
from kb.papers.verbs import Frames, Vocabulary, lemma_table, ordered_pairs


@dataclass(frozen=True)
class ModiTitovRanker:
    """This ranker composes a predicate with its arguments, and scores earlier events higher."""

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
            from kb.papers.modi_titov_training import train
        except ImportError as error:
            raise SetupError(
                "Fitting this ranker needs torch. Run: pip install 'scriptkb[train]'"
            ) from error
        table = lemma_table(corpus)
        vocabulary = Vocabulary(table)
        frames = vocabulary.frames(corpus.wordings.texts, cls.USES_ARGUMENTS)
        return cls(table, *train(frames, ordered_pairs(corpus.sequences), len(vocabulary)))

    def log_odds(self, first: Phrases, second: Phrases) -> Floats:
        """Return the difference of scores, which the loss's margin of one puts near that scale."""
        return self.ranking_score(first.texts)[:, None] - self.ranking_score(second.texts)

    def ranking_score(self, wordings: list[str]) -> Floats:
        """Return w · f(e) for each wording."""
        frames = self._vocabulary.frames(wordings, self.USES_ARGUMENTS)
        return _product(self.event_embedding(frames), self.weights[:, None])[:, 0]

    def event_embedding(self, frames: Frames) -> Floats:
        """Return f(e) = sigmoid(A · sigmoid(R · C(predicate) + the sum of T · C(argument)))."""
        predicate = _product(self.words[frames.predicates], self.predicate_transform)
        arguments = _product(self.words[frames.arguments].sum(axis=1), self.argument_transform)
        return sigmoid(_product(sigmoid(predicate + arguments), self.event_transform))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.lemma_table)


@dataclass(frozen=True)
class VerbEmbeddingRanker(ModiTitovRanker):
    """This is the same model on predicates alone: the paper's EE_verb."""

    USES_ARGUMENTS: ClassVar[bool] = False


def _product(rows: Floats, matrix: Floats) -> Floats:
    """Return rows @ matrix, rounded alike in any batch so that equal frames tie exactly."""
    return np.sum(rows[:, :, None] * matrix, axis=1)


_REFERENCE_STEPS = 256
# Rounding error must not part wordings that a ranker can't tell apart.
_DECIMALS = 5


def intervals(corpus: Corpus, ranker: Ranker, granularity: float = 0.0) -> Grouping:
    """Cut the timeline into the fewest intervals that keep each sequence's steps apart.

    Coarser events tolerate some repeats of a sequence in an interval, up to one for every two
    sequences. Finer ones come from further cuts at the widest gaps, up to twice as many.
    """
    places, points = np.unique(timeline(corpus, ranker), return_inverse=True)
    owners: list[set[int]] = [set() for _ in places]
    for number, sequence in enumerate(corpus.sequences):
        for point in points[sequence]:
            owners[point].add(number)
    tolerance = round(max(-granularity, 0) * len(corpus.sequences) / 2)
    boundaries = widen_margins(greedy_boundaries(owners, tolerance), places, owners, tolerance)
    boundaries += _widest_gaps(places, boundaries, round(max(granularity, 0) * len(boundaries)))
    events = np.searchsorted(sorted(boundaries), points, side="right")
    return Grouping([events[sequence] for sequence in corpus.sequences])


def timeline(corpus: Corpus, ranker: Ranker) -> Floats:
    """Return each wording's mean log-odds of following a step: for a scoring ranker, its score."""
    reference = corpus.wordings.take(np.concatenate(corpus.sequences)[:_REFERENCE_STEPS])
    return ranker.log_odds(reference, corpus.wordings).mean(axis=0, dtype=float).round(_DECIMALS)


def greedy_boundaries(owners: list[set[int]], tolerance: int = 0) -> list[int]:
    """Return the points that start a new interval, each as late as it can be.

    `owners` holds, from left to right, the sequences that have a step at each point.
    """
    boundaries = []
    start = _run_length(owners, range(len(owners)), tolerance)
    while start < len(owners):
        boundaries.append(start)
        start += _run_length(owners, range(start, len(owners)), tolerance)
    return boundaries


def widen_margins(
    boundaries: list[int], places: Floats, owners: list[set[int]], tolerance: int = 0
) -> list[int]:
    """Move each boundary left to the widest gap that breaks no constraint."""
    moved = [len(places)]
    # From the right, since each move shortens the interval before it and so frees the next.
    for previous, boundary in reversed(list(pairwise([0, *boundaries]))):
        end = moved[-1]
        earliest = end - _run_length(owners, range(end - 1, previous, -1), tolerance)
        options = range(boundary, min(earliest, boundary) - 1, -1)
        moved.append(max(options, key=lambda point: places[point] - places[point - 1]))
    return moved[:0:-1]


def _run_length(owners: list[set[int]], points: range, tolerance: int) -> int:
    """Return how many of the points, taken in turn, fit into one interval."""
    seen: set[int] = set()
    repeats = 0
    for length, point in enumerate(points):
        repeats += len(seen & owners[point])
        if repeats > tolerance:
            return length
        seen |= owners[point]
    return len(points)


def _widest_gaps(places: Floats, taken: list[int], count: int) -> list[int]:
    widest_first: Ints = np.argsort(-np.diff(places), kind="stable") + 1
    return widest_first[~np.isin(widest_first, taken)][:count].tolist()
