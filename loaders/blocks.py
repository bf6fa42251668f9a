"""A Markdown or plain-text document as headings, lists and paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kb.errors import InputError
from kb.loaders.source import NotSequencesError
from kb.loaders.step_text import MARKER, is_label, sentences

_FRONT_MATTER = re.compile(r"\A---\r?\n\w+:.*?\n---(?=\r?\n)", re.DOTALL)
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_INDENTED_BLOCK = re.compile(r"\S.*\n?(?:[ \t]*\S.*\n?)*")
_MOST_LEVELS = 40  # markdown-it counts two for each list, and drops what lies deeper


@dataclass(frozen=True)
class Heading:
    line: int
    text: str
    level: int


@dataclass(frozen=True)
class Item:
    line: int
    text: str
    number: int | None
    end: int  # its last line
    nested: bool = False


@dataclass(frozen=True)
class Paragraph:
    line: int
    lines: list[str]


@dataclass(frozen=True)
class Other:
    line: int
    kind: Literal["rule", "code, table or HTML"]


Block = Heading | Item | Paragraph | Other


def blocks(text: str, markup: bool) -> Iterator[Block]:
    """Without `markup`, only headings and list markers mean anything: *this* stays as it is."""
    parser = MarkdownIt("commonmark", {"maxNesting": _MOST_LEVELS + 3})
    if markup:
        parser.enable("table")
    else:
        parser.disable(["html_block", "reference", "blockquote", "fence", "inline"])
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    above: list[Token] = []
    for token in parser.parse(text):
        start, end = token.map or (0, 0)
        if token.type == "hr":
            yield Other(start + 1, "rule")
        elif token.type == "code_block" and (not markup or MARKER.match(token.content)):
            for block in _INDENTED_BLOCK.finditer(token.content):
                lines = [line.strip() for line in block[0].splitlines()]
                yield from _paragraph(lines, start + 1)
                start += len(lines) + 1
        elif token.type in ("code_block", "fence", "html_block", "table_open"):
            if not token.content.startswith("<!--"):
                yield Other(start + 1, "code, table or HTML")
        elif token.type == "inline" and above[-1].type in ("heading_open", "paragraph_open"):
            lines = (_rendered(token) if markup else token.content).split("\n")
            yield from _inline([line.strip() for line in lines], start + 1, end, above)
        if token.nesting > 0:
            above.append(token)
            if len(above) > _MOST_LEVELS:
                raise InputError(f"line {start + 1}: nested more than {_MOST_LEVELS // 2} deep.")
        elif token.nesting < 0:
            above.pop()


def _rendered(token: Token) -> str:
    return "".join(
        "\n" if child.type.endswith("break") else child.content
        for child in token.children or []
        if child.type != "image" and not child.content.startswith("<!--")
    )


def _inline(lines: list[str], line: int, end: int, above: list[Token]) -> Iterator[Block]:
    items = [token for token in above if token.type == "list_item_open"]
    if items:
        item = items[-1]
        opens_item = item.map is not None and item.map[0] + 1 == line
        number = int(item.info) if item.info and opens_item else None
        titled = len(lines) > 1 and is_label(lines[-1])  # the next list's title, with no gap
        text = _CHECKBOX.sub("", " ".join(lines[:-1] if titled else lines))
        yield Item(line, text, number, end, nested=len(items) > 1 or not opens_item)
        if titled:
            yield Paragraph(end, lines[-1:])
    elif above[-1].type == "heading_open" and len(lines) == 1:
        yield Heading(line, lines[0], int(above[-1].tag[1]))
    elif any(lines):  # dashes under several lines are a rule between blocks
        yield from _paragraph(lines, line)


def _paragraph(lines: list[str], line: int) -> Iterator[Block]:
    """Lists that Markdown doesn't know ("•", "Step 1:") are lists too."""
    if len(lines) > 1 and is_label(lines[0]):
        yield Paragraph(line, lines[:1])
        lines, line = lines[1:], line + 1
    markers = {at: match for at, text in enumerate(lines) if (match := MARKER.match(text))}
    starts = list(markers)
    if not starts or starts[0] > 1 or (starts == [1] and len(lines) > 2):
        yield Paragraph(line, lines)
        return
    if starts[0]:
        yield Paragraph(line, lines[:1])
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        marker = markers[start]
        number = marker["named"] or marker["number"]
        text = _CHECKBOX.sub("", " ".join(lines[start:end])[marker.end() :].strip())
        yield Item(line + start, text, int(number) if number else None, line + end - 1)


_LONG_LINE = 200
_LONG_ITEM = 600
_WRAPPED_LINE = 50


def is_prose(lines: list[str]) -> bool:
    """Lines that are very long, hold several sentences, or wrap in mid-sentence."""
    size = sum(map(len, lines))
    if sum(len(line) for line in lines if len(line) > _LONG_LINE) > size / 2:
        return True
    in_a_line = sum(len(sentences(line)) for line in lines) / len(lines)
    if in_a_line >= 2 or (in_a_line >= 1.4 and size / len(lines) > _WRAPPED_LINE):
        return True
    wrapped = sum(len(line) > _WRAPPED_LINE and not _ends_sentence(line) for line in lines[:-1])
    return _ends_sentence(lines[-1]) and wrapped > 0 and wrapped >= (len(lines) - 1) / 2


def _ends_sentence(line: str) -> bool:
    return line.rstrip("\"'’”)").endswith((".", "!", "?", ":"))


def refuse_prose(found: list[Block], markup: bool) -> None:
    prose = other = listed = 0
    for block in found:
        if isinstance(block, Item):
            if len(block.text) > _LONG_ITEM:
                prose += len(block.text)
            else:
                listed += len(block.text)
        elif isinstance(block, Paragraph):
            if is_prose(block.lines):
                prose += sum(map(len, block.lines))
            else:
                other += sum(map(len, block.lines))
    # A list may well come with a long introduction, and in Markdown it is surely meant as one.
    if prose > other + 10 * listed and not (markup and listed):
        raise NotSequencesError(
            "this is running prose, not step lists. To read it as stories, add --format stories. "
            "If each line is a step, start it with a dash."
        )
