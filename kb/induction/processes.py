"""Induction in a process for each core."""

import gc
import os
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from multiprocessing import resource_tracker
from threading import Thread

from loky import ProcessPoolExecutor  # Python's own would run the caller's main module again

from kb.errors import SetupError
from kb.induction.script import Script, Task
from kb.induction.workers import Workers, induce_on_worker


@contextmanager
def processes(count: int) -> Iterator[Workers]:
    resource_tracker.ensure_running()  # now, since starting it clears the signal mask
    one_thread = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    pool = ProcessPoolExecutor(count, initializer=_serve, initargs=[os.getpid()], env=one_thread)

    def start(task: Task) -> Callable[[], Script]:
        # Workers start here and inherit the mask, so they leave Ctrl-C to this process.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with _deaths_named():
                return _deaths_named()(pool.submit(induce_on_worker, task).result)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    try:
        yield Workers(count, start)
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _deaths_named() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise SetupError("A worker process died, perhaps for lack of memory.") from error


def _serve(parent: int) -> None:
    """A worker ends with its parent, even if that is killed."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()
    gc.set_threshold(100_000)  # modules and rows come in bulk, and hold few cycles
