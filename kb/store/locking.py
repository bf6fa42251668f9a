"""Turns for the processes that share an embedded store: many readers or one writer."""

import errno
import fcntl
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

log = logging.getLogger("kb")

_UNWRITABLE = {errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOSPC}


def is_open_elsewhere(store: Path) -> bool:
    """Whether another process has the engine's own lock, as an owner's direct session does."""
    with store.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
    return False


class StoreLock:
    """Two files beside the store. The system frees their locks when a process dies.

    Everyone passes `.turn` on the way to `.lock`. A writer holds it while it waits, so that a
    stream of readers can't starve it, and leaves its process id and a fresh token there.
    """

    def __init__(self, store: Path) -> None:
        self._store = store

    @contextmanager
    def reading(self) -> Iterator[bytes]:
        """Yields a token that changes whenever a writer has been in."""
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
        with self._open(".turn", os.O_RDWR) as turn, self._open(".lock") as lock:
            self._wait_for(turn, fcntl.LOCK_EX)
            os.pwrite(turn, f"{os.getpid():<10} {uuid4().hex}\n".encode(), 0)
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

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
