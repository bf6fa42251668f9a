"""The dependency parser."""

from __future__ import annotations

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

from kb.english.words import lemma
from kb.errors import SetupError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Token

MODEL = "en_core_web_sm"
MAX_SENTENCE_CHARACTERS = 2_000
SENTENCES_PER_BATCH = 128


@cache
def load_parser() -> Language:
    try:
        import spacy
    except ImportError as error:
        raise SetupError(
            "Reading prose needs spaCy. Run: pip install 'scriptkb[prose]' && "
            f"python -m spacy download {MODEL}"
        ) from error
    try:
        return spacy.load(MODEL, exclude=["ner"])
    except OSError as error:
        raise SetupError(
            f"spaCy's English model is missing. Run: python -m spacy download {MODEL}"
        ) from error


def as_the_parser_spells(text: str) -> str:
    """Returns the text with straight apostrophes and composed accents. It misreads "we’ll"."""
    return unicodedata.normalize("NFC", text).replace("’", "'")


def base_form(verb: Token) -> str:
    """Returns a verb's base form, also where the parser takes "I drank" for the present tense."""
    is_infinitive = verb.tag_ == "VB" and any(child.dep_ == "aux" for child in verb.lefts)
    unchanged = verb.lemma_.lower() == verb.lower_
    return lemma(verb.lower_) if unchanged and not is_infinitive else verb.lemma_.lower()
