"""The merges, splits and moves that a graph most likely needs.

Each asks whether two groups of steps tell one event. One fitted model gives the chance that it is
right. The sizes of the groups say how much it could gain, and another model what share to expect.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from kb.arrays import Array, Floats, Ints, rows_by, sigmoid, unit
from kb.english.words import lemma
from kb.graph import Membership, ScriptGraph
from kb.induction.corrections import Correction, part_name
from kb.parameters import fitted
from kb.sequences import sequence_of, slot_of

Kind = Literal["merge", "split", "move"]
Group = tuple[int, ...]  # numbers of usages, all of one event
Pair = tuple[Group, Group]

_KINDS: tuple[Kind, ...] = "merge", "split", "move"
_MOST_SEQUENCES = 500
_NEIGHBOURS = 4  # the events with which each may merge, and to which its steps may move
_BRANCHES = 8  # of each event's tree of wordings
# How alike steps are differs from corpus to corpus, so the other clues count against their mean.
_ABSOLUTE = "together", "frequency", "adjacent", "one_order", "balance", "size"
_CONTEXT_WEIGHT, _SORTING_ROUNDS = 0.15, 3
# A split also frees its steps for a later merge, which its own gain doesn't show.
_SPLIT_WORTH = 3
_AFTER_DISMISSAL = 0.5  # of the worth of parting an event, for each parting that was dismissed


@dataclass(frozen=True)
class Proposal:
    """Steps leave those that `stay`, join the `target`, or both."""

    kind: Kind
    steps: Group
    stay: Group = ()
    target: Group = ()

    def gain(self, uses: Ints) -> float:
        """Return the most that it can add to the mean of B-cubed precision and recall."""
        own, stay, target = (uses[list(g)].sum() for g in (self.steps, self.stay, self.target))
        return float(own * stay / (own + stay) + own * target / (own + target)) / uses.sum()


class Usages:
    """A usage is one wording within one event. Large scenarios are judged by a sample."""

    def __init__(self, graph: ScriptGraph) -> None:
        self.graph = graph
        rows = graph.index.space.rows
        known = (m for m in graph.memberships if m.wording in rows and m.event in graph.number)
        by_sequence = defaultdict(list)
        for membership in known:
            by_sequence[sequence_of(membership.step)].append(membership)
        self.sequences = [
            sorted(by_sequence[id], key=lambda m: (slot_of(m.step), m.part))
            for id in sorted(by_sequence)[:_MOST_SEQUENCES]
        ]
        members = defaultdict(list)
        for sequence in self.sequences:
            for membership in sequence:
                members[membership.event, membership.wording].append(membership)
        keys = sorted(members)
        self.number = {key: number for number, key in enumerate(keys)}
        self.members: list[list[Membership]] = [members[key] for key in keys]
        self.wordings = [wording for _, wording in keys]
        self.events = np.array([graph.number[event] for event, _ in keys], int)
        self.uses = np.array(list(map(len, self.members)), int)
        self._rows = [rows[wording] for wording in self.wordings]

    def names(self, group: Group) -> list[str]:
        """Return the names by which corrections know a group's steps."""
        return sorted(part_name(m.step, m.part) for usage in group for m in self.members[usage])

    def sequences_with(self, group: Group) -> set[str]:
        """Return the ids of the sequences that have one of a group's steps."""
        return {sequence_of(m.step) for usage in group for m in self.members[usage]}

    def proposals(self) -> dict[Kind, list[Proposal]]:
        """Return whatever is worth weighing, by kind."""
        events = [tuple(rows.tolist()) for rows in rows_by(self.events) if len(rows)]
        found: list[Proposal] = []
        if not events:
            return {}
        to_events = self._similarity @ self._shares(events).T
        among_events = self._shares(events) @ to_events
        for number, event in enumerate(events):
            nearest = np.argsort(-among_events[number], kind="stable").tolist()
            neighbours = [other for other in nearest if other != number][:_NEIGHBOURS]
            for other in neighbours:
                smaller, larger = sorted([event, events[other]], key=lambda g: (self.size(g), g))
                found.append(Proposal("merge", smaller, target=larger))
            seeds = self._parts(event, to_events[np.ix_(event, neighbours)])
            for part in self._sorted_out(event, seeds):
                stay = tuple(usage for usage in event if usage not in part)
                if self.size(part) > self.size(stay):
                    part, stay = stay, part
                if len(self.sequences_with(part)) > 1:
                    found.append(Proposal("split", part, stay))
                pull = self.uses[list(part)] @ to_events[list(part)]
                others = [n for n in np.argsort(-pull, kind="stable").tolist() if n != number]
                found += [Proposal("move", part, stay, events[other]) for other in others[:2]]
        kinds = {kind: [p for p in dict.fromkeys(found) if p.kind == kind] for kind in _KINDS}
        return {kind: proposals for kind, proposals in kinds.items() if proposals}

    def size(self, group: Group) -> int:
        """Return how many steps a group has."""
        return int(self.uses[list(group)].sum())

    def clues(self, proposals: list[Proposal]) -> dict[str, Floats]:
        """Return the clues that proposals of one kind are right."""
        clues: dict[str, Floats] = {"bias": np.ones(len(proposals))}
        for side in "stay", "target":
            if getattr(proposals[0], side):
                compared = self.compare([(p.steps, getattr(p, side)) for p in proposals])
                for name, values in compared.items():
                    clues[f"{side}_{name}"] = values - values.mean() * (name not in _ABSOLUTE)
        return clues

    def compare(self, pairs: list[Pair]) -> dict[str, Floats]:
        """Return the clues that the two groups of each pair tell one event."""
        groups = list(dict.fromkeys(group for pair in pairs for group in pair))
        place = {group: row for row, group in enumerate(groups)}
        a, b = np.array([[place[group] for group in pair] for pair in pairs]).T
        shares = self._shares(groups)
        pulled = shares @ self._similarity
        similarity, within = np.vecdot(pulled[a], shares[b]), np.vecdot(pulled, shares)
        topics = unit(shares @ self._topics)
        has = (shares @ self._in_sequence > 0).astype(np.float32)
        support, together = has.sum(axis=1), np.vecdot(has[a], has[b])
        earlier, later = (shares @ side for side in self._sides)
        third = np.ones((len(pairs), len(self.graph.events)), np.float32)
        for group in a, b:
            third[np.arange(len(pairs)), self.events[[groups[row][0] for row in group]]] = 0
        apart = np.vecdot(third, earlier[a] * later[b] + later[a] * earlier[b])
        alike = np.vecdot(third, earlier[a] * earlier[b] + later[a] * later[b])
        nearest = [shares[place[g], g] @ self._similarity[np.ix_(g, h)].max(1) for g, h in pairs]
        sizes = np.array(list(map(self.size, groups)))
        smaller, inside = np.minimum(sizes[a], sizes[b]), (shares > 0).astype(np.float32)
        followers = inside @ self._follows
        forward, back = np.vecdot(followers[a], inside[b]), np.vecdot(followers[b], inside[a])
        verbs, heads = shares @ self._verbs, unit(shares @ self._heads)
        contexts = np.sqrt(shares @ self._contexts)
        return {
            "similarity": similarity,
            "cosine": similarity / np.sqrt(within[a] * within[b] + 1e-9),
            "nearest": np.array(nearest),
            "topic": np.vecdot(topics[a], topics[b]),
            "together": together / np.minimum(support[a], support[b]),
            "frequency": np.maximum(support[a], support[b]) / len(self.sequences),
            "other_place": np.sqrt((apart + 0.02) / (apart + alike + 0.1)),
            "adjacent": (forward + back) / (smaller + 1),
            "one_order": abs(forward - back) / (smaller + 2),
            "verb": np.sqrt(np.vecdot(verbs[a], verbs[b])),
            "head": np.vecdot(heads[a], heads[b]),
            "context": np.vecdot(contexts[a], contexts[b]) / 2,
            "balance": smaller / (sizes[a] + sizes[b]),
            "size": np.log(smaller / len(self.sequences) + 0.02),
            "own_tightness": within[a],
            "tightness": within[b],
        }

    def _parts(self, event: Group, to_neighbours: Floats) -> Iterator[Group]:
        """Yield the main branches of an event's wordings, and those that lean to a neighbour."""
        from scipy.cluster.hierarchy import linkage

        if len(event) < 2:
            return
        similarity, uses = self._similarity[np.ix_(event, event)], self.uses[list(event)]
        branches: list[Group] = [(usage,) for usage in event]
        distances = 1 - similarity[np.triu_indices(len(event), 1)].clip(max=1)
        for left, right in linkage(distances, "average")[:, :2].astype(int):
            branches.append(tuple(sorted(branches[left] + branches[right])))
            if len(branches) >= 2 * len(event) - _BRANCHES:
                yield from (branches[left], branches[right])
        to_own = (similarity @ uses - similarity.diagonal() * uses) / (uses.sum() - uses)
        for leans in (to_neighbours > to_own[:, None]).T:
            if leans.any() and not leans.all():
                yield tuple(np.array(event)[leans].tolist())

    def _sorted_out(self, event: Group, parts: Iterable[Group]) -> Iterator[Group]:
        """Yield each part after a few rounds of two-means, by wording and by neighbouring steps."""
        uses, contexts = self.uses[list(event)], np.sqrt(self._contexts[list(event)])
        kernel = self._similarity[np.ix_(event, event)] + _CONTEXT_WEIGHT * contexts @ contexts.T
        kernel -= np.diag(kernel.diagonal()) / 2  # or each wording would hold itself in place
        for part in parts:
            inside = np.isin(event, part)
            for _ in range(_SORTING_ROUNDS):
                means = (uses * side / (uses @ side) for side in (inside, ~inside))
                to_part, to_rest = (kernel @ mean - mean @ kernel @ mean / 2 for mean in means)
                if (nearer := to_part > to_rest).any() and not nearer.all():
                    inside = nearer
            yield tuple(np.array(event)[inside].tolist())

    def _shares(self, groups: list[Group]) -> Floats:
        """Return the share of the row's steps that the column's usage has."""
        shares = np.zeros((len(groups), len(self.uses)), np.float32)
        for row, group in enumerate(groups):
            shares[row, group] = self.uses[list(group)]
        return shares / shares.sum(axis=1, keepdims=True)

    @cached_property
    def _similarity(self) -> Floats:
        space = self.graph.index.space
        return space.similarity(space.exemplars)[np.ix_(self._rows, self._rows)]

    @cached_property
    def _topics(self) -> Floats:
        return self.graph.index.space.exemplars.topics[self._rows]

    @cached_property
    def _heads(self) -> Floats:
        return self.graph.index.space.exemplars.heads[self._rows]

    @cached_property
    def _verbs(self) -> Floats:
        """Whether the row's usage opens with the column's word."""
        _, verbs = np.unique(
            [lemma(text.split()[0]) for text in self.wordings], return_inverse=True
        )
        return np.eye(verbs.max() + 1, dtype=np.float32)[verbs]

    @cached_property
    def _follows(self) -> Floats:
        """How often the column's usage directly follows the row's."""
        follows = np.zeros((len(self.uses), len(self.uses)), np.float32)
        for path in self._paths:
            np.add.at(follows, (path[:-1], path[1:]), 1)
        return follows

    @cached_property
    def _contexts(self) -> Floats:
        """How often each event, or none, directly precedes a step of a usage, and follows it."""
        none = len(self.graph.events)
        contexts = np.zeros((len(self.uses), 2 * (none + 1)), np.float32)
        for path in self._paths:
            events = np.pad(self.events[path], 1, constant_values=none)
            np.add.at(contexts, (path, events[:-2]), 1)
            np.add.at(contexts, (path, none + 1 + events[2:]), 1)
        return np.divide(contexts, self.uses[:, None], dtype=np.float32)

    @cached_property
    def _paths(self) -> list[Ints]:
        return [np.array([self.number[m.event, m.wording] for m in s]) for s in self.sequences]

    @cached_property
    def _in_sequence(self) -> Floats:
        has = np.zeros((len(self.uses), len(self.sequences)), np.float32)
        for column, path in enumerate(self._paths):
            has[path, column] = 1
        return has

    @cached_property
    def _sides(self) -> Floats:
        """How often the column's event comes before a step of the row's usage, and after it."""
        sides = np.zeros((2, len(self.uses), len(self.graph.events)), np.float32)
        for path in self._paths:
            told = self.events[path][:, None] == np.arange(len(self.graph.events))
            np.add.at(sides[0], path, np.cumsum(told, axis=0) > 0)
            np.add.at(sides[1], path, np.cumsum(told[::-1], axis=0)[::-1] > 0)
        return np.divide(sides, self.uses[:, None], dtype=np.float32)


class Settled:
    """What the owner's corrections, and the labels of sources, have already decided."""

    def __init__(
        self, usages: Usages, corrections: Iterable[Correction], labelled: dict[str, str]
    ) -> None:
        """`labelled` has the source of each step that carries a label, by the step's id."""
        self._usages = usages
        self._by_name = {
            part_name(m.step, m.part): usage
            for usage, members in enumerate(usages.members)
            for m in members
        }
        self._apart: list[tuple[Array, Array]] = []
        self._together: list[tuple[Array, Array]] = []
        self.kept_whole = np.zeros(len(usages.graph.events))  # dismissed partings of each event
        for each in corrections:
            if each.kind in ("relabel", "link", "unlink"):
                continue
            first, second = self._weights(each.first, each.wordings), self._weights(each.second)
            keeps_together = each.kind in ("merge", "move") or each.dismissed == "split"
            (self._together if keeps_together else self._apart).append((first, second))
            if each.dismissed in ("split", "move") and first.any():
                self.kept_whole[np.bincount(usages.events, first).argmax()] += 1
            if each.stayed:
                self._apart.append((first, self._weights([], each.stayed)))
        self._from_source: dict[str, Array] = defaultdict(lambda: np.zeros(len(usages.uses)))
        for usage, members in enumerate(usages.members):
            for membership in members:
                if membership.step in labelled:
                    self._from_source[labelled[membership.step]][usage] += 1

    def rules_out(self, proposal: Proposal) -> bool:
        """Say whether a proposal would reverse a decision, or was dismissed."""
        sides = (proposal.stay, self._together), (proposal.target, self._apart)
        return any(self._has(proposal.steps, other, pairs) for other, pairs in sides if other)

    def _has(self, steps: Group, other: Group, pairs: list[tuple[Array, Array]]) -> bool:
        def holds(group: Group, weights: Array) -> bool:
            return bool(0 < weights.sum() <= 2 * weights[list(group)].sum())

        return any(
            holds(steps, x) and holds(other, y) for pair in pairs for x, y in (pair, pair[::-1])
        ) or any(
            all(2 * labelled[list(g)].sum() > self._usages.size(g) for g in (steps, other))
            for labelled in self._from_source.values()
        )

    def _weights(self, names: list[str], wordings: Iterable[str] = ()) -> Array:
        """Return how many steps of each usage are named, or have one of these wordings."""
        usages, said = self._usages, set(wordings)
        named = np.array([self._by_name[name] for name in names if name in self._by_name], int)
        counts = np.bincount(named, minlength=len(usages.uses))
        return np.where([text in said for text in usages.wordings], usages.uses, counts)


@dataclass(frozen=True)
class Weighed:
    proposal: Proposal
    probability: float  # that it is right
    worth: float  # its expected gain, by which it is ranked


def ranked(usages: Usages, settled: Settled) -> Iterator[Weighed]:
    """Yield the proposals that are still open, by falling worth."""
    models: dict[str, dict[Kind, dict[str, float]]] = fitted(dict, "review")
    weighed = []
    for kind, proposals in usages.proposals().items():
        clues = usages.clues(proposals)
        chances, shares = (
            sigmoid(sum(weight * clues[name] for name, weight in models[model][kind].items()))
            for model in ("right", "share")
        )
        for proposal, chance, share in zip(proposals, chances, shares, strict=True):
            worth = share * proposal.gain(usages.uses) * (_SPLIT_WORTH if kind == "split" else 1)
            if proposal.stay:
                worth *= _AFTER_DISMISSAL ** settled.kept_whole[usages.events[proposal.steps[0]]]
            weighed.append(Weighed(proposal, float(chance), float(worth)))
    weighed.sort(key=lambda each: -each.worth)
    return (each for each in weighed if not settled.rules_out(each.proposal))
