"""Speed, as ratios within one run.

    python -m benchmarks.speed [measure ...]

The measures are the names in `MEASURES`. A whole run also writes its table into docs/figures.md.
"""

import json
import os
import random
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from urllib.parse import urlencode

from threadpoolctl import threadpool_limits

from benchmarks import generated
from benchmarks.corpora import data_folder, descript
from benchmarks.figures import markdown_table, verdict, write_section
from benchmarks.timing import (
    KB,
    RELEASED,
    Run,
    call,
    in_turns,
    machine,
    main_job,
    median,
    peer,
    process,
)
from kb import KnowledgeBase
from kb.embedding.encoder import load_encoder
from kb.graph import Scenario
from kb.induction.pipeline import induce_graph
from kb.induction.task import Task
from kb.library import scripts
from tests.helpers import EXAMPLES, wipe
from tests.neo4j_server import neo4j_server
from tests.serving import serving

_FOLDER = TemporaryDirectory()
SCRATCH = Path(_FOLDER.name)
SCENARIO = "going bowling"
WHOLE_CORPUS = "All of DeScript, files to stored graphs"
NEW_WORDING = "knock over as many pins as you can"


@dataclass(frozen=True)
class Comparison:
    """A comparison holds our run to each of the requirements that are given."""

    work: str
    ours: Run
    other: str
    theirs: Run
    times_faster: float | None = None
    times_as_long: float | None = None
    times_the_memory: float | None = None
    megabytes: float | None = None

    def row(self) -> list[str]:
        ratio, verdicts = self.ours.seconds / self.theirs.seconds, []
        found = f"{1 / ratio:.2f}x faster" if self.times_faster else f"{ratio:.2f}x as long"
        if least := self.times_faster:
            verdicts.append(verdict(f"{least:g}x faster", 1 / ratio >= least))
        if most := self.times_as_long:
            verdicts.append(verdict(f"at most {most:g}x", ratio <= most))
        if most := self.times_the_memory:
            memory = self.ours.megabytes / self.theirs.megabytes
            found += f", {memory:.2f}x the memory"
            verdicts.append(verdict(f"at most {most:g}x the memory", memory <= most))
        if most := self.megabytes:
            verdicts.append(verdict(f"at most {most:g} MB", self.ours.megabytes <= most))
        return [self.work, str(self.ours), self.other, str(self.theirs), found, "; ".join(verdicts)]


@dataclass(frozen=True)
class Size:
    """A size compares the bytes that we store with those of the input."""

    work: str
    ours: int
    other: str
    theirs: int
    megabytes: float

    def row(self) -> list[str]:
        ours, theirs = (f"{size / 2**20:.1f} MB" for size in (self.ours, self.theirs))
        required = verdict(f"at most {self.megabytes:g} MB", self.ours <= self.megabytes * 2**20)
        ratio = f"{self.ours / self.theirs:.0f}x as large"
        return [self.work, ours, self.other, theirs, ratio, required]


def descript_files() -> Path:
    return data_folder() / "descript" / "esds" / "second_esd"


@cache
def store_of(files: object, kb: str = KB) -> Path:
    """Return a store to ask. Making it also downloads what later runs need."""
    main_job(files, db := _new_store(), kb)
    return db


def afresh(files: object, kb: str = KB) -> Callable[[], Run]:
    """Return a measure of the main job, each time in a new store."""
    store_of(EXAMPLES, kb)
    return lambda: main_job(files, _new_store(), kb)


def _new_store() -> Path:
    return Path(mkdtemp(dir=SCRATCH), "scripts.kb")


@cache
def peer_start() -> Run:
    peer("embed_and_cluster.py", NEW_WORDING)  # downloads its model
    os.environ["HF_HUB_OFFLINE"] = "1"  # so that the peer isn't timed asking for updates
    return median(lambda: peer("embed_and_cluster.py", NEW_WORDING), 3)


@contextmanager
def empty_neo4j() -> Iterator[str]:
    with neo4j_server() as server:
        os.environ.update(NEO4J_USERNAME=server.username, NEO4J_PASSWORD=server.password)
        wipe(server)
        main_job(EXAMPLES, server.uri)  # the JVM warms up
        wipe(server)
        yield server.uri


def event_log() -> Comparison:
    file = generated.event_log(SCRATCH / "log.csv", cases=100_000, activities=50)
    ours, theirs = in_turns(afresh(file), lambda: peer("discover.py", file))
    work = "Event log of 100,000 cases, file to stored graph"
    return Comparison(work, ours, "pm4py", theirs, times_as_long=3, megabytes=700)


def whole_corpus() -> Comparison:
    ours, theirs = in_turns(afresh(descript_files()), afresh(descript_files(), RELEASED))
    return Comparison(WHOLE_CORPUS, ours, "released", theirs, times_faster=1.2)


def whole_corpus_peer() -> Comparison:
    peer_start()
    files = descript_files()
    ours, theirs = in_turns(afresh(files), lambda: peer("embed_and_cluster.py", files), times=3)
    other = "sentence-transformers, scikit-learn"
    return Comparison(WHOLE_CORPUS, ours, other, theirs, times_faster=5)


def library() -> Comparison:
    ours, theirs = in_turns(afresh("--library"), afresh(descript_files()), times=3)
    work = "The whole library, ingest and induce"
    return Comparison(work, ours, "all of DeScript", theirs, times_as_long=3)


def one_more_sequence() -> Comparison:
    def added_among(scenarios: int) -> Callable[[], Run]:
        db, chance = SCRATCH / f"among{scenarios}.kb", random.Random(2)
        main_job(generated.many_scenarios(SCRATCH / "among.jsonl", scenarios, 10), db)
        cases = enumerate(descript().values())  # both stores begin with the same scenarios

        def add() -> Run:
            number, case = next(cases)
            steps = [generated.reworded(s, chance) for s in next(iter(case.sequences.values()))]
            file = SCRATCH / f"new{number}.jsonl"
            return main_job(generated.write(file, [(f"{case.name} {number}", steps)]), db)

        return add

    work = "One new sequence, ingest and induce, among 2,000 scenarios"
    ours, theirs = in_turns(added_among(2000), added_among(20))
    return Comparison(work, ours, "among 20", theirs, times_as_long=1.3, times_the_memory=1.3)


def library_wordings(seed: int) -> list[tuple[str, str]]:
    """Return five new wordings of steps in each of 20 scenarios, with the scenario's name."""
    chosen, chance = random.Random(0).sample(list(scripts().values()), 20), random.Random(seed)
    return [
        (script.name, generated.reworded(chance.choice(steps).text.lower(), chance))
        for script in chosen
        for steps in chance.choices(script.sequences, k=5)
    ]


def ask() -> Comparison:
    db, asked = store_of("--library"), iter(library_wordings(0)[::5])

    def one() -> Run:
        return process(KB, "ask", f"What happens before I {next(asked)[1]}?", "--json", "--db", db)

    work, other = "`kb ask` as a process, on the library", "released `kb before`, new wording"
    ours, theirs = in_turns(one, asked_before(RELEASED, "--json"), times=19)
    return Comparison(work, ours, other, theirs, times_as_long=1)


def ask_http() -> Comparison:
    with serving(store_of("--library")) as client:

        def timed(op: str, request: dict[str, str]) -> Run:
            start = time.perf_counter()
            status = client.post(f"/v1/{op}", json=request).status_code
            assert status in (200, 404), status  # a wording may match nothing
            return Run(time.perf_counter() - start)

        for seed in 1, 3:  # the first round only has the graphs loaded
            asked = (f"What happens before I {text}?" for _, text in library_wordings(seed))
            ours = [timed("ask", {"question": question}) for question in asked]
            named = library_wordings(seed + 1)
            theirs = [timed("before", {"event": text, "scenario": name}) for name, text in named]
    work = "100 HTTP `ask` on the library, no scenario named"
    other = "`before`, new wordings in named scenarios"
    return Comparison(work, sum(ours, Run(0)), other, sum(theirs, Run(0)), times_as_long=3)


def disk() -> Size:
    told = (steps for case in descript().values() for steps in case.sequences.values())
    text = sum(len(step.encode()) + 1 for steps in told for step in steps)
    stored = store_of(descript_files()).stat().st_size
    return Size("DeScript's store on disk", stored, "its steps' text", text, megabytes=25)


def induction() -> Comparison:
    task = Task(Scenario("s", "s"), descript()[SCENARIO].sequences)
    with threadpool_limits(1):
        task = replace(task, embedded=induce_graph(task).index.space.exemplars)
        ours = median(lambda: call(lambda: induce_graph(task)))
    texts = sorted({step for steps in task.sequences.values() for step in steps})
    vectors = load_encoder().embed(texts).vectors
    given = {
        "sequences": [[texts.index(step) for step in steps] for steps in task.sequences.values()],
        "cosines": (vectors @ vectors.T).tolist(),
    }
    (SCRATCH / "given.json").write_text(json.dumps(given))
    theirs = Run(float(peer("align.py", SCRATCH / "given.json").output))
    return Comparison("Induction alone, 99 sequences", ours, "LingPy's `mult_align`", theirs, 15)


def reinduction() -> Comparison:
    load_encoder()
    first = again = Run(0)
    with KnowledgeBase(SCRATCH / "again.kb") as kb:
        for name in (SCENARIO, "making coffee", "going to the sauna"):
            last, *others = descript()[name].sequences.values()
            kb.add(name, others)
            first += call(kb.induce)
            kb.add(name, [last])
            again += call(kb.induce)
    return Comparison(
        "Re-inducing after one new sequence, thrice", again, "first induction", first, 3
    )


def asked_before(kb: str, *options: str) -> Callable[[], Run]:
    db = store_of(descript_files(), kb)
    return lambda: process(kb, "before", NEW_WORDING, "-s", SCENARIO, "--db", db, *options)


def question() -> Comparison:
    work = "`kb before` as a process, new wording"
    ours = median(asked_before(KB), 9)
    return Comparison(work, ours, "sentence-transformers, one phrase", peer_start(), 8)


def help_text() -> Comparison:
    ours = median(lambda: process(KB, "--help"), 11)
    theirs = median(lambda: process(sys.executable, "-c", "import typer, rich"), 11)
    return Comparison("`kb --help`", ours, "importing typer and rich", theirs, None, 2)


def http() -> Comparison:
    with serving(store_of(descript_files())) as client:
        address = "127.0.0.1", client.base_url.port
        connections = [socket.create_connection(address).makefile("rwb") for _ in range(8)]

        def requests(paths: Iterator[str]) -> None:
            """On bare sockets, since a client library would cost more than the service."""
            for _ in range(125):
                for connection, path in zip(connections, paths, strict=False):
                    connection.write(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
                    connection.flush()
                for connection in connections:
                    assert b" 200 " in connection.readline()
                    headers = dict(
                        h.lower().split(b":", 1) for h in iter(connection.readline, b"\r\n")
                    )
                    connection.read(int(headers[b"content-length"]))

        steps = {step for steps in descript()[SCENARIO].sequences.values() for step in steps}
        asked = [f"/v1/before?{urlencode({'event': s, 'scenario': SCENARIO})}" for s in steps]
        ours, theirs = (
            median(lambda paths=paths: call(lambda: requests(cycle(paths))), 9)
            for paths in (asked, ["/health"])
        )
    return Comparison(
        "1,000 HTTP `before`, stored wordings", ours, "an empty route", theirs, None, 3
    )


def batch() -> Comparison:
    chance, steps = random.Random(1), descript()[SCENARIO].sequences.values()
    texts = sorted({generated.reworded(s, chance) for _ in range(8) for q in steps for s in q})[
        :5000
    ]
    lines = "".join(
        json.dumps({"op": "before", "event": t, "scenario": SCENARIO}) + "\n" for t in texts
    )

    def answered(kb: str) -> Callable[[], Run]:
        db = store_of(descript_files(), kb)
        return lambda: process(kb, "batch", "--db", db, stdin=lines)

    work = f"`kb batch`, {len(texts):,} new wordings"
    ours, theirs = in_turns(answered(KB), answered(RELEASED), times=9)
    return Comparison(work, ours, "released", theirs, times_faster=1.5)


def on_neo4j() -> Comparison:
    def on_a_new_server() -> Run:
        with empty_neo4j() as address:
            return main_job(descript_files(), address)

    ours, theirs = in_turns(on_a_new_server, afresh(descript_files()), times=3)
    return Comparison("All of DeScript on Neo4j", ours, "the embedded store", theirs, None, 1.4)


def many_sequences() -> Comparison:
    small, large = (
        main_job(generated.one_scenario(SCRATCH / f"{n}.jsonl", n), SCRATCH / f"sequences{n}.kb")
        for n in (1000, 10_000)
    )
    return Comparison("One scenario of 10,000 sequences", large, "1,000 sequences", small, None, 12)


def many_scenarios() -> Comparison:
    def asked(scenarios: int) -> Run:
        db = SCRATCH / f"scenarios{scenarios}.kb"
        main_job(generated.many_scenarios(SCRATCH / "many.jsonl", scenarios, 1, most_steps=4), db)
        return median(lambda: process(KB, "before", "walk to the bus stop", "--db", db))

    work = "`kb before` naming none of 10,000 scenarios"
    return Comparison(work, asked(10_000), "100 scenarios", asked(100), None, 3)


MEASURES: dict[str, Callable[[], Comparison | Size]] = {
    measure.__name__: measure
    for measure in (
        *(event_log, whole_corpus, whole_corpus_peer, on_neo4j, library, one_more_sequence),
        *(ask, ask_http, batch, disk),
        *(induction, reinduction, question, help_text, http, many_sequences, many_scenarios),
    )
}

if __name__ == "__main__":
    rows = []
    for name in sys.argv[1:] or MEASURES:
        rows.append(MEASURES[name]().row())
        print(*rows[-1], sep=" | ", flush=True)
        if not sys.argv[1:]:  # each time, so that a failure loses no finished row
            header = ["Work", "Ours", "Compared with", "Theirs", "Ratio", "Required"]
            write_section("speed", f"{markdown_table(header, rows)}\n\nMeasured on {machine()}.")
