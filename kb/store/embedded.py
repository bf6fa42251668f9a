"""LadybugDB: a store in one file, with no server."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from kb.cypher import query
from kb.errors import NoStoreError, StoreError
from kb.store.compaction import compact_if_bloated
from kb.store.contents import read_all
from kb.store.draft import Draft, PrivateCopy, discard_draft
from kb.store.driver import Batch, Mode, Row
from kb.store.engine import Engine
from kb.store.files import logs_of, state_of
from kb.store.header import check_length, own_id_for_write, seal
from kb.store.locking import StoreLock, is_open_elsewhere
from kb.store.logs import has_foreign_log, set_aside_logs, was_interrupted


class EmbeddedDriver:
    """Between transactions it holds no lock, so a long-lived reader never blocks a writer."""

    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        self._path = path.resolve()
        self._lock = StoreLock(self._path)
        self._engine: Engine | None = None
        self._opened_at: tuple[bytes, tuple[int, ...]] | None = None  # what a reader has seen
        self._has_committed = False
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
            if self._meta and self._opened_at:  # an owner's direct edit leaves it as it was
                self._meta["generation"] = f"{self._meta['generation']} {self._opened_at[1]}"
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
        self._has_committed = True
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
                state = token, state_of(self._path)
                if state != self._opened_at and (tried_recovery or not self._needs_recovery()):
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
        with self._lock.writing():
            self._has_committed = False
            try:
                with ExitStack() as write:
                    if self._size():
                        self._recover()
                        self._check_writable()
                        write.enter_context(own_id_for_write(self._path))
                    write.callback(self.close)
                    if self._size():
                        self._open(read_only=False)
                        self.queries.begin()
                    else:
                        self.replace_contents([])
                    yield
            finally:
                discard_draft(self._path)
                if self._has_committed:
                    with suppress(OSError):  # the work is stored all the same
                        seal(self._path)

    def _needs_recovery(self) -> bool:
        """The log of a session that is still open is read where it lies."""
        return was_interrupted(self._path) and not is_open_elsewhere(self._path)

    def _recover(self) -> None:
        """Move into the file what a killed process left in the log, before more is built on it."""
        self.close()
        if is_open_elsewhere(self._path):
            raise StoreError(f"Another program has {self.name} open for writing. Close it first.")
        check_length(self._path, self.name)
        if has_foreign_log(self._path):
            set_aside_logs(self._path, self.name)
        if not was_interrupted(self._path):
            return
        self._check_writable()
        try:
            with closing(Engine(self._path, self.name, read_only=False)) as engine:
                engine.run("CHECKPOINT")
        except StoreError:
            try:  # opening clears away the half-made checkpoint, which would shut out readers
                Engine(self._path, self.name, read_only=False).close()
            finally:
                for log in filter(Path.exists, logs_of(self._path)):
                    log.touch()  # it still belongs to the file, which is now the newer of the two
            raise
        seal(self._path)

    def _check_writable(self) -> None:
        """Neither root nor a draft that takes the file's place would be stopped by its mode."""
        if not self._path.stat().st_mode & 0o222:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(self._path))

    def _open(self, read_only: bool) -> None:
        self.close()
        check_length(self._path, self.name)
        if self._needs_recovery() and has_foreign_log(self._path):
            raise StoreError(
                f"The log beside {self.name} was written for another file, and can't be set aside "
                "here. Move the store's .wal, .wal.checkpoint and .shadow files away."
            )
        self._engine = Engine(self._path, self.name, read_only)
        if not self._engine.table_names() >= {"Meta", "Scenario"}:
            raise StoreError(f"{self.name} is a LadybugDB database, but not a scriptkb store.")

    def _size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0
