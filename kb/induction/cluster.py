"""Induction on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from kb.errors import SetupError
from kb.induction.script import Script, Task
from kb.induction.workers import Place, induce_on_worker


@contextmanager
def cluster(address: str) -> Iterator[Place]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError as error:
        raise SetupError("A cluster needs Dask. Run: pip install 'scriptkb[cluster]'") from error
    try:
        client = Client(address, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"No Dask scheduler answers at {address}: {error}") from error

    def induce(task: Task) -> Script:
        try:
            # The scheduler keeps the task, and hands it on if its worker dies.
            return client.submit(induce_on_worker, task, pure=False).result()
        except (KilledWorker, FutureCancelledError, OSError) as error:
            raise SetupError(f"The cluster at {address} failed: {error}") from error

    with client:
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError as error:
            raise SetupError(f"The Dask scheduler at {address} has no workers.") from error
        yield 2 * sum(client.nthreads().values()), induce  # so that each has its next task at hand
