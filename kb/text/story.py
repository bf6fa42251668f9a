"""A text, cut up for detection and reading."""

from dataclasses import dataclass
from typing import Self

from kb.errors import InputError
from kb.text.clauses import Clause, clauses
from kb.text.memory import recent_embeddings
from kb.text.phrases import Phrases
from kb.text.sentences import sentences
from kb.text.wording import check_text

MAX_TEXT_CHARACTERS = 50_000


@dataclass(frozen=True)
class Story:
    sentences: list[str]
    clauses: list[Clause]
    owners: list[int]  # each clause's sentence

    @classmethod
    def from_text(cls, text: str, what: str = "The text") -> Self:
        check_text(text, what, MAX_TEXT_CHARACTERS)
        return cls._of(sentences(text))

    @classmethod
    def from_sentences(cls, given: list[str]) -> Self:
        if isinstance(given, str):
            raise InputError("`sentences` is a list. Give a whole story as `text`.")
        check_text(" ".join(given), "The text", MAX_TEXT_CHARACTERS)
        return cls._of(given)

    @classmethod
    def _of(cls, told: list[str]) -> Self:
        found = [(owner, clause) for owner, text in enumerate(told) for clause in clauses(text)]
        return cls(told, [clause for _, clause in found], [owner for owner, _ in found])

    def embedded(self, encoder: str) -> Phrases:
        return recent_embeddings(encoder).embed([clause.text for clause in self.clauses])
