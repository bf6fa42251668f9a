"""Fits the chance that a suggested merge, split or move is right."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from kb.graph import Scenario
from kb.induction.pipeline import induce_graph
from kb.induction.suggestions import Group, Proposal, Usages
from kb.induction.task import Task
from kb.library import Script
from kb.settings import Settings
from training import splits
from training.choices import fit_choices, yes_or_no

# At the default, the library's tidy scripts are grouped with too few mistakes to learn from.
_GRANULARITIES = -0.5, 0.5
_MOST_SCRIPTS = 100


def fit() -> dict[str, Any]:
    examples = defaultdict(list)
    for script in sorted(splits.held_out(), key=splits.name_hash)[:_MOST_SCRIPTS]:
        for granularity in _GRANULARITIES:
            usages, label_of = _induced(script, granularity)
            for kind, proposals in usages.proposals().items():
                right = np.array([_is_right(proposal, label_of) for proposal in proposals])
                examples[kind].append(yes_or_no(usages.clues(proposals), right))
    return {kind: fit_choices(each, penalty=10) for kind, each in examples.items()}


def _induced(script: Script, granularity: float) -> tuple[Usages, Callable[[Group], Hashable]]:
    """Return a graph that was induced without the labels, and what gives a group's main label."""
    texts = {str(n): tuple(s.text for s in steps) for n, steps in enumerate(script.sequences)}
    task = Task(Scenario("fit", "fit"), texts, Settings(granularity=granularity))
    gold = {
        id: step.events or (id,)
        for key, steps in zip(texts, script.sequences, strict=True)
        for id, step in zip(task.step_ids(key), steps, strict=True)
    }
    usages = Usages(induce_graph(task))

    def label_of(group: Group) -> Hashable:
        members = (m for usage in group for m in usages.members[usage])
        return Counter(gold[m.step][: m.part][-1] for m in members).most_common(1)[0][0]

    return usages, label_of


def _is_right(proposal: Proposal, label_of: Callable[[Group], Hashable]) -> bool:
    own = label_of(proposal.steps)
    leaves = not proposal.stay or label_of(proposal.stay) != own
    return leaves and (not proposal.target or label_of(proposal.target) == own)
