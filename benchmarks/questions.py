"""Plain questions through `ask`, with no scenario named.

Run: python -m benchmarks.questions [--dev]. With --dev it only prints its table.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from benchmarks.corpora import data_folder, descript
from benchmarks.figures import markdown_table, write_section
from benchmarks.folds import temporary_store
from kb import KnowledgeBase
from kb.library import scripts
from kb.questions.ask import Asked
from training.question_examples import held_out_questions

_VERDICTS = "right", "wrong", "declined"
_REQUIRED = {
    ("stored", "right"): "0.72",
    ("stored", "wrong"): "≤ 0.10",
    ("unknown", "declined"): "0.90",
}
_REPLIES = {"order": ("yes", "no"), "side": ("before", "after")}
_ONE_MISSING_IN = 4
_INTRODUCTION = (
    "`python -m benchmarks.questions`: freely worded questions, with no scenario named. A list is "
    "right if it holds one given event and lacks another. An unknown activity should be declined. "
    "The parser is trained on neither set, but errors on both were studied, and the probabilities "
    "are fitted on the second."
)


@dataclass(frozen=True)
class Question:
    text: str
    scenario: str | None  # none if the store lacks it
    reply: str | None = None
    has: str | None = None  # a stored step whose event belongs in the list
    has_not: str | None = None


def verdict(kb: KnowledgeBase, question: Question, asked: Asked) -> str:
    """Return "right", "wrong" or "declined"."""
    if not asked.answered:
        return "declined"
    if question.scenario is None:
        return "wrong"
    if question.reply:
        if asked.reply in ("either order", "neither"):
            return "declined"
        return "right" if asked.reply == question.reply else "wrong"
    listed = {event.id for event in getattr(asked.answer, "events", [])}
    has, has_not = (
        {event.id for event in kb.match(step, question.scenario).events[:1]} if step else set()
        for step in (question.has, question.has_not)
    )
    return "right" if has & listed and not has_not & listed else "wrong"


def development_questions() -> Iterator[Question]:
    for line in (data_folder() / "questions" / "questions.jsonl").read_bytes().splitlines():
        fields = json.loads(line)
        yield Question(
            fields["question"], *map(fields.get, ["scenario", "reply", "has", "has_not"])
        )


def held_out_cases(stored: set[str]) -> Iterator[Question]:
    """Yield the questions whose answer follows from their script, and all on missing scripts."""
    for name, examples in held_out_questions().items():
        labels = scripts()[name].events
        order = list(labels)
        for example in examples:
            keys = [span.key for span in example.spans("event")]
            if example.kind == "other":
                continue
            if name not in stored:
                yield Question(example.text, None)
            elif keys and set(keys) <= set(order):
                first, last = order.index(keys[0]), order.index(keys[-1])
                around = [
                    labels[order[n]] if 0 <= n < len(order) else None
                    for n in (first - 2, first + 2)
                ]
                if example.kind in _REPLIES:
                    yield Question(example.text, name, _REPLIES[example.kind][first > last])
                elif example.kind in ("before", "already") and around[0]:
                    yield Question(example.text, name, None, *around)
                elif example.kind == "after" and around[1]:
                    yield Question(example.text, name, None, *around[::-1])


def rows(title: str, kb: KnowledgeBase, questions: Iterable[Question]) -> list[list[str]]:
    """Return the shares of each verdict, among the known and among the unknown activities."""
    verdicts = {"stored": Counter[str](), "unknown": Counter[str]()}
    for question in questions:
        activity = "stored" if question.scenario else "unknown"
        verdicts[activity][verdict(kb, question, kb.ask(question.text))] += 1
    table = []
    for activity, own in verdicts.items():
        row = [title, activity, str(own.total())]
        for each in _VERDICTS:
            row += [f"{own[each] / own.total():.2f}", _REQUIRED.get((activity, each), "")]
        table.append(row)
    return table


def main() -> None:
    with temporary_store() as kb:
        for case in descript().values():
            kb.add(case.name, {key: list(steps) for key, steps in case.sequences.items()})
        kb.induce()
        table = rows("Development, on DeScript", kb, development_questions())
    with temporary_store() as kb:
        stored = {name for n, name in enumerate(held_out_questions()) if n % _ONE_MISSING_IN}
        for name in stored:
            kb.add(name, [[step.text for step in steps] for steps in scripts()[name].sequences])
        kb.induce()
        table += rows("Held out, on the library", kb, held_out_cases(stored))
    header = ["Questions", "Activity", "Number"]
    header += [title for each in _VERDICTS for title in (each.title(), "Required")]
    section = f"{_INTRODUCTION}\n\n{markdown_table(header, table)}"
    print(section)
    if "--dev" not in sys.argv:
        write_section("questions", section)


if __name__ == "__main__":
    main()
