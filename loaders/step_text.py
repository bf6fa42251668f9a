"""This module finds the steps in text that people typed or pasted, markers and stray HTML aside."""

import html
import re
from collections.abc import Sequence

from kb.english.sentences import sentences

MARKER = re.compile(
    r"(?:step\s*(?P<named>\d{1,4})\s*(?:[.:)–—-]\s*|$)"
    r"|[.(]?(?P<number>\d{1,4})(?:[.)]\s+|[.)\u3001\uff0e]\s*(?=[^\W\d])|:\s+)"
    r"|[•◦▪‣●·]\s*|[-*–—]\s+|\(?[a-z]\)\s+)",
    re.IGNORECASE,
)
JSON_CELL = re.compile(r"""[\[{]\s*(?:["'{].*)?[\]}]""", re.DOTALL)
SEPARATORS = ("\n", "|", "→", "->", "=>", ";")
DOUBTFUL_SEPARATORS = (" > ", ". ", ",", "\u3001")  # These also occur within a step.

_INLINE_NUMBER = re.compile(r"(?:^|(?<=[\s.,;]))(?:step |\()?(\d{1,3})[.):](?!\d)", re.IGNORECASE)
_BREAK_TAG = re.compile(
    r"</?(?:br|hr|p|li|div|ol|ul|h[1-6]|blockquote|pre|section|article|body|html)\b[^<>]*>", re.I
)
_INLINE_TAG = re.compile(
    r"</?(?:a|b|i|u|s|em|strong|span|img|sup|sub|font|code|kbd|mark|small)(?:[\s/][^<>]*)?>"
    r"|<!--[^<>]*-->",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,8};)")  # Sites escape what was escaped already.


def without_html(markup: str) -> str:
    """Returns the text, with line breaks for block tags. Unknown tags stay: "press <Enter>"."""
    text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), markup).replace("\n:", ":")
    return _INLINE_TAG.sub("", _BREAK_TAG.sub("\n", text))


def plain(markup: str) -> str:
    """Returns the text on one line, without HTML.

    >>> plain("Add <b>salt</b>&nbsp;&amp;amp; stir")
    'Add salt & stir'
    """
    return " ".join(without_html(markup).split())


def without_marker(line: str) -> str:
    marker = MARKER.match(line)
    return line[marker.end() :] if marker else line


def is_label(line: str) -> bool:
    """Tells whether a line only introduces others, as "For the sauce:" does."""
    return line.endswith((":", "\uff1a")) and len(line.split()) <= 8


def instruction_steps(markup: str, by_sentence: bool) -> list[str]:
    """Returns a step for each line. With `by_sentence`, a lone line is split at numbers or stops.

    >>> instruction_steps("1. Rinse it. Drain it. 2. Boil it.", by_sentence=True)
    ['Rinse it. Drain it.', 'Boil it.']
    """
    parts = [line for line in _lines(without_html(markup)) if not line.isdecimal()]
    if len(parts) == 1 and by_sentence:
        parts = _cut_at_numbers(parts[0]) or sentences(without_marker(parts[0]))
    return _steps(parts)


def cell_steps(cell: str, separators: Sequence[str]) -> list[str]:
    """Returns the items of a marked list, or else the parts around the first separator found.

    >>> cell_steps("1. boil; wait 2. pour", ";"), cell_steps("boil; pour", ";")
    (['boil; wait', 'pour'], ['boil', 'pour'])
    """
    text = without_html(cell).strip() if _BREAK_TAG.search(cell) else cell
    lines = _lines(text)
    starts = [at for at, line in enumerate(lines) if MARKER.match(line)]
    if len(starts) > 1:  # A line with no marker continues the item above it.
        ends = zip([0, *starts], [*starts, len(lines)], strict=True)
        items = (lines[start:end] for start, end in ends)
        return _steps(
            [" ".join(item[:1] + [x for x in item[1:] if not is_label(x)]) for item in items]
        )
    if numbered := _cut_at_numbers(" ".join(lines)):
        return _steps([item.rstrip(",;| ") for item in numbered])
    typed = (separator.replace(r"\n", "\n").replace(r"\t", "\t") for separator in separators)
    separator = next((separator for separator in typed if separator in text), "\0")
    parts = sentences(text) if separator.strip() == "." else text.split(separator)
    return _steps([" ".join(part.split()) for part in parts])


def list_separators(cells: list[str], candidates: Sequence[str]) -> list[str] | None:
    """Returns the separators for a column of lists, likeliest first, or None for another column.

    JSON and marked lists need no separator, so they are found even with no candidates.
    """

    def uses(separator: str) -> int:
        return sum(separator in cell for cell in cells)

    used = [s for s in candidates if s not in DOUBTFUL_SEPARATORS]
    used.sort(key=lambda separator: uses(separator) <= len(cells) / 2)
    doubtful = [s for s in candidates if s not in used and uses(s) > len(cells) / 2]
    for separators in used, used + doubtful[:1]:
        lists = sum(
            bool(JSON_CELL.fullmatch(cell)) or len(cell_steps(cell, separators)) > 1
            for cell in cells
        )
        if lists and lists >= len(cells) / 2:
            return separators
    return None


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def _steps(parts: list[str]) -> list[str]:
    steps = map(without_marker, parts)
    return [step for step in steps if any(map(str.isalnum, step)) and not is_label(step)]


def _cut_at_numbers(line: str) -> list[str]:
    """Returns the items of "1. … 2. …", or none if the line doesn't count like that."""
    starts: list[int] = []
    for number in _INLINE_NUMBER.finditer(line):
        if int(number[1]) == len(starts) + 1:
            starts.append(number.start())
    if len(starts) < 2 or starts[0] > 0:
        return []
    return [line[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]
