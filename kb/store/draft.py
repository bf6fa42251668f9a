"""New copies of an embedded store: one to take its place once whole, and one in memory."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from kb.cypher import query
from kb.store.contents import in_batches, insert
from kb.store.driver import Batch
from kb.store.engine import Engine
from kb.store.files import DRAFT_SUFFIX, logs_of, put_in_place
from kb.store.logs import set_aside_logs, was_interrupted

_BATCHES_PER_COMMIT = 20


class Draft(Engine):
    """It starts with today's layout, in an open transaction: empty, or as a copy of the store."""

    def __init__(self, store: Path, name: str, as_copy: bool = False) -> None:
        discard_draft(store)
        if as_copy:  # byte for byte, which keeps what its owner has added
            shutil.copy(store, _draft_of(store))
        self._store = store
        super().__init__(_draft_of(store), name, read_only=False)
        try:
            self.begin()
            self.complete_layout()
            if as_copy:  # so that rows are changed in tables that are whole on disk
                super().commit()
                self.begin()
        except BaseException:
            self.close()
            raise

    def fill(self, batches: Iterable[Batch]) -> None:
        for number, (table, rows) in enumerate(batches, 1):
            insert(self, table, rows)
            if number % _BATCHES_PER_COMMIT == 0:  # nobody sees it yet, and this frees memory
                super().commit()
                self.begin()

    def commit(self) -> None:
        super().commit()
        self.close()
        if was_interrupted(self._store):  # a store was moved or deleted without its log
            set_aside_logs(self._store, self._name)
        put_in_place(_draft_of(self._store), self._store)


class PrivateCopy(Engine):
    """A store's graph in today's layout, held in memory, since the disk may have no room."""

    def __init__(self, original: Engine, name: str) -> None:
        super().__init__(Path(":memory:"), name, read_only=False)
        self.complete_layout()
        for table in original.own_tables():
            stored = original.stream(table.query("links" if table.is_link else "nodes"))
            for rows in in_batches(table, stored):
                insert(self, table, rows)
        self.run(query("begin_write"), original.run(query("meta"))[0])


def discard_draft(store: Path) -> None:
    for file in (*logs_of(_draft_of(store)), _draft_of(store)):
        file.unlink(missing_ok=True)


def _draft_of(store: Path) -> Path:
    return Path(f"{store}{DRAFT_SUFFIX}")
