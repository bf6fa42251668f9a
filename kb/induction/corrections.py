"""An owner's corrections, applied to whatever induction finds.

Events come and go with re-induction, so a correction holds on to steps.
"""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from kb.arrays import Ints
from kb.embedding.phrases import Phrases
from kb.english.wording import wording
from kb.index import UNASSIGNED

Kind = Literal["merge", "move", "split", "relabel", "assert", "forbid", "link", "unlink", "dismiss"]

MOST_ANCHORS = 500  # the steps by which a correction knows an event


@dataclass(frozen=True)
class Correction:
    """`first` and `second` are step ids, with "/2" for a step's second part and so on.

    They stand for the events that hold most of them. For move and split, `first` are the very
    steps to move, with all steps or parts that say one of `wordings`, later arrivals too.
    """

    kind: Kind
    description: str
    first: list[str]
    second: list[str] = field(default_factory=list)
    wordings: list[str] = field(default_factory=list)
    label: str = ""
    stayed: list[str] = field(default_factory=list)  # the wordings that were left behind
    target: str = ""  # the id of the scenario that a link leads to
    dismissed: str = ""  # the kind of suggestion that the owner rejected

    def is_idle(self, steps: Container[str], wordings: Container[str]) -> bool:
        """Say whether it has nothing to hold among these step ids and wordings."""
        has_first = any(step_of(name) in steps for name in self.first)
        has_second = not self.second or any(step_of(name) in steps for name in self.second)
        return not (has_second and (has_first or any(text in wordings for text in self.wordings)))


def part_name(step_id: str, part: int) -> str:
    """How corrections refer to a step's part, counted from 1."""
    return step_id if part == 1 else f"{step_id}/{part}"


def step_of(name: str) -> str:
    """Return the id of the step that a `part_name` refers to."""
    return name.partition("/")[0]


def idle_corrections(
    corrections: dict[int, Correction], steps: dict[str, str], parts: Iterable[str]
) -> set[int]:
    """Return the numbers of the corrections that nothing is left of.

    `steps` has the texts by step id, and `parts` the wordings that the graph links to events.
    """
    wordings = {*map(wording, set(steps.values())), *parts}
    return {number for number, each in corrections.items() if each.is_idle(steps, wordings)}


class Regrouping:
    """Each entry's event, as corrections change it."""

    def __init__(
        self, events: Ints, names: list[str], wordings: list[set[str]], phrases: Phrases
    ) -> None:
        self.events = events.copy()
        self._entry_of = {name: entry for entry, name in enumerate(names)}
        self._wordings = wordings
        self._phrases = phrases

    def apply(self, correction: Correction) -> None:
        first, second = self._entries(correction.first), self._entries(correction.second)
        if correction.second and not (second and (first or correction.wordings)):
            return
        if correction.kind == "merge":
            meant = self.event_of(correction.first), self.event_of(correction.second)
            both = [event for event in meant if event is not None]
            moved = [*np.flatnonzero(np.isin(self.events, both)), *first, *second]
            self.events[moved] = self._new_event()
        elif correction.kind in ("move", "split"):
            said = self._saying(correction.wordings)
            said += self._followers(said, self._saying(correction.stayed))
            target = self.event_of(correction.second)
            if target is None:
                target = self.events[second] = self._new_event()
            self.events[first + said] = target
        else:
            # Its events must exist, and be two, however induction groups their steps now.
            if self.event_of(correction.first) is None:
                self.events[first] = self._new_event()
            if self.event_of(correction.second) in (None, self.event_of(correction.first)):
                self.events[second] = self._new_event()

    def event_of(self, names: list[str]) -> int | None:
        """The event that holds most of these steps, if any holds one."""
        votes = Counter(self.events[self._entries(names)].tolist())
        votes.pop(UNASSIGNED, None)
        return max(votes, key=votes.__getitem__, default=None)

    def _saying(self, wordings: list[str]) -> list[int]:
        wanted = set(wordings)
        return [entry for entry, own in enumerate(self._wordings) if own & wanted]

    def _followers(self, moved: list[int], stayed: list[int]) -> list[int]:
        """Of the wordings that joined since, those nearer to what moved than to what stayed."""
        joined = np.isin(self.events, self.events[moved]) & (self.events != UNASSIGNED)
        joined[moved + stayed] = False
        if not (stayed and joined.any()):
            return []
        new = np.flatnonzero(joined)
        vectors = self._phrases.take(new).vectors
        to_moved, to_stayed = (
            (vectors @ self._phrases.take(side[:1000]).vectors.T).max(axis=1)
            for side in (moved, stayed)
        )
        return new[to_moved > to_stayed].tolist()

    def _entries(self, names: list[str]) -> list[int]:
        # A step that was edited may have fewer parts than it had.
        found = (self._entry_of.get(name, self._entry_of.get(step_of(name))) for name in names)
        return [entry for entry in found if entry is not None]

    def _new_event(self) -> int:
        return int(self.events.max()) + 1
