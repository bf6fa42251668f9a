"""The files of an embedded store, and replacing a file so that a crash leaves a whole one."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

LOG_SUFFIXES = (".wal", ".wal.checkpoint", ".shadow")
DRAFT_SUFFIX = ".rewriting"
_SUFFIXES = ("", ".lock", ".turn", DRAFT_SUFFIX, *LOG_SUFFIXES)
ENGINE_SIGNATURE = b"LBUG"


def logs_of(path: Path) -> list[Path]:
    return [Path(f"{path}{suffix}") for suffix in LOG_SUFFIXES]


def state_of(path: Path) -> tuple[int, ...]:
    """Numbers that change whenever anyone writes to the store or its log, or replaces either."""
    found = [os.stat(path)]
    if os.access(log := f"{path}.wal", os.F_OK):  # every read asks, and a failed stat costs more
        with suppress(FileNotFoundError):
            found.append(os.stat(log))
    return tuple(n for s in found for n in (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns))


def is_part_of_store(path: Path) -> bool:
    """Whether it is an embedded store, or has a name that one keeps for itself."""
    for store in {Path(str(path).removesuffix(suffix)) for suffix in _SUFFIXES}:
        if store.is_file():
            with store.open("rb") as file:
                if file.read(len(ENGINE_SIGNATURE)) == ENGINE_SIGNATURE:
                    return True
    return False


def put_in_place(finished: Path, path: Path) -> None:
    """The new file gets the permissions of the one it replaces."""
    if path.exists():
        shutil.copymode(path, finished)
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
