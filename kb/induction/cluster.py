"""Induction on a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kb.errors import SetupError
from kb.induction.script import Script, Task
from kb.induction.workers import Workers, induce_on_worker


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError as error:
        raise SetupError("A cluster needs Dask. Run: pip install 'scriptkb[cluster]'") from error
    try:
        client = Client(address, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"No Dask scheduler answers at {address}: {error}") from error

    def start(task: Task) -> Callable[[], Script]:
        # The scheduler keeps the task, and hands it on if its worker dies.
        future = client.submit(induce_on_worker, task, pure=False)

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
