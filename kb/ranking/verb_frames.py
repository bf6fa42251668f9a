"""Predicates and argument heads for the rankers of Modi and Titov (2014).

WordNet is asked only while fitting. What it said of the scenario's words is kept in an array,
so a stored ranker parses new phrases without NLTK.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from kb.arrays import Array, Ints
from kb.induction.corpus import Corpus
from kb.text.pseudo_parse import FUNCTION_WORDS, PARTICLES, pseudo_parse, words
from kb.text.wordnet import NOUN, VERB, PartOfSpeech, load_wordnet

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
    """For each wording, its predicate's number and a row of its arguments' numbers."""

    predicates: Ints
    arguments: Ints


class Vocabulary:
    """Numbers the lemmas in a table whose rows are a word, its verb lemma and its noun lemma."""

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
        """Missing and unknown words are both UNKNOWN."""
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
    """The table for a Vocabulary of the scenario's commonest words and their lemmas."""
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


def ordered_pairs(sequences: list[Ints]) -> Ints:
    """A row (earlier, later) for every two steps of a sequence, adjacent or not.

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
