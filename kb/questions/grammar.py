"""The forms of English questions that map onto the others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from kb.english.wording import wording

FORMS = [
    "What happens before I pay? What do I do right after paying?",
    "Do I sit down before paying? Which comes first, paying or sitting down?",
    "Why do I pay before sitting down?",
    "What happens between getting on and getting off?",
    "Is boarding the same as getting on?",
    "What comes first when riding a bus? What comes last?",
    "How do I ride a bus?",
    "Who is involved in paying the fare?",
    "I got on and paid. What comes next?",
    "After I pay, do I sit down or get off?",
    "What is missing: get on, sit down, get off?",
    "Put in order: pay, get off, get on",
    "Is this right: get on, sit down, pay?",
]

Reply = Literal[
    "is before", "is after", "which side", "earlier", "later", "is same", "first", "last", "best",
    "names",
]  # fmt: skip

_PIECES = {
    "AUX": r"(?:do|does|did|should|shall|must|can|could|will|would|may|is|are|am|was|has|have)",
    "WHO": r"(?:i|you|we|one|they|he|she|people|someone|a person)",
    "USUALLY": r"(?:(?:usually|normally|typically|generally|always|often|really|first) )?",
    "JUST": r"(?:right|just|directly|immediately|straight) ",
    "BEFORE": r"(?:before|prior to|ahead of|earlier than|precedes?|leads? up to)",
    "AFTER": r"(?:after|once|following|later than|follows?)",
    "FIRST": r"(?:first|earlier|sooner)",
    "LAST": r"(?:last|later|second)",
    "SAME": r"(?:mean )?the same(?: \w+)?",
    "LIST": r"(?: ?[:?-] ?| (?:in|from) )(?P<steps>.+)",
}
# "What" and then only words that add nothing: "what should I do", but not "what should I wear".
_PIECES["WHAT"] = (
    r"(?:what(?:'s)?|which(?: one)?|list|show(?: me)?|tell me)(?: (?:{AUX}|{WHO}|the|else|all|that|"
    r"steps?|things?|events?|actions?|happens?|happened|comes?|came|goes|occurs?|takes? place|"
    r"needs?|supposed|expect|to|be|been|done|doing|usually|normally|typically|generally|always))*"
).format(**_PIECES)
_PIECES["RIGHT"] = r"(?P<direct>{JUST})?".format(**_PIECES)
_PIECES["ASKS"] = r"(?:is it true that|{AUX}(?: {WHO})?) {USUALLY}".format(**_PIECES)
_PIECES["COMES"] = r"(?: {USUALLY}(?:comes?|happens?|occurs?|go|done|take place))?".format(
    **_PIECES
)
_PIECES["NEXT"] = r"(?:(?:and |so )?{WHAT} (?:next|now|then)(?: steps?)?|(?:now|then) what)".format(
    **_PIECES
)

# The first that fits is taken. A group named `topic` has to name a scenario.
_GRAMMAR: list[tuple[str, Reply | None, str]] = [
    ("sort", None, r"(?:sort|order|arrange|put)(?: (?:these|the|steps|in|order))*{LIST}"),
    ("sort", None, r"(?:put|arrange) (?P<steps>.+) in(?:to)? (?:the right )?order"),
    ("sort", None, r"(?:in )?wh(?:at|ich) order {ASKS}(?P<steps>.+?){COMES}"),
    ("check", None, r"(?:check|is|are|what(?:'s| is)) ?(?:(?:this|these|the|anything|steps|"
     r"sequence|order|right|correct|ok|okay|wrong|with|in) ?)*[:?] ?(?P<steps>.+)"),
    ("missing", None, r"{WHAT} (?:missing|missed|miss|forget|forgotten|le(?:ft|ave) out){LIST}"),
    ("missing", None, r"(?P<steps>.+)[.,;] {WHAT} (?:miss\w*|forg[eo]t\w*|le(?:ft|ave) out)"),
    ("between", None, r"{WHAT} (?:in )?between (?P<first>.+?) and (?P<second>.+)"),
    ("between", None, r"{WHAT} after (?P<first>.+?),? (?:and|but) before (?P<second>.+)"),
    ("between", None, r"{WHAT} from (?P<first>.+?) (?:until|till|up to) (?P<second>.+)"),
    ("same", "is same", r"(?:is|does) (?P<first>.+?) {SAME} as (?P<second>.+)"),
    ("same", "is same", r"(?:are|do) (?P<first>.+?) and (?P<second>.+?) {SAME}"),
    ("explain", None, r"why {ASKS}(?P<first>.+?){COMES} {BEFORE} (?P<second>.+)"),
    ("explain", None, r"why {ASKS}(?P<second>.+?){COMES} {AFTER} (?P<first>.+)"),
    ("choose", "best", r"{WHAT} (?:next )?after (?P<steps>.+?)[:,] (?P<options>.+ or .+)"),
    ("choose", "best", r"{AFTER} (?P<steps>.+), {ASKS}(?P<options>.+ or .+?)(?: next)?"),
    ("order", "earlier", r"{WHAT} {FIRST}[,:?]? (?P<first>.+?),? or (?P<second>.+)"),
    ("order", "later", r"{WHAT} {LAST}[,:?]? (?P<first>.+?),? or (?P<second>.+)"),
    ("order", "earlier", r"{ASKS}(?P<first>.+?)(?: first)?,? or (?P<second>.+?){COMES} {FIRST}"),
    ("order", "earlier", r"{ASKS}(?P<first>.+?){COMES} first,? or (?P<second>.+)"),
    ("order", "which side", r"{ASKS}(?P<first>.+?){COMES} before or after (?P<second>.+)"),
    ("between", "is before", r"{ASKS}(?P<first>.+?){COMES} {JUST}{BEFORE} (?P<second>.+)"),
    ("between", "is after", r"{ASKS}(?P<first>.+?){COMES} {JUST}{AFTER} (?P<second>.+)"),
    ("order", "is before", r"{ASKS}(?P<first>.+?){COMES} {BEFORE} (?P<second>.+)"),
    ("order", "is after", r"{ASKS}(?P<first>.+?){COMES} {AFTER} (?P<second>.+)"),
    ("order", "is before", r"{BEFORE} (?P<second>.+), {ASKS}(?P<first>.+)"),
    ("order", "is after", r"{AFTER} (?P<second>.+), {ASKS}(?P<first>.+)"),
    ("next", None, r"{NEXT},? (?:{AFTER}|when|if) (?P<steps>.+)"),
    ("next", None, r"(?:{AFTER} )?(?P<steps>.+?)[.,;:!] {NEXT}"),
    ("before", None, r"{WHAT} {RIGHT}{BEFORE} (?P<event>.+)"),
    ("after", None, r"{WHAT} {RIGHT}{AFTER} (?P<event>.+)"),
    ("before", None, r"{RIGHT}{BEFORE} (?P<event>.+?),? {WHAT}(?: first)?"),
    ("after", None, r"{RIGHT}{AFTER} (?P<event>.+?),? {WHAT}"),
    ("before", None, r"{WHAT} (?:prerequisites|preconditions) (?:of|for|to) (?P<event>.+)"),
    ("before", None, r"(?P<direct>when) {ASKS}(?P<event>.+?){COMES}"),
    ("participants", "names", r"(?:who(?:'s| or what| and what)?|wh(?:at|ich) (?:people|things|"
     r"objects))(?: is| are)? {USUALLY}(?:involved|takes? part|participates?)"
     r"(?: in (?P<event>.+))?"),
    ("participants", "names", r"(?:who are|{WHAT})(?: the)? participants"
     r"(?: (?:in|of) (?P<event>.+))?"),
    ("next", "first", r"{WHAT} (?:very )?first(?: (?:steps?|thing|{WHO}|{AUX}|to|that|happens))*"
     r"(?: (?:in|of|for|to) (?P<topic>.+))?"),
    ("next", "first", r"(?:how|where) {ASKS}(?:start|begin)(?: (?:with |to )?(?P<topic>.+))?"),
    ("next", "first", r"how does (?:it|(?P<topic>.+)) (?:start|begin)"),
    ("typical", "last", r"{WHAT} (?:last|final|at the end)(?: (?:steps?|thing|{WHO}|{AUX}|to))*"
     r"(?: (?:in|of|for|to) (?P<topic>.+))?"),
    ("typical", "last", r"how does (?:it|(?P<topic>.+?)) {USUALLY}(?:end|finish)"),
    ("typical", None, r"how does (?:it|(?P<topic>.+?)) {USUALLY}(?:go|work)"),
    ("typical", None, r"how (?:{AUX} {WHO} {USUALLY}(?:go about )?|to )(?P<topic>.+)"),
    ("typical", None, r"{WHAT}(?: (?:usual|typical|main))? (?:steps|happens|do|involved|procedure)"
     r"(?: (?:involved )?(?:in|of|for|to|at) (?P<topic>.+))?"),
    ("typical", None, r"(?:describe|explain how to|(?:walk|take) me through) (?P<topic>.+)"),
]  # fmt: skip

_POLITENESS = re.compile(
    r"^(?:(?:please|so|ok|okay|hey|and),? |(?:can|could) you (?:tell me )?|tell me (?=wh|how))+"
    r"|,? please$"
)
_SUBJECT = re.compile(
    r"^(?:{WHO}(?:'ve|'m|'re|'d)? )?(?:(?:have|has|had|am|are|can|just|already|having|first|then|"
    r"need|supposed|allowed|it ok|it okay) (?:to )?(?=\w+(?:ed|en|ing|t|d)\b|(?<=to )))*".format(
        **_PIECES
    )
)
_SEPARATOR = re.compile(r"(?:[,;.]|\s?->|\s?→) ?(?:and |or )?(?:then )?| (?:and )?then | or ")
_MOST_CUTS = 4
_OPENING = re.compile(r"(?:when|while|if|in|on|at|for|during|to) (?P<topic>[^,]+), ")
_CLOSING = re.compile(r",? \(?(?P<marker>when(?:ever)?|while|if|during|in|on|at|for) ")


@dataclass(frozen=True)
class Parse:
    op: str
    arguments: dict[str, Any]
    reply: Reply | None
    topic: str | None  # words that may name the scenario
    marker: str | None  # the word before a topic that follows the question

    @property
    def names_activity(self) -> bool:
        """As "when baking a cake" does, which is never part of an event."""
        return self.marker == "when" and bool(re.match(r"\w+ing ", self.topic or ""))

    @property
    def sets_scene(self) -> bool:
        """As "if I bake" does. "On the bus" may as well be part of an event."""
        return self.marker not in ("in", "on", "at", "for")

    @property
    def phrases(self) -> list[str]:
        values = (v for v in self.arguments.values() if not isinstance(v, bool))
        return [text for value in values for text in ([value] if isinstance(value, str) else value)]


def parses(question: str) -> Iterator[Parse]:
    """Each way to read a question: with some words set aside as its topic, and last as a whole."""
    plain = _POLITENESS.sub("", wording(question).rstrip("?!. "))
    cuts: list[tuple[str, str | None, str | None]] = []
    if opening := _OPENING.match(plain):
        cuts.append((plain[opening.end() :], opening["topic"], None))
    for closing in list(_CLOSING.finditer(plain))[-_MOST_CUTS:]:
        topic = plain[closing.end() :].rstrip(")")
        cuts.append((plain[: closing.start()], topic, closing["marker"]))
    for rest, aside, marker in [*cuts, (plain, None, None)]:
        for op, reply, pattern in _GRAMMAR:
            if found := re.fullmatch(pattern.format(**_PIECES), rest):
                groups = found.groupdict()
                named = groups.pop("topic", None)
                if not (named and aside):
                    topic = _without_subject(named or aside or "")
                    yield Parse(op, _arguments(op, groups), reply, topic or None, marker)
                break


def _arguments(op: str, groups: dict[str, str | None]) -> dict[str, Any]:
    arguments: dict[str, Any] = {"steps": []} if op == "next" else {}
    for name, text in groups.items():
        if text is None:
            continue
        if name in ("steps", "options"):
            listed = _SEPARATOR.split(text)
            listed[-1:] = listed[-1].split(" and ", 1) if name == "steps" else listed[-1:]
            arguments[name] = [_without_subject(step) for step in listed if step.strip()]
        elif name != "direct":
            arguments[name] = _without_subject(text)
        else:
            arguments[name] = True
    return arguments


def _without_subject(phrase: str) -> str:
    return _SUBJECT.sub("", phrase.strip(" \"'“”,")) or phrase
