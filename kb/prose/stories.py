"""A story as a sequence: its event clauses, in the order in which they happen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kb.english.sentences import time_order
from kb.errors import InputError
from kb.prose.parsing import (
    EARLIER,
    LATER,
    MAX_SENTENCE_CHARACTERS,
    SENTENCES_PER_BATCH,
    base_form,
    complements,
    event_verbs,
    governor,
    load_parser,
    opener,
    subject,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_COMPLEMENTS = frozenset("prt dobj dative prep agent acomp oprd attr advmod xcomp ccomp".split())
_ASIDES = frozenset("relcl advcl acl appos parataxis".split())
_TIME_WORDS = EARLIER | LATER | frozenset("then first next finally later afterwards now".split())


@dataclass(frozen=True)
class Clause:
    text: str
    sentence: int  # counted from 0
    verb_offset: int  # in characters, within the sentence


def story_clauses(sentences: list[str]) -> list[Clause]:
    """Return the clauses that tell a story's events, in the order in which those happen."""
    if (longest := max(map(len, sentences), default=0)) > MAX_SENTENCE_CHARACTERS:
        raise InputError(
            f"a sentence has {longest:,} characters. The limit is {MAX_SENTENCE_CHARACTERS:,}."
        )
    parsed = load_parser().pipe(sentences, batch_size=SENTENCES_PER_BATCH)
    told = [
        [Clause(_step(verb), number, verb.idx) for verb in _in_time_order(sentence)]
        for number, sentence in enumerate(parsed)
    ]
    return [clause for number in time_order(sentences) for clause in told[number]]


def _in_time_order(sentence: Doc) -> list[Token]:
    return sorted(event_verbs(sentence), key=_time_key)


def _time_key(verb: Token) -> list[tuple[int, int]]:
    """Return on which side of its governor each clause happens, from the root down."""
    path = [(0, 0)]
    while verb.dep_ != "ROOT":
        word, told_first = opener(verb), verb.i < governor(verb).i
        if word in LATER and told_first:
            side = 2  # "before I paid, I sat and counted": after the counting too
        elif told_first or (word in EARLIER and verb.dep_ != "conj"):
            side = -1
        else:
            side = 1
        path.append((side, verb.i))
        verb = governor(verb)
    return [(0, verb.i), *reversed(path)]


def _step(verb: Token) -> str:
    """Word a clause as a step: "pay the fare" for "I paid the fare", but "the bus arrived"."""
    tokens = [
        token
        for child in complements(verb)
        if child.dep_ in _COMPLEMENTS and child.lower_ not in _TIME_WORDS
        for token in _phrase(child)
    ]
    doer = subject(verb)
    passive = [child for child in verb.lefts if child.dep_ == "auxpass"]
    if doer is None or (doer.pos_ in ("PRON", "PROPN") and not passive):
        return f"{base_form(verb)} {_joined(tokens)}".strip()
    return _joined([*_phrase(doer), *passive, verb, *tokens])


def _phrase(head: Token) -> Iterator[Token]:
    """Yield the head and what depends on it, without the clauses inside."""
    aside = {
        token
        for inner in head.subtree
        if inner.dep_ in _ASIDES or (inner.dep_ == "prep" and inner.lower_ in _TIME_WORDS)
        for token in inner.subtree
    }
    return (token for token in head.subtree if token not in aside)


def _joined(tokens: list[Token]) -> str:
    """Join tokens with the spacing that they had, and a space where something was left out."""
    kept = {token.i for token in tokens}
    spaced = (token.text_with_ws if token.i + 1 in kept else f"{token.text} " for token in tokens)
    return "".join(spaced).strip(" ,;")
