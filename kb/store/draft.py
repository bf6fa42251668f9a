"""A new file for an embedded store, which takes the store's place only once it is whole."""

from collections.abc import Iterable
from pathlib import Path

from kb.store.contents import insert
from kb.store.driver import Batch
from kb.store.engine import Engine, logs_of
from kb.store.files import DRAFT_SUFFIX, put_in_place

_BATCHES_PER_COMMIT = 20


class Draft(Engine):
    """It starts with the schema, in an open transaction."""

    def __init__(self, store: Path, name: str) -> None:
        discard_draft(store)
        self._store = store
        super().__init__(_draft_of(store), name, read_only=False)
        self.begin()
        self.create_tables()

    def fill(self, batches: Iterable[Batch]) -> None:
        for number, (table, rows) in enumerate(batches, 1):
            insert(self, table, rows)
            if number % _BATCHES_PER_COMMIT == 0:  # nobody sees it yet, and this frees memory
                super().commit()
                self.begin()

    def commit(self) -> None:
        super().commit()
        self.close()
        for log in logs_of(self._store):  # of a store that was deleted without them
            log.unlink(missing_ok=True)
        put_in_place(_draft_of(self._store), self._store)


def discard_draft(store: Path) -> None:
    for file in (*logs_of(_draft_of(store)), _draft_of(store)):
        file.unlink(missing_ok=True)


def _draft_of(store: Path) -> Path:
    return Path(f"{store}{DRAFT_SUFFIX}")
