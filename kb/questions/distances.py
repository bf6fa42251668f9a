"""Questions that count steps or time, which the parser takes for "right before" or "first".

Writers tell different steps, and no durations, so a script has no "two steps before" or "step 3".
"""

import re

from kb.english.wording import wording
from kb.questions import parser
from kb.questions.parser import Parse

NO_DISTANCES = "The scripts tell the order of steps, not how far apart they are or their numbers."

_SEVERAL = r"(?:[2-9]|\d\d+|two|three|four|five|six|seven|eight|nine|ten|couple(?: of)?)"
_RANK = (
    r"(?:second|third|(?:four|fif|six|seven|eigh|nin|ten)th|\d*(?:2nd|3rd|\dth)|"
    r"(?:ante)?penultimate|next.to.last)"
)
_STEP = r"(?:step|thing|event|action|stage)"
_SIDE = r"(?:before|after|earlier|later|ahead|prior|back|past)"
_COUNTS_STEPS = (
    rf"\b(?:{_SEVERAL} (?:{_STEP}s )?{_SIDE}|(?:first|last|next) {_SEVERAL} {_STEP}s|"
    rf"{_RANK}(?:(?:.to)?.last)? {_STEP}|step (?:number )?{_SEVERAL}|"
    rf"(?:next|last)(?: {_STEP})? but one|{_SIDE} the (?:next {_STEP}|{_STEP} {_SIDE}))\b"
)
# These may also be an event's own words, as in "crack the second egg" and "rest an hour before".
_MEASURES = rf"\b(?:{_RANK}|(?:(?:second|minute|hour|day|week|month|year)s?|long) {_SIDE})\b"
_ABOUT_PLACE = "before just-before after just-after adjacent first last next".split()


def asks_distance(question: str, parse: Parse | None = None) -> bool:
    """Say whether a question counts steps or time outside the words that name its events."""
    frame = wording(question)
    if parse is None:
        if not (count := re.search(_COUNTS_STEPS, frame)):
            return False
        # A bare number may be an event's own, as in "wait for bus 42 before I pay".
        is_of_steps = re.search(_STEP, count[0]) is not None
        return is_of_steps or asks_distance(question, parser.parse(question)[0])
    for span in filter(None, [*parse.phrases, parse.activity]):
        # The parser may give an event the number alone: "pay the fare two" steps before.
        number = re.search(rf" {_SEVERAL}$", span)
        is_torn = number and re.search(rf"{number[0]} {_STEP}s {_SIDE}", frame)
        frame = frame.replace(span, f"…{number[0]}" if number and is_torn else "…")
    is_measured = parse.kind in _ABOUT_PLACE and re.search(_MEASURES, frame)
    return bool(is_measured or re.search(_COUNTS_STEPS, frame))
