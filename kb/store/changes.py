"""Adding and removing sequences so that graphs and corrections keep up with them.

A new step that replaces a removed one is its heir, and inherits its event and corrections.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from kb.english.clauses import split_step
from kb.english.wording import wording
from kb.english.words import leading_verbs
from kb.graph import Scenario
from kb.induction.corrections import Correction, part_name, step_of
from kb.sequences import sequence_of
from kb.store import corrections, graphs, scenarios, sequences
from kb.store.driver import Row
from kb.store.sequences import SequenceNode, Steps, texts_by_id
from kb.store.store import Store

# Shares of characters in common, out of 100.
_EDITED_STEP = 60
_EDITED_SEQUENCE = 75
NEARLY_THE_SAME = 92
_MOST_COMPARISONS = 2_000_000
_COST_BY_WORDS = 20  # in comparisons by characters
_MOST_STAND_INS = 500

Incoming = tuple[SequenceNode, Steps]


@dataclass(frozen=True)
class Heir:
    """An heir is the step that takes the place of a removed one."""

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

    The removed sequences come with their texts by step id, and the first are served first.
    """
    old = [(node, tuple(texts.values())) for node, texts in removed]
    successors = _successors(old, candidates, new)
    heirs = {}
    for node, earlier in removed:
        if node.id in successors:
            successor, new_steps = successors[node.id]
            now = texts_by_id(successor.id, new_steps)
            for old_id, new_id in _aligned(earlier, now).items():
                heirs[old_id] = Heir(successor.scenario, new_id, now[new_id])
    return heirs


def _successors(
    removed: list[Incoming], candidates: list[Incoming], new: Container[str]
) -> dict[str, Incoming]:
    """Return what became of each removed sequence, by its id.

    That is a `new` one with the same steps, else the most alike, else the one with its key, else
    one with most of its words. Ids may have been dealt out again, so at first a key settles only a
    slight edit. Failing all those, it is any sequence that is nearly the same.
    """
    found: dict[str, Incoming] = {}
    free = {node.id: (node, steps) for node, steps in candidates if node.id in new}

    def unpaired() -> list[Incoming]:
        return [old for old in removed if old[0].id not in found]

    def pair_equal(feature: Callable[[Incoming], Hashable], least_likeness: float = 0) -> None:
        waiting = defaultdict(list)
        for id, candidate in reversed(free.items()):
            waiting[feature(candidate)].append(id)
        for old in unpaired():
            ids = waiting[feature(old)]
            if ids and likeness(old[1], free[ids[-1]][1]) >= least_likeness:
                found[old[0].id] = free.pop(ids.pop())

    def pair_alike(least_likeness: float, by_words: bool = False) -> None:
        """Compare each distinct text once, since a log has few of them among its many cases."""
        waiting, copies = defaultdict(list), defaultdict(list)
        for id, (_, steps) in reversed(free.items()):
            waiting[_joined(steps)].append(id)
        for old in unpaired():
            copies[_joined(old[1])].append(old)
        texts = {text: text for text in reversed(waiting)}
        by_key = {node.key: (node, steps) for node, steps in unpaired()}
        searches = max(_MOST_STAND_INS, _MOST_COMPARISONS // max(len(texts), 1))
        scorer, cost = (fuzz.token_set_ratio, _COST_BY_WORDS) if by_words else (fuzz.ratio, 1)
        for text, olds in islice(copies.items(), searches // cost):
            best = process.extractOne(text, texts, scorer=scorer, score_cutoff=least_likeness)
            if best is None:
                continue
            ids = waiting[best[0]]
            for node, steps in olds[: len(ids)]:
                other, other_steps = free[ids[-1]]
                rival, its_steps = by_key.get(other.key, (node, steps))
                if (
                    rival.id in found
                    or its_steps == steps
                    or likeness(its_steps, other_steps) < best[1]
                ):
                    found[node.id] = free.pop(ids.pop())
            if not ids:
                del texts[best[0]]

    pair_equal(lambda sequence: sequence[1])
    pair_equal(lambda sequence: sequence[0].key, NEARLY_THE_SAME)
    pair_alike(_EDITED_SEQUENCE)
    pair_equal(lambda sequence: sequence[0].key)
    pair_alike(_EDITED_SEQUENCE, by_words=True)  # its steps were reordered, or many were added
    free.update((node.id, (node, steps)) for node, steps in candidates if node.id not in new)
    pair_equal(lambda sequence: sequence[1])
    pair_alike(NEARLY_THE_SAME)
    return found


class Succession:
    """A succession leads from a scenario's steps before a change to those of one after it."""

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
        self._said.update(row["wording"] for name, row in self._links.items() if self._lasts(name))
        self._reworded = {
            old: new for old, new in heirs.items() if wording(before[old]) != self._wordings[new]
        }
        self._linked_parts: dict[str, dict[str, str]] = defaultdict(dict)
        for name, row in self._links.items():
            if row["step"] in self._reworded and row["wording"]:
                self._linked_parts[row["step"]][name] = row["wording"]
        self._inserted = defaultdict(list)  # by sequence, the steps that are nobody's heir
        for step in sorted(after.keys() - before.keys() - set(heirs.values())):
            self._inserted[sequence_of(step)].append(step)
        verbs = leading_verbs(set(self._wordings.values())) if self._reworded else frozenset()
        self._split = cache(lambda said: split_step(said, verbs))

    def followed(self, correction: Correction) -> Correction:
        """Return the correction as it refers to the steps after the change."""
        second = self._event_anchors(correction.second)
        if correction.kind not in ("move", "split"):
            return replace(correction, first=self._event_anchors(correction.first), second=second)
        reworded = {
            name: now
            for old, new in self._reworded.items()
            for name, now in self._saying_now(correction.wordings, old, new).items()
        }
        first = [*filter(None, map(self._now, correction.first)), *reworded]
        # Later arrivals in the new words follow too, unless others wrote those words and stayed.
        stayed = {self._heirs.get(step, step) for step in self._before} - set(
            map(step_of, reworded)
        )
        others = {said for step, said in self._wordings.items() if step in stayed}
        others.update(row["wording"] for row in self._links.values() if row["step"] in self._after)
        respelt = [said for said in reworded.values() if said not in others]
        return replace(
            correction,
            first=list(dict.fromkeys(first)) or correction.first,
            second=second,
            wordings=list(dict.fromkeys(correction.wordings + respelt)),
        )

    def is_idle(self, correction: Correction) -> bool:
        """Say whether none of the steps that a correction is about is left after the change."""
        return correction.is_idle(self._after, self._said)

    def _lasts(self, name: str) -> bool:
        return self._heirs.get(step_of(name), step_of(name)) in self._after

    def _now(self, name: str) -> str | None:
        step, slash, part = name.partition("/")
        if step in self._reworded:
            return self._part_now(name)[0]
        step = self._heirs.get(step, step)
        return step + slash + part if step in self._after else None

    def _part_now(self, name: str) -> tuple[str, str]:
        """Return the name and wording of what a part of a reworded step has become.

        The edit may have added parts, or made a step of one.
        """
        heir = self._heirs[step_of(name)]
        parts = self._parts(heir, self._wordings[heir])
        for step in self._inserted[sequence_of(heir)]:
            parts |= self._parts(step, self._wordings[step])
        said = self._old_parts(step_of(name)).get(name) or wording(self._before[step_of(name)])
        return max(parts.items(), key=lambda part: fuzz.ratio(said, part[1]))

    def _saying_now(self, wordings: list[str], old: str, new: str) -> dict[str, str]:
        """Return the new wording of each part, by its new name, that had one of these wordings."""
        parts = self._old_parts(old)
        if wording(self._before[old]) in wordings:
            whole = dict.fromkeys(self._parts(new, self._wordings[new]), self._wordings[new])
            return whole if len(parts) > 1 else dict([self._part_now(old)])
        return dict(self._part_now(name) for name, said in parts.items() if said in wordings)

    def _old_parts(self, step: str) -> dict[str, str]:
        return self._parts(step, wording(self._before[step])) | self._linked_parts[step]

    def _parts(self, step: str, said: str) -> dict[str, str]:
        """Return the wordings of a step's parts, by their names."""
        return {part_name(step, n): part for n, part in enumerate(self._split(said), 1)}

    def _event_anchors(self, names: list[str]) -> list[str]:
        """Return the steps that stand for the event of these steps after the change.

        With none of its steps left, an event is known by its other steps, or by their words.
        """
        if anchors := list(filter(None, map(self._now, names))):
            return anchors
        events = {self._links[name]["event"] for name in names if name in self._links}
        mates = (name for name, row in self._links.items() if row["event"] in events)
        said = {wording(self._before[name]) for name in names if name in self._before}
        anchors = list(filter(None, map(self._now, mates)))
        anchors = anchors or [step for step, text in self._wordings.items() if text in said]
        return anchors[:_MOST_STAND_INS] or names


def _aligned(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """Pair the ids of equal steps that kept their order, then of moved ones, then of alike."""
    old_ids, new_ids = list(old), list(new)
    runs = Indel.opcodes(list(old.values()), list(new.values())).as_matching_blocks()
    pairs = {old_ids[run.a + n]: new_ids[run.b + n] for run in runs for n in range(run.size)}
    free, taken = defaultdict(list), set(pairs.values())
    for id, text in new.items():
        if id not in taken:
            free[text].append(id)
    pairs |= {id: free[text].pop(0) for id, text in old.items() if id not in pairs and free[text]}
    edits = [
        (-fuzz.ratio(wording(text), wording(new[other])), id, other)
        for id, text in old.items()
        if id not in pairs
        for others in free.values()
        for other in others
    ]
    for negated, id, other in sorted(edits):
        if -negated >= _EDITED_STEP and id not in pairs and other not in taken:
            pairs[id] = other
            taken.add(other)
    return pairs


def _joined(steps: Steps) -> str:
    return "\n".join(steps).lower()


@dataclass
class Change:
    """A change is what one write does to the sequences. Until `apply` it only reads the store."""

    store: Store
    created: list[Scenario] = field(default_factory=list)
    updated: list[Scenario] = field(default_factory=list)
    added: list[Incoming] = field(default_factory=list)
    resourced: list[SequenceNode] = field(default_factory=list)
    relabelled: list[SequenceNode] = field(default_factory=list)  # these are `resourced` too
    removed: list[SequenceNode] = field(default_factory=list)
    # Removed sequences, each group with the sequences that may be what became of them.
    replacements: list[tuple[list[SequenceNode], list[Incoming]]] = field(default_factory=list)
    _texts: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)

    def apply(self) -> None:
        """Write the change, and mark the scenarios that it touches as stale."""
        store = self.store
        emptied, followed, links = self.emptied, self._followed, self._inherited_links()
        store.expect(sum(len(steps) + 1 for _, steps in self.added))
        scenarios.create(store, self.created)
        scenarios.update(store, self.updated)
        with graphs.not_as_an_edit(store, sorted(self.losses.keys() - emptied)):
            sequences.create(store, self.added)
            sequences.update_sources(store, self.resourced)
            store.change_each("create_memberships", links)
            sequences.delete(store, [node.id for node in self.removed])

        for (source, number), outcomes in followed.items():
            if source not in outcomes:
                corrections.delete(store, source, number)
            for target, correction in outcomes.items():
                if target == source:
                    corrections.save(store, target, number, correction)
                else:
                    corrections.adopt(store, target, correction)

        changed = defaultdict(list)
        for node in [node for node, _ in self.added] + self.removed + self.relabelled:
            changed[node.scenario].append(node.id)
        for outcomes in followed.values():
            changed.update((target, changed[target]) for target in outcomes)
        known = scenarios.by_id(store)
        scenarios.update(store, [known[id].revised(sorted(ids)) for id, ids in changed.items()])
        for id in sorted(emptied):
            scenarios.delete(store, known[id])

    @cached_property
    def losses(self) -> dict[str, list[SequenceNode]]:
        """Return the removed sequences, by scenario id."""
        losses = defaultdict(list)
        for node in self.removed:
            losses[node.scenario].append(node)
        return dict(losses)

    @cached_property
    def emptied(self) -> set[str]:
        """Return the ids of the scenarios that are left with no sequence, and so are deleted."""
        gaining = {node.scenario for node, _ in self.added}
        return {
            id
            for id, lost in self.losses.items()
            if id not in gaining and len(lost) == sequences.count(self.store, id)
        }

    def lost_corrections(self, scenario_id: str) -> list[Correction]:
        """Return the corrections that are deleted with a scenario and live on in no other."""
        if scenario_id not in self.emptied:
            return []
        stored = self._corrections[scenario_id]
        return [each for n, each in stored.items() if not self._followed[scenario_id, n]]

    def texts(self, scenario_id: str) -> dict[str, dict[str, str]]:
        """Return the texts of a scenario's stored steps, by sequence id and step id."""
        if scenario_id not in self._texts:
            self._texts[scenario_id] = sequences.texts_by_sequence(self.store, scenario_id)
        return self._texts[scenario_id]

    def steps(self, node: SequenceNode) -> Steps:
        """Return the texts of a stored sequence's steps."""
        return tuple(self.texts(node.scenario).get(node.id, {}).values())

    @cached_property
    def _corrections(self) -> dict[str, dict[int, Correction]]:
        return {id: corrections.by_number(self.store, id) for id in self.losses}

    @cached_property
    def _memberships(self) -> dict[str, list[Row]]:
        return {id: self.store.rows("memberships", scenario=id) for id in self.losses}

    @cached_property
    def _heirs(self) -> dict[str, Heir]:
        corrected = {
            sequence_of(name)
            for stored in self._corrections.values()
            for correction in stored.values()
            for name in correction.first + correction.second
        }
        new, heirs = {node.id for node, _ in self.added}, {}
        for removed, candidates in self.replacements:
            wanted = [
                (node, self.texts(node.scenario).get(node.id, {}))
                for node in sorted(removed, key=lambda node: node.id not in corrected)
                if self._memberships[node.scenario] or self._corrections[node.scenario]
            ]
            heirs.update(find_heirs(wanted, candidates, new) if wanted else {})
        # A corrected sequence may also have been moved from one file to another.
        lost = corrected - {sequence_of(id) for id in heirs}
        taken = {sequence_of(heir.id) for heir in heirs.values()}
        wanted = [(n, self.texts(n.scenario).get(n.id, {})) for n in self.removed if n.id in lost]
        arrivals = [(node, steps) for node, steps in self.added if node.id not in taken]
        return heirs | (find_heirs(wanted, arrivals, new=()) if wanted else {})

    @cached_property
    def _followed(self) -> dict[tuple[str, int], dict[str, Correction]]:
        """Return what each correction that is touched becomes, in each scenario that it is in."""
        followed: dict[tuple[str, int], dict[str, Correction]] = {}
        for source, stored in self._corrections.items():
            successions = self._successions(source) if stored else {}
            for number, correction in stored.items():
                now = {target: each.followed(correction) for target, each in successions.items()}
                outcomes = {t: c for t, c in now.items() if not successions[t].is_idle(c)}
                if not outcomes and source not in self.emptied:
                    outcomes = {source: now[source]}  # it stays, and is listed as idle
                if outcomes != {source: correction}:
                    followed[source, number] = outcomes
        return followed

    def _successions(self, source: str) -> dict[str, Succession]:
        """Return how the steps of `source` live on in each scenario, by its id."""
        removed = {node.id for node in self.losses[source]}
        before = {s: text for texts in self.texts(source).values() for s, text in texts.items()}
        after: dict[str, dict[str, str]] = defaultdict(dict)
        heirs: dict[str, dict[str, str]] = defaultdict(dict)
        for id, texts in self.texts(source).items():
            if id not in removed:
                after[source] |= texts
        for node, steps in self.added:
            if node.scenario == source:
                after[source] |= texts_by_id(node.id, steps)
        for old, heir in self._heirs.items():
            if old in before:
                after[heir.scenario][heir.id] = heir.text
                heirs[heir.scenario][old] = heir.id
        links = self._memberships[source]
        return {id: Succession(before, links, texts, heirs[id]) for id, texts in after.items()}

    def _inherited_links(self) -> list[Row]:
        """Return links that put heirs in the events of the removed steps, so that ids last."""
        links: dict[tuple[str, str], Row] = {}
        for id, memberships in self._memberships.items():
            linked = {row["step"] for row in memberships}
            for row in memberships:
                heir = self._heirs.get(row["step"])
                if heir and heir.scenario == id and heir.id not in linked:
                    links[heir.id, row["event"]] = row | {"step": heir.id}
        return list(links.values())


def with_former_name(scenario: Scenario, *former: Scenario) -> Scenario:
    """Return the scenario as one that files with the names of `former` still belong to."""
    ids = {id for each in former for id in (*each.former_names, scenarios.name_id(each.name))}
    ids = ids.union(scenario.former_names) - {scenarios.name_id(scenario.name)}
    return replace(scenario, former_names=tuple(sorted(ids)))
