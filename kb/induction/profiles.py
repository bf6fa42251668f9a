"""What each event's steps say: its centre, its wordings, and how well each step fits."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from kb.arrays import Floats, Ints, combinations, owners_of, unit
from kb.columns import Coded, StepIds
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

    def scores(self) -> dict[int, float]:
        """Return how well each wording fits the event, by its row."""
        cosines = np.clip(self.cosines.astype(float), 0, 1).round(4)
        return dict(zip(self.rows.tolist(), cosines.tolist(), strict=True))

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


@dataclass(frozen=True)
class EventSteps:
    """These are the steps of each event in turn. A step counts from its first part in the event."""

    profiles: list[Profile]
    steps: StepIds
    events: Ints
    rows: Ints
    parts: Ints
    later_parts: Ints

    @classmethod
    def of(cls, entries: Entries, profiles: list[Profile]) -> Self:
        members = np.concatenate([np.zeros(0, int), *(profile.members for profile in profiles)])
        events = owners_of(len(profile.members) for profile in profiles)
        parts = entries.part_array[members]
        opens = (np.diff(members - parts, prepend=-2) != 0) | (np.diff(events, prepend=-1) != 0)
        later_parts = np.zeros(np.count_nonzero(opens), int)
        np.bitwise_or.at(later_parts, opens.cumsum()[~opens] - 1, 1 << parts[~opens])
        firsts = members[opens]
        steps, rows = entries.steps.take(firsts), entries.rows[firsts]
        return cls(profiles, steps, events[opens], rows, parts[opens], later_parts)

    def by_event(self) -> list[StepIds]:
        """Return the ids of each event's steps, sorted."""
        steps = self.steps.sorted_within(self.events)
        bounds = np.searchsorted(self.events, np.arange(len(self.profiles) + 1)).tolist()
        return [steps.take(slice(start, end)) for start, end in pairwise(bounds)]

    def memberships(self, event_ids: list[str]) -> dict[str, Sequence[Any]]:
        """Return the columns of `Membership`. Links that differ only in their step share a code."""
        later_parts = np.searchsorted(np.unique(self.later_parts), self.later_parts)
        firsts, codes = combinations(self.events, self.rows, self.parts, later_parts)
        events, rows = self.events[firsts].tolist(), self.rows[firsts].tolist()
        scores = [profile.scores() for profile in self.profiles]
        texts = self.profiles[0].entries.corpus.wordings.texts if rows else []
        shared = {
            "event": [event_ids[event] for event in events],
            "score": [scores[event][row] for event, row in zip(events, rows, strict=True)],
            "part": self.parts[firsts].tolist(),
            "wording": [texts[row] for row in rows],
            "later_parts": self.later_parts[firsts].tolist(),
        }
        return {"step": self.steps} | {name: Coded(own, codes) for name, own in shared.items()}


def _by_typicality(texts: list[str], vectors: Floats, uses: Ints) -> Ints:
    """Central, short, and used by several. The commonest wording alone is often silly."""
    centrality = vectors @ unit(np.sqrt(uses) @ vectors)
    words = np.array([len(text.split()) for text in texts])
    score = centrality - 0.02 * np.maximum(words - 3, 0) + 0.02 * np.log(uses)
    return np.argsort(-score.round(6), kind="stable")
