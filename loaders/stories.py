"""Stories in prose: blocks between blank lines, or JSON Lines with a `text` field."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kb.errors import InputError
from kb.loaders.json_values import parse, record
from kb.loaders.limits import MAX_DOCUMENT_BYTES, MAX_STORY_SENTENCES
from kb.loaders.record import Record
from kb.loaders.running_text import text_field
from kb.loaders.source import Source, lines
from kb.prose.stories import story_clauses
from kb.text.sentences import sentences

_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")


def read(source: Source) -> Iterator[Record]:
    text = source.text(MAX_DOCUMENT_BYTES)
    stories = list(_from_json(text) if text.lstrip().startswith("{") else _from_blocks(text))
    for story in stories:
        if len(story.steps) > MAX_STORY_SENTENCES:
            raise InputError(
                f"{story.place}: {len(story.steps):,} sentences, over the limit of "
                f"{MAX_STORY_SENTENCES:,}. Put a blank line between stories."
            )
    for story in stories:
        try:
            clauses = story_clauses(story.steps)
        except InputError as error:
            raise InputError(f"{story.place}: {error}") from error
        yield replace(story, steps=[clause.text for clause in clauses])


def _from_blocks(text: str) -> Iterator[Record]:
    """With sentences for steps."""
    blocks = filter(str.strip, _BLANK_LINE.split(text))
    return (Record(f"story {n}", sentences(block)) for n, block in enumerate(blocks, 1))


def _from_json(text: str) -> Iterator[Record]:
    for number, line in enumerate(lines(text), 1):
        if line.strip():
            value, place = parse(line.rstrip(), number), f"line {number}"
            told = sentences(text_field(value, place))
            yield record(value | {"steps": told}, place)
