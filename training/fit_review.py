"""Fits the chance that a suggested merge, split or move is right, and what it may be worth."""

from collections import defaultdict
from typing import Any

import numpy as np

from kb.arrays import Floats
from kb.graph import Scenario
from kb.induction.pipeline import induce_graph
from kb.induction.suggestions import Proposal, Usages
from kb.induction.task import Task
from kb.library import Script
from kb.settings import Settings
from training import splits
from training.choices import Choices, fit_choices, yes_or_no

# The default gives the chances that owners meet. The others make more mistakes to learn worth from.
_GRANULARITIES = -0.5, 0, 0.5
_MOST_SCRIPTS = 100
_PENALTY = 30


def fit() -> dict[str, Any]:
    examples: dict[str, dict[str, list[Choices]]] = defaultdict(lambda: defaultdict(list))
    random = np.random.default_rng(0)
    for script in sorted(splits.held_out(), key=splits.name_hash)[:_MOST_SCRIPTS]:
        for granularity in _GRANULARITIES:
            usages, votes = _induced(script, granularity)
            for kind, proposals in usages.proposals().items():
                clues = usages.clues(proposals)
                right = np.array([_is_right(proposal, votes) for proposal in proposals])
                gains = np.array([_gain(proposal, votes) for proposal in proposals])
                most = np.array([proposal.gain(usages.uses) for proposal in proposals])
                # A draw with the share as its chance lets a logistic regression fit that share.
                pays = right & (random.random(len(right)) < gains / most)
                if granularity:
                    examples["share"][kind].append(yes_or_no(clues, pays, most >= np.median(most)))
                else:
                    examples["right"][kind].append(yes_or_no(clues, right))
    return {
        model: {kind: fit_choices(each, _PENALTY) for kind, each in kinds.items()}
        for model, kinds in examples.items()
    }


def _induced(script: Script, granularity: float) -> tuple[Usages, Floats]:
    """Return a graph that was induced without the labels, and each usage's steps by label."""
    texts = {str(n): tuple(s.text for s in steps) for n, steps in enumerate(script.sequences)}
    task = Task(Scenario("fit", "fit"), texts, Settings(granularity=granularity))
    gold = {
        id: step.events or (id,)
        for key, steps in zip(texts, script.sequences, strict=True)
        for id, step in zip(task.step_ids(key), steps, strict=True)
    }
    usages = Usages(induce_graph(task))
    columns = {key: n for n, key in enumerate(sorted(set().union(*gold.values())))}
    votes = np.zeros((len(usages.uses), len(columns)))
    for usage, members in enumerate(usages.members):
        for membership in members:
            votes[usage, columns[gold[membership.step][: membership.part][-1]]] += 1
    return usages, votes


def _sides(proposal: Proposal, votes: Floats) -> list[Floats]:
    return [votes[list(g)].sum(axis=0) for g in (proposal.steps, proposal.stay, proposal.target)]


def _is_right(proposal: Proposal, votes: Floats) -> bool:
    own, stay, target = (side.argmax() for side in _sides(proposal, votes))
    return (not proposal.stay or stay != own) and (not proposal.target or target == own)


def _gain(proposal: Proposal, votes: Floats) -> float:
    """Return what a proposal adds to the mean of B-cubed precision and recall."""
    totals = votes.sum(axis=0).clip(min=1)

    def score(event: Floats) -> float:
        return float(event @ event / max(event.sum(), 1) + event @ (event / totals)) / 2

    own, stay, target = _sides(proposal, votes)
    return (score(stay) + score(own + target) - score(own + stay) - score(target)) / votes.sum()
