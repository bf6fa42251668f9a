"""Which new steps take the place of removed ones, and how corrections follow them."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, replace

from rapidfuzz import fuzz, process

from kb.english.wording import wording
from kb.induction.corrections import Correction, part_name, step_of
from kb.store.driver import Row
from kb.store.sequences import SequenceNode, Steps, texts_by_id

# Shares of characters in common, out of 100.
_EDITED_STEP = 60
_EDITED_SEQUENCE = 75
NEARLY_THE_SAME = 92
_MOST_COMPARISONS = 2_000_000
_MOST_STAND_INS = 500


@dataclass(frozen=True)
class Heir:
    """The step that takes the place of a removed one."""

    scenario: str
    id: str
    text: str


def likeness(first: Steps, second: Steps) -> float:
    """Return the share of characters that two sequences have in common, out of 100."""
    return fuzz.ratio(_joined(first), _joined(second))


def find_heirs(
    removed: list[tuple[SequenceNode, dict[str, str]]],
    candidates: list[tuple[SequenceNode, Steps]],
    new: Container[str],
) -> dict[str, Heir]:
    """Return the heir of each removed step that has one, by the removed step's id.

    A sequence is succeeded by one with the same steps, else by one with its key, else by the most
    alike. One that is not among the `new` ids must be nearly the same. The removed sequences come
    with their texts by step id, and the first are served first.
    """
    free = {node.id: (node, steps) for node, steps in candidates}
    by_steps, by_key = defaultdict(list), defaultdict(list)
    for node, steps in sorted(candidates, key=lambda candidate: candidate[0].id not in new):
        by_steps[steps].append(node.id)
        by_key[node.key].append(node.id)
    texts = {node.id: tuple(steps.values()) for node, steps in removed}
    successors = {}
    offers = [(node.id, by_steps[texts[node.id]]) for node, _ in removed]
    for old, waiting in offers + [(node.id, by_key[node.key]) for node, _ in removed]:
        while waiting and old not in successors:
            if (id := waiting.pop(0)) in free:
                successors[old] = free.pop(id)

    joined = {id: _joined(steps) for id, (_, steps) in free.items()}
    unpaired = [node for node, _ in removed if node.id not in successors]
    for node in unpaired[: max(_MOST_STAND_INS, _MOST_COMPARISONS // max(len(joined), 1))]:
        old = _joined(texts[node.id])
        best = process.extractOne(old, joined, scorer=fuzz.ratio, score_cutoff=_EDITED_SEQUENCE)
        if best and (best[2] in new or best[1] >= NEARLY_THE_SAME):
            successors[node.id] = free[best[2]]
            del joined[best[2]]

    heirs = {}
    for node, earlier in removed:
        if node.id in successors:
            successor, new_steps = successors[node.id]
            now = texts_by_id(successor.id, new_steps)
            for old_id, new_id in _aligned(earlier, now).items():
                heirs[old_id] = Heir(successor.scenario, new_id, now[new_id])
    return heirs


class Succession:
    """The steps of one scenario before a change, and those that stand for them in one after it."""

    def __init__(
        self,
        before: dict[str, str],
        memberships: list[Row],
        after: dict[str, str],
        heirs: dict[str, str],
    ) -> None:
        """`before` and `after` have texts by step id. `heirs` leads from old ids to new ones."""
        self._before, self._after, self._heirs = before, after, heirs
        self._links = {part_name(row["step"], row["part"]): row for row in memberships}
        self._wordings = {step: wording(text) for step, text in after.items()}
        self._said = set(self._wordings.values())
        self._said.update(row["wording"] for name, row in self._links.items() if self._now(name))

    def followed(self, correction: Correction) -> Correction:
        """Return the correction as it refers to the steps after the change."""
        second = self._event_anchors(correction.second)
        if correction.kind not in ("move", "split"):
            return replace(correction, first=self._event_anchors(correction.first), second=second)
        reworded = [
            heir
            for name, said in self._reworded()
            if said in correction.wordings and (heir := self._now(name))
        ]
        first = [*filter(None, map(self._now, correction.first)), *reworded]
        # Later arrivals in the new words follow too, unless others wrote those words and stayed.
        respelt = [self._wordings[name] for name in reworded if name in self._wordings]
        respelt = [said for said in respelt if self._said_only_by(said, reworded)]
        return replace(
            correction,
            first=list(dict.fromkeys(first)) or correction.first,
            second=second,
            wordings=list(dict.fromkeys(correction.wordings + respelt)),
        )

    def is_idle(self, correction: Correction) -> bool:
        return correction.is_idle(self._after, self._said)

    def _now(self, name: str) -> str | None:
        step, slash, part = name.partition("/")
        step = self._heirs.get(step, step)
        return step + slash + part if step in self._after else None

    def _event_anchors(self, names: list[str]) -> list[str]:
        """With none of its steps left, an event is known by its other steps, or by their words."""
        if anchors := list(filter(None, map(self._now, names))):
            return anchors
        events = {self._links[name]["event"] for name in names if name in self._links}
        mates = (name for name, row in self._links.items() if row["event"] in events)
        said = {wording(self._before[name]) for name in names if name in self._before}
        anchors = list(filter(None, map(self._now, mates)))
        anchors = anchors or [step for step, text in self._wordings.items() if text in said]
        return anchors[:_MOST_STAND_INS] or names

    def _reworded(self) -> list[tuple[str, str]]:
        """Return the name and old wording of each step and part whose heir has other words."""
        changed = {
            old: said
            for old, new in self._heirs.items()
            if (said := wording(self._before[old])) != self._wordings[new]
        }
        parts = [(n, row["wording"]) for n, row in self._links.items() if step_of(n) in changed]
        return [*changed.items(), *parts]

    def _said_only_by(self, said: str, names: list[str]) -> bool:
        return all(step in names for step, text in self._wordings.items() if text == said)


def _aligned(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """Pair the ids of equal steps in order, and then those of the most alike."""
    free = defaultdict(list)
    for id, text in new.items():
        free[text].append(id)
    pairs = {id: free[text].pop(0) for id, text in old.items() if free[text]}
    edits = [
        (-fuzz.ratio(wording(text), wording(new[other])), id, other)
        for id, text in old.items()
        if id not in pairs
        for others in free.values()
        for other in others
    ]
    taken = set()
    for negated, id, other in sorted(edits):
        if -negated >= _EDITED_STEP and id not in pairs and other not in taken:
            pairs[id] = other
            taken.add(other)
    return pairs


def _joined(steps: Steps) -> str:
    return "\n".join(steps).lower()
