"""Where induction runs: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from kb.errors import SetupError
from kb.induction.script import Script, Task
from kb.text.encoder import load_encoder


@dataclass(frozen=True)
class Workers:
    count: int
    start: Callable[[Task], Callable[[], Script]]  # gives a function that waits for the script


def workers(scheduler: str | None = None) -> AbstractContextManager[Workers]:
    return _threads() if scheduler is None else _cluster(scheduler)


@contextmanager
def _threads() -> Iterator[Workers]:
    from kb.induction.pipeline import induce_script

    count = os.cpu_count() or 1
    pool = ThreadPoolExecutor(count)

    def start(task: Task) -> Callable[[], Script]:
        load_encoder(task.settings.encoder)  # here, so that Ctrl-C can stop its download
        future: Future[Script] = pool.submit(induce_script, task)
        return future.result

    with _blas().limit(limits=1):
        try:
            yield Workers(count, start)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError as error:
        raise SetupError('A cluster needs the extra: pip install ".[cluster]"') from error
    try:
        client = Client(address, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"No Dask scheduler answers at {address}: {error}") from error

    def start(task: Task) -> Callable[[], Script]:
        # The scheduler keeps the task, and hands it on if its worker dies.
        future = client.submit(_induce_on_worker, task, pure=False)

        def wait() -> Script:
            try:
                return future.result()
            except (KilledWorker, FutureCancelledError, OSError) as error:
                raise SetupError(f"The cluster at {address} failed: {error}") from error

        return wait

    with client:
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError as error:
            raise SetupError(f"The Dask scheduler at {address} has no workers.") from error
        yield Workers(sum(client.nthreads().values()), start)


def _induce_on_worker(task: Task) -> Script:
    from kb.induction.pipeline import induce_script

    _blas().limit(limits=1)
    return induce_script(task)


@cache
def _blas() -> Any:
    """BLAS gets one thread, so that results don't vary with the number of cores."""
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
