"""Semantic similarity of steps (section 5.2), from 0 to 1 where the paper has 0 to 100."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from kb.arrays import Floats
from kb.papers.pseudo_parse import PseudoParse, pseudo_parse
from kb.papers.wordnet import NOUN, VERB, PartOfSpeech, WordNet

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
    """sim = alpha · pred + beta · subj + gamma · obj, for every pair of wordings.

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
    """One less the edit distance per character of the longer wording (section 6.2)."""
    return cdist(wordings, wordings, scorer=Levenshtein.normalized_similarity, dtype=np.float64)


def constituent_similarity(
    constituents: Sequence[Sequence[str]], part: PartOfSpeech, wordnet: WordNet
) -> Floats:
    """The mean score of each lemma's best match, from the side that is covered better."""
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
    """The score of the closest WordNet relation between any senses, for every pair of lemmas."""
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
    """The phrasal verb where WordNet lists one: "get off" is not "get on"."""
    if parse.predicate is None:
        return []
    phrasal = parse.particle and wordnet.lemma(f"{parse.predicate}_{parse.particle}", VERB)
    return [phrasal or parse.predicate]
