"""What the library alone knows of DeScript's scenarios, and what its size costs.

    python -m benchmarks.library [--dev]
    python -m benchmarks.library --stories STORE

A whole run also writes its tables into docs/figures.md.
"""

import argparse
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from defusedxml.ElementTree import parse

from benchmarks import corpora
from benchmarks.figures import markdown_table, write_section
from kb import KBError, KnowledgeBase
from kb.evaluation import held_out
from kb.evaluation.cases import Case
from kb.evaluation.metrics import FIGURES, generator, overall
from kb.library import scripts

_LEAST_DISTANCE = 3  # of a wrong option from the true next step
_STEPS_GIVEN = 1, 2, 4
_KB = Path(sys.executable).with_name("kb")


def timed(*commands: list[object]) -> tuple[float, float]:
    """Return the seconds that some `kb` commands take, on the clock and of CPU."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, used = perf_counter(), cpu()
    for command in commands:
        subprocess.run([_KB, *map(str, command)], check=True, capture_output=True)
    return perf_counter() - start, cpu() - used


def choices(case: Case) -> Iterator[dict[str, object]]:
    """Yield a request for each place in each sequence. Its first option is the true next step."""
    random = generator(0, case.name, "choice")
    for steps in case.sequences.values():
        for at in range(1, len(steps)):
            far = [s for n, s in enumerate(steps) if abs(n - at) >= _LEAST_DISTANCE]
            if far := [step for step in far if step != steps[at]]:
                options = [steps[at], far[random.integers(len(far))]]
                yield {"op": "choose", "steps": list(steps[:at]), "options": options}


def choice_accuracy(trial: held_out.Trial) -> float:
    """Return how often the true next step is likelier. A tie or no answer earns half."""
    requests = list(choices(trial.held_out))
    credits = []
    for request, answer in zip(requests, trial.ask([requests])[0], strict=True):
        chances = {option.text: option.probability for option in answer.options}
        right, wrong = (chances.get(text, 0) for text in request["options"])
        credits.append(0.5 if right == wrong else right > wrong)
    return mean(credits)


def knowledge_table(kb: KnowledgeBase, cases: list[Case]) -> str:
    trials = [held_out.Trial(kb, case, *case.split(0), seed=0) for case in cases]
    counts = {trial.case.name: held_out.order(trial) for trial in trials}
    accuracy, calibration = (
        overall(FIGURES[figure], {name: own[figure] for name, own in counts.items()})
        for figure in ("order_accuracy", "calibration_error")
    )
    return markdown_table(
        [f"{len(cases)} DeScript scenarios, from the library alone", "Measured", "Required"],
        [
            ["Order accuracy", f"{accuracy:.3f}", "0.79"],
            ["Its calibration error", f"{calibration:.3f}", ""],
            ["Choice of the next step", f"{mean(map(choice_accuracy, trials)):.3f}", "0.78"],
        ],
    )


def locating_row(kb: KnowledgeBase, cases: list[Case], db: Path) -> list[str]:
    """Return how often `next` finds the scenario of some consecutive steps, and how quickly."""
    cells, start, asked = [], process_time(), 0
    for size in _STEPS_GIVEN:
        shares = []
        for case in cases:
            random = generator(0, case.name, "locating")
            long = [steps for steps in case.split(0)[1].sequences.values() if len(steps) >= size]
            starts = (random.integers(len(steps) - size + 1) for steps in long)
            runs = [list(steps[at : at + size]) for steps, at in zip(long, starts, strict=True)]
            answers = list(kb.batch({"op": "next", "steps": run} for run in runs))
            shares.append(
                mean(not isinstance(a, KBError) and a.scenario == case.name for a in answers)
            )
            asked += len(runs)
        cells.append(f"{mean(shares):.2f}")
    each = (process_time() - start) / asked
    fresh = min(timed(["next", "wait for the bus", "get on", "--db", db])[1] for _ in range(3))
    return [*cells, f"{each * 1000:.0f} ms", f"{fresh:.2f} s"]


def print_stories(db: str) -> None:
    """Print 100 of MCScript's training stories with the scenario found, for someone to judge."""
    stories = parse(corpora.data_folder() / "mcscript" / "train.xml").iter("instance")
    with KnowledgeBase(db) as kb:
        for text in Random(0).sample([story.findtext("text", "") for story in stories], 100):
            print(kb.detect(text).scenario or "none", " ".join(text.split()), sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the library.")
    parser.add_argument("--dev", action="store_true", help="only the development scenarios")
    parser.add_argument("--stories", metavar="STORE", help="only print a sample of stories")
    arguments = parser.parse_args()
    if arguments.stories:
        print_stories(arguments.stories)
        return
    dev = arguments.dev
    everything = list(corpora.descript().values())
    cases = [case for case in everything if not dev or case.name in corpora.DEVELOPMENT]
    with TemporaryDirectory() as folder:
        whole, few, crowd = (Path(folder, f"{name}.kb") for name in ("whole", "few", "crowd"))
        inputs = {
            whole: ["--library"],
            few: ["--library", *(case.name for case in everything)],
            crowd: [corpora.data_folder() / "descript" / "esds" / "second_esd"],
        }
        times = {
            db: timed(["ingest", *given, "--db", db], ["induce", "--db", db])
            for db, given in inputs.items()
        }
        library = f"The library, {len(scripts()):,} scenarios"
        with KnowledgeBase(whole) as kb, KnowledgeBase(few) as small:
            tables = [knowledge_table(kb, cases)]
            rows = [
                [library, *locating_row(kb, cases, whole)],
                ["Only DeScript's 40 of them", *locating_row(small, cases, few)],
            ]
    steps = [f"From {size} step{'s' * (size > 1)}" for size in _STEPS_GIVEN]
    header = ["Scenario found among", *steps, "CPU for each", "CPU in a new process"]
    built = (library, times[whole]), ("DeScript", times[crowd])
    tables += [
        markdown_table(header, rows),
        markdown_table(
            ["Ingest and induce", "Clock", "CPU"],
            ([name, *(f"{seconds:.1f} s" for seconds in taken)] for name, taken in built),
        ),
    ]
    print(markdown := "\n\n".join(tables))
    if not dev:
        write_section("library", markdown)


if __name__ == "__main__":
    main()
