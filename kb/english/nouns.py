"""The things that steps name, found without a parser: steps are too terse for one."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

from kb.english.words import is_verb, lemma, singular

_TOKEN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|'s|\d+|[^\w\s]")
_ADVERB_OR_PARTICIPLE = re.compile(r"\w{4}(?:ly|ed)$")
_DETERMINERS = frozenset("the a an your my our their his her its some any each another 's".split())
_BEFORE_NOUNS = _DETERMINERS | frozenset(
    "of for with without by in on at from into onto up down out off over under through".split()
)
_BEFORE_EITHER = frozenset(["to", "and", "or", ","])
_FUNCTION_WORDS = (_BEFORE_NOUNS | _BEFORE_EITHER).union(
    """
    around near next back away about after before until till while when where which what who how
    that this these those but if so as than then there here inside outside along across behind
    between towards toward during upon via per it them him me us you i we they he she one let
    yourself myself itself is are was were be been being has have had do does did will would can
    could should may might must not no t s all both other more most enough too very well again
    also just now first once twice together sure ready done needed necessary desired possible
    home etc using going something anything everything
    """.split()
)

SUBJECT = ""  # stands for the word that governs a noun which opens its step


class _Chunk(NamedTuple):
    """A run of content words."""

    lead: str  # the token before it
    words: list[str]
    governor: str  # the last token before it that is no determiner


def arguments(wordings: list[str], verbs: frozenset[str]) -> list[dict[str, str]]:
    """For each wording, its noun phrases, each with the verb or preposition that governs it.

    A phrase is cut down to a noun or a compound of two.

    >>> arguments(["give the exact fare to the driver", "sit down"], frozenset())
    [{'fare': 'give', 'driver': 'to'}, {}]
    """
    chunked = [list(_chunks(_TOKEN.findall(text))) for text in wordings]
    # The scenario's own steps show what is a noun: a word that stands alone where nouns stand.
    every = [chunk for chunks in chunked for chunk in chunks]
    nouns = Counter(
        singular(words[0]) for lead, words, _ in every if lead in _BEFORE_NOUNS and not words[1:]
    )
    openers = Counter(words[0] for lead, words, _ in every if not lead)
    subjects = {word for word in openers if nouns[singular(word)] >= openers[word]}
    nouns.update(
        singular(words[1])
        for lead, words, _ in every
        if not lead and len(words) == 2 and words[0] not in subjects
    )

    def is_noun(word: str) -> bool:
        return singular(word) in nouns and not _ADVERB_OR_PARTICIPLE.search(word)

    def phrases(lead: str, words: list[str], governor: str) -> Iterator[tuple[str, str]]:
        if governor == SUBJECT and words[1:] and _acts(words[0], words[1], bool(lead)):
            yield words[0], SUBJECT  # "waiter brings food"
            lead, words, governor = "", words[2:], words[1]
        elif not lead and words[0] in subjects:
            words = words[:1]
        elif not lead or (lead not in _BEFORE_NOUNS and words[0] in verbs):
            governor, *words = words  # "pay fare"
        if known := [place for place, word in enumerate(words) if is_noun(word)]:
            last = known[-1]
            yield " ".join(words[last - (last - 1 in known) : last + 1]), governor
        elif lead in _DETERMINERS:
            yield [words[0], *filterfalse(_ADVERB_OR_PARTICIPLE.search, words)][-1], governor

    return [dict(pair for chunk in chunks for pair in phrases(*chunk)) for chunks in chunked]


def head(phrase: str) -> str:
    """Return the noun of a noun phrase, in the singular."""
    return singular(phrase.split()[-1])


def content_words(wording: str) -> set[str]:
    chunks = _chunks(_TOKEN.findall(wording))
    return {singular(word) for chunk in chunks for word in chunk.words}


def _acts(first: str, second: str, has_determiner: bool) -> bool:
    """Say whether two words that open a step are a subject and its verb."""
    if not second.endswith(("s", "ed")) and not has_determiner:
        return False
    is_inflected = lemma(second) != second and is_verb(lemma(second))
    return is_inflected and (has_determiner or not is_verb(lemma(first)))


def _chunks(tokens: list[str]) -> Iterator[_Chunk]:
    lead, words, governor = "", [], SUBJECT
    for token in [*tokens, "."]:
        if token[0].isalpha() and token not in _FUNCTION_WORDS:
            words.append(token)
            continue
        if words:
            yield _Chunk(lead, words, governor)
        governor = token if token not in _DETERMINERS else words[-1] if words else governor
        lead, words = token, []
