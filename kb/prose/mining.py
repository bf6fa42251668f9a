"""Happens-before pairs by rules over dependency parses (Modi and Titov 2014, section 3.2)."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from kb.english.sentences import sentences
from kb.prose.parsing import (
    EARLIER,
    LATER,
    MAX_SENTENCE_CHARACTERS,
    SENTENCES_PER_BATCH,
    as_the_parser_spells,
    base_form,
    carrier,
    complements,
    governor,
    is_action,
    load_parser,
    opener,
    subject,
)
from kb.results.reports import EventFrame, MinedPair

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

# "Then" only counts inside a sentence, so that both events are at hand.
_CUE = re.compile(r"\b(?:after|before|once)\b|(?:\band|,) then\b", re.IGNORECASE)
_NEVER_SHOWN = EARLIER | LATER | {"then"}


def mine(passages: Iterable[tuple[str, str]]) -> Iterator[MinedPair]:
    """Yield the pairs in passages, each given as (text, source).

    Only sentences with a cue word are parsed, a batch at a time.
    """
    parser = load_parser()
    cued = (
        (sentence, source)
        for text, source in passages
        for sentence in sentences(as_the_parser_spells(text))
        if len(sentence) <= MAX_SENTENCE_CHARACTERS and _CUE.search(sentence)
    )
    for parsed, source in parser.pipe(cued, as_tuples=True, batch_size=SENTENCES_PER_BATCH):
        for earlier, later, rule in happens_before(parsed):
            (first, first_frame), (second, second_frame) = _event(earlier), _event(later)
            if first != second:
                yield MinedPair(
                    first=first,
                    second=second,
                    first_frame=first_frame,
                    second_frame=second_frame,
                    rule=rule,
                    sentence=parsed.text,
                    source=source,
                )


def happens_before(sentence: Doc) -> Iterator[tuple[Token, Token, str]]:
    """Yield the earlier verb, the later verb, and the cue that orders them.

    The events need not have happened: "you should wash before you eat" tells an order too.
    """
    events = {carrier(verb): verb for verb in sentence if is_action(verb)}
    for clause, verb in events.items():
        if (other := events.get(governor(clause))) is None or other == verb:
            continue
        cue = opener(clause) if clause.dep_ in ("advcl", "pcomp") else ""
        if cue == "before":
            yield other, verb, cue
        elif cue == "after" or (cue == "once" and clause.left_edge.lower_ == "once"):
            yield verb, other, cue
        elif clause.dep_ == "conj" and any(child.lower_ == "then" for child in clause.lefts):
            yield other, verb, "then"


def _event(verb: Token) -> tuple[str, EventFrame]:
    """Return an event as the lemmas of its verb and nouns, in a text and in a frame.

    Tense, articles, pronouns, names and adverbs are left out, and a shared subject stands in both
    events: each would betray the cue, or which event was told first.
    """
    doer = _noun(subject(verb))
    rest: list[list[str]] = []
    for child in complements(verb):
        if child.dep_ == "prt":
            rest.insert(0, [child.lower_])
        elif child.dep_ in ("acomp", "oprd"):
            rest.append([child.lower_])
        elif child.dep_ == "dobj":
            rest.append(_noun(child))
        elif child.dep_ in ("prep", "dative") and child.lower_ not in _NEVER_SHOWN:
            noun = _noun(next((c for c in child.rights if c.dep_ == "pobj"), None))
            rest.append(noun and [child.lower_, *noun])
    lemma = base_form(verb)
    words = (word for part in (doer, [lemma], *rest) for word in part if word not in _NEVER_SHOWN)
    heads = sorted({part[-1] for part in (doer, *rest) if part} - _NEVER_SHOWN)
    return " ".join(words), EventFrame(verb=lemma, arguments=heads)


def _noun(head: Token | None) -> list[str]:
    if head is None or head.pos_ != "NOUN":
        return []
    compound = [child for child in head.lefts if child.dep_ == "compound"]
    return [token.lemma_.lower() for token in (*compound, head)]
