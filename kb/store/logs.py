"""MatchedSteps whether the engine's log belongs to the file beside it, and setting it aside if not.

The log of our own write has an id that only this file has. An owner's direct session and the
release with format 1 use an id that backups share. There the question is whether something other
than the engine has written the file since the log.
"""

import logging
import os
import struct
import time
from mmap import ACCESS_READ, mmap
from pathlib import Path

from kb.store.files import logs_of
from kb.store.header import ID_BYTES, PAGE_BYTES, parse_header, read_header

log = logging.getLogger("kb")

# Every write of scriptkb starts by setting the third column of the first table, `Meta`, to a new
# random generation.
_FIRST_RECORD_AT, _META_UPDATE = 58, struct.pack("<BQI", 32, 0, 2)
_GENERATION = slice(107, 139)
_SHADOW_HEADER = struct.Struct("<16xI4x16s")  # how many pages follow, and the id
# How long a checkpoint may have run, at the most.
_CHECKPOINT_SECONDS, _CHECKPOINT_BYTES_PER_SECOND = 3, 2 << 20


def was_interrupted(path: Path) -> bool:
    """Whether a log lies beside the store."""
    return any(os.path.exists(file) and os.path.getsize(file) for file in logs_of(path))


def has_foreign_log(path: Path) -> bool:
    """Whether the log was written for another file, or for another state of this one."""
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
    """A checkpoint writes new pages, then `.shadow`, and then copies that over the old pages."""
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
    """A page's bytes, or as many of them as the file has."""
    if not file.exists():
        return b""
    with file.open("rb") as opened:
        return os.pread(opened.fileno(), PAGE_BYTES, number * PAGE_BYTES)


def _shadowed_pages(shadow: Path, id: bytes) -> list[int]:
    """The numbers of the pages that the checkpoint copies, in order, if it got that far."""
    count, own_id = _SHADOW_HEADER.unpack_from(_page(shadow, 0).ljust(PAGE_BYTES))
    if own_id != id:
        return []
    with shadow.open("rb") as file:
        # After the pages come their count, and then a file number and a page number for each.
        listed = os.pread(file.fileno(), 8 * count, (count + 1) * PAGE_BYTES + 8)
    return [n for (n,) in struct.iter_unpack("<4xI", listed)] if len(listed) == 8 * count else []
