"""A story's sentences as clauses that are worded like steps."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from kb.text.wording import wording


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_MOST_WORDS = 40
_TOKEN = re.compile(
    r"n't|[^\W_]+?(?=n't)|'(?:s|d|m|ll|ve|re)\b|[^\W_]+(?:[-.:][^\W_]+)*|[,;:().!?—]"
)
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
_NO_VERBS = _AFTER_VERBS | _words("this that these those there with at from of by or")
_POSSESSIVES = _words("my our his their")

# Past forms that the dictionary takes for words of their own.
_HOMOGRAPHS = {
    "left": "leave",
    "felt": "feel",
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


@dataclass(frozen=True)
class Clause:
    text: str  # in the imperative, where its subject is a pronoun
    negated: bool
    unreal: bool  # wished for, still to come, or a condition
    link: str  # the word that subordinates it, such as "after"

    @property
    def is_state(self) -> bool:
        """True of "the bus was late"."""
        return any(lemma(word) == "be" for word in self.text.split()[:5])


def clauses(sentence: str) -> list[Clause]:
    """In the order in which they happen, as far as "before" and "after" tell it.

    >>> [c.text for c in clauses("I sat down after I had paid my fare.")]
    ['pay your fare', 'sit down']
    """
    found: list[Clause] = []
    for piece in _pieces(_TOKEN.findall(wording(sentence))):
        if clause := _as_step(piece):
            shares_negation = piece[0] in ("or", "nor") and bool(found) and found[-1].negated
            found.append(replace(clause, negated=True) if shares_negation else clause)
    if len(found) > 1:
        if found[-1].link in ("after", "once"):
            found[-2:] = found[:-3:-1]
        elif found[0].link == "before":
            found[:2] = found[1::-1]
    return found


@lru_cache(50_000)
def lemma(word: str) -> str:
    from simplemma import lemmatize

    return _HOMOGRAPHS.get(word) or _ARCHAIC_ENDING.sub("", lemmatize(word, "en").lower())


def is_verb(word: str) -> bool:
    """Tells whether a lower-case word is the base form of a verb, though it may be a noun too."""
    forms = f"{word}ing", f"{word[:-1]}ing", f"{word}{word[-1:]}ing", f"{word}ed", f"{word}d"
    return word not in _NO_VERBS and any(lemma(form) == word for form in forms)


def _pieces(tokens: list[str]) -> list[list[str]]:
    """Cut at each joint that a clause follows: not in "salt and pepper"."""
    pieces: list[list[str]] = [[]]
    for at, token in enumerate(tokens):
        if token in _JOINTS or token in _SUBORDINATORS:
            cut = _opens_clause(tokens[at + 1 : at + 6])
        else:  # "when the bus came I got on"
            cut = token in _SUBJECTS and len(pieces[-1]) > 2 and pieces[-1][0] in _SUBORDINATORS
        if cut and not all(map(_is_preamble, pieces[-1][-8:])):
            pieces.append([])
        if token[-1].isalnum():
            pieces[-1].append(token)
    return pieces


def _is_preamble(word: str) -> bool:
    return word in _SUBJECTS or word in _JOINTS or word in _SUBORDINATORS or _is_adverb(word)


def _opens_clause(ahead: list[str]) -> bool:
    first, second, *rest = [word for word in ahead if not _is_adverb(word)] + ["", ""]
    if first in _SUBJECTS or first == "it" or first in _AUXILIARIES or first in _NEGATIONS:
        return True
    if not first or first in _JOINTS or first in _SUBORDINATORS:
        return False
    if first in _NO_VERBS:  # "and the bus arrived"
        return any(map(_is_inflected_verb, [second, *rest[:1]]))
    return _is_inflected_verb(first) or second in _AFTER_VERBS


def _is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and len(word) > 5 and word[-3] not in "pi")


def _is_inflected_verb(word: str) -> bool:
    if word in _AUXILIARIES:
        return True
    return word.isalpha() and word not in _NO_VERBS and word[-1] != "s" and lemma(word) != word


def _as_step(words: list[str]) -> Clause | None:
    """Strip all that stands before the main verb, and put that verb in its base form."""
    negated, unreal, link, at = False, False, "", 0
    subject = next((n for n, word in enumerate(words[:6]) if word in _SUBJECTS), 0)
    if any(map(_is_inflected_verb, words[:subject])):
        subject = 0
    while at < len(words) - 1:
        word, following = words[at : at + 2]
        unreal |= word in _CONDITIONALS
        if word in _SUBORDINATORS:
            link, negated = word, negated or word == "without"
        elif word in _NEGATIONS and following != "only":
            negated = not negated
        elif following == "to" and lemma(word) in _REFUSALS | _WISHES | _CARRIERS:
            negated ^= lemma(word) in _REFUSALS
            unreal |= lemma(word) in _WISHES
            at += 1
        elif word in _AUXILIARIES and at >= subject:
            if following in _AFTER_VERBS and lemma(word) in ("have", "do"):  # a main verb
                break
        elif at >= subject and not _is_preamble(word):
            break
        at += 1
    if not (rest := words[at : at + _MOST_WORDS]) or _is_preamble(rest[0]):
        return None
    if _is_inflected_verb(rest[0]) or _SUBJECTS.intersection(words[:at]):
        rest[0] = lemma(rest[0])
    if not _SUBJECTS.intersection(words[:at]):  # the subject is still there
        negated ^= not _NEGATIONS.isdisjoint(rest[1:5])
    negated |= "no" in rest[:2]
    text = " ".join("your" if word in _POSSESSIVES else word for word in rest)
    return Clause(text.replace(" '", "'").replace(" n't", "n't"), negated, unreal, link)
