"""This module opens a file for a reader, and knows the options, the limits and what paths say."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from io import BytesIO, StringIO
from itertools import chain
from os.path import abspath
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TypedDict, cast

from kb.errors import InputError
from kb.limits import MAX_FILE_BYTES

MAX_TEXT_BYTES = 256 << 20  # for formats that are read whole
MAX_DOCUMENT_BYTES = 32 << 20  # Markdown, plain text and web pages
MAX_NESTING = 100
MAX_ROWS_ABOVE_HEADER = 50
MAX_STORY_SENTENCES = 1_000


class ReadOptions(TypedDict, total=False):
    """These options tell what a file doesn't say itself. Columns are also the fields of JSON."""

    format: str | None  # a name in `FORMATS`; default: by the file's ending
    encoding: str | None  # of text with no byte-order mark; default: UTF-8
    case_column: str | None
    step_column: str | None  # or what numbered step columns start with
    order_column: str | None  # step numbers or times
    scenario_column: str | None
    label_column: str | None  # says which event a step tells
    ignore_labels: bool  # leave it to induction to group every step
    date_format: str | None  # as for `datetime.strptime`
    file_order: bool  # keep events as they stand, whatever their times
    step_separator: str | None  # between the steps in one cell
    single_steps: bool  # accept a table in which every sequence is one step
    missing: str | None  # the step or time that marks what never happened
    sheet: str | None  # the only one to read in a workbook
    sections: str | None  # what a document's or a form's sections are: one of `SECTION_ROLES`
    steps_under: list[str] | None  # the only headings whose lists are steps


SECTION_ROLES = ("parts", "sequences", "scenarios")

_MANY_LINES = re.compile(r".{1,100000}[^\n]*\n?", re.DOTALL)
_GZIP_MAGIC = b"\x1f\x8b"


class NotSequencesError(InputError):
    """The file is sound, but holds something else or is ambiguous. In a folder it is skipped."""


class TooLargeError(InputError):
    """The file's content is past a limit on its size."""


@dataclass(frozen=True)
class Upload:
    """An upload is a file that comes as bytes. Its name tells its format and its scenario."""

    name: str
    content: bytes = field(repr=False)
    most_bytes: int = MAX_FILE_BYTES  # once it is unpacked

    def __str__(self) -> str:
        return self.name


@dataclass
class Source:
    """A source is one open file, with a place for a reader's remarks on it."""

    stream: IO[bytes]
    size: int
    options: ReadOptions
    most_bytes: int = MAX_FILE_BYTES  # once it is unpacked
    columns: list[str] = field(default_factory=list)  # the headers of its tables
    understood: list[str] = field(default_factory=list)  # shown by --dry-run
    warnings: list[str] = field(default_factory=list)  # always shown

    def text(self, most_bytes: int = MAX_TEXT_BYTES) -> str:
        import webencodings

        check_size(self.size, most_bytes)
        name = self.options.get("encoding") or "utf-8"
        try:
            text: str = webencodings.decode(self.stream.read(), name, errors="strict")[0]
        except LookupError as error:
            raise InputError(f"the encoding {name!r} is unknown.") from error
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"line {line} is not in the encoding {error.encoding}. Save the file as UTF-8, "
                "or name its encoding, as in --encoding windows-1252."
            ) from error
        if "\0" in text:
            raise InputError("it holds NUL characters. If it is UTF-16, add --encoding utf-16.")
        return text

    def left_out(self, what: str, places: list[str]) -> None:
        if places:
            more = f" and {len(places) - 3:,} more" if len(places) > 3 else ""
            self.warnings.append(f"left out {what}: {', '.join(places[:3])}{more}.")


def lines(text: str) -> Iterator[str]:
    """Yields the lines with their ends, without making a second copy of the text."""
    pieces = map(re.Match.group, _MANY_LINES.finditer(text))
    return chain.from_iterable(StringIO(piece, newline="") for piece in pieces)


def check_size(size: int, most_bytes: int = MAX_FILE_BYTES) -> None:
    if size > most_bytes:
        raise TooLargeError(f"its content is larger than the limit of {most_bytes >> 20:,} MB.")


@contextmanager
def errors_of(file: object) -> Iterator[None]:
    """Turns what goes wrong in reading into an InputError that names the file."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{file}: {error}") from error
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from error


@contextmanager
def opened(path: Path | Upload | None, options: ReadOptions) -> Iterator[Source]:
    """Opens a file, or standard input for None, unpacked and within the size limit."""
    with ExitStack() as stack:
        stream: IO[bytes]
        most_bytes = MAX_FILE_BYTES
        if isinstance(path, Upload):
            stream, most_bytes = BytesIO(path.content), path.most_bytes
        else:
            stream = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
        if not path or not stream.seekable():
            pipe, stream = stream, stack.enter_context(TemporaryFile())
            stream.writelines(_chunks(pipe, most_bytes))
        size = stream.seek(0, 2)
        check_size(size, most_bytes)
        stream.seek(0)
        packed = stream.read(2) == _GZIP_MAGIC
        stream.seek(0)
        if packed:
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
            try:
                size = sum(map(len, _chunks(stream, most_bytes)))
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise InputError(f"the gzip data is damaged: {error}.") from error
            stream.seek(0)
        yield Source(stream, size, options, most_bytes)


def _chunks(stream: IO[bytes], most_bytes: int) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(1 << 20):
        size += len(chunk)
        check_size(size, most_bytes)
        yield chunk


_ENDINGS = re.compile(r"(\.[^.\s]+)+$")
METHOD_WORDS = (  # As a heading or as a file's name, these only say that steps follow.
    "steps|instructions|directions|method|procedure|preparation|schritte|anleitung|zubereitung"
    "|vorgehen(?:sweise)?|durchführung|[ée]tapes|préparation|procédure|pass?os|preparación"
    "|instrucciones|passaggi|preparazione|procedimi?ento|stappen|bereiding|kroki|шаги|手順|步骤"
)
_NAMES_NO_SCENARIO = re.compile(
    rf"({METHOD_WORDS}|step|instruction|recipe|runbook|checklist|how.?to|index|read.?me|sequences?"
    r"|script|list|version|person|worker|participant|rezept|recette|receta)?[-# (]*\d*\)?",
    re.IGNORECASE,
)
_ABOUT_THE_FOLDER = re.compile(
    r"(.*[-_. ])?(read_?me|licen[cs]es?|copying|notices?|change(log|s)|contribut(ing|ors)|authors"
    r"|credits|citation|requirements|code.of.conduct)([-_.].*)?\.(md|markdown|te?xt)",
    re.IGNORECASE,
)


def ending(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def scenario_of(file: Path) -> str:
    """Returns the file's name, or its folder's where the name only says "steps" or a number."""
    names = [_ENDINGS.sub("", file.name), *(folder.name for folder in Path(abspath(file)).parents)]
    names = [name.replace("_", " ") for name in names]
    return next((name for name in names if not _NAMES_NO_SCENARIO.fullmatch(name)), names[0])


def is_about_its_folder(file: Path) -> bool:
    return bool(_ABOUT_THE_FOLDER.fullmatch(file.name.removesuffix(".gz")))


def visible_in(folder: Path) -> list[Path]:
    """Returns the paths at any depth, except hidden ones and office programs' locks."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
