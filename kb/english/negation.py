"""Whether a step or clause says that something is not done."""

import re

_LEAD_IN = (
    r"(?:i|you|we|they|he|she|it|there|please|but|and|or|then|so|because|since|"
    r"although|also|just|still|even|really|\w+ly|tr(?:y|ied)|decided|to|do|does|did|will|would|"
    r"should|must|can|could|have|has|had|am|is|are|was|were)(?:'(?:d|ll|ve|m|re|s))?"
)
_SUBJECT = r"(?:the|an?|my|our|your|his|her|their|this) (?:\w+ ){1,2}?"
_DENIAL = (
    r"not|never|no|nor|cannot|dont|didnt|\w+ ?n't|avoid(?:ed)?|skip(?:ped)?|"
    r"(?:refuse[sd]?|forgets?|forgot(?:ten)?|fail(?:s|ed)?|neglect(?:s|ed)?|unable) to"
)
_NEGATION = re.compile(
    rf"(?:{_LEAD_IN} )*(?:{_SUBJECT}(?:{_LEAD_IN} )*)?(?:{_DENIAL})\b"
    r"(?! (?:to )?(?:forg[eo]t|fail)| only| matter)"
)


def is_negated(wording: str) -> bool:
    """Say whether a wording denies its main action.

    This is true of "do not pay", "I forgot to pay" and "the bus never came", but not of
    "don't forget to pay" or "check that it is not hot".
    """
    return _NEGATION.match(wording) is not None
