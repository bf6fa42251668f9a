"""How much a graph gains when the gold answers ten suggestions of `kb review`.

    python -m benchmarks.review [--dev]

The gold takes the top suggestion each time. It accepts one if the commonest label of the steps
differs from that of the steps they leave, and equals that of the event they join. It dismisses the
others, and those about steps that it has no label for. A whole run writes into docs/figures.md.
"""

import argparse
from collections import Counter
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks import corpora
from benchmarks.figures import markdown_table, write_section
from benchmarks.quality import b_cubed_of
from kb import KnowledgeBase
from kb.evaluation.cases import Case
from kb.induction.corrections import part_name
from kb.results.reviews import Suggestion

_ANSWERS = 10
_ABOUT = "`python -m benchmarks.review`, on DeScript."
_REQUIRED = {"Mean": "0.03"}
_WORDINGS = """
    MATCH (:Event {id: $event})<-[m:PARAPHRASE_OF]-(s:Step)
    RETURN s.id AS step, m.part AS part, m.wording AS wording"""


def gold_agrees(kb: KnowledgeBase, case: Case, suggestion: Suggestion) -> bool:
    """Say whether the commonest gold labels bear a suggestion out."""
    events = {event.id: event.steps for event in kb.show(case.name).events}
    gold = {
        step.id: case.labels[step.sequence][step.slot - 1]
        for steps in events.values()
        for step in steps
        if step.sequence in case.labels
    }

    def commonest(steps: list[str]) -> str | None:
        votes = Counter(gold[step] for step in steps if step in gold)
        return max(votes, key=votes.__getitem__, default=None)

    named = set(suggestion.correction.get("steps", ()))
    moved, stay = list[str](), list[str]()
    for row in kb.cypher(_WORDINGS, {"event": suggestion.steps.event}).rows:
        is_named = named & {row["wording"], part_name(row["step"], row["part"])}
        (moved if is_named or suggestion.kind == "merge" else stay).append(row["step"])
    label = commonest(moved)
    if label is None or (stay and commonest(stay) == label):
        return False
    target = suggestion.target
    return target is None or commonest([step.id for step in events[target.event]]) == label


def reviewed(case: Case) -> tuple[float, float, int]:
    """Return B-cubed F1 before and after the review, and how many suggestions were accepted."""
    with TemporaryDirectory() as folder, KnowledgeBase(Path(folder, "review.kb")) as kb:
        kb.add(case.name, {key: list(steps) for key, steps in case.sequences.items()})
        kb.induce()
        before, accepted = b_cubed_of(case, kb.show(case.name)), 0
        for _ in range(_ANSWERS):
            for suggestion in kb.review(case.name, count=1).suggestions:
                agrees = gold_agrees(kb, case, suggestion)
                (kb.accept if agrees else kb.dismiss)(case.name, suggestion.id)
                accepted += agrees
        return before, b_cubed_of(case, kb.show(case.name)), accepted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true", help="only the development scenarios")
    is_dev, gold = parser.parse_args().dev, corpora.descript_gold()
    results = {name: reviewed(gold[name]) for name in (corpora.DEVELOPMENT if is_dev else gold)}
    means = {"Mean": tuple(map(mean, zip(*results.values(), strict=True)))}
    rows = [
        [
            name,
            f"{before:.3f}",
            f"{after:.3f}",
            f"{accepted:.3g}",
            f"{after - before:+.3f}",
            _REQUIRED.get(name, ""),
        ]
        for name, (before, after, accepted) in (results | means).items()
    ]
    header = [
        "Scenario",
        "B-cubed F1",
        "After the review",
        f"Accepted of {_ANSWERS}",
        "Rise",
        "Required",
    ]
    print(table := markdown_table(header, rows))
    if not is_dev:
        write_section("review", f"## Reviewing a graph\n\n{_ABOUT}\n\n{table}")


if __name__ == "__main__":
    main()
