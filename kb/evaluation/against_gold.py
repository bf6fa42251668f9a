"""Comparing a graph with the gold: its edges, and its events by B-cubed and by sampled pairs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import networkx as nx
import numpy as np

from kb.arrays import Array
from kb.errors import InputError
from kb.evaluation.cases import Case
from kb.evaluation.metrics import (
    END,
    START,
    Counts,
    b_cubed_counts,
    generator,
    gold_order,
    retrieval_counts,
    with_ends,
)
from kb.results.contents import ShownGraph


def events_of_steps(
    graph: ShownGraph, case: Case, last: bool = False
) -> dict[str, list[str | None]]:
    """Return by key each step's event id: of a step that tells several, the first or the last."""
    events: dict[str, list[str | None]] = {k: [None] * len(s) for k, s in case.sequences.items()}
    members = [(step, event.id) for event in graph.events for step in event.steps]
    for step, id in sorted(members, key=lambda member: member[0].part, reverse=not last):
        events[step.sequence][step.slot - 1] = id
    return events


def majority_labels(
    graph: ShownGraph, case: Case, labels: Mapping[str, Sequence[str | None]]
) -> dict[str, str | None]:
    """Return the label that most of each event's labelled steps have. A tie goes to the first."""
    events = events_of_steps(graph, case)
    votes: dict[str | None, Counter[str | None]] = defaultdict(Counter)
    for key, sequence in labels.items():
        for event, label in zip(events[key], sequence, strict=True):
            votes[event][label] += 1
    winners = {event: counts.most_common(1)[0][0] for event, counts in votes.items()}
    return {event.id: winners.get(event.id) for event in graph.events}


def edge_counts(graph: ShownGraph, case: Case) -> Counts:
    """Count the graph's edges against the gold graph's.

    A gold graph's nodes are gold events where there are labels, and else the steps' texts.
    """
    gold = case.graph or frozenset()
    nodes = {node for edge in gold for node in edge} - {START, END}
    for names in case.labels, case.sequences:
        if any(name in nodes for sequence in names.values() for name in sequence):
            node_of = majority_labels(graph, case, names) | {START: START, END: END}
            edges = [(edge.source, edge.target) for edge in graph.precedes]
            given = with_ends([event.id for event in graph.events], edges)
            counts = retrieval_counts([(node_of[a], node_of[b]) for a, b in given], gold)
            return {"edge_f1": counts[None]}
    raise InputError(f"{case.name}: no node of the gold graph is a step's text or a gold event.")


# Regneri et al. had 30 pairs of each kind rated. Gold labels cost nothing, so take 100 such sets.
_PAIRS_OF_EACH_KIND = 30 * 100
_CANDIDATE_PAIRS = 200_000


@dataclass(frozen=True)
class StepGrouping:
    """A grouping gives the labelled steps' events, by a system or the gold, and their order."""

    events: list[str | None]
    order: Iterable[tuple[str, str]]

    @classmethod
    def induced(cls, graph: ShownGraph, case: Case) -> Self:
        events = events_of_steps(graph, case)
        edges = nx.DiGraph((edge.source, edge.target) for edge in graph.precedes)
        order = list(nx.transitive_closure_dag(edges).edges)
        return cls([event for key in case.labels for event in events[key]], order)

    @classmethod
    def gold(cls, case: Case) -> Self:
        labels = case.labels.values()
        return cls([label for sequence in labels for label in sequence], gold_order(labels))

    def paraphrase(self, pairs: Array) -> Array:
        return self._among(pairs, ((event, event) for event in self.events if event is not None))

    def happens_before(self, pairs: Array) -> Array:
        return self._among(pairs, self.order)

    def _among(self, pairs: Array, related: Iterable[tuple[str, str]]) -> Array:
        """Say for each pair of steps whether their events are one of the related pairs."""
        number = {event: n for n, event in enumerate(dict.fromkeys(self.events))}
        codes = [number[a] * len(number) + number[b] for a, b in related if {a, b} <= number.keys()]
        first, second = np.array([number[event] for event in self.events])[pairs].T
        return np.isin(first * len(number) + second, codes)


def paraphrase_counts(case: Case, systems: Sequence[StepGrouping], seed: int) -> list[Counts]:
    """Return each system's counts. All are judged on the same pairs, as in the paper."""
    gold = StepGrouping.gold(case)
    sequence_of = np.repeat(range(len(case.labels)), list(map(len, case.labels.values())))

    def by_sequence(steps: Array | slice, rows: Array) -> Array:
        sums = np.zeros((len(case.labels), rows.shape[1]))
        np.add.at(sums, sequence_of[steps], rows)
        return sums

    counts = [
        {"b_cubed": by_sequence(slice(None), b_cubed_counts(system.events, gold.events))}
        for system in systems
    ]
    for relation in StepGrouping.paraphrase, StepGrouping.happens_before:
        pairs = sample_pairs(systems, relation, generator(seed, case.name, "pairs"))
        if relation is StepGrouping.happens_before:
            pairs = np.concatenate([pairs, pairs[:, ::-1]])
        wanted = relation(gold, pairs)
        for system, figures in zip(systems, counts, strict=True):
            given = relation(system, pairs)
            rows = by_sequence(pairs[:, 0], np.column_stack([given & wanted, given, wanted]))
            figures |= {f"{relation.__name__}_{n}": rows for n in ("precision", "recall", "f")}
    return counts


def sample_pairs(
    systems: Sequence[StepGrouping],
    relation: Callable[[StepGrouping, Array], Array],
    random: np.random.Generator,
) -> Array:
    """Return pairs of steps: half at random, and half that one system or another relates."""
    candidates = random.integers(len(systems[0].events), size=(_CANDIDATE_PAIRS, 2))
    candidates = candidates[candidates[:, 0] != candidates[:, 1]]
    samples = [candidates[:_PAIRS_OF_EACH_KIND]]
    for system in systems:
        if len(related := candidates[relation(system, candidates)]):
            samples.append(random.choice(related, _PAIRS_OF_EACH_KIND // len(systems)))
    return np.concatenate(samples)
