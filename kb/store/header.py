"""The first page of a LadybugDB file: its length, the id that its log repeats, and our checksum.

The engine replays any log that has the file's id, and a copy of the file shares that id. So each
write gives the file a new one, and no copy made at another time can match that write's log.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from kb.errors import StoreError
from kb.store.files import ENGINE_SIGNATURE, logs_of

PAGE_BYTES = 4096
ID_BYTES = 16
# The signature, the metadata's first page and length, the id, the header's version, and the pages.
_LAYOUT = struct.Struct("<4s16xII16sBI")
_KNOWN_VERSION = 2
_ID_AT = 28
_WRITING = b"scriptkb"  # starts the id while a write is under way
# The engine leaves this part of the page unused, and overwrites it at each checkpoint.
_CHECKSUM_AT, _CHECKSUM_MARK = 64, b"scriptkb-crc"


@dataclass(frozen=True)
class Header:
    id: bytes
    fewest_pages: int

    @property
    def is_of_unfinished_write(self) -> bool:
        return self.id.startswith(_WRITING)


def read_header(path: Path) -> Header | None:
    with path.open("rb") as file:
        return parse_header(file.read(_LAYOUT.size))


def parse_header(page: bytes) -> Header | None:
    """The header in a file's first page, or None if it has none in the layout that we know."""
    start = page[: _LAYOUT.size].ljust(_LAYOUT.size, b"\0")
    signature, first, length, id, version, pages = _LAYOUT.unpack(start)
    if (signature, version) != (ENGINE_SIGNATURE, _KNOWN_VERSION):
        return None
    # The engine may reserve one page more for its metadata than it writes.
    return Header(id, pages - (first + length == pages))


def check_length(path: Path, name: str) -> None:
    """Refuse a file that was cut short, which the engine would take for a busy one."""
    header, size = read_header(path), path.stat().st_size
    if header and size < PAGE_BYTES * header.fewest_pages:
        raise StoreError(
            f"The store {name} is damaged: the file is cut short, at {size:,} of "
            f"{PAGE_BYTES * header.fewest_pages:,} bytes. Restore a backup to another path."
        )


@contextmanager
def own_id_for_write(path: Path) -> Iterator[None]:
    """Tie the log of the write in this block to the file. If it writes nothing, nothing changes."""
    if read_header(path) is None:
        yield
        return
    with path.open("r+b") as file:
        before = file.read(PAGE_BYTES)
        _mark(file, _WRITING + os.urandom(ID_BYTES - len(_WRITING)), b"")
        marked = _fingerprint(file)
        try:
            yield
        finally:
            if _fingerprint(file) == marked and not any(log.exists() for log in logs_of(path)):
                os.pwrite(file.fileno(), before, 0)
                os.fsync(file.fileno())


def seal(path: Path) -> None:
    """After a write has ended whole, give the file a new id and a checksum of its pages."""
    if read_header(path) and not any(log.exists() for log in logs_of(path)):
        with path.open("r+b") as file:
            _mark(file, os.urandom(ID_BYTES), _checksum(file))


def fails_checksum(path: Path) -> bool:
    """Whether pages have changed since our last write, other than through the engine."""
    with path.open("rb") as file:
        stored = os.pread(file.fileno(), len(_CHECKSUM_MARK) + 4, _CHECKSUM_AT)
        return stored.startswith(_CHECKSUM_MARK) and stored != _checksum(file)


def _fingerprint(file: BinaryIO) -> tuple[bytes, int]:
    return os.pread(file.fileno(), PAGE_BYTES, 0), os.fstat(file.fileno()).st_mtime_ns


def _checksum(file: BinaryIO) -> bytes:
    file.seek(PAGE_BYTES)
    total = 0
    while some := file.read(1 << 18):
        total = zlib.crc32(some, total)
    return _CHECKSUM_MARK + total.to_bytes(4)


def _mark(file: BinaryIO, id: bytes, checksum: bytes) -> None:
    os.pwrite(file.fileno(), checksum.ljust(len(_CHECKSUM_MARK), b"\0"), _CHECKSUM_AT)
    os.pwrite(file.fileno(), id, _ID_AT)
    os.fsync(file.fileno())
