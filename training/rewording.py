"""Grammatical changes to a question's frame, and what becomes of its labels.

Writers tend to give the earlier event one tense and the later another, and a network would learn
that in place of the words that give the order.
"""

import re
from random import Random

_OPPOSITES = {
    "before": "after",
    "prior to": "following",
    "ahead of": "subsequent to",
    "earlier than": "later than",
    "precede": "follow",
    "precedes": "follows",
}
_OPPOSITES |= {late: early for early, late in _OPPOSITES.items()}
_OPPOSITE_KINDS = {"before": "after", "just-before": "just-after", "order": "order", "why": "why"}
_OPPOSITE_KINDS |= {late: early for early, late in _OPPOSITE_KINDS.items()}
_OPPOSED = re.compile(rf"\b(?:{'|'.join(_OPPOSITES)})\b(?= (?:[{{\[]|(?:I|you|we|they)\b))", re.I)
_OTHER_CUE = re.compile(
    r"\b(?:before|after|prior|ahead|earl|later?\b|preced|follow|already|still|yet|until|till|first|"
    r"then|once|next|left|remain|wait|by\b|now|too\b|last|lead|rest|more|else|prep|ready|put|hold|"
    r"final|(?<!^)can\b)",
    re.I,
)
_SLOT_OR_SPAN = re.compile(r"\{[^}]*\}|\[[^\]]*\]")
_PRONOUN = r"(?:I|you|we|they|she|he|one)"
_SUBORDINATE = re.compile(
    rf"\b(before|after|once|until|till|by the time) ({_PRONOUN})(?:'ve| have)? \{{([xyab]):\w+\}}",
    re.I,
)
_CLAUSES = [
    "{who} {{{role}:base}}",
    "{who}'ve {{{role}:pp}}",
    "{who} have {{{role}:pp}}",
    "{who} {{{role}:past}}",
    "{who} start {{{role}:ing}}",
    "{{{role}:passive}}",
    "{{{role}:passive}}",
    "anyone {{{role}:s}}",
]
# Each turns a question about what someone does into one about what is done.
_PASSIVES = [
    (rf"\b(?:Have|Has|Had) {_PRONOUN} already \{{(\w):pp\}}", r"Has {\1:already}"),
    (rf"\b(?:Have|Has|Had) {_PRONOUN} \{{(\w):pp\}}", r"Has {\1:been}"),
    (rf"\b(Should|Must|Can|Will|Would) {_PRONOUN} \{{([xyab]):base\}}", r"\1 {\2:be}"),
    (rf"\b([Dd])o {_PRONOUN} \{{([xyab]):base\}}", r"\1oes {\2:go}"),
]
# With another verb than "do", a question asks for a thing, and no longer for steps.
_WHAT_TO_DO = re.compile(rf"\b([Ww]hat (?:do|should|must|can|will|would) {_PRONOUN}) do\b")
_OTHER_VERBS = "wear eat drink say buy read cook watch order write play sing feel avoid".split()
_OTHER_SHARE = 0.2
_SUBJECTS = ["I"] * 12 + ["we", "you", "they", "she", "he", "people"]


def reworded(kind: str, frame: str, chance: Random) -> tuple[str, str]:
    """Return a kind and a frame that are at times the other way round, or in another tense."""
    if kind in _OPPOSITE_KINDS and chance.random() < 0.4:
        kind, frame = _reversed(kind, frame)
    if _WHAT_TO_DO.search(frame) and chance.random() < _OTHER_SHARE:
        kind, frame = "other", _WHAT_TO_DO.sub(rf"\1 {chance.choice(_OTHER_VERBS)}", frame)

    def clause(found: re.Match[str]) -> str:
        joint, who, role = found.groups()
        return f"{joint} {chance.choice(_CLAUSES).format(who=who, role=role)}"

    if chance.random() < 0.4:
        frame = _SUBORDINATE.sub(clause, frame)
    for active, passive in _PASSIVES:
        if chance.random() < 0.25:
            frame = re.sub(active, passive, frame)
    return kind, re.sub(r"\bI\b(?!')", chance.choice(_SUBJECTS), frame)


def _reversed(kind: str, frame: str) -> tuple[str, str]:
    """Only a frame in which one word gives the order can be turned round."""
    own_words = _SLOT_OR_SPAN.sub("{}", frame)
    is_alone = len(_OTHER_CUE.findall(own_words)) == len(_OPPOSED.findall(own_words)) == 1
    if not is_alone or len(_OPPOSED.findall(frame)) > 1:
        return kind, frame
    frame = _OPPOSED.sub(lambda word: _OPPOSITES[word[0].lower()], frame)
    swapped = re.sub(r"(?<=[{\[])[xy]\b", lambda role: "y" if role[0] == "x" else "x", frame)
    return _OPPOSITE_KINDS[kind], swapped
