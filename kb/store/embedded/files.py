"""The files of an embedded store: taking turns at them, and keeping them whole through a crash.

The engine replays any log that has the id in the file's header, and a copy of the file shares that
id. So each write gives the file a new one, and no copy made at another time can match that write's
log. An owner's direct session and the release with format 1 use an id that backups share. There the
question is whether something other than the engine has written the file since the log.
"""

import errno
import fcntl
import logging
import os
import shutil
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from kb.errors import StoreError

log = logging.getLogger("kb")

LOG_SUFFIXES = (".wal", ".wal.checkpoint", ".shadow")
DRAFT_SUFFIX = ".rewriting"
ROWS_SUFFIX = ".rows"
_SUFFIXES = ("", ".lock", ".turn", DRAFT_SUFFIX, ROWS_SUFFIX, *LOG_SUFFIXES)
ENGINE_SIGNATURE = b"LBUG"
_ROOM_FOR_A_COPY = 3  # times the file's size


def logs_of(path: Path) -> list[Path]:
    """Return the paths of a store's active log, frozen log and shadow pages."""
    return [Path(f"{path}{suffix}") for suffix in LOG_SUFFIXES]


def state_of(path: Path) -> tuple[int, ...]:
    """Return numbers that change when anyone writes to the store or its log, or replaces either."""
    found = [os.stat(path)]
    if os.access(log := f"{path}.wal", os.F_OK):  # every read asks, and a failed stat costs more
        with suppress(FileNotFoundError):
            found.append(os.stat(log))
    return tuple(n for s in found for n in (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns))


def is_part_of_store(path: Path) -> bool:
    """Say whether a path is an embedded store, or has a name that one keeps for itself."""
    for store in {Path(str(path).removesuffix(suffix)) for suffix in _SUFFIXES}:
        if store.is_file():
            with store.open("rb") as file:
                if file.read(len(ENGINE_SIGNATURE)) == ENGINE_SIGNATURE:
                    return True
    return False


def can_be_replaced(path: Path) -> bool:
    """Say whether a copy can take a file's place unnoticed, and has room to grow beside it.

    Another name for the file would keep the old contents, and only root can keep another's owner.
    """
    file = path.stat()
    return (
        file.st_nlink == 1
        and os.geteuid() in (0, file.st_uid)
        and not os.path.ismount(path)
        and shutil.disk_usage(path).free > _ROOM_FOR_A_COPY * file.st_size
    )


def put_in_place(finished: Path, path: Path) -> None:
    """Rename a finished file durably, with the permissions of the one that it replaces."""
    if path.exists():
        shutil.copystat(path, finished)  # a mode alone would lose the access control list
        os.utime(finished)
        old = path.stat()
        for owner in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(PermissionError):  # only root may give a file away
                os.chown(finished, *owner)
    _sync(finished)
    finished.replace(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


_UNWRITABLE = {errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOSPC}


def is_open_elsewhere(store: Path) -> bool:
    """Say whether another process has the engine's own lock, as a direct session does."""
    with store.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
    return False


class StoreLock:
    """The lock lets in many readers or one writer, by two files beside the store.

    The system frees it when a process dies. Everyone passes `.turn` on the way to `.lock`. A writer
    holds it while it waits, so that a stream of readers can't starve it, and leaves its process id
    and a fresh token there.
    """

    def __init__(self, store: Path) -> None:
        self._store = store

    @contextmanager
    def reading(self) -> Iterator[bytes]:
        """Hold the lock as a reader, and yield a token that changes with each writer."""
        with ExitStack() as held:
            try:
                lock = held.enter_context(self._open(".lock"))
                with self._open(".turn") as turn:
                    self._wait_for(turn, fcntl.LOCK_SH)
                    fcntl.flock(lock, fcntl.LOCK_SH)
                    token = os.pread(turn, 100, 0)
            except OSError as error:
                # A store that came to a read-only volume without these files has had no writer.
                if error.errno not in _UNWRITABLE or os.path.exists(error.filename):
                    raise
                token = b""
            yield token

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock alone."""
        with self._open(".turn", os.O_RDWR) as turn, self._open(".lock") as lock:
            self._wait_for(turn, fcntl.LOCK_EX)
            os.pwrite(turn, f"{os.getpid():<10} {uuid4().hex}\n".encode(), 0)
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def is_held(self) -> bool:
        """Say whether anyone is reading or writing, or the lock is out of reach."""
        with suppress(OSError), self._open(".lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return False
        return True

    @contextmanager
    def _open(self, suffix: str, access: int = os.O_RDONLY) -> Iterator[int]:
        descriptor = os.open(f"{self._store}{suffix}", access | os.O_CREAT, 0o666)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def _wait_for(self, turn: int, kind: int) -> None:
        try:
            fcntl.flock(turn, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            holder = os.pread(turn, 10, 0).decode().strip()
            log.info("Waiting for process %s, which is writing to %s.", holder, self._store.name)
            fcntl.flock(turn, kind)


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
    """The header is a file's first page, with its length and the id that its log repeats."""

    id: bytes
    fewest_pages: int

    @property
    def is_of_unfinished_write(self) -> bool:
        return self.id.startswith(_WRITING)


def read_header(path: Path) -> Header | None:
    """Return a file's header, or None if it has none in the layout that we know."""
    with path.open("rb") as file:
        return parse_header(file.read(_LAYOUT.size))


def parse_header(page: bytes) -> Header | None:
    """Return the header in a file's first page, or None if its layout is unknown."""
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
    """Say whether pages have changed since our last write, other than through the engine."""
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


# Every write of scriptkb starts by setting the third column of the first table, `Meta`, to a new
# random generation.
_FIRST_RECORD_AT, _META_UPDATE = 58, struct.pack("<BQI", 32, 0, 2)
_GENERATION = slice(107, 139)
_SHADOW_HEADER = struct.Struct("<16xI4x16s")  # how many pages follow, and the id
# How long a checkpoint may have run, at the most.
_CHECKPOINT_SECONDS, _CHECKPOINT_BYTES_PER_SECOND = 3, 2 << 20


def was_interrupted(path: Path) -> bool:
    """Say whether a log lies beside the store."""
    return any(os.path.exists(file) and os.path.getsize(file) for file in logs_of(path))


def has_foreign_log(path: Path) -> bool:
    """Say whether the log was written for another file, or for another state of this one."""
    active, frozen, _ = logs_of(path)
    records = [file for file in (frozen, active) if len(_page(file, 0)) >= ID_BYTES]
    if not records or (header := read_header(path)) is None:
        return False
    if any(not _page(file, 0).startswith(header.id) for file in records):
        return True
    if header.is_of_unfinished_write:
        return False
    store = path.stat()
    if all(store.st_ctime_ns > file.stat().st_ctime_ns for file in logs_of(path) if file.exists()):
        if frozen in records:
            return not _was_written_by_checkpoint(path, header.id)
        # A change of owner or place, unlike a copy over the store, reaches the log too.
        last = active.stat()
        return not store.st_mtime_ns <= last.st_mtime_ns < last.st_ctime_ns
    return False


def _was_written_by_checkpoint(path: Path, id: bytes) -> bool:
    """Say whether the last to write the file was the checkpoint that left this log.

    A checkpoint writes new pages, then `.shadow`, and then copies that over the old pages.
    """
    _, frozen, shadow = logs_of(path)
    store, start = path.stat(), _page(frozen, 0)
    longest = _CHECKPOINT_SECONDS + store.st_size / _CHECKPOINT_BYTES_PER_SECOND
    is_soon_after = 0 <= store.st_mtime - frozen.stat().st_ctime < longest
    if numbers := _shadowed_pages(shadow, id):
        has_first = _page(path, numbers[0]) == _page(shadow, 1)
        header = parse_header(_page(shadow, numbers.index(0) + 1)) if 0 in numbers else None
        unshadowed = set(range(header.fewest_pages if header else 0)).difference(numbers)
        return is_soon_after and has_first and bool(_page(path, max(unshadowed, default=0)))
    # The old pages are still whole, so setting the log aside can't damage the file.
    if start[_FIRST_RECORD_AT:].startswith(_META_UPDATE):
        with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as pages:
            return pages.find(start[_GENERATION]) >= 0
    return is_soon_after


def set_aside_logs(path: Path, name: str) -> None:
    """Rename the log's files, so that they are kept and never replayed."""
    suffix = f".set-aside-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    for file in logs_of(path):
        if file.exists():
            file.rename(f"{file}{suffix}")
    log.warning(
        "The log beside %s was written for another file, so it was not replayed. "
        "It is kept under a name that ends in %s.",
        name,
        suffix,
    )


def _page(file: Path, number: int) -> bytes:
    """Return a page's bytes, or as many of them as the file has."""
    if not file.exists():
        return b""
    with file.open("rb") as opened:
        return os.pread(opened.fileno(), PAGE_BYTES, number * PAGE_BYTES)


def _shadowed_pages(shadow: Path, id: bytes) -> list[int]:
    """Return the numbers of the pages that the checkpoint copies, if it got that far."""
    count, own_id = _SHADOW_HEADER.unpack_from(_page(shadow, 0).ljust(PAGE_BYTES))
    if own_id != id:
        return []
    with shadow.open("rb") as file:
        # After the pages come their count, and then a file number and a page number for each.
        listed = os.pread(file.fileno(), 8 * count, (count + 1) * PAGE_BYTES + 8)
    return [n for (n,) in struct.iter_unpack("<4xI", listed)] if len(listed) == 8 * count else []
