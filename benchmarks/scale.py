"""The main job on very large inputs.

    python -m benchmarks.scale [million | long | log]

A whole run also writes its table into docs/figures.md.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import generated
from benchmarks.figures import markdown_table, write_section
from benchmarks.timing import KB, Run, machine, peer, process

_SECONDS_BEFORE_KILL = 30


def stale(db: Path) -> int:
    listed = json.loads(process(KB, "scenarios", "--json", "--db", db).output)
    return sum(scenario["stale"] for scenario in listed["scenarios"])


def million(file: Path, db: Path) -> list[str]:
    generated.many_scenarios(file, scenarios=600, sequences=202)
    steps = sum(len(json.loads(line)["steps"]) for line in file.open())
    ingest = process(KB, "ingest", file, "--db", db)
    with subprocess.Popen([KB, "induce", "--db", db]) as interrupted:
        time.sleep(_SECONDS_BEFORE_KILL)
        interrupted.kill()
    left = stale(db)
    induce = process(KB, "induce", "--db", db) + Run(_SECONDS_BEFORE_KILL)
    note = (
        f"Killed after {_SECONDS_BEFORE_KILL} s, resumed with {left} left, ended with {stale(db)}"
    )
    size = f"{db.stat().st_size >> 20:,} MB on disk"
    return [f"{steps:,} steps in 600 scenarios", str(ingest), str(induce), f"{note}. {size}"]


def long(file: Path, db: Path) -> list[str]:
    generated.long_sequences(file, sequences=20, steps=500)
    return ["20 sequences of 500 steps", *_ingest_and_induce(file, db)]


def log(file: Path, db: Path) -> list[str]:
    file = generated.event_log(file.with_suffix(".csv"), cases=100_000, activities=50)
    ingest, induce, graph = _ingest_and_induce(file, db)
    theirs = f"pm4py reads it and runs its heuristics miner in {peer('discover.py', file)}"
    return ["Event log, 100,000 cases, 50 activities", ingest, induce, f"{graph}. {theirs}"]


def _ingest_and_induce(file: Path, db: Path) -> list[str]:
    ingest, induce = (
        process(KB, "ingest", file, "--db", db),
        process(KB, "induce", "--json", "--db", db),
    )
    (graph,) = json.loads(induce.output)["scenarios"]
    return [str(ingest), str(induce), f"{graph['events']} events, {graph['edges']} edges"]


if __name__ == "__main__":
    rows = []
    for measure in (long, log, million):
        if measure.__name__ in sys.argv or not sys.argv[1:]:
            with TemporaryDirectory() as folder:
                rows.append(measure(Path(folder, "input.jsonl"), Path(folder, "scale.kb")))
            print(*rows[-1], sep=" | ", flush=True)
    if not sys.argv[1:]:
        table = markdown_table(["Generated input", "`kb ingest`", "`kb induce`", "Result"], rows)
        write_section("scale", f"{table}\n\nMeasured on {machine()}, with the embedded store.")
