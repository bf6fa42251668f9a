"""Induction in child processes, which take tasks on standard input.

`multiprocessing` and loky would run the caller's main module again, or import from the current
folder, and neither can start from within a pool's worker.
"""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from subprocess import PIPE, Popen

from kb.errors import SetupError
from kb.induction.script import Script, Task
from kb.induction.workers import Place, induce_on_worker

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


@contextmanager
def processes(count: int) -> Iterator[Place]:
    idle: SimpleQueue[Popen[bytes]] = SimpleQueue()

    def induce(task: Task) -> Script:
        child = idle.get()
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            pickle.dump(task, child.stdin)
            child.stdin.flush()
            outcome = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise SetupError("A worker process died, perhaps for lack of memory.") from error
        finally:
            idle.put(child)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    with ExitStack() as running:
        for _ in range(count):
            idle.put(running.enter_context(_child()))
        yield count, induce


@contextmanager
def _child() -> Iterator[Popen[bytes]]:
    """In a session of its own, so that Ctrl-C is left to this process."""
    command = [sys.executable, "-P", "-c", _PROGRAM, *sys.path]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    child = Popen(command, stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True)
    try:
        yield child
    finally:
        with suppress(BrokenPipeError), child:  # closes the pipes, and waits
            child.kill()


def serve() -> None:
    """Ends when its parent does: the next read finds no task, or the next write no reader."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    gc.set_threshold(100_000)  # modules and rows come in bulk, and hold few cycles
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            pickle.dump(_outcome(pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


def _outcome(task: Task) -> Script | Exception:
    try:
        return induce_on_worker(task)
    except Exception as error:
        return error
