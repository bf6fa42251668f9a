"""Whether some steps are in English. In doubt they are."""

import re
import unicodedata
from collections.abc import Iterable

from kb.english.dictionary import is_english

_WORD = re.compile(
    # No part of a path or a code, and in Latin letters nothing so short that any language has it.
    r"(?<![\w./\\-])(?:[^\W\d_]{3,}|[^\W\0-\u024f]+)(?![\w/\\-])"
)
_MOST_WORDS = 200
_ENGLISH_SHARE = 0.6
_FOREIGN_SHARE = 0.6
_LEAST_FOREIGN_WORDS = 3
# Where simplemma names a language otherwise than py3langid.
_DICTIONARIES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}


def is_foreign(steps: Iterable[str]) -> bool:
    """Say whether steps are clearly in another language than English.

    Jargon and codes are in no dictionary, so a lack of English words is not enough: one other
    language must have most of the words that English lacks.

    >>> is_foreign(["den Motor einschalten", "die Bremse lösen", "losfahren"])
    True
    """
    words = _first_words(steps)
    others = [word for word in words if not is_english(word)]
    if len(words) - len(others) >= _ENGLISH_SHARE * len(words):
        return False
    if sum(not _is_latin(word) for word in others) > max(1, len(others) / 2):
        return True
    return len(others) >= _LEAST_FOREIGN_WORDS and _are_of_one_language(others)


def _are_of_one_language(words: list[str]) -> bool:
    """Letters name the likeliest languages, even for gibberish. A dictionary must bear that out."""
    from py3langid import rank
    from simplemma import is_known
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    likeliest = [_DICTIONARIES.get(code, code) for code, _ in rank(" ".join(words))[:3]]
    return any(
        sum(is_known(word, code, low_memory=True) for word in words) >= _FOREIGN_SHARE * len(words)
        for code in likeliest
        if code in SUPPORTED_LANGUAGES
    )


def _first_words(steps: Iterable[str]) -> list[str]:
    words: dict[str, None] = {}
    for step in steps:
        words.update(dict.fromkeys(_WORD.findall(step.lower())))
        if len(words) >= _MOST_WORDS:
            break
    return list(words)


def _is_latin(word: str) -> bool:
    return unicodedata.name(word[0], "").startswith("LATIN")
