"""Steps that hold several events: "find a seat and sit down"."""

import re
from collections import Counter
from collections.abc import Iterable

from kb.text.contrast import is_negated

_JOINT = re.compile(r"( ?[,;.]? (?:and )?then,? | ?[,;.]? and | ?[,;.] )")
_ANY_JOINT = re.compile(r"[,;.]|and |then")
_MOST_PARTS = 6
_NO_VERBS = frozenset(
    "a an the your my this that it if when once after before while as in on at to for with from "
    "or and but so until using by all any some other then".split()
)


def leading_verbs(wordings: Iterable[str]) -> frozenset[str]:
    """Words that open several different steps. In a step list, those are the verbs."""
    openers = Counter(text.split()[0] for text in set(wordings))
    return frozenset(word for word, count in openers.items() if count > 1) - _NO_VERBS


def split_step(wording: str, verbs: frozenset[str]) -> list[str]:
    """Cut where a new clause starts, which "then" or a verb with its own words shows.

    >>> split_step("add salt and pepper and stir well", frozenset({"add", "stir"}))
    ['add salt and pepper', 'stir well']
    """
    if not _ANY_JOINT.search(wording):  # most steps, and far quicker to see
        return [wording]
    first, *rest = _JOINT.split(wording)
    parts = [first]
    for joint, clause in zip(rest[::2], rest[1::2], strict=True):
        if len(parts) < _MOST_PARTS and _starts_event(parts[-1], joint, clause, verbs):
            parts.append(clause)
        else:
            parts[-1] += joint + clause
    return parts


def _starts_event(left: str, joint: str, right: str, verbs: frozenset[str]) -> bool:
    before, after = left.split(), right.split()
    if not before or not after or is_negated(left):
        return False
    if "then" in joint:
        return before[0] not in ("if", "when", "once")
    if before[0] in _NO_VERBS and joint.strip() == ",":  # "when the bus stops, get off"
        return False
    return after[0] in verbs and len(before) > 1  # "wash and dry the dishes" shares its object
