"""Running text as sentences."""

import re

_STEP_BACK = r"(but |and )?(before (that|this|then) ?(,|(i|we|he|she|they)\b)|beforehand\b)"
# Web pages often lose the space after a stop: "Slice the bread.Toast it."
_STOP = re.compile(
    r"[.!?…]['\"”’)\]]{0,3}(?=\s)|[\u3002\uff01\uff1f]"
    r"|(?<=[a-zß-ÿ\d)]{2})[.!?](?=[A-ZÀ-Þ][a-zß-ÿ]+[ ,.!])"
)
_ABBREVIATION = re.compile(
    r"\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|vs|(?i:e\.g|i\.e|approx|tbsp?|tsp|oz|pkg)"
    r"|(?<!\d )(?<![°º])(?<![°º] )(?<!degrees )[A-HJ-Z])\.$"  # An initial, but not "350 F."
)
_MAY_GO_ON = re.compile(
    r"(?:\b(?:[ap]\.m|etc|lbs?|min)\.|[\d¼-¾] ?[a-zA-Z]{1,4}\.|\.\.|[…'\"”’)\]])$"
)
_LOWER_CASE = re.compile(r"\s+(?!i\b)[a-z(]")
_BLOCK = re.compile(r"\n[ \t\r]*\n|^[ \t]*(?:[-*•]|\d{1,3}[.)]) ", re.MULTILINE)


def time_order(told: list[str]) -> list[int]:
    """Return the sentences' numbers in the order in which they happen.

    >>> time_order(["I got on.", "I sat down.", "Before that, I paid."])
    [0, 2, 1]
    """
    order: list[int] = []
    place = 0
    for number, sentence in enumerate(told):
        place = place if re.match(_STEP_BACK, sentence, re.IGNORECASE) else number
        order.insert(place, number)
    return order


def sentences(text: str) -> list[str]:
    """The sentences of an English text, each on one line.

    A blank line or a list marker also ends one, and so does each line of a text with no stops.

    >>> sentences("Dr. Lee got on the bus. She paid $2.50.")
    ['Dr. Lee got on the bus.', 'She paid $2.50.']
    """
    blocks = _BLOCK.split(text)
    if not _STOP.search(text + " "):
        blocks = [line for block in blocks for line in block.splitlines()]
    parts = (" ".join(part.split()) for block in blocks for part in _cut_at_stops(block))
    return [part for part in parts if part]


def _cut_at_stops(block: str) -> list[str]:
    ends = [stop.end() for stop in _STOP.finditer(block) if _ends_sentence(block, stop.end())]
    return [block[start:end] for start, end in zip([0, *ends], [*ends, len(block)], strict=True)]


def _ends_sentence(block: str, end: int) -> bool:
    start = max(0, end - 8)
    if _ABBREVIATION.search(block, start, end):
        return False
    return not (_MAY_GO_ON.search(block, start, end) and _LOWER_CASE.match(block, end))
