"""The forms in which steps are compared. The stored text is never changed."""

import re
import unicodedata
from functools import lru_cache

from kb.errors import InputError

WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_FILLER = re.compile(r"\b(?:(?:the|an?|your|my|our|their|his|her|some) (?=\S)|again\b|once more\b)")


def wording(text: str) -> str:
    """Lower case, single spaces and no final stop.

    >>> wording("  Open  the door .")
    'open the door'
    """
    return cased_wording(text).lower()


def cased_wording(text: str) -> str:
    """Return a text's wording with its capitals kept."""
    plain = " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").split())
    return plain.rstrip(" .!,;") or plain


@lru_cache(1 << 14)
def without_fillers(wording: str) -> str:
    """A wording without the words that never make it another event.

    >>> without_fillers("rinse your hair again")
    'rinse hair'
    """
    return " ".join(_FILLER.sub("", wording).split()) or wording


def check_text(text: str, what: str, most_characters: int) -> None:
    """Refuse a text that is blank, too long, or not valid Unicode."""
    if not text.strip():
        raise InputError(f"{what} is empty.")
    if len(text) > most_characters:
        raise InputError(f"{what} has {len(text):,} characters. The limit is {most_characters:,}.")
    if not text.isascii() and _SURROGATE.search(text):
        raise InputError(f"{what} is not valid Unicode.")
