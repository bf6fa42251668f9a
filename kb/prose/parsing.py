"""Parsing a sentence: which of its verbs tell an event, and how their clauses hang together."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from kb.english.words import lemma
from kb.errors import SetupError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token


MODEL = "en_core_web_sm"
MAX_SENTENCE_CHARACTERS = 2_000
SENTENCES_PER_BATCH = 128


@cache
def load_parser() -> Language:
    """Return spaCy's English parser, or raise an error that says how to install it."""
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
    """Return the text with straight apostrophes and composed accents. spaCy misreads "we’ll"."""
    return unicodedata.normalize("NFC", text).replace("’", "'")


def base_form(verb: Token) -> str:
    """Return a verb's base form, also where the parser takes "I drank" for the present tense."""
    is_infinitive = verb.tag_ == "VB" and any(child.dep_ == "aux" for child in verb.lefts)
    unchanged = verb.lemma_.lower() == verb.lower_
    return lemma(verb.lower_) if unchanged and not is_infinitive else verb.lemma_.lower()


# Words that open a clause, by when it happens in relation to the clause that it hangs on.
EARLIER = frozenset("after once when upon".split())
LATER = frozenset("before until till".split())
_MEANWHILE = frozenset("as while".split())

_STATES = frozenset(
    "be have seem appear want need like love hate enjoy prefer wish hope know think believe feel "
    "mean suppose guess understand remember forget own belong contain consist cost tend matter "
    "plan intend expect live depend wonder realize mind".split()
)
# With these, the event is the verb that follows: "started to pay", "had to wait".
_CARRIERS = frozenset("begin start proceed continue finish manage have decide keep".split())
_SUBJECTS = ("nsubj", "nsubjpass")
_NOTHING = frozenset("no nobody nothing none".split())
_QUOTES = frozenset('"“”')


def event_verbs(sentence: Doc) -> Iterator[Token]:
    """Yield the verbs that happen: not states, denials, conditions, questions or speech."""
    first_mark = next((token for token in sentence[1:] if token.text in _QUOTES), None)
    # A mark that clings to the word before it closes speech that began earlier.
    quoted = first_mark is not None and not first_mark.nbor(-1).whitespace_
    for token in sentence:
        if token.text in _QUOTES:
            quoted = token.i == 0 or not quoted
        elif not quoted and is_action(token) and _is_asserted(token):
            yield token


def opener(verb: Token) -> str:
    """Return the word that subordinates the verb's clause: "after" in "after paying"."""
    if verb.dep_ == "pcomp":
        return verb.head.lower_
    for child in verb.lefts:
        if child.dep_ == "mark" or (child.dep_ == "advmod" and child.lower_ in EARLIER):
            return child.lower_
    return ""


def governor(verb: Token) -> Token:
    """Return the word that the verb's clause hangs on, past a preposition."""
    return verb.head.head if verb.dep_ == "pcomp" else verb.head


def carrier(verb: Token) -> Token:
    """Return the verb that stands for this one in the sentence: "started" in "started to pay"."""
    while verb.dep_ == "xcomp" and verb.head.lemma_ in _CARRIERS:
        verb = verb.head
    return verb


def subject(verb: Token) -> Token | None:
    """Return the verb's own subject, or the one that it shares with the clause that it hangs on."""
    while not (own := _own_subject(verb)) and governor(verb) != verb:
        verb = governor(verb)
    return own


def complements(verb: Token) -> list[Token]:
    """Return what follows the verb, with the object that it shares in "wash and dry the dishes"."""
    own = list(verb.rights)
    if [child.dep_ for child in own[:2]] == ["cc", "conj"] and own[1].i == verb.i + 2:
        return [child for child in own[1].rights if child.dep_ == "dobj"]
    return own


def _own_subject(verb: Token) -> Token | None:
    return next((child for child in verb.children if child.dep_ in _SUBJECTS), None)


def is_action(verb: Token) -> bool:
    """Say whether this is a verb of something happening, with no "not" or "nobody" to deny it."""
    if verb.pos_ != "VERB" or _is_denied(verb) or _is_denied(carrier(verb)):
        return False
    if verb.lemma_ in _CARRIERS and any(child.dep_ == "xcomp" for child in verb.children):
        return False
    return verb.lemma_.lower() not in _STATES and verb.lemma_.replace("-", "").isalpha()


def _is_asserted(verb: Token) -> bool:
    """Say whether every link from the verb's clause up to the root keeps it a fact."""
    if verb.sent[-1].text == "?":
        return False
    shares_mood = True
    while True:
        if shares_mood and (_is_denied(verb) or _has_modal(verb)):
            return False
        if verb.dep_ == "ROOT":
            return True
        if not _link_asserts(verb):
            return False
        # "I could wash and dry it", but not "I couldn't find it and left".
        coordinated = verb.dep_ == "conj" and verb.tag_ == "VB" and not _own_subject(verb)
        shares_mood = coordinated or verb.dep_ == "xcomp"
        verb = governor(verb)


def _is_denied(verb: Token) -> bool:
    return any(
        child.dep_ == "neg"
        or (child.dep_ in (*_SUBJECTS, "dobj") and child.left_edge.lower_ in _NOTHING)
        for child in verb.children
    )


def _has_modal(verb: Token) -> bool:
    return any(
        child.tag_ == "MD" and child.lemma_ not in ("will", "'ll") for child in verb.children
    )


def _link_asserts(verb: Token) -> bool:
    word = opener(verb)
    match verb.dep_:
        case "conj":
            return word in ("", "so") or word in EARLIER
        case "xcomp":
            return verb.head.lemma_ in _CARRIERS
        case "pcomp":
            return word in EARLIER | LATER
        case "advcl":
            purpose = any(child.tag_ == "TO" for child in verb.lefts)
            return word in EARLIER | LATER | _MEANWHILE or not (word or purpose)
        case "ccomp" | "dep" | "parataxis":  # the parser's labels for clauses joined by a comma
            return (verb.dep_ != "ccomp" or verb.i < verb.head.i) and not word
    return False
