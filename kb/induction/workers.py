"""Where induction runs: in threads, in a process for each core, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from kb.induction.script import Script, Task
from kb.text.encoder import load_encoder

_THREADS = 2  # they share Python's lock for half of the work, so more would only wait


@dataclass(frozen=True)
class Workers:
    count: int
    start: Callable[[Task], Callable[[], Script]]  # gives a function that waits for the script


def workers(scheduler: str | None = None, shares: int = 1) -> AbstractContextManager[Workers]:
    """`shares` is how many processes the work could keep busy."""
    if scheduler is not None:
        from kb.induction.cluster import cluster

        return cluster(scheduler)
    if shares > 1:
        from loky import cpu_count  # unlike `os`, it knows a container's limit

        from kb.induction.processes import processes

        if cpu_count() > 1:
            return processes(min(shares, cpu_count()))
    return _threads()


@contextmanager
def _threads() -> Iterator[Workers]:
    from kb.induction.pipeline import induce_script

    pool = ThreadPoolExecutor(_THREADS)

    def start(task: Task) -> Callable[[], Script]:
        load_encoder(task.settings.encoder)  # here, so that Ctrl-C can stop its download
        return pool.submit(induce_script, task).result

    with _blas().limit(limits=1):
        try:
            yield Workers(_THREADS, start)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def induce_on_worker(task: Task) -> Script:
    from kb.induction.pipeline import induce_script

    _blas().limit(limits=1)
    load_encoder(task.settings.encoder).use_one_core()
    return induce_script(task)


@cache
def _blas() -> Any:
    """BLAS gets one thread, so that results don't vary with the number of cores."""
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
