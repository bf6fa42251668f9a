"""Questions about a story, each with two options, through `ask` on the library.

Run: python -m benchmarks.options [--dev]. With --dev it only prints its table.
"""

import sys
from collections import defaultdict
from statistics import mean

from benchmarks.corpora import data_folder
from benchmarks.figures import markdown_table, write_section
from benchmarks.folds import temporary_store
from kb import KnowledgeBase
from kb.english.timing import question_word
from kb.english.wording import WORD
from kb.evaluation.questions import Question, read_questions

_HEADER = "Question", "Number", "Word overlap", "No scenario stored", "On the library", "Required"
_REQUIRED = {"when": "0.68"}
_DETAILS = "Declined", "Right when answered", "Mean probability"
_LEAST_QUESTIONS = 30
_INTRODUCTION = (
    "`python -m benchmarks.options`: 134 stories of MCScript 2.0's development set, through `ask` "
    "with the story and both options. Declining scores a half. Word overlap takes the option with "
    "more of its words in the story. These are development figures: no weight is "
    "fitted on them, but the clues were chosen with them in view."
)


def word_overlap(question: Question) -> float:
    """Return 1 if the story shares the most words with the right option, and a part in a tie."""
    told = set(WORD.findall((question.context or "").lower()))
    shared = {text: len(told.intersection(WORD.findall(text.lower()))) for text in question.options}
    best = [option for option, count in shared.items() if count == max(shared.values())]
    return (question.right in best) / len(best)


def table(kb: KnowledgeBase) -> str:
    """Return the scores with the library, and with nothing stored."""
    file = data_folder() / "mcscript2" / "dev-part.xml"
    overlap = defaultdict(list)
    for _, question in read_questions(file):
        for kind in "all", question_word(question.question) or "other":
            overlap[kind].append(word_overlap(question))
    with temporary_store() as empty:
        empty.add("waiting", [["wait"]])  # this creates the store, and is never induced
        alone = {each.kind: each.score for each in empty.evaluate_questions(file).kinds}
    rows = []
    for each in kb.evaluate_questions(file).kinds:
        if each.questions >= _LEAST_QUESTIONS:
            scores = mean(overlap[each.kind]), alone[each.kind], each.score
            answered = max(each.right + each.wrong, 1)
            details = each.declined / each.questions, each.right / answered, each.confidence or 0
            cells = [f"{value:.2f}" for value in (*scores, *details)]
            cells.insert(len(scores), _REQUIRED.get(each.kind, ""))
            rows.append([each.kind.capitalize(), str(each.questions), *cells])
    return markdown_table([*_HEADER, *_DETAILS], rows)


def main() -> None:
    with temporary_store() as kb:
        kb.ingest_library()
        kb.induce()
        section = f"{_INTRODUCTION}\n\n{table(kb)}"
    print(section)
    if "--dev" not in sys.argv:
        write_section("options", section)


if __name__ == "__main__":
    main()
