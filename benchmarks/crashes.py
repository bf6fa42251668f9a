"""Interrupt ingest, induce, restore and migration, and check what the store holds afterwards.

Run: python -m benchmarks.crashes
"""

import json
import lzma
import os
import random
import shutil
import signal
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figures import markdown_table, write_section
from benchmarks.interrupting import PHASES, Aim, Ending, run
from kb import KBError, KnowledgeBase, NoStoreError
from kb.store.embedded.engine import Engine
from kb.store.migrations import FORMAT
from tests.helpers import EXAMPLES, ROOT, run_on_neo4j, wipe
from tests.neo4j_server import Server, local
from tests.test_neo4j import load_format_1

JOBS = ("first ingest", "ingest", "induce", "restore", "migration")
_FORMAT_1 = ROOT / "tests" / "fixtures" / "formats" / "1-full" / "store.xz"
_COPIES = 8  # of each example sequence, so that a write lasts long enough to aim at
_PROMPT_SECONDS = 5


class Trial:
    """A store with earlier data, and what each job makes of it when left alone."""

    def __init__(self, folder: Path, server: Server | None = None) -> None:
        """The store is a file in the folder, or else the server, which gets wiped."""
        self._folder, self._server = folder, server
        self._db = server.uri if server else str(folder / "scripts.kb")
        self._log = folder / "output.log"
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
            "migration": ["scenarios"],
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
            limit = self._random.randint(1000, int(most))
            ending = self._run(job, file_limit=limit)
            if ending.code != 0 or (job == "migration" and self._stored_format() < FORMAT):
                break
        asked = run(["scenarios", "--db", self._db], self._log, file_limit=limit)
        if job != "first ingest" and asked.code != 0:
            return f"fault: after {job}, while the disk was still full: {asked.output}"
        return self._outcome(job, ending, codes=(0 if job == "migration" else 1,))

    def restart(self, job: str) -> str:
        def restart_server(pid: int) -> None:
            assert self._server
            assert self._server.stopped
            os.kill(pid, signal.SIGSTOP)  # or the job would end before the server does
            with self._server.stopped():
                pass
            os.kill(pid, signal.SIGCONT)

        return self._outcome(job, self._disturbed(job, restart_server), codes=(0, 1))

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
            self._seconds[job] |= ending.seconds  # a read may put off its migration

    def _rehearse(self, job: str) -> None:
        if job not in self._states:
            self._reset(job)
            absent = None if job == "migration" else self._state()  # a look would migrate it
            ending = self._run(job)
            assert ending.code == 0, ending.output
            self._answers(job)
            self._states[job] = {"absent": absent, "whole": self._state()}
            self._seconds[job] = ending.seconds
            assert self._states[job]["whole"] != absent

    def _outcome(self, job: str, ending: Ending, codes: tuple[int, ...]) -> str:
        """Whether the work is "whole" or "absent", or else what went wrong."""
        if ending.code not in codes or "Traceback" in ending.output:
            return f"fault: {job} ended with {ending.code}: {ending.output}"
        try:
            is_unmigrated = job == "migration" and self._stored_format() < FORMAT
            if not self._answers(job):
                return f"fault: after {job}, the next question had no answer"
            state = self._state()
            with KnowledgeBase(self._db) as kb:
                kb.add("afterwards", [["carry on"]])
        except KBError as error:
            return f"fault: after {job}: {error}"
        if is_unmigrated and state == self._states[job]["whole"]:
            return "absent"  # and the question has since done it
        allowed = ["whole"] if ending.code == 0 else ["whole", "absent"]
        found = (name for name in allowed if self._states[job][name] == state)
        return next(found, f"fault: {job} left the store in another state")

    def _answers(self, job: str) -> bool:
        """Ask a question, which also rebuilds and stores the indexes of a migrated store."""
        with KnowledgeBase(self._db) as kb:
            return job == "first ingest" or bool(kb.before("drink the tea").events)

    def _run(self, job: str, aim: Aim | None = None, file_limit: int | None = None) -> Ending:
        return run([*self._commands[job], "--db", self._db], self._log, aim, file_limit)

    def _reset(self, job: str) -> None:
        if self._server:
            wipe(self._server)
            if job == "migration":
                load_format_1(self._server)
            elif job != "first ingest":
                with KnowledgeBase(self._db) as kb:
                    kb.restore(self._folder / "earlier.jsonl")
            return
        for file in self._folder.glob("scripts.kb*"):
            file.unlink()
        if job == "migration":
            Path(self._db).write_bytes(lzma.decompress(_FORMAT_1.read_bytes()))
        elif job != "first ingest":
            shutil.copy(self._earlier, self._db)

    def _stored_format(self) -> int:
        """The store's format, read without migrating it."""
        query = "MATCH (m:Meta) RETURN m.format AS format"
        if self._server:
            return run_on_neo4j(self._server, query)[0]["format"]
        with closing(Engine(Path(self._db), self._db, read_only=True)) as engine:
            return engine.run(query)[0]["format"]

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


def _row(store: str, cause: str, rounds: int, disturb: Callable[[str], str]) -> list[str]:
    outcomes = Counter(disturb(job) for job in islice(cycle(JOBS), rounds))
    whole, absent = outcomes.pop("whole", 0), outcomes.pop("absent", 0)
    row = [store, cause, *map(str, (rounds, whole, absent, outcomes.total()))]
    print(*row, *outcomes, sep="  ", file=sys.stderr)
    return row


def main() -> int:
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        trial = Trial(Path(first))
        rows = [
            _row("Embedded", "SIGKILL", 100, trial.kill),
            _row("Embedded", "Ctrl-C", 20, trial.interrupt),
            _row("Embedded", "Full disk", 20, trial.fill_disk),
        ]
        with local.run_temporary(os.urandom(16).hex()) as server:
            os.environ.update(NEO4J_USERNAME=server.username, NEO4J_PASSWORD=server.password)
            os.environ.pop("NEO4J_DATABASE", None)
            trial = Trial(Path(second), server)
            rows += [
                _row("Neo4j", "SIGKILL", 20, trial.kill),
                _row("Neo4j", "Ctrl-C", 15, trial.interrupt),
                _row("Neo4j", "Server restart", 5, trial.restart),
            ]
    header = ["Store", "Interruption", "Rounds", "Work whole", "Work absent", "Faults"]
    table = markdown_table(header, rows)
    print(table)
    write_section("crashes", table)
    return int(any(row[-1] != "0" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
