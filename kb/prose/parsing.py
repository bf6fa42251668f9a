"""The dependency parser."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from kb.errors import SetupError

if TYPE_CHECKING:
    from spacy.language import Language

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
