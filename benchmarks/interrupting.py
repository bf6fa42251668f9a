"""Running a `kb` command in a child process, and disturbing it in the middle of its write."""

import multiprocessing
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from kb.cli import main
from kb.store.embedded.driver import EmbeddedDriver
from kb.store.neo4j.driver import ServerDriver
from kb.store.store import Store

PHASES = ("write", "commit")
_PATIENCE_SECONDS = 120

# Children are forked from a process that has done the imports, which take longer than the work.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [__name__, "kb.knowledge_base", "kb.cli.app", "kb.induction.pipeline", "onnxruntime"]
)


@dataclass(frozen=True)
class Aim:
    phase: str
    delay: float  # seconds after the phase begins
    disturb: Callable[[int], None]  # is given the process id


@dataclass(frozen=True)
class Ending:
    code: int | None
    output: str
    seconds: dict[str, float]  # from the beginning of each phase until the next
    seconds_to_exit: float | None  # from the disturbance, if it came before the write ended


def run(
    arguments: list[str], log: Path, aim: Aim | None = None, file_limit: int | None = None
) -> Ending:
    marks, child_marks = _processes.Pipe(duplex=False)
    settings = arguments, dict(os.environ), log, child_marks, file_limit
    child = _processes.Process(target=_command, args=settings)
    child.start()
    child_marks.close()
    assert child.pid is not None
    reached, disturbed = {}, None

    def next_phase() -> str:
        phase, reached[phase] = marks.recv()
        if phase == "end" and "commit" not in reached:  # that write found nothing to change
            reached.clear()
        return phase

    try:
        while marks.poll(_PATIENCE_SECONDS):
            phase = next_phase()
            if aim and phase == aim.phase and disturbed is None:
                time.sleep(aim.delay)
                while marks.poll() and "end" not in reached:
                    next_phase()
                if "end" not in reached:
                    disturbed = time.monotonic()
                    aim.disturb(child.pid)
    except EOFError:
        child.join(_PATIENCE_SECONDS)
    finally:
        code = child.exitcode
        child.kill()
        child.join()
        marks.close()
    times = list(reached.values())
    return Ending(
        code=code,
        output=log.read_text(),
        seconds={p: end - start for p, start, end in zip(reached, times, times[1:], strict=False)},
        seconds_to_exit=None if disturbed is None else time.monotonic() - disturbed,
    )


def _command(
    arguments: list[str],
    environment: dict[str, str],
    log: Path,
    marks: Connection,
    file_limit: int | None,
) -> None:
    def marked(owner: type, name: str, before: str, after: str | None = None) -> None:
        method = getattr(owner, name)

        def marking(*args: Any, **kwargs: Any) -> Any:
            marks.send((before, time.monotonic()))
            result = method(*args, **kwargs)
            if after:
                marks.send((after, time.monotonic()))
            return result

        setattr(owner, name, marking)

    marked(Store, "write", "write", "end")
    marked(Store, "_migrate", "write", "end")
    marked(EmbeddedDriver, "commit", "commit")
    marked(ServerDriver, "commit", "commit")
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if file_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    os.environ.update(environment)
    sys.argv = ["kb", *arguments]
    main()
