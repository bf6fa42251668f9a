"""The things that steps name, found without a parser: steps are too terse for one."""

import re
from collections import Counter
from collections.abc import Iterator

from kb.english.words import singular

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

Chunk = tuple[str, list[str]]  # a run of content words, and the token before it


def arguments(wordings: list[str], verbs: frozenset[str]) -> list[list[str]]:
    """For each wording, its noun phrases, cut down to a noun or a compound of two.

    >>> arguments(["give the exact fare to the driver", "sit down"], frozenset())
    [['fare', 'driver'], []]
    """
    chunked = [list(_chunks(_TOKEN.findall(text))) for text in wordings]
    # The scenario's own steps show what is a noun: a word that stands alone where nouns stand.
    every = [chunk for chunks in chunked for chunk in chunks]
    nouns = Counter(
        singular(words[0]) for lead, words in every if lead in _BEFORE_NOUNS and not words[1:]
    )
    openers = Counter(words[0] for lead, words in every if not lead)
    subjects = {word for word in openers if nouns[singular(word)] >= openers[word]}
    nouns.update(
        singular(words[1])
        for lead, words in every
        if not lead and len(words) == 2 and words[0] not in subjects
    )

    def is_noun(word: str) -> bool:
        return singular(word) in nouns and not _ADVERB_OR_PARTICIPLE.search(word)

    def phrase(lead: str, words: list[str]) -> str:
        if not lead:
            words = words[:1] if words[0] in subjects else words[1:]  # "bus arrives", "pay fare"
        elif lead not in _BEFORE_NOUNS and words[0] in verbs:
            words = words[1:]
        known = [place for place, word in enumerate(words) if is_noun(word)]
        if not known:
            return words[-1] if lead in _DETERMINERS else ""
        last = known[-1]
        return " ".join(words[last - (last - 1 in known) : last + 1])

    found = ([phrase(lead, words) for lead, words in chunks] for chunks in chunked)
    return [list(dict.fromkeys(filter(None, phrases))) for phrases in found]


def content_words(wording: str) -> set[str]:
    chunks = _chunks(_TOKEN.findall(wording))
    return {singular(word) for _, words in chunks for word in words}


def _chunks(tokens: list[str]) -> Iterator[Chunk]:
    lead, words = "", []
    for token in [*tokens, "."]:
        if token[0].isalpha() and token not in _FUNCTION_WORDS:
            words.append(token)
            continue
        if words:
            yield lead, words
        lead, words = token, []
