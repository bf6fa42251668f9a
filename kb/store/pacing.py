"""When induced scripts are stored: often enough to lose little, seldom enough to cost little."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic

from kb.store import scripts
from kb.store.script_rows import ScriptRows
from kb.store.store import Store

_WORK_PER_WRITE = 6
_MOST_WAITING_ROWS = 300_000


class PacedWriter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[ScriptRows] = []
        self._rows = 0
        self._due = monotonic() + self._pause(0)

    def add(self, script: ScriptRows) -> None:
        self._waiting.append(script)
        self._rows += len(script)
        if not self.seconds_left() or self._rows >= _MOST_WAITING_ROWS:
            self.flush()

    def seconds_left(self) -> float:
        return max(0, self._due - monotonic())

    def flush(self) -> None:
        if not self._waiting:
            return
        taken, start = self._waiting, monotonic()
        self._waiting, self._rows = [], 0
        self._store.write(partial(scripts.save, self._store, taken))
        self._due = monotonic() + self._pause(monotonic() - start)

    def _pause(self, last_write: float) -> float:
        """The embedded engine rewrites whole tables at each commit, so it is spared them."""
        return max(10, _WORK_PER_WRITE * last_write) if self._store.is_embedded else 1


@contextmanager
def paced_writer(store: Store) -> Iterator[PacedWriter]:
    """What is finished is stored at the end, even after an error or a first Ctrl-C."""
    writer = PacedWriter(store)
    try:
        yield writer
    finally:
        writer.flush()
