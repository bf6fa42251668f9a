"""Speed, as ratios within one run.

    python -m benchmarks.speed [measure ...]

A whole run also writes its table into docs/figures.md.
"""

import json
import os
import random
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from threadpoolctl import threadpool_limits

from benchmarks import generated
from benchmarks.corpora import data_folder, descript
from benchmarks.figures import markdown_table, write_section
from benchmarks.timing import KB, Run, call, machine, main_job, median, peer, process
from kb import KnowledgeBase
from kb.embedding.encoder import load_encoder
from kb.graph import Scenario
from kb.induction.pipeline import induce_graph
from kb.induction.task import Task
from tests.helpers import wipe
from tests.neo4j_server import neo4j_server
from tests.serving import serving

_FOLDER = TemporaryDirectory()
SCRATCH = Path(_FOLDER.name)
SCENARIO = "going bowling"
NEW_WORDING = "knock over as many pins as you can"


@dataclass(frozen=True)
class Comparison:
    work: str
    ours: Run
    other: str
    theirs: Run
    times_faster: float | None = None  # required at least
    times_as_long: float | None = None  # required at most

    def row(self) -> list[str]:
        ratio = self.ours.seconds / self.theirs.seconds
        if self.times_faster:
            found, required = f"{1 / ratio:.1f}x faster", f"{self.times_faster:g}x faster"
            met = 1 / ratio >= self.times_faster
        else:
            found, required = f"{ratio:.1f}x as long", f"at most {self.times_as_long:g}x"
            met = ratio <= (self.times_as_long or 0)
        verdict = required + ("" if met else ": **missed**")
        return [self.work, str(self.ours), self.other, str(self.theirs), found, verdict]


def descript_files() -> Path:
    return data_folder() / "descript" / "esds" / "second_esd"


@cache
def descript_store() -> tuple[Path, Run]:
    return SCRATCH / "descript.kb", main_job(descript_files(), SCRATCH / "descript.kb")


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
        main_job(Path(__file__).parent.parent / "examples", server.uri)  # the JVM warms up
        wipe(server)
        yield server.uri


def whole_corpus() -> Comparison:
    peer_start()
    theirs = peer("embed_and_cluster.py", descript_files())
    work = "All of DeScript, files to stored graphs"
    return Comparison(work, descript_store()[1], "sentence-transformers, scikit-learn", theirs, 4)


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


def question() -> Comparison:
    db = descript_store()[0]
    ours = median(lambda: process(KB, "before", NEW_WORDING, "-s", SCENARIO, "--db", db))
    work = "`kb before` as a process, new wording"
    return Comparison(work, ours, "sentence-transformers, one phrase", peer_start(), 8)


def help_text() -> Comparison:
    ours = median(lambda: process(KB, "--help"), 11)
    theirs = median(lambda: process(sys.executable, "-c", "import typer, rich"), 11)
    return Comparison("`kb --help`", ours, "importing typer and rich", theirs, None, 2)


def http() -> Comparison:
    with serving(descript_store()[0]) as client:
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
    ours = process(KB, "batch", "--db", descript_store()[0], stdin=lines)
    program = "import sys, kb.embedding.encoder as e\n"
    program += "e.load_encoder().embed(sys.stdin.read().splitlines())"
    theirs = process(sys.executable, "-c", program, stdin="\n".join(texts))
    work = f"`kb batch`, {len(texts):,} new wordings"
    return Comparison(work, ours, "the bare encoder, as a process", theirs, None, 1.5)


def on_neo4j() -> Comparison:
    embedded = descript_store()[1]
    with empty_neo4j() as address:
        ours = main_job(descript_files(), address)
    return Comparison("All of DeScript on Neo4j", ours, "the embedded store", embedded, None, 2)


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


MEASURES: dict[str, Callable[[], Comparison]] = {
    measure.__name__: measure
    for measure in (
        *(whole_corpus, induction, reinduction, question, help_text),
        *(http, batch, on_neo4j, many_sequences, many_scenarios),
    )
}

if __name__ == "__main__":
    rows = []
    for name in sys.argv[1:] or MEASURES:
        rows.append(MEASURES[name]().row())
        print(*rows[-1], sep=" | ", flush=True)
    if not sys.argv[1:]:
        header = ["Work", "Took", "Compared with", "Took", "Ratio", "Required"]
        write_section("speed", f"{markdown_table(header, rows)}\n\nMeasured on {machine()}.")
