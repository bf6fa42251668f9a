"""This module parses Markdown or plain text into a tree of sections, each with its lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kb.english.sentences import sentences
from kb.errors import InputError
from kb.loaders.source import METHOD_WORDS, NotSequencesError
from kb.loaders.step_text import MARKER, is_label

LABEL_LEVEL = 7  # A line such as "Dough:" ranks below every heading.
METHOD = re.compile(rf"\W*({METHOD_WORDS})\W*", re.IGNORECASE)
VERSION = re.compile(
    r"\W*(?:(?:sequence|version|variant|person|writer|worker|participant|example|list|option|method"
    r"|alternative) #?(?:\d+|[a-z])(?:(?::| [-–—]) .*)?|\d+)\W*",
    re.IGNORECASE,
)
ASIDE = re.compile(
    r"\W*(ingredients( for .*)?|tools|materials|supplies|equipment|(what )?you('ll| will)? need"
    r"|prerequisites|nutrition( facts)?|notes|tips|references|sources|see also|(table of )?contents"
    r"|zutaten|voraussetzungen|hinweise|ingr[eé]diente?s|prérequis|requisitos)( ?\(.*\))?\W*",
    re.IGNORECASE,
)

_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+)[ \t]*\n(?:#.*\n|\n)*[\w\"'-]+ ?[:=](?s:.*?)\n(?:\1|\.\.\.)[ \t]*$", re.M
)
_TITLE_FIELD = re.compile(r"^title ?[:=] *(?:[>|][-+]?)?(.*(?:\n[ \t]+\S.*)*)", re.I | re.M)
_ODD_SPACE_AFTER_MARKER = re.compile(r"^([ \t]*(?:\d+[.)]|[-*+]|#+))[^\S\n\t ]+", re.MULTILINE)
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_ONLY_A_LINK = re.compile(r"\[[^\]]*\]\([^)]*\)|<?https?://\S+")
_MAY_BE_MARKUP = re.compile(r"[\\`*_\[<&]")  # Most lines have none, and need no parsing.
_SHORTCODE = re.compile(r'\{\{[<%] heading "(\w+)" [%>]\}\}')  # Hugo sites write headings so.
_INDENTED_BLOCK = re.compile(r"\S.*\n?(?:[ \t]*\S.*\n?)*")
_MOST_LEVELS = 40  # markdown-it counts two for each list, and drops what lies deeper.
_LONG_LINE = 200
_LONG_ITEM = 600
_WRAPPED_LINE = 50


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
    end: int  # This is its last line.
    nested: bool = False
    is_link: bool = False
    is_attached: bool = False  # Code or a remark stands between it and the item before.


@dataclass(frozen=True)
class Paragraph:
    line: int
    lines: list[str]


@dataclass(frozen=True)
class Insert:
    """An insert is code, a table, a picture, HTML or an item's further paragraph."""

    line: int


@dataclass(frozen=True)
class Rule:
    line: int


Block = Heading | Item | Paragraph | Insert | Rule


@dataclass
class TextList:
    """A text list may or may not be steps. "lines" are a block of lines with no markers."""

    line: int
    texts: list[str]
    kind: Literal["numbered", "bullets", "lines"]
    items: list[Item] = field(default_factory=list)  # Nested ones are not among them.


@dataclass
class Section:
    """The root section has no title, unless front matter gives it one."""

    title: str
    level: int
    line: int
    blocks: list[Block] = field(default_factory=list)
    lists: list[TextList] = field(default_factory=list)
    sections: list["Section"] = field(default_factory=list)

    def walk(self) -> Iterator["Section"]:
        """Yields this section and all within it, in the document's order."""
        yield self
        for section in self.sections:
            yield from section.walk()

    @property
    def all_lists(self) -> list[TextList]:
        return [found for section in self.walk() for found in section.lists]


def outline(text: str, markup: bool) -> Section:
    """Returns a document's root. Without `markup`, *this* stays as it is. Prose is refused."""
    text = _ODD_SPACE_AFTER_MARKER.sub(r"\1 ", re.sub(r"\r\n?", "\n", text))
    root = Section("", 0, 0)
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
        if title := _TITLE_FIELD.search(front[0]):
            root.title = re.sub(r"""^(["'])(.*)\1$""", r"\2", " ".join(title[1].split()))
    blocks = list(_blocks(text, markup))
    _refuse_prose(blocks, markup)
    _nest(blocks, root)
    for section in root.walk():
        section.lists = sorted(_lists(section.blocks), key=lambda found: found.line)
    return root


def is_part_name(title: str) -> bool:
    """Tells whether a heading, like "Steps" or "Version 2", can't be the name of a scenario."""
    return not title or any(words.fullmatch(title) for words in (METHOD, VERSION, ASIDE))


def _blocks(text: str, markup: bool) -> Iterator[Block]:
    parser = MarkdownIt("commonmark", {"maxNesting": _MOST_LEVELS + 3}).disable("inline")
    if markup:
        parser.enable("table")
    else:  # In plain text, tildes are an underline and open no code.
        parser.disable(["html_block", "reference", "blockquote"] + ["fence"] * ("~~~" in text))
    above: list[Token] = []
    links: dict[str, object] = {}
    for token in parser.parse(_SHORTCODE.sub(r"\1", text), links):
        start, _ = token.map or (0, 0)
        if token.type == "hr":
            yield Rule(start + 1)
        elif token.type == "code_block" and (not markup or MARKER.match(token.content)):
            for block in _INDENTED_BLOCK.finditer(token.content):
                lines = [line.strip() for line in block[0].splitlines()]
                yield from _paragraph(lines, start + 1)
                start += len(lines) + 1
        elif token.type in ("code_block", "fence", "html_block", "table_open"):
            if not token.content.startswith("<!--"):
                yield Insert(start + 1)
        elif token.type == "inline" and above[-1].type in ("heading_open", "paragraph_open"):
            content = token.content
            if markup and _MAY_BE_MARKUP.search(content):
                content = _rendered(parser.inline.parse(content, parser, links, []))
            lines = [line.strip() for line in content.split("\n")]
            if items := [outer for outer in above if outer.type == "list_item_open"]:
                yield from _item(token, lines, items)
            elif above[-1].type == "heading_open" and len(lines) == 1:
                yield Heading(start + 1, lines[0], int(above[-1].tag[1]))
            elif not any(lines) or any(outer.type == "blockquote_open" for outer in above):
                yield Insert(start + 1)
            else:  # Dashes under several lines are a rule between blocks, and make no heading.
                yield from _paragraph(lines, start + 1)
        if token.nesting > 0:
            above.append(token)
            if len(above) > _MOST_LEVELS:
                raise InputError(f"line {start + 1}: nested more than {_MOST_LEVELS // 2} deep.")
        elif token.nesting < 0:
            above.pop()


def _rendered(tokens: list[Token]) -> str:
    return "".join(
        "\n" if child.type.endswith("break") else child.content
        for child in tokens
        if child.type != "image" and not child.content.startswith("<!--")
    )


def _item(token: Token, lines: list[str], items: list[Token]) -> Iterator[Block]:
    """Yields the blocks for one paragraph in the innermost of `items`."""
    (start, end), item = token.map or (0, 0), items[-1]
    if item.meta.get("has_text"):
        yield Insert(start + 1)
        return
    item.meta["has_text"] = True
    titled = len(lines) > 1 and is_label(lines[-1])  # It is the next list's title, with no gap.
    own = lines[:-1] if titled else lines
    number = int(item.info) if item.info else None
    # Markdown takes "3.pour", with no space, for more of the item above.
    cuts = (at for at, line in enumerate(own) if at and (m := MARKER.match(line)) and m["number"])
    cut = len(own) if number is None else next(cuts, len(own))
    is_link = bool(_ONLY_A_LINK.fullmatch(token.content))
    text = _CHECKBOX.sub("", " ".join(own[:cut]))
    yield Item(start + 1, text, number, end, len(items) > 1, is_link)
    if own[cut:]:
        yield from _paragraph(own[cut:], start + 1 + cut)
    if titled:
        yield Paragraph(end, lines[-1:])


def _paragraph(lines: list[str], line: int) -> Iterator[Block]:
    """Yields a paragraph, or the items of a list that Markdown doesn't know ("•", "Step 1:")."""
    heads_facts = line == 1 and ": " not in lines[0] and all(": " in text for text in lines[1:])
    if lines[1:] and (is_label(lines[0]) or heads_facts) and not MARKER.match(lines[0]):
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


def _nest(blocks: list[Block], root: Section) -> None:
    above = [root]
    for at, block in enumerate(blocks):
        if isinstance(block, Paragraph) and (level := _label_level(blocks[at : at + 3], above)):
            block = Heading(block.line, block.lines[0], level)
        if isinstance(block, Heading):
            title, level = block.text.rstrip(":\uff1a "), block.level
            peer = next((s for s in above if s.level == level and level in (1, LABEL_LEVEL)), None)
            if peer and is_part_name(title) and not is_part_name(peer.title):
                level += 1  # "Method" belongs to the name above it, though it looks the same.
            above = [outer for outer in above if outer.level < level]
            above[-1].sections.append(section := Section(title, level, block.line))
            above.append(section)
        else:
            above[-1].blocks.append(block)


def _label_level(blocks: list[Block], above: list[Section]) -> int:
    """Returns the level at which the first block acts as a heading, or 0 if it is only text."""
    text, next_text = (_short_line(block) for block in [*blocks, None][:2])
    following = blocks[1] if blocks[1:] else None
    if not text or not isinstance(following, Item | Paragraph):
        return 0
    if isinstance(following, Item) and (following.number or 0) > 1:
        return 0  # It is a remark within a list.
    if is_label(text):
        return LABEL_LEVEL + 2 * text.lower().startswith("for the ")
    under_heading = any(section.level in range(1, LABEL_LEVEL - 1) for section in above)
    if isinstance(following, Item):
        is_subtitle = under_heading and above[-1].level < LABEL_LEVEL and not above[-1].blocks
        return 0 if is_subtitle and not is_part_name(text) else LABEL_LEVEL
    opens_list = bool(next_text) and any(isinstance(block, Item) for block in blocks[2:])
    is_title = is_label(next_text) or opens_list or all(": " in line for line in following.lines)
    return LABEL_LEVEL - 1 if is_title and not under_heading else 0


def _short_line(block: Block | None) -> str:
    """Returns a paragraph's text if it is a few words that are no sentence and no fact."""
    text = block.lines[0] if isinstance(block, Paragraph) and len(block.lines) == 1 else ""
    return text if is_label(f"{text}:") and not re.search(r"[.!?]$|: .*\d", text) else ""


def _lists(blocks: list[Block]) -> Iterator[TextList]:
    paragraphs = [block for block in blocks if isinstance(block, Paragraph)]
    if len(paragraphs) == len(blocks) and all(len(block.lines) == 1 for block in paragraphs):
        # This is double spacing. One line alone under a heading is more likely a remark.
        lines = [block.lines[0] for block in paragraphs]
        if len(lines) > 1 and not _is_prose(lines):
            yield TextList(blocks[0].line, lines, "lines")
            return
    runs: list[list[Item]] = []
    between: list[Block] = []
    loose: list[Block] = []
    for block in blocks:
        if not isinstance(block, Item):
            between.append(block)
        elif runs and (not between or _goes_on(runs[-1], between, block)):
            runs[-1].append(replace(block, is_attached=bool(between)))
            between = []
        else:
            runs.append([block])
            loose, between = loose + between, []
    for block in loose + between:
        if isinstance(block, Paragraph) and block.lines[1:] and not _is_prose(block.lines):
            yield TextList(block.line, block.lines, "lines")
    for items in (part for run in runs for part in _parted(run)):
        texts = [
            item.text
            for item, following in pairwise([*items, None])
            if item and not (is_label(item.text) and following and following.nested)
        ]
        kind: Literal["numbered", "bullets"] = "bullets" if items[0].number is None else "numbered"
        yield TextList(items[0].line, texts, kind, [i for i in items if not i.nested] or items)


def _goes_on(items: list[Item], between: list[Block], item: Item) -> bool:
    """Tells whether an item continues a list, though something else stands between them."""
    last = next((earlier.number for earlier in reversed(items) if not earlier.nested), None)
    if item.nested or (last is not None and item.number == last + 1):
        return True
    kinds = set(map(type, between))
    return Insert in kinds and Rule not in kinds and (last is None) == (item.number is None)


def _parted(items: list[Item]) -> Iterator[list[Item]]:
    """Parts the lists that Markdown joins: where numbers restart, or else at an empty line."""
    gaps = {b.line for a, b in pairwise(items) if b.line > a.end + 1 and not b.is_attached}
    tops = [item for item in items if not item.nested]
    double_spaced = all(item.line in gaps or item.is_attached for item in tops[1:])
    counting = len({item.number for item in tops} - {None}) > 1
    starts = set()
    for previous, item in pairwise(tops):
        if item.number is not None and previous.number is not None and counting:
            if item.number <= 1 and item.number < previous.number + (item.line in gaps):
                starts.add(item.line)
        elif (item.line in gaps and not double_spaced) or (
            item.number == 1 and previous.number is None
        ):
            starts.add(item.line)
    part: list[Item] = []
    for item in items:
        if item.line in starts and part:
            yield part
            part = []
        part.append(item)
    yield part


def _is_prose(lines: list[str]) -> bool:
    """Tells whether lines are very long, hold several sentences, or wrap in mid-sentence."""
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


def _refuse_prose(found: list[Block], markup: bool) -> None:
    prose = other = listed = 0
    for block in found:
        if isinstance(block, Item):
            if len(block.text) > _LONG_ITEM:
                prose += len(block.text)
            else:
                listed += len(block.text)
        elif isinstance(block, Paragraph):
            if _is_prose(block.lines):
                prose += sum(map(len, block.lines))
            else:
                other += sum(map(len, block.lines))
    # A list may well come with a long introduction, and in Markdown it is surely meant as one.
    if prose > other + 10 * listed and not (markup and listed):
        raise NotSequencesError(
            "this is running prose, not step lists. To read it as stories, add --format stories. "
            "If each line is a step, start it with a dash."
        )
