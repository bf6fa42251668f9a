"""Loopback load on `kb serve` while another process re-induces the scenario that is asked about.

python -m benchmarks.load [--store embedded|neo4j] [--seconds 60]
"""

import argparse
import asyncio
import multiprocessing
import os
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import psutil

from benchmarks.corpora import data_folder
from benchmarks.figures import markdown_table, write_section
from kb import KnowledgeBase
from kb.results.encoding import to_json
from tests.helpers import wipe
from tests.neo4j_server import neo4j_server
from tests.serving import serving

CONNECTIONS = 32
SCENARIO = "baking a cake"
MOST_GROWTH = 1.1
REQUESTS: list[tuple[str, dict[str, Any]]] = [
    ("before", {"event": "put pan in oven"}),
    ("after", {"event": "stir the batter until it is smooth"}),
    ("order", {"first": "grease the tin", "second": "let it cool"}),
    ("match", {"event": "put the icing on"}),
    ("next", {"steps": ["get a bowl", "add the eggs"]}),
] * 8 + [("explain", {"first": "preheat oven", "second": "eat cake"}), ("show", {})]


@dataclass
class Tally:
    latencies: list[float] = field(default_factory=list)
    errors: int = 0
    answers: Counter[tuple[str, bytes]] = field(default_factory=Counter)  # by path and digest


def path_of(op: str, arguments: dict[str, Any]) -> str:
    return f"/v1/{op}?{urlencode(arguments | {'scenario': SCENARIO}, doseq=True)}"


async def connection(port: int, paths: list[str], until: float, tally: Tally) -> None:
    """On a bare socket, since an HTTP library would cost more than the service does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for path in cycle(paths):
        if (started := time.monotonic()) > until:
            break
        writer.write(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        tally.latencies.append(time.monotonic() - started)
        if head.startswith(b"HTTP/1.1 200"):
            tally.answers[path, sha256(body).digest()] += 1
        else:
            tally.errors += 1
            writer.close()  # the service may have hung up
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.close()


def load(port: int, paths: list[str], seconds: float, tally: Tally) -> Tally:
    async def run() -> None:
        until = time.monotonic() + seconds
        turns = [paths[n % len(paths) :] + paths[: n % len(paths)] for n in range(CONNECTIONS)]
        await asyncio.gather(*(connection(port, mine, until, tally) for mine in turns))

    asyncio.run(run())
    return tally


def reinduce(db: str, seconds: float) -> tuple[int, set[tuple[str, bytes]]]:
    """Coarse and fine by turns. Gives how often, and the answers of every graph that was stored."""
    until, inductions, answers = time.monotonic() + seconds, 0, set()
    distinct = {path_of(*request): request for request in REQUESTS}
    with KnowledgeBase(db) as kb:
        while True:
            for path, (op, arguments) in distinct.items():
                answer = getattr(kb, op)(**arguments, scenario=SCENARIO)
                answers.add((path, sha256(to_json(answer)).digest()))
            if time.monotonic() > until:
                return inductions, answers
            kb.induce(SCENARIO, granularity=0.5 if inductions % 2 else -0.5)
            inductions += 1


@contextmanager
def empty_store(kind: str) -> Iterator[str]:
    if kind == "embedded":
        with tempfile.TemporaryDirectory() as folder:
            yield str(Path(folder, "load.kb"))
    else:
        with neo4j_server() as server:
            wipe(server)
            os.environ.update(NEO4J_USERNAME=server.username, NEO4J_PASSWORD=server.password)
            yield server.uri


def measure(db: str, seconds: float) -> tuple[dict[str, str], bool]:
    """The figures, and whether the service held up."""
    with KnowledgeBase(db) as kb:
        kb.ingest(*data_folder().glob(f"descript/esds/second_esd/{SCENARIO}*"), scenario=SCENARIO)
        kb.induce()
        wordings = [path_of("before", {"event": e.label}) for e in kb.show(SCENARIO).events]
    paths, tally, megabytes = [path_of(*request) for request in REQUESTS], Tally(), []
    spawning = multiprocessing.get_context("spawn")
    with serving(db) as client, ProcessPoolExecutor(1, spawning) as other:
        port = client.base_url.port
        [service] = [p for p in psutil.Process().children() if "serve" in p.cmdline()]
        load(port, paths + wordings, 5, Tally())  # warms up
        empty, stored = Tally(), Tally()
        for _ in range(5):  # by turns, so that both meet the same disturbances
            load(port, ["/health"], 1, empty)
            load(port, wordings, 1, stored)
        writing = other.submit(reinduce, db, seconds)
        for _ in range(12):
            load(port, paths, seconds / 12, tally)
            megabytes.append(service.memory_info().rss / 1e6)
        inductions, whole = writing.result()

    mixed = sum(count for answer, count in tally.answers.items() if answer not in whole)
    graphs = sum(path == path_of("show", {}) for path, _ in tally.answers)
    errors = tally.errors + empty.errors + stored.errors
    thirds = [max(megabytes[start : start + 4]) for start in (0, 4, 8)]
    centiles = statistics.quantiles(tally.latencies, n=100)
    health, before = len(empty.latencies) / 5, len(stored.latencies) / 5
    figures = {
        "Undisturbed: `/health`, requests/s": f"{health:,.0f}",
        "Undisturbed: `before` on each event's label, requests/s": (
            f"{before:,.0f} ({before / health:.0%} of `/health`)"
        ),
        f"Mixed questions in {seconds:g} s of re-induction": f"{len(tally.latencies):,}",
        "Latency, median and 99th centile, ms": (
            f"{1000 * centiles[49]:.0f}, {1000 * centiles[98]:.0f}"
        ),
        "Re-inductions": str(inductions),
        "Distinct graphs served": str(graphs),
        "Errors": str(errors),
        "Answers that equal no stored graph's": str(mixed),
        "Memory in each third of the run, MB": ", ".join(f"{most:.0f}" for most in thirds),
    }
    return figures, not errors and not mixed and graphs > 1 and thirds[2] < MOST_GROWTH * thirds[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=["embedded", "neo4j"], help="default: both")
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    columns, held = {}, {}
    for kind in [options.store] if options.store else ["embedded", "neo4j"]:
        with empty_store(kind) as db:
            columns[kind], held[kind] = measure(db, options.seconds)
    rows = [[name, *(figures[name] for figures in columns.values())] for name in columns[kind]]
    markdown = (
        f"`python -m benchmarks.load`: {CONNECTIONS} loopback connections ask about DeScript's "
        f'"{SCENARIO}". Callers, service, writer and database share {os.cpu_count()} cores.\n\n'
        + markdown_table(["", *columns], rows)
    )
    print(markdown)
    write_section("load", markdown)
    if not all(held.values()):
        raise SystemExit("The service did not hold up: see errors, answers, graphs and memory.")


if __name__ == "__main__":
    main()
