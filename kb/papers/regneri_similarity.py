"""The shallow parse and the similarity of steps in Regneri et al. (2010, section 5.2).

Similarity runs from 0 to 1, where the paper has 0 to 100.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from kb.arrays import Floats
from kb.papers.wordnet import NOUN, VERB, PartOfSpeech, WordNet

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_PARTICLES = "around away back down in inside into off on onto out outside over through up"
# WordNet has no closed classes, so it takes "a" for a vitamin and "up" for a verb.
_OTHER_FUNCTION_WORDS = """
    a about after again all also am an and any are as at be been before being both but by can
    could each first for from he her here him his how i if is it its just may me might must my
    next no not now of once or our she should so some still that the their them then there these
    they this those till to until us was we well were what when where which while who will with
    would you your
"""
PARTICLES = frozenset(_PARTICLES.split())
FUNCTION_WORDS = PARTICLES | frozenset(_OTHER_FUNCTION_WORDS.split())


class Lexicon(Protocol):
    """A lexicon knows which parts of speech a word can be."""

    def lemma(self, word: str, part: PartOfSpeech) -> str | None:
        """Return the word's base form, or None if it can't be that part of speech."""


@dataclass(frozen=True)
class PseudoParse:
    """A parse holds a step's lemmas.

    `heads` leaves out each noun that modifies the next: "maker" for "coffee maker".
    """

    predicate: str | None
    particle: str | None
    subject: str | None
    objects: tuple[str, ...]
    heads: tuple[str, ...]


def words(wording: str) -> list[str]:
    return [word.removesuffix("'s") for word in _WORD.findall(wording)]


def pseudo_parse(wording: str, lexicon: Lexicon) -> PseudoParse:
    """Return the first potential verb, the noun before it, and all potential nouns after it.

    With no potential verb, every noun is an object.
    """
    tokens = words(wording)
    verbs = [_content_lemma(token, VERB, lexicon) for token in tokens]
    nouns = [_content_lemma(token, NOUN, lexicon) for token in tokens]
    at = next((place for place, verb in enumerate(verbs) if verb), None)
    if at is None:
        return PseudoParse(None, None, None, tuple(filter(None, nouns)), _heads(nouns))
    before, after = nouns[:at], nouns[at + 1 :]
    return PseudoParse(
        predicate=verbs[at],
        particle=next((token for token in tokens[at + 1 :] if token in PARTICLES), None),
        subject=next(filter(None, reversed(before)), None),
        objects=tuple(filter(None, after)),
        heads=_heads(before) + _heads(after),
    )


def _content_lemma(word: str, part: PartOfSpeech, lexicon: Lexicon) -> str | None:
    return None if word in FUNCTION_WORDS else lexicon.lemma(word, part)


def _heads(nouns: list[str | None]) -> tuple[str, ...]:
    following = [*nouns, None][1:]
    return tuple(noun for noun, then in zip(nouns, following, strict=True) if noun and not then)


PREDICATE_WEIGHT = 0.5
LIGHT_PREDICATE_WEIGHT = 0.3
SUBJECT_WEIGHT = 0.1
OBJECT_WEIGHT = 0.4

SYNONYM = 1.0
HYPERNYM = 0.5
SISTER = 0.2
OTHER_LINK = 0.3

_SUPPORT_VERBS = {"do", "give", "have", "make", "put", "take"}
_MOVEMENT_VERBS = {"come", "go", "head", "move", "proceed", "step", "walk"}
LIGHT_VERBS = frozenset({"get"} | _SUPPORT_VERBS | _MOVEMENT_VERBS)


def semantic_similarity(wordings: list[str], wordnet: WordNet) -> Floats:
    """Return sim = alpha · pred + beta · subj + gamma · obj, for every pair of wordings.

    A constituent that either lacks passes its weight to the others in proportion.
    """
    parses = [pseudo_parse(wording, wordnet) for wording in wordings]
    predicates = [_predicate(parse, wordnet) for parse in parses]
    subjects = [[parse.subject] if parse.subject else [] for parse in parses]
    objects = [parse.objects for parse in parses]
    light = np.array([not LIGHT_VERBS.isdisjoint(lemmas) for lemmas in predicates])
    alpha = np.where(light[:, None] | light, LIGHT_PREDICATE_WEIGHT, PREDICATE_WEIGHT)

    weighted, weights = np.zeros(alpha.shape), np.zeros(alpha.shape)
    for weight, constituents, part in (
        (alpha, predicates, VERB),
        (SUBJECT_WEIGHT, subjects, NOUN),
        (OBJECT_WEIGHT, objects, NOUN),
    ):
        present = np.array([bool(lemmas) for lemmas in constituents])
        weighted += weight * constituent_similarity(constituents, part, wordnet)
        weights += weight * np.outer(present, present)
    similarity = np.divide(weighted, weights, out=weighted, where=weights > 0)
    # A wording equals itself even when WordNet knows none of its words.
    np.fill_diagonal(similarity, 1)
    return similarity


def levenshtein_similarity(wordings: list[str]) -> Floats:
    """Return one less the edit distance per character of the longer wording (section 6.2)."""
    return cdist(wordings, wordings, scorer=Levenshtein.normalized_similarity, dtype=np.float64)


def constituent_similarity(
    constituents: Sequence[Sequence[str]], part: PartOfSpeech, wordnet: WordNet
) -> Floats:
    """Return the mean score of each lemma's best match, from the side that is covered better."""
    lemmas = sorted({lemma for constituent in constituents for lemma in constituent})
    column = {lemma: number for number, lemma in enumerate(lemmas)}
    scores = lemma_similarity(lemmas, part, wordnet)
    best_match = np.zeros((len(constituents), len(lemmas)))
    members = [[column[lemma] for lemma in constituent] for constituent in constituents]
    for row, columns in enumerate(members):
        best_match[row] = scores[columns].max(axis=0, initial=0)
    covered = np.array(
        [best_match[:, columns].sum(axis=1) / max(len(columns), 1) for columns in members]
    )
    return np.maximum(covered, covered.T)


def lemma_similarity(lemmas: list[str], part: PartOfSpeech, wordnet: WordNet) -> Floats:
    """Return the score of the closest WordNet relation between any senses of every two lemmas."""
    senses = [wordnet.senses(lemma, part) for lemma in lemmas]
    own = [sense.own for sense in senses]
    hypernyms = [sense.hypernyms for sense in senses]
    linked = [sense.otherwise_linked for sense in senses]
    scores = np.maximum.reduce(
        [
            SYNONYM * _overlap(own, own),
            HYPERNYM * _overlap(own, hypernyms),
            SISTER * _overlap(hypernyms, hypernyms),
            OTHER_LINK * _overlap(own, linked),
        ]
    )
    return np.maximum(scores, scores.T)


def _overlap(rows: list[frozenset[int]], columns: list[frozenset[int]]) -> Floats:
    shared = [[not row.isdisjoint(column) for column in columns] for row in rows]
    return np.array(shared, dtype=float).reshape(len(rows), len(columns))


def _predicate(parse: PseudoParse, wordnet: WordNet) -> list[str]:
    """Return the phrasal verb where WordNet lists one: "get off" is not "get on"."""
    if parse.predicate is None:
        return []
    phrasal = parse.particle and wordnet.lemma(f"{parse.predicate}_{parse.particle}", VERB)
    return [phrasal or parse.predicate]
