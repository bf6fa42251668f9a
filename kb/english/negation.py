"""Whether a step or clause says that something is not done, in the main European languages."""

import re

from kb.english.dictionary import is_english
from kb.english.wording import WORD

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
    r"(?! (?:to )?(?:forg[eo]t|fail)| only| matter| (?:te |se )?olvid| s[oó]lo\b)"
)
_CLOSING_DENIAL = re.compile(
    rf"\b(?:{_DENIAL}|without|skipping|forgetting to) (?:(?:yet|even|have|been|to|\w+ly) )*$"
)

# Other languages put the denial anywhere in the main clause: "den Motor nicht einschalten".
_FOREIGN_DENIAL = re.compile(
    r"(?<![\w-])(?:(?:nichts?|niemals|kein(?:e[mnrs]?|esfalls)?|niet|geen|nooit|nunca|jamás|não|"
    r"inte|aldrig?|ikke|nigdy|не|нельзя|никогда|ніколи|δεν|μην?)(?![\w-])|"
    r"(?P<maybe_english>(?:nie|non|nao|ej)(?![\w-])|n(?:e |')(?:\S+ ){0,4}?(?:pas|jamais|rien|"
    r"plus|aucune?)\b|^(?:yo|por favor,?|(?:el|la|los|las) \w+) no ))"
)
_CONDITION = (
    r"wenn|falls|sobald|bis|dass|ob|damit|weil|als|indien|dat|totdat|zodat|si|quand|lorsque|"
    r"qu(?:e|i|'\w+)|jusqu'\w+|cuando|hasta|se|quando|che|finché|até|om|att|hvis|når|när|"
    r"jeśli|jeżeli|gdy|czy|że|aż|если|когда|пока|что|чтобы|якщо"
)
_LEADING_CONDITION = re.compile(rf"^(?:{_CONDITION}) [^,]*, ")
_CLAUSE_END = re.compile(
    rf"[,;(]|\b(?:{_CONDITION}|und|aber|maar|et|mais|y|pero|e|ma|mas|och|og|men|ale|и|но) "
)
# "Don't forget to" and "not only".
_NO_DENIAL = re.compile(
    r"\b(?:verg[ei]ss|vergeet|vergeten|oubli|olvid|dimentic|esque[cç]|glöm|glem|zapom|заб[уы])|"
    r"\b(?:nicht nur|niet alleen|pas seulement|non solo|não só|nie tylko|не только)\b"
)


def is_negated(wording: str) -> bool:
    """Say whether a wording denies its main action.

    This is true of "do not pay", "I forgot to pay" and "the bus never came", but not of
    "don't forget to pay" or "check that it is not hot".
    """
    return _NEGATION.match(wording) is not None or _is_negated_in_another_language(wording)


def closing_denial(wording: str) -> str:
    """Return the words at a wording's end that deny whatever comes next, or nothing.

    >>> closing_denial("what if i don't ")
    "don't "
    """
    found = _CLOSING_DENIAL.search(wording)
    return found[0] if found else ""


def _is_negated_in_another_language(wording: str) -> bool:
    main = _LEADING_CONDITION.sub("", wording)
    denial = _FOREIGN_DENIAL.search(main)
    if not denial or _CLAUSE_END.search(main, 0, denial.start()) or _NO_DENIAL.search(main):
        return False
    if not denial["maybe_english"]:
        return True
    others = WORD.findall(f"{main[: denial.start()]} {main[denial.end() :]}")
    return 3 * sum(map(is_english, others)) <= 2 * len(others)  # not "use a non stick pan"
