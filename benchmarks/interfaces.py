"""Every question through every interface, on both stores, in a small store and a large one.

python -m benchmarks.interfaces
"""

import asyncio
import os
import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

from mcp import Client, StdioServerParameters

from benchmarks.figures import markdown_table, write_section
from benchmarks.generated import reworded
from benchmarks.speed import SCRATCH, descript_files, empty_neo4j
from benchmarks.timing import KB, call, machine, main_job, process
from kb import KnowledgeBase
from kb.embedding import encoder
from kb.knowledge_base import QUESTIONS
from tests.helpers import BUS, EXAMPLES
from tests.serving import serving
from tests.test_interfaces import ASKED, command_words

_ROUNDS = 9
_seeds = count()
Timings = dict[str, str]  # by question


def requests(op: str, scenario: str) -> Iterator[dict[str, Any]]:
    """Each reworded at random, so that few are answered from a cache."""
    chance = random.Random(next(_seeds))

    def fresh(name: str, value: Any) -> Any:
        if name == "question":
            return f"What happens before I {reworded('pay the fare', chance)}?"
        return (
            [fresh(name, v) for v in value] if isinstance(value, list) else reworded(value, chance)
        )

    for _ in range(_ROUNDS):
        yield {name: fresh(name, value) for name, value in ASKED.get(op, {}).items()} | {
            "scenario": scenario
        }


def milliseconds(ask: Callable[[str, dict[str, Any]], object], scenario: str) -> Timings:
    def timed(op: str) -> float:
        return median(call(partial(ask, op, request)).seconds for request in requests(op, scenario))

    return {op: f"{1000 * timed(op):.1f}" for op in QUESTIONS}


def through_mcp(db: object, scenario: str) -> Timings:
    async def run() -> Timings:
        server = StdioServerParameters(command=KB, args=["mcp", "--db", str(db)], env=os.environ)
        found = {}
        async with Client(server) as client:
            for op in QUESTIONS:
                seconds = []
                for request in requests(op, scenario):
                    start = time.perf_counter()
                    await client.call_tool(op, request)
                    seconds.append(time.perf_counter() - start)
                found[op] = f"{1000 * median(seconds):.1f}"
        return found

    return asyncio.run(run())


def table(title: str, files: Path, db: object, scenario: str) -> str:
    built = main_job(files, db)
    encoder._recent.clear()  # the servers below start with no embeddings either
    with KnowledgeBase(str(db)) as kb:
        python = milliseconds(lambda op, request: getattr(kb, op)(**request), scenario)
    with serving(db) as client:
        http = milliseconds(
            lambda op, r: client.post(f"/v1/{op}", json=r).raise_for_status(), scenario
        )
    mcp = through_mcp(db, scenario)
    rows = []
    for op in QUESTIONS:
        command = process(KB, op, *command_words(op), "-s", scenario, "--json", "--db", db)
        rows.append([f"`{op}`", python[op], http[op], mcp[op], str(command)])
    header = ["Question", "Python, ms", "HTTP, ms", "MCP, ms", "`kb` as a process"]
    text = f"**{title}.** Ingest and induce: {built}.\n\n{markdown_table(header, rows)}"
    print(text, flush=True)
    return text


if __name__ == "__main__":
    tables = []
    for name, files, scenario in (
        ("Examples", EXAMPLES, BUS),
        ("DeScript", descript_files(), "riding on a bus"),
    ):
        tables.append(table(f"{name}, embedded", files, SCRATCH / f"{name}.kb", scenario))
        with empty_neo4j() as address:
            tables.append(table(f"{name}, Neo4j", files, address, scenario))
    method = (
        f"Medians of {_ROUNDS} questions reworded at random; one run of each process, not "
        f"reworded. Measured on {machine()}."
    )
    folded = "<details><summary>Every question through every interface</summary>"
    write_section("interfaces", "\n\n".join([folded, method, *tables, "</details>"]))
