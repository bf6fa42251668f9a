"""Graphs induced from some of a script's sequences, to be asked about the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from kb.arrays import Array
from kb.graph import Scenario, ScriptGraph
from kb.induction.counting import order_counts
from kb.induction.pipeline import induce_graph
from kb.induction.task import Task
from kb.library import LabelledStep, Script
from kb.sequences import content_id, step_id
from training.splits import name_hash

Steps = tuple[LabelledStep, ...]

_TOLD_TWICE = 0.15


@dataclass(frozen=True)
class Trial:
    script: Script
    graph: ScriptGraph
    seen: list[Steps]
    unseen: list[Steps]
    story: Steps
    keys: list[str | None]  # for each event of the graph, the label that most of its steps have
    told: dict[str, list[int]]  # for each label, the events to which its steps went

    def right(self, steps: Iterable[LabelledStep]) -> Array:
        """Return whether the row's step tells the column's event."""
        rows = [[key in step.events for key in self.keys] for step in steps]
        return np.array(rows, bool).reshape(-1, len(self.keys))


def trial(script: Script, sequences: int, start: int = 0) -> Trial:
    """Return the trial whose graph comes from this many sequences. `start` varies which."""
    order = np.random.default_rng(name_hash(script)).permutation(len(script.sequences))
    shuffled = [script.sequences[n] for n in np.roll(order, -start)]
    seen = {content_id(n): steps for n, steps in enumerate(shuffled[:sequences])}
    texts = {id: tuple(step.text for step in steps) for id, steps in seen.items()}
    graph = induce_graph(Task(Scenario(content_id(script.name), script.name), texts))
    labels = {
        step_id(id, slot): step.events
        for id, steps in seen.items()
        for slot, step in enumerate(steps, 1)
    }
    parts = Counter(membership.step for membership in graph.memberships)
    votes: dict[str, Counter[str | None]] = defaultdict(Counter)
    told = defaultdict(list)
    for membership in graph.memberships:
        own = labels[membership.step]
        is_split_alike = parts[membership.step] == len(own) >= membership.part
        own = (own[membership.part - 1],) if is_split_alike else own
        votes[membership.event].update(own or [None])
        for key in own:
            told[key].append(graph.number[membership.event])
    keys = [votes[event.id].most_common(1)[0][0] for event in graph.events]
    return Trial(
        script, graph, list(seen.values()), shuffled[sequences:], script.story, keys, dict(told)
    )


def crowded(trial: Trial, sequences: int, unseen: int, jitter: float = 0.25) -> Trial:
    """Return the trial as if a crowd had written it. The events and their wordings stay.

    The library's writers are few, thorough and orderly. In a crowd some events are told far more
    often than others, one event may take two steps, and steps stray from their place:
    by Student's t, times `jitter` places.
    """
    script, graph, index = trial.script, trial.graph, trial.graph.index
    random = np.random.default_rng([name_hash(script), sequences])
    kept = dict(zip(script.events, random.beta(1, 0.5, len(script.events)), strict=True))

    def thinned(steps: Iterable[LabelledStep]) -> Steps:
        return tuple(s for s in steps if not s.events or random.random() < kept[s.events[0]])

    def retold(steps: Steps) -> Steps:
        steps = tuple(s for s in steps for _ in range(1 + (random.random() < _TOLD_TWICE)))
        places = np.arange(len(steps)) + jitter * random.standard_t(3, len(steps))
        moved = (steps[n] for n in np.argsort(places))
        return thinned(moved)

    paths = []
    for n in random.integers(len(script.sequences), size=sequences):
        keys = (key for step in retold(script.sequences[n]) for key in step.events)
        paths.append(np.array([random.choice(trial.told[k]) for k in keys if k in trial.told], int))
    counts = order_counts([path for path in paths if len(path)])
    counts = np.pad(counts, (0, len(graph.events) - len(counts)))
    events = [
        replace(event, support=support, frequency=support / sequences)
        for event, support in zip(graph.events, counts.diagonal().tolist(), strict=True)
    ]
    usage, growth = index.usage.copy(), counts.diagonal() / index.counts.diagonal()
    usage[:, 2] = np.maximum(np.rint(usage[:, 2] * np.append(growth, 1)[usage[:, 1]]), 1)
    index = replace(index, sequences=sequences, counts=counts, paths=paths, usage=usage)
    asked = [retold(trial.unseen[n % len(trial.unseen)]) for n in range(unseen)]
    graph, story = replace(graph, index=index, events=events), thinned(trial.story)
    return replace(trial, graph=graph, unseen=asked, story=story or trial.story)
