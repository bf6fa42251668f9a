"""Where induction runs: in threads, in a process for each core, or on a Dask cluster."""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from queue import SimpleQueue
from subprocess import PIPE, Popen
from typing import Any

from kb.embedding.encoder import load_encoder
from kb.errors import EncoderError, SetupError
from kb.graph import Remark, ScriptGraph
from kb.induction.task import Task
from kb.limits import usable_cores
from kb.store.graphs import GraphRows

_THREADS = 2  # they share Python's lock for half of the work, so more would only wait
_MOST_PROCESSES = 16  # each holds its own libraries, and all wait for one writer


@dataclass(frozen=True)
class Finished:
    """A finished graph comes back from a worker ready to be stored."""

    rows: GraphRows
    sequences: int  # how many carry weight
    remarks: Sequence[Remark]


Outcomes = list[Finished | Exception]  # one for each task
# How many lists of tasks may run at once, and the function that runs one.
Runner = tuple[int, Callable[[list[Task]], Outcomes]]


@dataclass(frozen=True)
class Workers:
    """Workers start on a list of tasks with one encoder, and run `count` such lists at once."""

    count: int
    start: Callable[[list[Task]], Future[Outcomes]]


@contextmanager
def workers(scheduler: str | None, shares: int) -> Iterator[Workers]:
    """Yield workers for one job. `shares` is how many processes the job could keep busy."""
    with _runner(scheduler, shares) as (count, induce):
        waiters = ThreadPoolExecutor(count)

        def start(tasks: list[Task]) -> Future[Outcomes]:
            if induce is _outcomes:
                try:
                    load_encoder(tasks[0].settings.encoder)  # now, so that Ctrl-C stops a download
                except EncoderError as error:
                    failed = Future[Outcomes]()
                    failed.set_result([error] * len(tasks))
                    return failed
            return waiters.submit(induce, tasks)

        try:
            yield Workers(count, start)
        finally:
            waiters.shutdown(wait=False, cancel_futures=True)


def induce_here(task: Task) -> ScriptGraph:
    """Induce one graph in this thread."""
    from kb.induction.pipeline import induce_graph

    with _blas().limit(limits=1):
        return induce_graph(task)


def induce_on_worker(tasks: list[Task]) -> Outcomes:
    """Induce graphs on one core, since other processes use the others."""
    _blas().limit(limits=1)
    try:
        load_encoder(tasks[0].settings.encoder).use_one_core()
    except Exception as error:
        return [error] * len(tasks)
    return _outcomes(tasks)


def _runner(scheduler: str | None, shares: int) -> AbstractContextManager[Runner]:
    if scheduler is not None:
        return cluster(scheduler)
    if (count := min(shares, usable_cores(), _MOST_PROCESSES)) > 1:
        return processes(count)
    return _threads()


@contextmanager
def _threads() -> Iterator[Runner]:
    with _blas().limit(limits=1):
        yield _THREADS, _outcomes


def _outcomes(tasks: list[Task]) -> Outcomes:
    from kb.induction.pipeline import induce_graphs

    try:
        graphs = induce_graphs(tasks)
        return [Finished(GraphRows.of(g), g.index.sequences, g.remarks) for g in graphs]
    except Exception as error:  # it is to fail only the task that caused it
        return [_outcomes([task])[0] for task in tasks] if tasks[1:] else [error]


@cache
def _blas() -> Any:
    """Return the controller of BLAS's threads.

    BLAS gets one thread, so that results don't vary with the number of cores.
    """
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # With these, glibc keeps freed matrices for the next scenario, and takes no new pages for it.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}


@contextmanager
def processes(count: int) -> Iterator[Runner]:
    """Run tasks in child processes, which take them on standard input.

    `multiprocessing` would run the caller's main module again, or import from the current folder,
    and it can't start from within a pool's worker.
    """
    idle: SimpleQueue[Popen[bytes]] = SimpleQueue()

    def induce(tasks: list[Task]) -> Outcomes:
        child = idle.get()
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            pickle.dump(tasks, child.stdin)
            child.stdin.flush()
            return pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise SetupError("A worker process died, perhaps for lack of memory.") from error
        finally:
            idle.put(child)

    with ExitStack() as running:
        for _ in range(count):
            idle.put(running.enter_context(_child()))
        yield count, induce


@contextmanager
def _child() -> Iterator[Popen[bytes]]:
    """Yield a worker process in a group of its own, so that Ctrl-C is left to this process.

    In a session of its own it would escape `nice`, since Linux shares the cores out by session.
    """
    command = [sys.executable, "-P", "-c", _PROGRAM, *sys.path]
    environment = os.environ | _WORKER_ENVIRONMENT
    child = Popen(command, stdin=PIPE, stdout=PIPE, env=environment, process_group=0)
    try:
        yield child
    finally:
        with suppress(BrokenPipeError), child:  # closes the pipes, and waits
            child.kill()


def serve() -> None:
    """Run tasks until the parent ends: the next read finds no task, or the next write no reader."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    gc.set_threshold(100_000)  # modules and rows come in bulk, and hold few cycles
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    import kb.induction.pipeline  # noqa: F401  (while the parent reads the first tasks)

    gc.freeze()
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            pickle.dump(induce_on_worker(pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


@contextmanager
def cluster(address: str) -> Iterator[Runner]:
    """Run tasks on the Dask cluster whose scheduler is at this address."""
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError as error:
        raise SetupError("A cluster needs Dask. Run: pip install 'scriptkb[cluster]'") from error
    try:
        client = Client(address, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"No Dask scheduler answers at {address}: {error}") from error

    def induce(tasks: list[Task]) -> Outcomes:
        try:
            # The scheduler keeps the tasks, and hands them on if their worker dies.
            return client.submit(induce_on_worker, tasks, pure=False).result()
        except (KilledWorker, FutureCancelledError, OSError) as error:
            raise SetupError(f"The cluster at {address} failed: {error}") from error

    with client:
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError as error:
            raise SetupError(f"The Dask scheduler at {address} has no workers.") from error
        yield 2 * sum(client.nthreads().values()), induce  # so that each has its next task at hand
