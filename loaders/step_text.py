"""Steps in text that people typed or pasted: list markers, sentences and stray HTML."""

import html
import re

MARKER = re.compile(
    r"(?:step\s*(?P<named>\d{1,4})\s*(?:[.:)–—-]\s*|$)"
    r"|[.(]?(?P<number>\d{1,4})(?:[.)]\s+|[.)](?=[^\W\d])|:\s+)"
    r"|[•◦▪‣●·]\s*|[-*–—]\s+|\(?[a-z]\)\s+)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"'’”)]?\s+(?=[\"'“]?([^\W\d_]))|(?<=[\u3002\uff01])(?=.)")
_ABBREVIATION = re.compile(
    r"\b(?:approx|tbsp?|tsp|oz|lbs?|pkg|e\.g|i\.e|mrs?|ms|dr|st|vs)\.$", re.I
)
_INLINE_NUMBER = re.compile(r"(?:^|(?<=[\s.]))(?:step )?(\d{1,3})[.):]\s", re.IGNORECASE)
_BREAK_TAG = re.compile(r"</?(?:br|p|li|div|ol|ul|h[1-6])\b[^<>]*>", re.IGNORECASE)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|img|sup|sub|font)\b[^<>]*>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,8};")


def plain(markup: str) -> str:
    """
    >>> plain("Add <b>salt</b>&nbsp;&amp; stir")
    'Add salt & stir'
    """
    return " ".join(_without_html(markup).split())


def without_marker(line: str) -> str:
    marker = MARKER.match(line)
    return line[marker.end() :] if marker else line


def split_steps(markup: str, by_sentence: bool) -> list[str]:
    """A step for each line. One line is split at its numbers, else at its sentences if asked.

    >>> split_steps("1. Rinse it. Drain it. 2. Boil it.", by_sentence=True)
    ['Rinse it. Drain it.', 'Boil it.']
    """
    parts = [" ".join(line.split()) for line in _without_html(markup).splitlines() if line.strip()]
    if len(parts) == 1 and by_sentence:
        parts = _numbered(parts[0]) or sentences(without_marker(parts[0]))
    steps = map(without_marker, parts)
    return [step for step in steps if any(map(str.isalnum, step)) and not is_label(step)]


def is_label(line: str) -> bool:
    """Such as "For the sauce:"."""
    return line.endswith(":") and len(line.split()) <= 8


def sentences(text: str) -> list[str]:
    """
    >>> sentences("Add 1 tsp. Dijon mustard. Stir.")
    ['Add 1 tsp. Dijon mustard.', 'Stir.']
    """
    starts = [
        end.end()
        for end in _SENTENCE_END.finditer(text)
        if not (end[1] or "").islower()
        and not _ABBREVIATION.search(text[max(0, end.start() - 8) : end.start()])
    ]
    return _cut(text, [0, *starts])


def _numbered(line: str) -> list[str]:
    starts: list[int] = []
    for number in _INLINE_NUMBER.finditer(line):
        if int(number[1]) == len(starts) + 1:
            starts.append(number.start())
    return _cut(line, starts) if len(starts) > 1 and starts[0] == 0 else []


def _cut(text: str, starts: list[int]) -> list[str]:
    return [text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]


def _without_html(markup: str) -> str:
    """Only tags that sites leave in their steps: "press <Enter>" stays."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), markup).replace("\n:", ":")
    return _INLINE_TAG.sub("", _BREAK_TAG.sub("\n", text))
