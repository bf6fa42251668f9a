"""What every order ranker can do."""

from typing import Any, ClassVar, Protocol, Self

from kb.arrays import Floats
from kb.induction.corpus import Corpus
from kb.text.phrases import Phrases


class Ranker(Protocol):
    """A dataclass of plain arrays, which is how it gets stored.

    It may also have a field `space`, for the corpus's space, which is stored anyway.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @classmethod
    def fit(cls, corpus: Corpus) -> Self:
        """Learn a scenario's order. Equal corpora give equal rankers."""

    def log_odds(self, first: Phrases, second: Phrases) -> Floats:
        """For each pair (row, column), the log-odds that `first` happens before `second`."""
