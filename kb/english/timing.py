"""What a question's options claim: that one event comes after another, say, or at the end."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from kb.english.clauses import Clause, clauses
from kb.english.nouns import content_words
from kb.english.wording import wording
from kb.english.words import lemma

# "Is" stands for no order: the option names someone or something, or a time of the clock.
Relation = Literal["after", "before", "during", "first", "last", "is"]

_AUXILIARY = r"(?:did|do|does|will|would|should|can|could|must|is|are|was|were|has|have|had) "
_ASKING = re.compile(
    r"(?:(?:at|in|with|to|for|from|on|by) )?"
    rf"(?:(?P<word>(?:what|which) (?:time|point|stage)(?= d[io]| will| should)|"
    rf"wh(?:en|ere|o|at|ich|y)|how)(?:m|se)?\b ?)?(?:{_AUXILIARY})?"
)
_MARKER = re.compile(
    r"\b(?:(?P<after>after(?:wards?)?|once|following|upon|as soon as)|"
    r"(?P<before>before(?:hand)?|prior to|ahead of|until)|"
    r"(?P<during>when(?:ever)?|while|whilst|during|^(?:just |right )?as)|"
    r"(?P<first>first|(?<=the )(?:very )?(?:beginning|start|outset)|initially|to begin with)|"
    r"(?P<last>(?<=the )(?:very )?end|last(?= thing| step| of all|[,:]|$)|lastly|finally))\b"
)
# "Not long after" is still after, so only "until" may stand apart from its negation.
_DENIED_ORDER = re.compile(r"(?:\bnot|\bnever|n't) (?:after|before|(?:.+ )?until)$")
_IS_OVER = re.compile(r"\b(?:finish(?:ed|es)?|(?:is|are|was|were|'re|'m) (?:all )?(?:done|over))\b")
_ASKS_FOR_EVENT = re.compile(
    r"(?:(?!not |never )\w+ ){0,3}?(?:do|done|happen\w*|comes?|came)"
    r"(?: right| just| immediately| directly)? $"
)
_TWO_EVENTS = re.compile(r"(.+?) (?:right |just )?(before|after)(?: or (?:before|after))? (.+)")
_VERDICT = re.compile(r"(yes|no)(?:$|[,.!:;] )|(before|after)$")
_OPPOSITE: dict[str, Relation] = {"before": "after", "after": "before"}
_SAME: dict[str, Relation] = {"before": "before", "after": "after"}
_EMPTY_WORDS = frozenset("get go last narrator author speaker person thing".split())
# The dictionary has many forms in "-ing" as nouns, so that lemmas alone would keep them apart.
_ENDING = re.compile(r"(?<=\w\w(\w))(?:\1?ing|e|\1)$")


class Claim(NamedTuple):
    """The subject happens in this relation to the anchor. "First" and "last" need just one."""

    subject: str
    relation: Relation
    anchor: str
    words: frozenset[str]  # the `stems` that the option adds to the question


def question_word(question: str) -> str:
    """Return the word with which a question asks, such as "when", or nothing."""
    return _opening(question)[0]


def claims(question: str, options: list[str], latest: str = "") -> list[Claim]:
    """Return what each option claims. `latest` is the event that a story has come to.

    >>> claims("When did they sit down?", ["Right after they had paid."])[0][:3]
    ('sit down', 'after', 'pay')
    >>> claims("What did she do before leaving?", ["She paid"])[0][:3]
    ('pay', 'before', 'leaving')
    """
    word, asked = _opening(question)
    texts, event = list(map(wording, options)), as_step(asked or question)
    marker, pair = _MARKER.search(asked), _TWO_EVENTS.match(asked)
    verdicts = [found[1] or found[2] for found in map(_VERDICT.match, texts) if found]
    if pair and not word and len(verdicts) == len(texts):  # "Did he pay before he sat down?"
        meant = _SAME | {"yes": _SAME[pair[2]], "no": _OPPOSITE[pair[2]]}
        told = [(as_step(pair[1]), meant[each], as_step(pair[3])) for each in verdicts]
    elif marker and word in ("what", "which") and _ASKS_FOR_EVENT.match(asked[: marker.start()]):
        relation, anchor = _timing(asked[marker.start() :])
        steps = list(map(as_step, texts))
        told = [(step, relation, anchor or step) for step in steps]
        if not anchor and len(steps) == 2:  # "Which came first?"
            order: Relation = "before" if relation == "first" else "after"
            told = [(steps[0], order, steps[1]), (steps[1], order, steps[0])]
    elif latest and word in ("what", "which") and _ASKS_FOR_EVENT.match(asked.removesuffix("next")):
        told = [(as_step(text), "after", latest) for text in texts]
    elif word == "when":
        told = [(event, relation, anchor or event) for relation, anchor in map(_timing, texts)]
    else:
        told = [(event, "is", as_step(text)) for text in texts]
    return [Claim(*own, stems(text) - stems(asked)) for own, text in zip(told, texts, strict=True)]


def stated(text: str) -> list[Clause]:
    """Return the clauses of a question or an option, less a denial that only gives an order."""
    plain = _opening(text)[1]
    marker = _MARKER.search(plain)
    if marker and (plain.startswith("not ") or _DENIED_ORDER.search(plain[: marker.end()])):
        plain = plain[marker.end() :]
    return [] if _VERDICT.match(plain) else clauses(plain)


def as_step(text: str) -> str:
    """Return a clause or a phrase as a step would have it, as far as that can be done."""
    return " and ".join(clause.text for clause in clauses(text)) or text.strip()


@lru_cache(1 << 12)
def stems(text: str) -> frozenset[str]:
    """Return the numbers and stems that bear a text's meaning. "Wrote" and "writing" share one."""
    bases = set(map(lemma, content_words(wording(text)))) - _EMPTY_WORDS
    return frozenset([*(_ENDING.sub("", base) for base in bases), *re.findall(r"\d+", text)])


def _opening(question: str) -> tuple[str, str]:
    """Return a question's question word, and what follows that and its auxiliary."""
    plain = wording(question).rstrip(" ?")
    asking = _ASKING.match(plain)
    assert asking  # all of it is optional
    word = asking["word"] or ""
    return "when" if " " in word else word, plain[asking.end() :]


def _timing(text: str) -> tuple[Relation, str]:
    """Return the relation that a text names, and the event after it, if any."""
    if not (marker := _MARKER.search(text)):
        return "is", as_step(text)
    name, event = marker.lastgroup, text[marker.end() :].strip(" ?")
    if name == "first" or (name == "before" and not event):
        return "first", ""
    if name == "last" or not event:
        return "last", ""
    if name == "during" and not _IS_OVER.search(event):
        return "during", as_step(event)
    order: Relation = "before" if name == "before" else "after"
    return _OPPOSITE[order] if _DENIED_ORDER.search(text[: marker.end()]) else order, as_step(event)
