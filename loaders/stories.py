"""This module reads prose: stories that become sequences, and passages to mine for pairs."""

import csv
import gzip
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO, Any

from markdown_it import MarkdownIt

from kb.english.sentences import sentences
from kb.errors import InputError
from kb.loaders.json_values import line_values, listed_values, record
from kb.loaders.loaded import STDIN, Record
from kb.loaders.source import (
    MAX_DOCUMENT_BYTES,
    MAX_STORY_SENTENCES,
    ReadOptions,
    Source,
    ending,
    visible_in,
)
from kb.loaders.step_text import without_html
from kb.prose.parsing import as_the_parser_spells
from kb.prose.stories import story_clauses

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# On any line, so that JSON with something above it is refused, not read as prose.
_JSON_OBJECT = re.compile(r'\A\s*\{|^[ \t\[]*\{\s*"', re.MULTILINE)
_MARKDOWN = MarkdownIt("commonmark").disable("code")  # People indent their paragraphs.
_HEADING = re.compile(r"<h[1-6]\b.*?</h[1-6]>", re.IGNORECASE)


def read_stories(source: Source) -> Iterator[Record]:
    """Yields the events of each block between blank lines, or of each JSON object's `text`."""
    text = source.text(MAX_DOCUMENT_BYTES)
    stories = list(
        _from_json(text, source.options) if _JSON_OBJECT.search(text) else _from_blocks(text)
    )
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
    """Yields each story with its sentences for steps."""
    blocks = filter(str.strip, _BLANK_LINE.split(re.sub(r"\r\n?", "\n", text)))
    return (Record(f"story {n}", _sentences(block)) for n, block in enumerate(blocks, 1))


def _from_json(text: str, options: ReadOptions) -> Iterator[Record]:
    for value, place in listed_values(text):
        told = _sentences(_text_field(value, place, options.get("step_column") or "text"))
        yield record(value | {"steps": told}, place, options | {"step_column": None})


def _sentences(story: str) -> list[str]:
    """Returns a story's sentences without Markdown and HTML. Its headings tell no events."""
    told = _HEADING.sub("", _MARKDOWN.render(story))
    return sentences(as_the_parser_spells(without_html(told)))


_ENDINGS = (".txt", ".text", ".jsonl", ".ndjson", ".csv")
_PASSAGE_CHARACTERS = 1 << 20


def passages(paths: Iterable[str | PathLike[str]]) -> Iterator[tuple[str, str]]:
    """Streams each text with its source, once all paths are checked. "-" is standard input."""
    files = [file for path in paths for file in _files(path)]
    return ((text, str(file or STDIN)) for file in files for text in _texts(file))


def _text_field(record: Any, place: str, name: str = "text") -> str:
    if not isinstance(record, dict) or not isinstance(text := record.get(name), str):
        raise InputError(f'{place}: there is no "{name}" field with a string in it.')
    if not text.isascii() and text.encode(errors="replace").decode() != text:
        raise InputError(f"{place}: the text is not valid Unicode.")
    return text


def _files(given: str | PathLike[str]) -> list[Path | None]:
    if given == "-":
        return [None]
    if not (path := Path(given)).exists():
        raise InputError(f"{path}: No such file or directory")
    if not path.is_dir():
        return [path]
    files = [file for file in visible_in(path) if ending(file) in _ENDINGS and file.is_file()]
    if not files:
        raise InputError(f"{path}: no file in it ends in {', '.join(_ENDINGS)}.")
    return [*files]


def _open(file: Path | None) -> IO[str]:
    if file is None:
        return open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False)
    if file.suffix.lower() == ".gz":
        return gzip.open(file, "rt", encoding="utf-8-sig")
    return file.open(encoding="utf-8-sig")


def _texts(file: Path | None) -> Iterator[str]:
    kind, name = ending(file) if file else "", file or STDIN
    try:
        with _open(file) as stream:
            if kind in (".jsonl", ".ndjson"):
                for value, place in line_values(stream):
                    yield _text_field(value, place)
            elif kind == ".csv":
                for number, row in enumerate(csv.DictReader(stream), 1):
                    yield _text_field(row, f"row {number}")
            else:
                # On to the end of the line, so that few sentences are cut.
                while chunk := stream.read(_PASSAGE_CHARACTERS):
                    yield chunk + stream.readline(_PASSAGE_CHARACTERS)
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: it is not UTF-8 text.") from error
    except (InputError, OSError, EOFError, csv.Error, zlib.error) as error:
        raise InputError(f"{name}: {error}") from error
