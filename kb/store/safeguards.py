"""Working around what LadybugDB 0.22 does on Ctrl-C and on a full disk."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """The engine loses a Ctrl-C that comes as it loads, starts a query or frees a result."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed:
            raise KeyboardInterrupt


def discard_further_writes(logs: list[Path]) -> None:
    """On closing, the engine retries a failed write to its log, and aborts if that fails too."""
    files = [log.stat() for log in logs if log.exists()]
    with open(os.devnull, "wb") as nowhere:
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):  # the listing's own descriptor is closed by now
                if any(os.path.samestat(os.fstat(descriptor), file) for file in files):
                    os.dup2(nowhere.fileno(), descriptor, inheritable=False)
