"""What each event's steps say: its centre, its wordings, and how well each step fits."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from kb.arrays import Array, Floats, Ints, unit
from kb.english.wording import WORD, cased_wording, without_fillers
from kb.induction.preparation import Entries

_MOST_WRITERS = 15
_MOST_WORDINGS = 50


@dataclass(frozen=True)
class Profile:
    """An event's entries, and its distinct wordings as rows of the corpus, most typical first."""

    entries: Entries
    members: Ints
    rows: Ints
    uses: Ints
    cosines: Floats  # of each wording to the centroid
    centroid: Floats
    topic: Floats  # the centroid of the other view

    @classmethod
    def of(cls, entries: Entries, members: Ints) -> Self:
        rows, uses = np.unique(entries.rows[members], return_counts=True)
        said = entries.corpus.wordings.take(rows)
        vectors = said.vectors
        centroid = unit(uses.astype(np.float32) @ vectors)
        best = _by_typicality(said.texts, vectors, uses)
        cosines, topic = vectors @ centroid, unit(uses.astype(np.float32) @ said.topics)
        return cls(entries, members, rows[best], uses[best], cosines[best], centroid, topic)

    def wordings(self) -> Counter[str]:
        texts = self.entries.corpus.wordings.texts
        return Counter(
            {texts[row]: uses for row, uses in zip(self.rows, self.uses.tolist(), strict=True)}
        )

    def word_shares(self) -> dict[str, float]:
        """Return the share of the event's steps that has each word, over its typical wordings."""
        texts, uses = self.entries.corpus.wordings.texts, self.uses[:_MOST_WORDINGS]
        shares = defaultdict[str, float](float)
        for row, share in zip(self.rows.tolist(), (uses / uses.sum()).tolist(), strict=False):
            for word in set(WORD.findall(without_fillers(texts[row]))):
                shares[word] += share
        return shares

    def steps(self) -> list[str]:
        return self.entries.step_array[self.members[self._opens_step]].tolist()

    def memberships(self, event_id: str) -> dict[str, list[Any]]:
        """Return the columns of a `Membership` for each step, from its first part in this event."""
        entries, texts = self.entries, self.entries.corpus.wordings.texts
        cosines = np.clip(self.cosines.astype(float), 0, 1).round(4)
        scores = dict(zip(self.rows.tolist(), cosines.tolist(), strict=True))
        opens, parts = self._opens_step, entries.part_array[self.members]
        rows = entries.rows[self.members[opens]].tolist()
        later_parts = [0] * len(rows)
        for step, part in zip(opens.cumsum()[~opens].tolist(), parts[~opens].tolist(), strict=True):
            later_parts[step - 1] |= 1 << part
        return {
            "step": self.steps(),
            "event": [event_id] * len(rows),
            "score": list(map(scores.__getitem__, rows)),
            "part": parts[opens].tolist(),
            "wording": list(map(texts.__getitem__, rows)),
            "later_parts": later_parts,
        }

    @cached_property
    def _opens_step(self) -> Array:
        """Whether each member is the first part of its step that is in this event."""
        first_entries = self.members - self.entries.part_array[self.members]
        return np.diff(first_entries, prepend=-2) != 0

    def as_written(self, place: int) -> Counter[str]:
        """Return how often some writers cased the wording at this place of `rows` in each way."""
        entries, row = self.entries, self.rows[place]
        text = entries.corpus.wordings.texts[row]
        members = self.members[entries.rows[self.members] == row][:_MOST_WRITERS].tolist()
        found = Counter[str]()
        for written, times in Counter(entries.texts[member] for member in members).items():
            step = cased_wording(written)
            start = step.lower().find(text)  # a misspelt step doesn't hold its wording
            if start >= 0 and len(step.lower()) == len(step):
                found[step[start : start + len(text)]] += times
        return found or Counter([text])


def _by_typicality(texts: list[str], vectors: Floats, uses: Ints) -> Ints:
    """Central, short, and used by several. The commonest wording alone is often silly."""
    centrality = vectors @ unit(np.sqrt(uses) @ vectors)
    words = np.array([len(text.split()) for text in texts])
    score = centrality - 0.02 * np.maximum(words - 3, 0) + 0.02 * np.log(uses)
    return np.argsort(-score.round(6), kind="stable")
