"""Telling running prose from step lists."""

from kb.loaders.blocks import Block, Item, Paragraph
from kb.loaders.instructions import sentences
from kb.loaders.source import NotSequencesError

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
