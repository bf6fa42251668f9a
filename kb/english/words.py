"""The base forms of words."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from kb.english.dictionary import base_form
from kb.english.wording import WORD, wording

# Words that open a step or follow "and", and are not its verb.
NO_VERBS = frozenset(
    """
    a an the my our his her their your some any all other it them me him us myself this that these
    those there if when once after before while as until so then and or but using up down off out
    on in back to for into with at from of by
    """.split()
)
# Past forms that the dictionary takes for words of their own.
_HOMOGRAPHS = {
    "left": "leave",
    "felt": "feel",
    "found": "find",
    "thought": "think",
    "rose": "rise",
    "bit": "bite",
    "ground": "grind",
    "wound": "wind",
    "rewound": "rewind",
    "bent": "bend",
    "shook": "shake",
    "dove": "dive",
}


_ARCHAIC_ENDING = re.compile(r"(?<=\w(?:\w[xy]|nk))e$")  # it also has "mixe" and "thanke"


@lru_cache(50_000)
def lemma(word: str) -> str:
    """Return the base form of a lower-case word. One that may be a verb is taken for a verb."""
    return _HOMOGRAPHS.get(word) or _ARCHAIC_ENDING.sub("", base_form(word).lower())


def lemmas(text: str) -> list[str]:
    """Return the base form of each word of a text."""
    return [lemma(word) for word in WORD.findall(wording(text))]


def singular(noun: str) -> str:
    """Return a noun's singular. Unlike `lemma` it leaves "saw" and "washing" as they are."""
    return lemma(noun) if noun.endswith("s") else noun


def is_verb(word: str) -> bool:
    """Say whether a lower-case word is the base form of a verb, though it may be a noun too."""
    forms = f"{word}ing", f"{word[:-1]}ing", f"{word}{word[-1:]}ing", f"{word}ed", f"{word}d"
    return word not in NO_VERBS and any(lemma(form) == word for form in forms)


def leading_verbs(wordings: Iterable[str]) -> frozenset[str]:
    """Return the words that open several different steps. In a step list, those are the verbs."""
    openers = Counter(text.split()[0] for text in set(wordings))
    return frozenset(word for word, count in openers.items() if count > 1) - NO_VERBS


def as_imperative(phrase: str, verbs: frozenset[str]) -> str:
    """Return the phrase as a step list would have it, if it opens with a form of a known verb.

    >>> as_imperative("sitting down", frozenset({"sit"}))
    'sit down'
    """
    word, space, rest = phrase.partition(" ")
    if word in NO_VERBS:
        return phrase
    # The dictionary has many forms in "-ing" as nouns.
    if (stem := word.removesuffix("ing")) != word:
        forms = [stem + "e", stem, stem[:-1]]
    else:
        forms = [] if word in verbs else [lemma(word)]
    return next((form for form in forms if form in verbs), word) + space + rest
