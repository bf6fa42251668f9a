"""Adding and removing sequences so that graphs and corrections keep up with them."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

from kb.graph import Scenario
from kb.induction.corrections import Correction
from kb.store import corrections, graphs, scenarios, sequences
from kb.store.driver import Row
from kb.store.sequences import SequenceNode, Steps, texts_by_id
from kb.store.store import Store
from kb.store.succession import Heir, Succession, find_heirs

Incoming = tuple[SequenceNode, Steps]


@dataclass
class Change:
    """What one write does to the sequences. Until `apply` it only reads the store."""

    store: Store
    created: list[Scenario] = field(default_factory=list)
    updated: list[Scenario] = field(default_factory=list)
    added: list[Incoming] = field(default_factory=list)
    resourced: list[SequenceNode] = field(default_factory=list)
    removed: list[SequenceNode] = field(default_factory=list)
    # Removed sequences, each group with the sequences that may be what became of them.
    replacements: list[tuple[list[SequenceNode], list[Incoming]]] = field(default_factory=list)
    _texts: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)

    def apply(self) -> None:
        store = self.store
        emptied, followed, links = self.emptied, self._followed, self._inherited_links()
        scenarios.create(store, self.created)
        scenarios.update(store, self.updated)
        with graphs.changing_steps(store, sorted(self.losses.keys() - emptied)):
            sequences.create(store, self.added)
            sequences.update_sources(store, self.resourced)
            store.change_each("create_memberships", links)
            sequences.delete(store, [node.id for node in self.removed])

        for (source, number), outcomes in followed.items():
            if source not in outcomes:
                corrections.delete(store, source, number)
            for target, correction in outcomes.items():
                free = max(corrections.by_number(store, target), default=0) + 1
                corrections.save(store, target, number if target == source else free, correction)

        changed = defaultdict(list)
        for node in [node for node, _ in self.added] + self.removed:
            changed[node.scenario].append(node.id)
        for outcomes in followed.values():
            changed.update((target, changed[target]) for target in outcomes)
        known = scenarios.by_id(store)
        scenarios.update(store, [known[id].revised(sorted(ids)) for id, ids in changed.items()])
        for id in sorted(emptied):
            scenarios.delete(store, known[id])

    @cached_property
    def losses(self) -> dict[str, list[SequenceNode]]:
        """The removed sequences, by scenario id."""
        losses = defaultdict(list)
        for node in self.removed:
            losses[node.scenario].append(node)
        return dict(losses)

    @cached_property
    def emptied(self) -> set[str]:
        """The ids of the scenarios that are left with no sequence, and so are deleted."""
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
            name.partition(".")[0]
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
        return heirs

    @cached_property
    def _followed(self) -> dict[tuple[str, int], dict[str, Correction]]:
        """For each correction that is touched, what it becomes in each scenario that it is in."""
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
        """By scenario id, how the steps of `source` live on there."""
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
