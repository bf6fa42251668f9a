"""Scoring `ask` on a file of questions that have options."""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from kb.english.timing import question_word
from kb.errors import InputError, NotFoundError
from kb.evaluation.cases import xml_root
from kb.loaders.json_values import refusal
from kb.loaders.source import check_size, errors_of
from kb.results.reports import QuestionScore, QuestionScores


class Question(BaseModel):
    """One line of a file of questions."""

    question: str
    options: list[str]
    answer: str | int  # the right option, or its place from 0
    context: str | None = None
    scenario: str | None = None

    @property
    def right(self) -> str:
        return self.answer if isinstance(self.answer, str) else self.options[self.answer]


Chosen = tuple[Question, Any]  # with its best option, or none if it was declined


def evaluate_questions(
    ask: Callable[..., Any],
    files: Iterable[str | PathLike[str]],
    progress: Callable[[int, int], None] | None,
) -> QuestionScores:
    """Return how well `ask` chooses among the options of the questions in these files."""
    questions = [each for file in files for each in read_questions(Path(file))]
    if not questions:
        raise InputError("There are no questions to score.")
    by_kind = defaultdict[str, list[Chosen]](list)
    for number, (place, question) in enumerate(questions, 1):
        try:
            asked = ask(**question.model_dump(exclude={"answer"}))
        except (InputError, NotFoundError) as error:
            raise InputError(f"{place}: {error}") from error
        for kind in "all", question_word(question.question) or "other":
            by_kind[kind].append((question, next(iter(asked.options), None)))
        if progress:
            progress(number, len(questions))
    scores = [_score(kind, chosen) for kind, chosen in by_kind.items()]
    return QuestionScores(kinds=sorted(scores, key=lambda each: -each.questions))


def read_questions(file: Path) -> list[tuple[str, Question]]:
    """Return the questions of JSON Lines or of MCScript's XML, each with where it stands."""
    with errors_of(file):
        check_size(file.stat().st_size)
        found = list((_mcscript if file.suffix.lower() == ".xml" else _lines)(file.read_bytes()))
        for place, each in found:
            if each.answer not in each.options and each.answer not in range(len(each.options)):
                raise InputError(f"{place}: `answer` is none of the options, nor a place from 0.")
    return [(f"{file}: {place}", question) for place, question in found]


def _lines(data: bytes) -> Iterator[tuple[str, Question]]:
    for number, line in enumerate(data.removeprefix(BOM_UTF8).splitlines(), 1):
        if line.strip():
            try:
                yield f"line {number}", Question.model_validate_json(line, strict=True)
            except ValidationError as error:
                raise refusal(f"line {number}", error) from error


def _mcscript(data: bytes) -> Iterator[tuple[str, Question]]:
    """A story's `scenario` is left unused, since a store need not have it under that name."""
    for story in xml_root(data).iter("instance"):
        for asked in story.iter("question"):
            answers = asked.findall("answer")
            right = (n for n, answer in enumerate(answers) if answer.get("correct") == "True")
            question = Question(
                question=asked.get("text", ""),
                options=[answer.get("text", "") for answer in answers],
                answer=next(right, -1),
                context=story.findtext("text"),
            )
            yield f"instance {story.get('id')}, question {asked.get('id')}", question


def _score(kind: str, chosen: list[Chosen]) -> QuestionScore:
    answered = [(question, best) for question, best in chosen if best]
    right = sum(best.text == question.right for question, best in answered)
    guessed = sum(1 / len(question.options) for question, best in chosen if not best)
    sure = sum(best.probability for _, best in answered)
    return QuestionScore(
        kind=kind,
        questions=len(chosen),
        right=right,
        wrong=len(answered) - right,
        declined=len(chosen) - len(answered),
        score=round((right + guessed) / len(chosen), 4),
        confidence=round(sure / len(answered), 4) if answered else None,
    )
