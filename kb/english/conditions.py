"""The condition under which a step is done."""

import re
from collections import Counter

_OPENER = r"if|unless|in case(?: of)?|in the event(?: of| that)?"
_LEADING = re.compile(
    rf"(?:^|[;:.] |\bbut |\band )(?:only )?((?:{_OPENER}) .+?)(?:[,:;] | then |$)(?:then )?"
)
_TRAILING = re.compile(rf",? \(?(?:only )?((?:{_OPENER}) .+?)(?:\)|(?=[,;:.] )|$)")
_ANY = re.compile(rf"\b(?:{_OPENER}) ")
# After these words "if" means "whether", or sets no condition.
_NO_CONDITION = re.compile(
    r"\b(?:as|even|(?:see|saw|check|test|decide|determine|know|hear|wonder|verif|confirm|"
    r"look|feel|note|learn|judge|assess|(?:find|found|work|figure)\w* out)\w{0,3}|"
    r"(?:ask|enquire|inquire)\w{0,3}(?: \w+){0,2}|(?:check|confirm)\w{0,3} with(?: \w+){1,2})$"
)
_LEAST_SHARE = 1 / 3


def split_condition(wording: str) -> tuple[str, str]:
    """Return a step's condition, which is empty if it has none, and the rest of the step.

    >>> split_condition("if the build fails, revert the commit")
    ('if the build fails', 'revert the commit')
    >>> split_condition("check if the build fails")
    ('', 'check if the build fails')
    """
    if "if " in wording or "unless " in wording or "in case" in wording or "event" in wording:
        for pattern in _LEADING, _TRAILING:
            for found in pattern.finditer(wording):
                before, after = wording[: found.start()], wording[found.end() :]
                if not _NO_CONDITION.search(before):
                    return found[1], (after if pattern is _LEADING else before + after) or before
    return "", wording


def situation(condition: str) -> str:
    """Return a condition without the word that opens it.

    >>> situation("in case of fire")
    'fire'
    """
    opener = _ANY.match(condition)
    return condition[opener.end() :] if opener else condition


def shared_condition(wordings: Counter[str]) -> str:
    """Return the commonest condition of an event's steps, if a third of them have one."""
    conditions = Counter[str]()
    for text, uses in wordings.items():
        if condition := split_condition(text)[0]:
            conditions[condition] += uses
    if not conditions or conditions.total() < _LEAST_SHARE * wordings.total():
        return ""
    return conditions.most_common(1)[0][0]
