"""Timing whole processes, with their peak memory."""

import compileall
import os
import platform
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

KB = str(Path(sys.executable).with_name("kb"))
PEERS = Path(__file__).parent / "peers"
# The peers have their own environment: their libraries need an older `tokenizers`.
PEER_PYTHON = os.environ.get("KB_PEER_PYTHON", ".venv-peers/bin/python")
RELEASED = os.environ.get("KB_RELEASED", ".venv-released/bin/kb")  # see the Makefile

# As pip does for an install, and did for the peers. A checkout may have no bytecode.
for _package in "kb", "cli", "cypher", "loaders":
    compileall.compile_dir(Path(__file__).parent.parent / _package, quiet=1)


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float = 0
    output: str = ""

    def __add__(self, other: "Run") -> "Run":
        return Run(self.seconds + other.seconds, max(self.megabytes, other.megabytes))

    def __str__(self) -> str:
        took = f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{1000 * self.seconds:.3g} ms"
        return took + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


def process(*command: object, stdin: str = "") -> Run:
    with TemporaryFile("w+") as given, TemporaryFile("w+") as out, TemporaryFile("w+") as errors:
        given.write(stdin)
        given.seek(0)
        # Through a launcher, or the child would inherit this process's peak memory.
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        running = psutil.Popen(launcher, stdin=given, stdout=out, stderr=errors)
        code, together = _watched(running)
        out.seek(0), errors.seek(0)
        *said, measured = errors.read().splitlines()
        printed = out.read()
        if code and not _is_answer(printed):
            raise SystemExit(f"{command} failed:\n" + "\n".join(said[-20:]))
        seconds, kilobytes = map(float, measured.split())
        return Run(seconds, max(kilobytes / 1024, together), printed)


def _watched(launcher: psutil.Popen) -> tuple[int, float]:
    """The exit code, and the most megabytes that all of the command's processes were seen with."""
    most = 0
    while True:
        with suppress(psutil.TimeoutExpired):
            return launcher.wait(0.25), most / 2**20
        with suppress(psutil.NoSuchProcess):
            most = max(most, sum(p.memory_info().rss for p in launcher.children(recursive=True)))


def _is_answer(printed: str) -> bool:
    """`kb` exits with 1 when nothing matches, and that is timed like any answer."""
    return printed.startswith("{") and not printed.startswith('{"error"')


_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss}", file=sys.stderr)
sys.exit(status != 0)
"""


def peer(script: str, *arguments: object) -> Run:
    return process(PEER_PYTHON, PEERS / script, *arguments)


def call(work: Callable[[], object]) -> Run:
    start = time.perf_counter()
    work()
    return Run(time.perf_counter() - start)


def median(measure: Callable[[], Run], times: int = 5) -> Run:
    return in_turns(measure, times=times)[0]


def in_turns(*measures: Callable[[], Run], times: int = 5) -> list[Run]:
    """Return each one's median. Taking turns, they share the machine's slow spells."""
    rounds = [[measure() for measure in measures] for _ in range(times)]
    by_measure = zip(*rounds, strict=True)
    return [sorted(runs, key=lambda run: run.seconds)[times // 2] for runs in by_measure]


def main_job(files: object, db: object, kb: str = KB) -> Run:
    """From files to stored graphs."""
    return process(kb, "ingest", files, "--db", db) + process(kb, "induce", "--db", db)


def machine() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
