"""Steps as verbs with arguments, and Modi and Titov's baseline that counts pairs of verbs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from kb.arrays import Array, Floats, Ints
from kb.embedding.phrases import Phrases
from kb.induction.task import Corpus
from kb.papers.regneri_similarity import FUNCTION_WORDS, PARTICLES, pseudo_parse, words
from kb.papers.wordnet import NOUN, VERB, PartOfSpeech, load_wordnet

UNKNOWN = 0
MAX_WORDS = 2000
MAX_WORD_LENGTH = 24
MAX_ARGUMENTS = 8
MAX_PAIRS = 30_000
_SUFFIXES = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ied", "y")),
    *(("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")),
)


@dataclass(frozen=True)
class Frames:
    """Frames hold each wording's predicate and a row of its arguments, as numbers."""

    predicates: Ints
    arguments: Ints


class Vocabulary:
    """A vocabulary numbers the lemmas in a table of words with their verb and noun lemmas."""

    def __init__(self, table: Array) -> None:
        self._entries = {word: {VERB: verb, NOUN: noun} for word, verb, noun in table.tolist()}
        lemmas = sorted(PARTICLES.union(table[:, 1:].ravel().tolist()) - {""})
        self._numbers = {lemma: number for number, lemma in enumerate(lemmas, UNKNOWN + 1)}

    def __len__(self) -> int:
        return len(self._numbers) + 1

    def lemma(self, word: str, part: PartOfSpeech) -> str | None:
        stems = (word.removesuffix(old) + new for old, new in _SUFFIXES if word.endswith(old))
        for form in (word, *stems):
            if form in self._entries:
                return self._entries[form][part] or None
        # A new word may be the verb. Passing over it would take the next noun for the verb.
        return word if part == VERB and not word.endswith("ly") else None

    def frames(self, wordings: list[str], with_arguments: bool = True) -> Frames:
        """Return the wordings' frames. Missing and unknown words are both UNKNOWN."""
        predicates = np.full(len(wordings), UNKNOWN)
        arguments = np.full((len(wordings), MAX_ARGUMENTS), UNKNOWN)
        for row, wording in enumerate(wordings):
            parse = pseudo_parse(wording, self)
            predicates[row] = self._numbers.get(parse.predicate or "", UNKNOWN)
            lemmas = (parse.particle, *parse.heads) if with_arguments else ()
            known = [self._numbers[lemma] for lemma in lemmas if lemma in self._numbers]
            arguments[row, : len(known)] = known[:MAX_ARGUMENTS]
        return Frames(predicates, arguments)


def lemma_table(corpus: Corpus) -> Array:
    """Return the table for a Vocabulary of the scenario's commonest words and their lemmas."""
    wordnet = load_wordnet()
    counts = Counter(word for wording in corpus.wordings.texts for word in words(wording))
    usable = (w for w in sorted(counts) if w not in FUNCTION_WORDS and len(w) <= MAX_WORD_LENGTH)
    common = sorted(usable, key=lambda word: -counts[word])[:MAX_WORDS]
    lemmas = {wordnet.lemma(word, part) or word for word in common for part in (VERB, NOUN)}
    rows = []
    for word in sorted(lemmas.union(common)):
        # The model learns its own words, so jargon may be either part of speech.
        otherwise = "" if wordnet.knows(word) else word
        rows.append((word, *(wordnet.lemma(word, part) or otherwise for part in (VERB, NOUN))))
    return np.array(rows, dtype=str).reshape(-1, 3)


def ordered_pairs(sequences: Sequence[Ints]) -> Ints:
    """Return a row (earlier, later) for every two steps of a sequence, adjacent or not.

    Past MAX_PAIRS, a fixed sample stands for them, which bounds training time and model size.
    """
    steps = np.concatenate(sequences)
    followers = np.concatenate([np.arange(len(sequence))[::-1] for sequence in sequences])
    # Pairs are numbered by their earlier step, so that those left out are never built.
    ends = np.cumsum(followers)
    total = int(followers.sum())
    sample = np.random.default_rng(0).choice(total, min(total, MAX_PAIRS), replace=False)
    earlier = np.searchsorted(ends, sample, side="right")
    return np.column_stack([steps[earlier], steps[earlier + ends[earlier] - sample]])


@dataclass(frozen=True)
class VerbFrequencyRanker:
    """This ranker prefers the order in which two steps' verbs were seen more often."""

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
        """Return the log-odds of counts smoothed by one.

        Where the paper tosses a coin, that is 0.
        """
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
