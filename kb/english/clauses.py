"""Clauses: where a step or sentence tells its next event, and how a step list would word it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile, pairwise, takewhile

from kb.english.negation import is_negated
from kb.english.wording import wording
from kb.english.words import NO_VERBS, is_verb, lemma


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
_FUTURE = _words("will 'll")
_CONDITIONALS = _FUTURE | _words("if unless may might should")
# "You should pay" is a step, as "pay" is, and "it will beep" says how a thing works.
_NO_PLANS = {"you": _FUTURE | {"should"}, **dict.fromkeys(("it", "this", "there"), _FUTURE)}
_HABITS = _words("usually always often sometimes typically normally generally whenever")
_PRESENT = _words("have has 've 'm 're 's am is are be do does will wo can ca must 'll")
_MOST_PAST = 1 / 3  # of the sentences of a text that tells a habit
_MODALS = _words("would 'd could")  # alone, these also tell a habit or a feat
_NEAR_MISSES = _words("almost nearly")
_WISHES = _words(
    "want plan hope intend wish mean suppose expect aim promise offer pretend attempt try about"
)
_MUSINGS = _words("consider contemplate imagine wish hope pretend")  # these need no "to"
_CARRIERS = _words(
    "begin start proceed continue manage able have need decide choose remember like prefer ready "
    "time"
)
# Idioms, in the plainer words that the rules below know.
_IDIOMS = {
    "without": r"instead of|rather than",
    "failed to": r"(?:decided|chose|opted) against|yet to|(?:was|were|am|is|are) too \w+ to",
    "planned to": r"(?:my|our|his|her|their|the) (?:plan|idea|intention) (?:was|is) to",
    "managed to": r"(?:makes?|made|making|be) sure to",
}
_IDIOM = re.compile(rf"\b(?:{'|'.join(f'({idiom})' for idiom in _IDIOMS.values())})\b")
_AFTER_VERBS = _words(
    "the a an my our his her their your some it them me him us myself up down off out on in back "
    "to for into"
)
_POSSESSIVES = _words("my our his their")


@dataclass(frozen=True)
class Clause:
    text: str  # in the imperative, where its subject is a pronoun
    negated: bool
    unreal: bool  # not said to have happened: a wish, plan, attempt, near miss or condition
    link: str  # the word that subordinates it, such as "after"


def split_step(wording: str, verbs: frozenset[str]) -> list[str]:
    """Return the parts of a step that tells several events, given its scenario's verbs.

    >>> split_step("add salt and pepper and stir well", frozenset({"add", "stir"}))
    ['add salt and pepper', 'stir well']
    """
    if not _ANY_STEP_JOINT.search(wording):  # most steps, and far quicker to see
        return [wording]
    return _split(wording, partial(_starts_part, verbs), _MOST_PARTS)


def tells_a_habit(sentences: list[str]) -> bool:
    """Say whether a text tells how things usually go, and not what happened once."""
    told = [_TOKEN.findall(wording(sentence)) for sentence in sentences]
    if all(map(_HABITS.isdisjoint, told)):
        return False
    verbs = (next((w for w in words[:4] if _is_inflected_verb(w)), "be") for words in told)
    past = sum(verb not in _PRESENT and not verb.endswith("ing") for verb in verbs)
    return past <= _MOST_PAST * len(told)


def clauses(sentence: str, is_habit: bool = False) -> list[Clause]:
    """Return a sentence's clauses, in the order that "before" and "after" give them.

    In a habit, "I will pay" says what is done each time, and is no plan.

    >>> [c.text for c in clauses("I sat down after I had paid my fare.")]
    ['pay your fare', 'sit down']
    """
    found: list[Clause] = []
    plain = _IDIOM.sub(lambda idiom: list(_IDIOMS)[(idiom.lastindex or 0) - 1], wording(sentence))
    for piece in _split(plain, _starts_clause):
        if clause := _as_step(piece, is_habit):
            found.append(_continuing(found[-1], clause, piece) if found else clause)
    if len(found) > 1:
        if found[-1].link in ("after", "once"):
            found[-2:] = found[:-3:-1]
        elif found[0].link == "before":
            found[:2] = found[1::-1]
    return found


def _continuing(earlier: Clause, clause: Clause, piece: str) -> Clause:
    """One denial covers "didn't pay or sit", and one wish "wanted to pay and sit"."""
    opening = _TOKEN.findall(piece.removeprefix("or "))[:2]
    is_bare = opening == clause.text.split()[:2] and _is_bare_verb(opening)
    return replace(
        clause,
        negated=clause.negated or (earlier.negated and piece.startswith("or ")),
        unreal=clause.unreal or (earlier.unreal and is_bare and earlier.link != "if"),
    )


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


def _as_step(piece: str, is_habit: bool) -> Clause | None:
    """Strip all that stands before the main verb, and put that verb in its base form."""
    words = [token for token in _TOKEN.findall(piece) if token[-1].isalnum()]
    link, at = "", 0
    subject = next((n for n, word in enumerate(words[:6]) if word in _SUBJECTS), 0)
    if any(map(_is_inflected_verb, words[:subject])):
        subject = 0
    if _opens_with_name(words):
        subject = 1
    while at < len(words) - 1:
        word, following = words[at : at + 2]
        if word in _SUBORDINATORS:
            link = word
        elif _leads_to_verb(words[at:]):
            at += 1
        elif _is_near_miss(words[at:], 1) or word in _CONDITIONALS or _is_musing(word, following):
            pass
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
    main = list(dropwhile(_SUBORDINATORS.__contains__, words[subject:]))
    negated = is_negated(_joined(main)) or link == "without" or "no" in rest[:2]
    usual = _NO_PLANS.get(words[subject], _FUTURE if is_habit else frozenset())
    unreal = _is_unreal(["do" if word in usual else word for word in words], subject)
    if is_negated(_joined(w for w in main if w not in _NEAR_MISSES)) and _is_near_miss(main):
        negated = unreal = False  # "I almost forgot to pay"
    text = _joined("your" if word in _POSSESSIVES else word for word in rest)
    return Clause(text, negated, unreal, link)


def _is_unreal(words: list[str], subject: int) -> bool:
    """Say whether the words that lead up to a clause's main verb leave it undone."""
    if words[:2] in (["if", "so"], ["if", "not"]):  # the condition ends there
        return False
    if not _CONDITIONALS.isdisjoint(words[:subject]):
        return True
    if not subject and words[0] not in _SUBJECTS:  # "the driver wanted to leave"
        subject = next((n for n, word in enumerate(words[:4]) if _opens_verb(words[n:])), 0)
    for at in range(subject, min(len(words) - 1, _MOST_WORDS)):
        word, following = words[at : at + 2]
        if word in _CONDITIONALS or _is_near_miss(words[at:], 1) or _is_musing(word, following):
            return True
        if word in _MODALS and following in ("have", "'ve", "like", "love", "rather"):
            return words[at + 1 : at + 3] != ["have", "to"]
        if _leads_to_verb(words[at:]):
            if lemma(word) not in _REFUSALS | _CARRIERS:
                return True
        elif not (_is_preamble(word) or word in _AUXILIARIES | _NEGATIONS or word == "to"):
            break
    return False


def _opens_with_name(words: list[str]) -> bool:
    """Say whether a clause is like "Ana never paid", whose denial the name would hide."""
    if len(words) < 3 or _is_preamble(words[0]) or is_negated(_joined(words)):
        return False
    return (words[1] == "never" or _is_inflected_verb(words[1])) and is_negated(_joined(words[1:]))


def _is_bare_verb(words: list[str]) -> bool:
    """Say whether two words open like "sit down" or "pay", with a verb in its base form."""
    if not words or words[0] in NO_VERBS or any(map(_is_inflected_verb, words)):
        return False
    return is_verb(words[0]) or not _AFTER_VERBS.isdisjoint(words[1:])


def _opens_verb(words: list[str]) -> bool:
    word = words[0]
    is_mood = word in _CONDITIONALS or word in _NEAR_MISSES
    return is_mood or _is_inflected_verb(word) or _leads_to_verb(words)


def _leads_to_verb(words: list[str]) -> bool:
    """Say whether the first two words only lead up to a verb, as "wanted to" and "thought of"."""
    word, joint, verb = [*words[:3], "", ""][:3]
    if joint in ("about", "of", "on"):
        return lemma(word) in ("think", "dream", "plan") and verb.endswith("ing")
    if word == "going":  # not in "going to the stop"
        return joint == "to" and _is_bare_verb(words[2:4])
    return joint == "to" and lemma(word) in _REFUSALS | _WISHES | _CARRIERS


def _is_musing(word: str, following: str) -> bool:
    """Say whether what follows is only thought, as in "considered paying" and "wish I had paid"."""
    is_clause = following in _SUBJECTS or following == "that"
    return lemma(word) in _MUSINGS and (is_clause or following.endswith("ing"))


def _is_near_miss(words: list[str], within: int = 3) -> bool:
    """Say whether the words open like "I almost paid", and not like "almost everyone paid"."""
    pairs = pairwise(words[: within + 1])
    return any(word in _NEAR_MISSES and _is_inflected_verb(verb) for word, verb in pairs)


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
