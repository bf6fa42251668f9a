"""Reading a store in another process, for work that may crash the engine or run away.

Some queries and some damaged files crash the embedded engine, and its timeout doesn't interrupt a
function call. The process is a plain command, so it never imports the caller's script, and it is
kept for the next call.
"""

import atexit
import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, Pipe
from threading import Lock
from types import SimpleNamespace
from typing import Any, TypeVar

import psutil

from kb.store.store import Store

log = logging.getLogger("kb")

MOST_BYTES = 1 << 30
_SECONDS_BETWEEN_CHECKS = 0.01

Result = TypeVar("Result")


class CrashError(Exception):
    """The reading process died."""


def read_isolated(
    store: Store, work: Callable[[Store], Result], seconds: float | None = None
) -> Result:
    """Give what `work` returns in a read of the store. `work` must be picklable.

    With `seconds`, it raises `TimeoutError` after that time, and `MemoryError` once it has taken
    `MOST_BYTES`. Waiting for a writer and migrating the store don't count.
    """
    store.check_choice()
    request = pickle.dumps(_Request(store.address, store.folder, dict(os.environ), work, seconds))
    reader = _idle.take()
    try:
        outcome = reader.run(request, is_limited=seconds is not None)
    except BaseException:
        reader.stop()
        raise
    _idle.keep(reader)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


@dataclass(frozen=True)
class _Request:
    address: str
    folder: str
    environment: dict[str, str]
    work: Callable[[Store], Any]
    seconds: float | None


class _Reader:
    """A reader is the caller's end of the process."""

    def __init__(self) -> None:
        self._channel, theirs = Pipe()
        with theirs:
            self._process = psutil.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve({theirs.fileno()})"],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # so that Ctrl-C goes to the caller alone
            )

    def run(self, request: bytes, is_limited: bool) -> Any:
        """Return the work's result, or its error."""
        ceiling = None
        try:
            self._channel.send_bytes(request)
            while True:
                while ceiling and not self._channel.poll(_SECONDS_BETWEEN_CHECKS):
                    if self.bytes_in_use() > ceiling:
                        raise MemoryError
                kind, content = self._channel.recv()
                if kind == "outcome":
                    return content
                if kind == "log" and log.isEnabledFor(content.levelno):
                    log.handle(content)
                if kind == "began" and is_limited:
                    ceiling = content + MOST_BYTES
        except (EOFError, OSError) as error:
            if (code := self._process.wait()) == -signal.SIGALRM:
                raise TimeoutError from error
            raise CrashError(f"Its process ended with code {int(code)}") from error

    def bytes_in_use(self) -> int:
        with suppress(psutil.NoSuchProcess):
            return self._process.memory_info().rss
        return 0

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.kill()
        self._process.wait()
        self._channel.close()


class _IdleReader:
    """This keeps at most one process waiting for work. Calls that overlap each get their own."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._reader: _Reader | None = None
        self._turn = Lock()

    def take(self) -> _Reader:
        with self._turn:
            reader, self._reader = self._reader, None
        if reader and not reader.bytes_in_use():  # it has died meanwhile
            reader.stop()
            reader = None
        return reader or _Reader()

    def keep(self, reader: _Reader | None) -> None:
        if reader and reader.bytes_in_use() > MOST_BYTES // 2:
            reader.stop()
            return
        with self._turn:
            spare, self._reader = self._reader, reader
        if spare:
            spare.stop()


_idle = _IdleReader()
atexit.register(_idle.keep, None)
os.register_at_fork(after_in_child=_idle.forget)


def serve(descriptor: int) -> None:
    """Run requests until the caller hangs up."""
    channel = Connection(descriptor)
    forwarding: Any = SimpleNamespace(put_nowait=lambda record: channel.send(("log", record)))
    log.addHandler(QueueHandler(forwarding))
    log.setLevel(logging.INFO)
    # The system ends the process at the alarm, whatever it is doing, and even with no caller left.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    store, opened_for = Store(None, "/"), None
    while True:
        message = channel.recv_bytes()
        try:
            request: _Request = pickle.loads(message)
            if (place := (request.address, request.folder, request.environment)) != opened_for:
                store.close()
                os.environ.clear()
                os.environ.update(request.environment)
                store, opened_for = Store(request.address, request.folder), place
            outcome = pickle.dumps(("outcome", _read(store, request, channel)))
        except Exception as error:
            outcome = pickle.dumps(("outcome", error))
        signal.setitimer(signal.ITIMER_REAL, 0)
        channel.send_bytes(outcome)


def _read(store: Store, request: _Request, channel: Connection) -> Any:
    def work() -> Any:
        is_repeat = signal.getitimer(signal.ITIMER_REAL)[0] > 0
        if request.seconds and not is_repeat:
            channel.send(("began", psutil.Process().memory_info().rss))
            signal.setitimer(signal.ITIMER_REAL, request.seconds)
        return request.work(store)

    return store.read(work)
