"""One file as a loader sees it: unpacked, within the size limit, with a place for remarks."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, cast

from kb.errors import InputError
from kb.limits import MAX_FILE_BYTES
from kb.loaders.limits import MAX_TEXT_BYTES
from kb.loaders.options import ReadOptions

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_GZIP_MAGIC = b"\x1f\x8b"


class NotSequencesError(InputError):
    """The file is sound, but holds something else. In a folder it is skipped."""


@dataclass
class Source:
    stream: IO[bytes]
    size: int
    options: ReadOptions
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
    """With their ends, and without a second copy of the text."""
    return (match[0] for match in _LINE.finditer(text))


def check_size(size: int, most_bytes: int = MAX_FILE_BYTES) -> None:
    if size > most_bytes:
        raise InputError(f"its content is larger than the limit of {most_bytes >> 20:,} MB.")


@contextmanager
def errors_of(file: object) -> Iterator[None]:
    """What goes wrong in reading becomes an InputError that names the file."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{file}: {error}") from error
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from error


@contextmanager
def opened(path: Path | None, options: ReadOptions) -> Iterator[Source]:
    """`None` is standard input."""
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
        if not path or not stream.seekable():
            pipe, stream = stream, stack.enter_context(TemporaryFile())
            stream.writelines(_chunks(pipe))
        size = stream.seek(0, 2)
        check_size(size)
        stream.seek(0)
        packed = stream.read(2) == _GZIP_MAGIC
        stream.seek(0)
        if packed:
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
            try:
                size = sum(map(len, _chunks(stream)))
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise InputError(f"the gzip data is damaged: {error}.") from error
            stream.seek(0)
        yield Source(stream, size, options)


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(1 << 20):
        size += len(chunk)
        check_size(size)
        yield chunk
