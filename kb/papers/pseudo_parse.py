"""The shallow parse of Regneri, Koller and Pinkal (2010, section 5.2)."""

import re
from dataclasses import dataclass
from typing import Protocol

from kb.papers.wordnet import NOUN, VERB, PartOfSpeech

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
    def lemma(self, word: str, part: PartOfSpeech) -> str | None:
        """The word's base form, or None if it can't be that part of speech."""


@dataclass(frozen=True)
class PseudoParse:
    """Lemmas. `heads` leaves out each noun that modifies the next: "maker" for "coffee maker"."""

    predicate: str | None
    particle: str | None
    subject: str | None
    objects: tuple[str, ...]
    heads: tuple[str, ...]


def words(wording: str) -> list[str]:
    return [word.removesuffix("'s") for word in _WORD.findall(wording)]


def pseudo_parse(wording: str, lexicon: Lexicon) -> PseudoParse:
    """The first potential verb, the noun before it, and all potential nouns after it.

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
