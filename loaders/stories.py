"""Stories in prose: blocks between blank lines, or JSON objects with a `text` field."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from kb.errors import InputError
from kb.loaders.json_values import listed_values, record
from kb.loaders.limits import MAX_DOCUMENT_BYTES, MAX_STORY_SENTENCES
from kb.loaders.record import Record
from kb.loaders.running_text import text_field
from kb.loaders.source import Source
from kb.prose.stories import story_clauses
from kb.text.sentences import sentences

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# On any line, so that JSON with something above it is refused, not read as prose.
_JSON_OBJECT = re.compile(r'\A\s*\{|^[ \t\[]*\{\s*"', re.MULTILINE)


def read(source: Source) -> Iterator[Record]:
    text = source.text(MAX_DOCUMENT_BYTES)
    stories = list(_from_json(text) if _JSON_OBJECT.search(text) else _from_blocks(text))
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
    blocks = filter(str.strip, _BLANK_LINE.split(re.sub(r"\r\n?", "\n", text)))
    return (Record(f"story {n}", _sentences(block)) for n, block in enumerate(blocks, 1))


def _from_json(text: str) -> Iterator[Record]:
    for value, place in listed_values(text):
        told = _sentences(text_field(value, place))
        yield record(value | {"steps": told}, place)


def _sentences(story: str) -> list[str]:
    """Spelt as the parser learnt them: it misreads "we’ll", and an accent that stands apart."""
    return sentences(unicodedata.normalize("NFC", story).replace("’", "'"))
