"""Where induction runs: in threads, in a process for each core, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from kb.errors import EncoderError
from kb.induction.script import Script, Task
from kb.text.encoder import load_encoder

_THREADS = 2  # they share Python's lock for half of the work, so more would only wait
_MOST_PROCESSES = 16  # each holds its own libraries, and all wait for one writer

# How many tasks may run at once, and the function that runs one.
Place = tuple[int, Callable[[Task], Script]]


@dataclass(frozen=True)
class Workers:
    count: int
    start: Callable[[Task], Future[Script]]


@contextmanager
def workers(scheduler: str | None = None, shares: int = 1) -> Iterator[Workers]:
    """`shares` is how many processes the work could keep busy."""
    with _place(scheduler, shares) as (count, induce):
        waiters = ThreadPoolExecutor(count)

        def start(task: Task) -> Future[Script]:
            if induce is _induce_here:
                try:
                    load_encoder(task.settings.encoder)  # now, so that Ctrl-C can stop its download
                except EncoderError as error:
                    failed = Future[Script]()
                    failed.set_exception(error)
                    return failed
            return waiters.submit(induce, task)

        try:
            yield Workers(count, start)
        finally:
            waiters.shutdown(wait=False, cancel_futures=True)


def induce_on_worker(task: Task) -> Script:
    """In a process beside which others use the other cores."""
    _blas().limit(limits=1)
    load_encoder(task.settings.encoder).use_one_core()
    return _induce_here(task)


def _place(scheduler: str | None, shares: int) -> AbstractContextManager[Place]:
    if scheduler is not None:
        from kb.induction.cluster import cluster

        return cluster(scheduler)
    if shares > 1:
        from loky import cpu_count  # unlike `os`, it knows a container's limit

        from kb.induction.processes import processes

        if (count := min(shares, cpu_count(), _MOST_PROCESSES)) > 1:
            return processes(count)
    return _threads()


@contextmanager
def _threads() -> Iterator[Place]:
    with _blas().limit(limits=1):
        yield _THREADS, _induce_here


def _induce_here(task: Task) -> Script:
    from kb.induction.pipeline import induce_script

    return induce_script(task)


@cache
def _blas() -> Any:
    """BLAS gets one thread, so that results don't vary with the number of cores."""
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
