"""Clauses: where a step or sentence tells its next event, and how a step list would word it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile, takewhile

from kb.english.negation import is_negated
from kb.english.wording import wording
from kb.english.words import NO_VERBS, lemma


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_MOST_WORDS = 40
_MOST_PARTS = 6
_TOKEN = re.compile(
    r"n't|[^\W_]+?(?=n't)|'(?:s|d|m|ll|ve|re)\b|"
    r"(?:(?<!\S)[-+−–$€.](?=\d)|°)?[^\W_]+(?:(?:[-.:°]|(?<=\d)[,/⁄–](?=\d))[^\W_]+)*|[,;:().!?—]"
)
_ANY_STEP_JOINT = re.compile(r"[,;.]|and |then")
_STEP_JOINTS = _words(", ; . and then")
_SUBJECTS = _words("i we he she they you")
_SUBORDINATORS = _words(
    "after before when once while until as since because if although so where without"
)
_JOINTS = _words(", ; : ( ) . ! ? — and or nor but then which")
_ADVERBS = _words(
    "first next finally now also just always usually often still even soon later afterwards "
    "eventually lastly both all already really again then instead"
)
_AUXILIARIES = _words(
    "have has had 've 'd 'm 're 's 'll am is are was were be been do does did will wo would can "
    "ca could should must"
)
_NEGATIONS = _words("not n't never cannot didnt dont")
_REFUSALS = _words("forget refuse fail neglect unable")
_CONDITIONALS = _words("if will 'll might should")
_WISHES = _words("want plan hope intend wish")
_CARRIERS = _words("begin start proceed manage able have need decide like try ready time")
_AFTER_VERBS = _words(
    "the a an my our his her their your some it them me him us myself up down off out on in back "
    "to for into"
)
_POSSESSIVES = _words("my our his their")


@dataclass(frozen=True)
class Clause:
    text: str  # in the imperative, where its subject is a pronoun
    negated: bool
    unreal: bool  # wished for, still to come, or a condition
    link: str  # the word that subordinates it, such as "after"


def split_step(wording: str, verbs: frozenset[str]) -> list[str]:
    """Return the parts of a step that tells several events, given its scenario's verbs.

    >>> split_step("add salt and pepper and stir well", frozenset({"add", "stir"}))
    ['add salt and pepper', 'stir well']
    """
    if not _ANY_STEP_JOINT.search(wording):  # most steps, and far quicker to see
        return [wording]
    return _split(wording, partial(_starts_part, verbs), _MOST_PARTS)


def clauses(sentence: str) -> list[Clause]:
    """Return a sentence's clauses, in the order that "before" and "after" give them.

    >>> [c.text for c in clauses("I sat down after I had paid my fare.")]
    ['pay your fare', 'sit down']
    """
    found: list[Clause] = []
    for piece in _split(wording(sentence), _starts_clause):
        if clause := _as_step(piece):
            shares_negation = piece.startswith("or ") and bool(found) and found[-1].negated
            found.append(replace(clause, negated=True) if shares_negation else clause)
    if len(found) > 1:
        if found[-1].link in ("after", "once"):
            found[-2:] = found[:-3:-1]
        elif found[0].link == "before":
            found[:2] = found[1::-1]
    return found


def _split(
    text: str, starts: Callable[[list[str], list[str]], bool], most: int | None = None
) -> list[str]:
    """Cut before each token that `starts` accepts, given the piece so far and the tokens ahead.

    The punctuation, "and" and "then" that join two pieces belong to neither.
    """
    found = list(_TOKEN.finditer(text))
    tokens = [token[0] for token in found]
    pieces: list[str] = []
    first, start, at = 0, 0, 1
    while at < len(tokens) and len(pieces) + 1 != most:
        after = next((n for n in range(at, len(tokens)) if tokens[n] not in _STEP_JOINTS), None)
        if after is None:
            break
        if starts(tokens[first:at], tokens[at : after + 6]):
            pieces.append(text[start : found[at].start()].strip())
            first, start = after, found[after - 1].end() if after > at else found[at].start()
            at = after
        at = max(at + 1, after)
    return [*pieces, text[start:].strip()]


def _starts_part(verbs: frozenset[str], piece: list[str], ahead: list[str]) -> bool:
    """In a step, only "then" or a known verb starts an event. A condition stays with its step."""
    joint = list(takewhile(_STEP_JOINTS.__contains__, ahead))
    if not joint or is_negated(" ".join(piece)):
        return False
    if "then" in joint:
        return piece[0] not in ("if", "when", "once")
    if piece[0] in NO_VERBS and joint == [","]:  # "when the bus stops, get off"
        return False
    return ahead[len(joint)] in verbs and len(piece) > 1  # "wash and dry the dishes" is one


def _starts_clause(piece: list[str], ahead: list[str]) -> bool:
    """In a story, any joint does if a subject or a verb follows it: not in "salt and pepper"."""
    words = [token for token in piece if token[-1].isalnum()]
    if all(map(_is_preamble, words[-8:])):
        return False
    if ahead[0] not in _JOINTS and ahead[0] not in _SUBORDINATORS:  # "when the bus came I got on"
        return ahead[0] in _SUBJECTS and len(words) > 2 and words[0] in _SUBORDINATORS
    following = dropwhile(_STEP_JOINTS.__contains__, ahead[1:])
    first, second, *rest = [word for word in following if not _is_adverb(word)] + ["", ""]
    if first in _SUBJECTS or first == "it" or first in _AUXILIARIES or first in _NEGATIONS:
        return True
    if not first or first in _JOINTS or first in _SUBORDINATORS:
        return False
    if first in NO_VERBS:  # "and the bus arrived"
        return any(map(_is_inflected_verb, [second, *rest[:1]]))
    return _is_inflected_verb(first) or second in _AFTER_VERBS


def _as_step(piece: str) -> Clause | None:
    """Strip all that stands before the main verb, and put that verb in its base form."""
    words = [token for token in _TOKEN.findall(piece) if token[-1].isalnum()]
    unreal, link, at = False, "", 0
    subject = next((n for n, word in enumerate(words[:6]) if word in _SUBJECTS), 0)
    if any(map(_is_inflected_verb, words[:subject])):
        subject = 0
    while at < len(words) - 1:
        word, following = words[at : at + 2]
        unreal |= word in _CONDITIONALS
        if word in _SUBORDINATORS:
            link = word
        elif following == "to" and lemma(word) in _REFUSALS | _WISHES | _CARRIERS:
            unreal |= lemma(word) in _WISHES
            at += 1
        elif word in _AUXILIARIES and at >= subject:
            if following in _AFTER_VERBS and lemma(word) in ("have", "do"):  # a main verb
                break
        elif at >= subject and not _is_preamble(word) and word not in _NEGATIONS:
            break
        at += 1
    if not (rest := words[at : at + _MOST_WORDS]) or _is_preamble(rest[0]):
        return None
    if _is_inflected_verb(rest[0]) or _SUBJECTS.intersection(words[:at]):
        rest[0] = lemma(rest[0])
    main = dropwhile(_SUBORDINATORS.__contains__, words[subject:])
    negated = is_negated(_joined(main)) or link == "without" or "no" in rest[:2]
    text = _joined("your" if word in _POSSESSIVES else word for word in rest)
    return Clause(text, negated, unreal, link)


def _joined(words: Iterable[str]) -> str:
    return " ".join(words).replace(" '", "'").replace(" n't", "n't")


def _is_preamble(word: str) -> bool:
    return word in _SUBJECTS or word in _JOINTS or word in _SUBORDINATORS or _is_adverb(word)


def _is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and len(word) > 5 and word[-3] not in "pi")


def _is_inflected_verb(word: str) -> bool:
    if word in _AUXILIARIES:
        return True
    return word.isalpha() and word not in NO_VERBS and word[-1] != "s" and lemma(word) != word
