"""Large inputs, generated from a seed."""

import json
import random
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import cycle, islice, product
from pathlib import Path

from benchmarks.corpora import descript

_MANNERS = [
    "",
    "carefully",
    "quickly",
    "slowly",
    "now",
    "just",
    "simply",
    "also",
    "next",
    "finally",
]
_OCCASIONS = ["", "today", "as usual", "right away", "yourself", "in time", "properly", "calmly"]
_VERBS = "check approve send register review file update sign archive assess".split()
_THINGS = "invoice claim order contract payment report ticket offer form receipt".split()


def write(path: Path, sequences: Iterable[tuple[str, list[str]]]) -> Path:
    with path.open("w") as file:
        for key, (scenario, steps) in enumerate(sequences):
            print(json.dumps({"scenario": scenario, "id": key, "steps": steps}), file=file)
    return path


def reworded(step: str, chance: random.Random) -> str:
    """One of 80 wordings, so that new texts keep coming as they do from real writers."""
    return f"{chance.choice(_MANNERS)} {step.strip(' .')} {chance.choice(_OCCASIONS)}".strip()


def one_scenario(path: Path, sequences: int) -> Path:
    chance, written = random.Random(0), descript()["going bowling"].sequences.values()
    picked = islice(cycle(written), sequences)
    return write(path, (("bowling", [reworded(s, chance) for s in steps]) for steps in picked))


def many_scenarios(path: Path, scenarios: int, sequences: int, most_steps: int = 100) -> Path:
    """Each draws its sequences from one DeScript scenario."""
    chance = random.Random(0)
    cases = islice(cycle(descript().values()), scenarios)
    return write(
        path,
        (
            (f"{case.name} {number}", list(steps[:most_steps]))
            for number, case in enumerate(cases)
            for steps in chance.choices(list(case.sequences.values()), k=sequences)
        ),
    )


def long_sequences(path: Path, sequences: int, steps: int) -> Path:
    """One long procedure, in each writer's own words and with a tenth of it left out."""
    chance = random.Random(0)
    pool = sorted({s for case in descript().values() for q in case.sequences.values() for s in q})
    procedure = chance.sample(pool, round(steps / 0.9))
    told = (sorted(chance.sample(range(len(procedure)), steps)) for _ in range(sequences))
    return write(path, (("long", [reworded(procedure[n], chance) for n in ns]) for ns in told))


def event_log(path: Path, cases: int, activities: int) -> Path:
    """Ten stages, in each of which a case takes one of several activities."""
    chance = random.Random(0)
    names = [f"{verb} {thing}" for verb, thing in product(_VERBS, _THINGS)]
    names = chance.sample(names, activities)
    with path.open("w") as file:
        print("case,activity,timestamp", file=file)
        for case, stage in product(range(cases), range(10)):
            time = datetime(2024, 1, 1) + timedelta(minutes=case + stage)
            print(case, chance.choice(names[stage::10]), time.isoformat(), sep=",", file=file)
    return path
