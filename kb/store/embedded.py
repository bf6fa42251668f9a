"""LadybugDB: a store in one file, with no server."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from kb.cypher import query
from kb.errors import NoStoreError, StoreError
from kb.store.compaction import compact_if_bloated
from kb.store.contents import read_all
from kb.store.draft import Draft, PrivateCopy, discard_draft
from kb.store.driver import Batch, Mode, Row
from kb.store.engine import Engine, was_interrupted
from kb.store.locking import StoreLock


class EmbeddedDriver:
    """Between transactions it holds no lock, so a long-lived reader never blocks a writer."""

    def __init__(self, path: str) -> None:
        self.name = path
        self._path = Path(path).expanduser().resolve()
        self._lock = StoreLock(self._path)
        self._engine: Engine | None = None
        self._opened_at: object = None  # the state of the file that the open engine has seen
        self._meta: Row | None = None
        self._mode: Mode = "read"

    @property
    def queries(self) -> Engine:
        assert self._engine is not None
        return self._engine

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[None]:
        try:
            if self._path.exists() and not self._path.is_file():
                kind = "a folder" if self._path.is_dir() else "a device or a pipe"
                raise StoreError(f"{self.name} is {kind}. A store is a file, such as scripts.kb.")
            if mode == "create":
                self._path.parent.mkdir(parents=True, exist_ok=True)
            elif not self._size():
                raise NoStoreError(self.name)
            self._mode = mode
            with {"read": self._reading, "private": self._copying}.get(mode, self._writing)():
                yield
        except OSError as error:
            raise StoreError(f"The store {self.name} can't be used: {error}") from error

    def meta(self) -> Row | None:
        if self._meta is None or self._opened_at is None:  # a reader's can't change while open
            self._meta = next(iter(self.queries.run(query("meta"))), None)
        return self._meta

    def upgrade_layout(self, from_format: int) -> None:
        if self._mode == "private":
            with closing(self.queries) as original:
                self._engine = PrivateCopy(original, self.name)
        else:
            self.close()
            self._engine = Draft(self._path, self.name, as_copy=True)

    def commit(self) -> None:
        if self._mode == "private":  # the copy is read until the file changes
            self._meta = None
            return
        earlier_size, is_fresh = self._size(), isinstance(self._engine, Draft)
        try:
            self.queries.commit()
        except StoreError as error:
            raise StoreError(f"{error}\nThe work was stored whole or not at all.") from error
        self.close()
        if not is_fresh:
            compact_if_bloated(self._path, self.name, earlier_size)

    def run_untrusted(self, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
        return self.queries.run_untrusted(query, parameters, timeout, limit)

    def contents(self) -> Iterator[Batch]:
        return read_all(self.queries)

    def replace_contents(self, batches: Iterable[Batch]) -> None:
        self.close()
        self._engine = draft = Draft(self._path, self.name)
        draft.fill(batches)

    def close(self) -> None:
        engine, self._engine, self._opened_at = self._engine, None, None
        self._meta = None
        if engine is not None:
            engine.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        tried_recovery = False
        while True:
            with self._lock.reading() as token:
                status = self._path.stat()
                state = token, status.st_ino, status.st_size, status.st_mtime_ns
                if state != self._opened_at and (tried_recovery or not was_interrupted(self._path)):
                    self._open(read_only=True)
                    self._opened_at = state
                if state == self._opened_at:
                    yield
                    return
            # On a full or read-only disk this fails, and the engine reads the log where it lies.
            with suppress(StoreError, OSError), self._lock.writing():
                self._recover()
            tried_recovery = True

    @contextmanager
    def _copying(self) -> Iterator[None]:
        try:
            with self._reading():
                yield
        except BaseException:
            self.close()  # a half-migrated copy must not be read
            raise

    @contextmanager
    def _writing(self) -> Iterator[None]:
        # Neither root nor a draft that takes the file's place would be stopped by its mode.
        if self._path.exists() and not self._path.stat().st_mode & 0o222:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(self._path))
        with self._lock.writing():
            try:
                if self._size():
                    self._recover()
                    self._open(read_only=False)
                    self.queries.begin()
                else:
                    self.replace_contents([])
                yield
            finally:
                self.close()
                discard_draft(self._path)

    def _recover(self) -> None:
        """Move into the file what a killed process left in the log, before more is built on it."""
        self.close()
        if not was_interrupted(self._path):
            return
        try:
            with closing(Engine(self._path, self.name, read_only=False)) as engine:
                engine.run("CHECKPOINT")
        except StoreError:
            # Opening clears away the half-made checkpoint, which would shut out readers.
            Engine(self._path, self.name, read_only=False).close()
            raise

    def _open(self, read_only: bool) -> None:
        self.close()
        self._engine = Engine(self._path, self.name, read_only)
        if not self._engine.table_names() >= {"Meta", "Scenario"}:
            raise StoreError(f"{self.name} is a LadybugDB database, but not a scriptkb store.")

    def _size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0
