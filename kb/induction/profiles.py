"""What each event's steps say: its centre, its label, and how well each step fits."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kb.arrays import Floats, Ints, unit
from kb.english.wording import wording
from kb.graph import Membership
from kb.induction.preparation import Entries


@dataclass(frozen=True)
class Profile:
    """An event's entries, and its distinct wordings as rows of the corpus, best label first."""

    entries: Entries
    members: Ints
    rows: Ints
    uses: Ints
    cosines: Floats  # of each wording to the centroid
    centroid: Floats

    @classmethod
    def of(cls, entries: Entries, members: Ints) -> Self:
        rows, uses = np.unique(entries.rows[members], return_counts=True)
        said = entries.corpus.wordings.take(rows)
        vectors = said.vectors
        centroid = unit(uses.astype(np.float32) @ vectors)
        best = _label_ranking(said.texts, vectors, uses)
        return cls(entries, members, rows[best], uses[best], (vectors @ centroid)[best], centroid)

    def wordings(self) -> Counter[str]:
        texts = self.entries.corpus.wordings.texts
        return Counter(
            {texts[row]: uses for row, uses in zip(self.rows, self.uses.tolist(), strict=True)}
        )

    def steps(self) -> list[str]:
        return list(dict.fromkeys(self.entries.steps[member] for member in self.members))

    def memberships(self, event_id: str) -> list[Membership]:
        """One for each step, for the first of its parts that is in this event."""
        entries, texts = self.entries, self.entries.corpus.wordings.texts
        cosines = np.clip(self.cosines.astype(float), 0, 1).round(4)
        scores = dict(zip(self.rows.tolist(), cosines.tolist(), strict=True))
        found: dict[str, Membership] = {}
        for member, row in zip(
            self.members.tolist(), entries.rows[self.members].tolist(), strict=True
        ):
            step, part = entries.steps[member], entries.parts[member]
            if first := found.get(step):
                found[step] = replace(first, later_parts=first.later_parts | 1 << part)
            else:
                found[step] = Membership(step, event_id, scores[row], part, texts[row])
        return list(found.values())

    def label(self, taken: set[str]) -> str:
        """A whole step, rightly spelt, if one of the best few free wordings has one."""
        entries, texts = self.entries, self.entries.corpus.wordings.texts
        free = [row for row in self.rows.tolist() if texts[row] not in taken] or [self.rows[0]]
        for row in free[:3]:
            written = [
                entries.texts[m] for m in self.members[entries.rows[self.members] == row][:50]
            ]
            if whole := [text for text in written if wording(text) == texts[row]]:
                return min(whole, key=lambda text: (text.isupper(), len(text), text.swapcase()))
        return texts[free[0]]


def labels(profiles: list[Profile]) -> list[str]:
    """Larger events choose first, so that two get one label only if they have no other."""
    names, taken = [""] * len(profiles), set[str]()
    for event in sorted(range(len(profiles)), key=lambda event: -len(profiles[event].members)):
        names[event] = profiles[event].label(taken)
        taken.add(wording(names[event]))
    return names


def _label_ranking(texts: list[str], vectors: Floats, uses: Ints) -> Ints:
    """Central, short, and used by several. The commonest wording alone is often silly."""
    centrality = vectors @ unit(np.sqrt(uses) @ vectors)
    words = np.array([len(text.split()) for text in texts])
    score = centrality - 0.02 * np.maximum(words - 3, 0) + 0.02 * np.log(uses)
    return np.argsort(-score.round(6), kind="stable")
