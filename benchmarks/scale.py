"""The main job on very large inputs.

    python -m benchmarks.scale [long | million | million_on_neo4j]

A whole run also writes its table into docs/figures.md.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import generated
from benchmarks.figures import markdown_table, verdict, write_section
from benchmarks.speed import empty_neo4j
from benchmarks.timing import KB, Run, machine, process

_SECONDS_BEFORE_KILL = 30


def stale(db: object) -> int:
    listed = json.loads(process(KB, "scenarios", "--json", "--db", db).output)
    return sum(scenario["stale"] for scenario in listed["scenarios"])


def million(file: Path, db: object, where: str = "embedded") -> list[str]:
    generated.many_scenarios(file, scenarios=600, sequences=202)
    steps = sum(len(json.loads(line)["steps"]) for line in file.open())
    ingest = process(KB, "ingest", file, "--db", db)
    with subprocess.Popen([KB, "induce", "--db", str(db)]) as interrupted:
        time.sleep(_SECONDS_BEFORE_KILL)
        interrupted.kill()
    left = stale(db)
    induce = process(KB, "induce", "--db", db) + Run(_SECONDS_BEFORE_KILL)
    notes = [
        f"Killed after {_SECONDS_BEFORE_KILL} s, resumed with {left} left, ended with {stale(db)}",
        verdict("Under 4 GB", (ingest + induce).megabytes < 4096),
    ]
    if isinstance(db, Path):
        notes.append(f"{db.stat().st_size >> 20:,} MB on disk")
    work = f"{steps:,} steps in 600 scenarios, {where}"
    return [work, str(ingest), str(induce), ". ".join(notes)]


def million_on_neo4j(file: Path, _: Path) -> list[str]:
    with empty_neo4j() as address:
        return million(file, address, "Neo4j (without the server's memory)")


def long(file: Path, db: Path) -> list[str]:
    generated.long_sequences(file, sequences=20, steps=500)
    ingest = process(KB, "ingest", file, "--db", db)
    induce = process(KB, "induce", "--json", "--db", db)
    (graph,) = json.loads(induce.output)["scenarios"]
    result = f"{graph['events']} events, {graph['edges']} edges"
    return ["20 sequences of 500 steps, embedded", str(ingest), str(induce), result]


MEASURES = {measure.__name__: measure for measure in (long, million, million_on_neo4j)}

if __name__ == "__main__":
    rows = []
    for name in sys.argv[1:] or MEASURES:
        with TemporaryDirectory() as folder:
            rows.append(MEASURES[name](Path(folder, "input.jsonl"), Path(folder, "scale.kb")))
        print(*rows[-1], sep=" | ", flush=True)
        if not sys.argv[1:]:  # each time, so that a failure loses no finished row
            header = ["Generated input", "`kb ingest`", "`kb induce`", "Result"]
            write_section("scale", f"{markdown_table(header, rows)}\n\nMeasured on {machine()}.")
