"""Prose as a stream of passages, so that a corpus of any size can be mined."""

import csv
import gzip
import sys
import zlib
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import IO, Any

from kb.errors import InputError
from kb.loaders.json_values import line_values
from kb.loaders.loaded import STDIN
from kb.loaders.names import ending, visible_in

_ENDINGS = (".txt", ".text", ".jsonl", ".ndjson", ".csv")
_PASSAGE_CHARACTERS = 1 << 20


def passages(paths: Iterable[str | PathLike[str]]) -> Iterator[tuple[str, str]]:
    """Each text with its source. "-" is standard input. Paths are checked before any is read."""
    files = [file for path in paths for file in _files(path)]
    return ((text, str(file or STDIN)) for file in files for text in _texts(file))


def text_field(record: Any, place: str) -> str:
    if not isinstance(record, dict) or not isinstance(text := record.get("text"), str):
        raise InputError(f'{place}: there is no "text" field with a string in it.')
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
                    yield text_field(value, place)
            elif kind == ".csv":
                for number, row in enumerate(csv.DictReader(stream), 1):
                    yield text_field(row, f"row {number}")
            else:
                # On to the end of the line, so that few sentences are cut.
                while chunk := stream.read(_PASSAGE_CHARACTERS):
                    yield chunk + stream.readline(_PASSAGE_CHARACTERS)
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: it is not UTF-8 text.") from error
    except (InputError, OSError, EOFError, csv.Error, zlib.error) as error:
        raise InputError(f"{name}: {error}") from error
