"""Interrupt ingest, induce and restore, and check what the store holds afterwards.

Run: python -m benchmarks.crashes
"""

import json
import os
import random
import shutil
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figures import markdown_table, write_section
from benchmarks.interrupting import PHASES, Aim, Ending, run
from kb import KBError, KnowledgeBase, NoStoreError
from tests.neo4j_server import local

EXAMPLES = Path(__file__).parent.parent / "examples"
JOBS = ("first ingest", "ingest", "induce", "restore")
_COPIES = 8  # of each example sequence, so that a write lasts long enough to aim at
_PROMPT_SECONDS = 5


class Trial:
    """A store with earlier data, and what each job makes of it when left alone."""

    def __init__(self, folder: Path, db: str, wipe: Callable[[], object] | None = None) -> None:
        """`wipe` empties a Neo4j database."""
        self._folder, self._db, self._wipe = folder, db, wipe
        self._random = random.Random(0)
        self._earlier = folder / "earlier.kb"
        more = _copies(EXAMPLES / "riding-a-bus.jsonl", folder / "more.jsonl")
        with KnowledgeBase(self._earlier) as kb:
            kb.ingest(EXAMPLES / "making-tea.jsonl")
            kb.induce()
            kb.ingest(EXAMPLES / "riding-a-bus.jsonl")
            kb.dump(folder / "earlier.jsonl")
        with KnowledgeBase(folder / "other.kb") as kb:
            kb.restore(folder / "earlier.jsonl")
            kb.ingest(more)
            kb.dump(folder / "other.jsonl")
        self._commands = {
            "first ingest": ["ingest", str(more)],
            "ingest": ["ingest", str(more)],
            "induce": ["induce", "--all"],
            "restore": ["restore", str(folder / "other.jsonl"), "--replace"],
        }
        self._states: dict[str, dict[str, list[str] | None]] = {}
        self._seconds: dict[str, dict[str, float]] = {}

    def kill(self, job: str) -> str:
        ending = self._disturbed(job, lambda pid: os.kill(pid, signal.SIGKILL))
        return self._outcome(job, ending, codes=(-signal.SIGKILL,))

    def interrupt(self, job: str) -> str:
        ending = self._disturbed(job, lambda pid: os.kill(pid, signal.SIGINT))
        if (ending.seconds_to_exit or 0) > _PROMPT_SECONDS:
            return f"fault: {job} took {ending.seconds_to_exit:.0f} s to stop"
        return self._outcome(job, ending, codes=(130,))

    def fill_disk(self, job: str) -> str:
        """No file may grow past a random size. Sizes that the job fits in are drawn again."""
        self._rehearse(job)
        while True:
            self._reset(job)
            most = self._earlier.stat().st_size * self._random.choice((0.05, 1.5))
            ending = self._run(job, file_limit=self._random.randint(1000, int(most)))
            if ending.code != 0:
                return self._outcome(job, ending, codes=(1,))

    def restart(self, job: str, restart_server: Callable[[], None]) -> str:
        return self._outcome(job, self._disturbed(job, lambda _: restart_server()), codes=(0, 1))

    def _disturbed(self, job: str, disturb: Callable[[int], None]) -> Ending:
        """Half of the aims go to the commit and the checkpoint. One that is late is repeated."""
        self._rehearse(job)
        while True:
            self._reset(job)
            phase = self._random.choice(PHASES)
            delay = self._random.uniform(0, self._seconds[job][phase])
            ending = self._run(job, aim=Aim(phase, delay, disturb))
            if ending.seconds_to_exit is not None or ending.code != 0:
                return ending
            self._seconds[job] = ending.seconds

    def _rehearse(self, job: str) -> None:
        if job not in self._states:
            self._reset(job)
            absent = self._state()
            ending = self._run(job)
            assert ending.code == 0, ending.output
            self._states[job] = {"absent": absent, "whole": self._state()}
            self._seconds[job] = ending.seconds
            assert self._states[job]["whole"] != absent

    def _outcome(self, job: str, ending: Ending, codes: tuple[int, ...]) -> str:
        """Whether the work is "whole" or "absent", or else what went wrong."""
        if ending.code not in codes or "Traceback" in ending.output:
            return f"fault: {job} ended with {ending.code}: {ending.output}"
        try:
            with KnowledgeBase(self._db) as kb:
                if job != "first ingest" and not kb.before("drink the tea").events:
                    return f"fault: after {job}, the next question had no answer"
                state = self._state()
                kb.add("afterwards", [["carry on"]])
        except KBError as error:
            return f"fault: after {job}: {error}"
        allowed = ["whole"] if ending.code == 0 else ["whole", "absent"]
        found = (name for name in allowed if self._states[job][name] == state)
        return next(found, f"fault: {job} left the store in another state")

    def _run(self, job: str, aim: Aim | None = None, file_limit: int | None = None) -> Ending:
        arguments = [*self._commands[job], "--db", self._db]
        return run(arguments, self._folder / "output.log", aim, file_limit)

    def _reset(self, job: str) -> None:
        if self._wipe:
            self._wipe()
            if job != "first ingest":
                with KnowledgeBase(self._db) as kb:
                    kb.restore(self._folder / "earlier.jsonl")
            return
        for file in Path(self._db).parent.glob(f"{Path(self._db).name}*"):
            file.unlink()
        if job != "first ingest":
            shutil.copy(self._earlier, self._db)

    def _state(self) -> list[str] | None:
        """Every node and relationship, or None if there is no store."""
        dump = self._folder / "state.jsonl"
        try:
            with KnowledgeBase(self._db) as kb:
                kb.dump(dump, replace=True)
        except NoStoreError:
            return None
        return sorted(dump.read_text().split("\n")[1:-2])


def _copies(examples: Path, path: Path) -> Path:
    records = [json.loads(line) for line in examples.read_text().splitlines()]
    copies = ({**r, "id": f"{r['id']}-{n}"} for n in range(_COPIES) for r in records)
    path.write_text("".join(f"{json.dumps(copy)}\n" for copy in copies))
    return path


@contextmanager
def _own_neo4j(home: Path) -> Iterator[tuple[str, Callable[[], object], Callable[[], None]]]:
    """Its address, a way to wipe it, and a way to kill it and start it again."""
    from tests.helpers import wipe

    port, password = local.free_port(), os.urandom(16).hex()
    with ExitStack() as running:
        server, process = running.enter_context(local.run(home, port, password))
        os.environ.update(NEO4J_USERNAME=server.username, NEO4J_PASSWORD=password)
        os.environ.pop("NEO4J_DATABASE", None)

        def restart() -> None:
            nonlocal process
            process.kill()
            running.close()
            _, process = running.enter_context(local.run(home, port, password))

        yield server.uri, lambda: wipe(server), restart


def _row(store: str, cause: str, rounds: int, disturb: Callable[[str], str]) -> list[str]:
    outcomes = Counter(disturb(job) for job in islice(cycle(JOBS), rounds))
    whole, absent = outcomes.pop("whole", 0), outcomes.pop("absent", 0)
    row = [store, cause, *map(str, (rounds, whole, absent, outcomes.total()))]
    print(*row, *outcomes, sep="  ", file=sys.stderr)
    return row


def main() -> int:
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        trial = Trial(Path(first), f"{first}/scripts.kb")
        rows = [
            _row("Embedded", "SIGKILL", 100, trial.kill),
            _row("Embedded", "Ctrl-C", 20, trial.interrupt),
            _row("Embedded", "Full disk", 20, trial.fill_disk),
        ]
        with _own_neo4j(Path(second, "neo4j")) as (address, wipe, restart):
            trial = Trial(Path(second), address, wipe)
            rows += [
                _row("Neo4j", "SIGKILL", 20, trial.kill),
                _row("Neo4j", "Ctrl-C", 12, trial.interrupt),
                _row("Neo4j", "Server killed", 4, lambda job: trial.restart(job, restart)),
            ]
    header = ["Store", "Interruption", "Rounds", "Work whole", "Work absent", "Faults"]
    table = markdown_table(header, rows)
    print(table)
    write_section("crashes", table)
    return int(any(row[-1] != "0" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
