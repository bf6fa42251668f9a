"""What a denial does to a plain question. The parser leaves "don't" outside an event's words."""

import re
from dataclasses import replace

from kb.english.negation import closing_denial
from kb.english.wording import wording
from kb.questions.parser import Parse

_ABOUT_SKIPPING = "required", "optional"
# In these kinds most denials state an order: "I can't sit until I pay", "Don't I pay first?".
_ABOUT_ORDER = "order adjacent why earlier later side before just-before already".split()
_STATES_AN_ORDER = re.compile(r"\b(?:until|till|unless|yet|first)\b")
_LEFT_UNDONE = re.compile(
    r"\b(?:(?:i|you|we|they|he|she|one) (?:d\w+ ?n[o']?t|never|skip\w*|forg\w+ to)|"
    r"(?:after|before) (?:not|skipping|forgetting to)) $"
)
_ASKS_WHAT_NOT = re.compile(
    r"\bwh(?:at|ich)(?: \w+){0,3}?(?:n't| not| never)(?: (?:i|you|we|they|he|she|one|be|to))? "
    r"(?:do|done|happen\w*|comes?|need\w*)\b|\bwh(?:at|ich)(?: \w+){0,3} avoid\b"
)
_AROUND_PHRASE = re.compile(r"(?P<phrase>.*)\n(?P<lead>.*?)(?<!\w)(?P=phrase)(?!\w)")
_LISTS = "before just-before already after just-after between next needs".split()


def heeding_denials(question: str, parse: Parse) -> Parse | None:
    """Return the parse with its denial, or none if that asks what no script says.

    Scripts tell what is done. Only a step's condition says what follows when something is not.
    """
    plain, kind = wording(question), parse.kind
    if kind in _ABOUT_SKIPPING:
        return parse
    states_an_order = _STATES_AN_ORDER.search(plain)
    if kind in _LISTS and _ASKS_WHAT_NOT.search(plain) and not states_an_order:
        return None
    # An activity may be denied in passing ("I've never flown"), but not after "how".
    asked_how = [parse.activity] * bool(parse.activity and plain.startswith("how "))
    for phrase in parse.phrases + asked_how:
        lead = _leading_up_to(phrase, plain)
        if not (denial := closing_denial(lead)):
            continue
        if kind == "if" and phrase in parse.events:
            return replace(parse, events=(denial + phrase,))
        if kind not in _ABOUT_ORDER or (_LEFT_UNDONE.search(lead) and not states_an_order):
            return None
    return parse


def _leading_up_to(phrase: str, text: str) -> str:
    """Return the text before the phrase first stands in it as whole words."""
    found = _AROUND_PHRASE.match(f"{phrase}\n{text}")  # a pattern for each phrase would be slow
    return found["lead"] if found else text
