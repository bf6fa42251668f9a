"""Every question through every interface, on both stores, in small stores and large ones.

python -m benchmarks.interfaces
"""

import asyncio
import os
import random
import time
from collections import defaultdict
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
from tests.serving import TOKEN, serving
from tests.test_interfaces import ASKED, command_words

_ROUNDS = 9
_seeds = count()
Timings = dict[str, str]  # by the title of a case

# Each case has a title, an operation and its arguments.
CASES = {f"`{op}`": (op, ASKED.get(op, {})) for op in QUESTIONS} | {
    "`ask` with options": (
        "ask",
        {
            "question": "When did she pay the fare?",
            "options": ["after getting on", "after getting off"],
            "context": "Ana waited for the bus. She got on, sat down, and got off at the park.",
        },
    ),
    "`typical`, expanded": ("typical", {"expand": True}),
    "`scenarios`, searched": ("scenarios", {"query": "take public transport"}),
}


def requests(op: str, arguments: dict[str, Any], scenario: str) -> Iterator[dict[str, Any]]:
    """Each reworded at random, so that few are answered from a cache."""
    chance = random.Random(next(_seeds))

    def fresh(name: str, value: Any) -> Any:
        if name == "question":
            return value.replace("pay the fare", reworded("pay the fare", chance))
        if isinstance(value, list):
            return [fresh(name, each) for each in value]
        return value if name in ("role", "expand") else reworded(value, chance)

    named = {} if op == "scenarios" else {"scenario": scenario}
    for _ in range(_ROUNDS):
        yield {name: fresh(name, value) for name, value in arguments.items()} | named


def milliseconds(ask: Callable[[str, dict[str, Any]], object], scenario: str) -> Timings:
    def timed(op: str, arguments: dict[str, Any]) -> float:
        return median(call(partial(ask, op, r)).seconds for r in requests(op, arguments, scenario))

    return {title: f"{1000 * timed(*case):.1f}" for title, case in CASES.items()}


def through_mcp(db: object, scenario: str) -> Timings:
    async def run() -> Timings:
        server = StdioServerParameters(command=KB, args=["mcp", "--db", str(db)], env=os.environ)
        found = {}
        async with Client(server) as client:
            for title, (op, arguments) in CASES.items():
                seconds = []
                for request in requests(op, arguments, scenario):
                    start = time.perf_counter()
                    result = await client.call_tool(op, request)
                    seconds.append(time.perf_counter() - start)
                    assert not result.is_error, result
                found[title] = f"{1000 * median(seconds):.1f}"
        return found

    return asyncio.run(run())


def writes(db: object, scenario: str) -> str:
    """Time the small writes that people wait for, and the question that follows one."""
    with KnowledgeBase(str(db)) as kb:
        token = kb.open_link(scenario, per_minute=_ROUNDS).token
        events = kb.typical(scenario).events
    chance, seconds = random.Random(next(_seeds)), defaultdict(list)
    with serving(db, "--allow-writes", token=TOKEN) as client:

        def post(work: str, path: str, bearer: str, **sent: object) -> None:
            headers, sent = {"Authorization": f"Bearer {bearer}"}, sent | {"scenario": scenario}
            run = call(lambda: client.post(path, json=sent, headers=headers).raise_for_status())
            seconds[work].append(run.seconds)

        for _ in range(_ROUNDS):
            label = reworded(events[0].label, chance)
            post("a correction", "/v1/correct/relabel", TOKEN, event=events[0].id, label=label)
            post("the next `before`", "/v1/before", TOKEN, event=reworded("sit down", chance))
        for number in range(_ROUNDS):
            steps = [reworded(event.label, chance) for event in events]
            sent = {"key": f"{number:08}", "steps": steps}
            post("a submission through a link", "/collect/api/submit", token, **sent)
    return ", ".join(f"{work} {1000 * median(own):.0f} ms" for work, own in seconds.items())


def table(title: str, files: Path | str, db: object, scenario: str) -> str:
    built = main_job(files, db)
    encoder._recent.clear()  # the servers below start with no embeddings either
    with KnowledgeBase(str(db)) as kb:
        python = milliseconds(lambda op, request: getattr(kb, op)(**request), scenario)
    with serving(db) as client:

        def over_http(op: str, request: dict[str, Any]) -> None:
            if op in QUESTIONS:
                client.post(f"/v1/{op}", json=request).raise_for_status()
            else:
                client.get(f"/v1/{op}", params=request).raise_for_status()

        http = milliseconds(over_http, scenario)
    mcp = through_mcp(db, scenario)
    rows = []
    for case, (op, arguments) in CASES.items():
        words = command_words(next(requests(op, arguments, scenario)))
        command = process(KB, op, *words, "--json", "--db", db)
        rows.append([case, python[case], http[case], mcp[case], str(command)])
    header = ["Question", "Python, ms", "HTTP, ms", "MCP, ms", "`kb` as a process"]
    written = f"Ingest and induce: {built}. Over HTTP: {writes(db, scenario)}."
    text = f"**{title}.** {written}\n\n{markdown_table(header, rows)}"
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
    tables.append(
        table("The library, embedded", "--library", SCRATCH / "all.kb", "riding on a bus")
    )
    method = (
        f"Medians of {_ROUNDS} questions reworded at random, and one run of each process. "
        f"Measured on {machine()}."
    )
    folded = "<details><summary>Every question through every interface</summary>"
    write_section("interfaces", "\n\n".join([folded, method, *tables, "</details>"]))
