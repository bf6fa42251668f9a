"""Asking a graph about sequences that it has not seen."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from kb.arrays import Array
from kb.errors import KBError
from kb.evaluation import metrics
from kb.evaluation.against_gold import majority_labels
from kb.evaluation.cases import Case, Steps
from kb.evaluation.metrics import Counts, generator

if TYPE_CHECKING:
    from kb.knowledge_base import KnowledgeBase

_MOST_PAIRS_IN_SEQUENCE = 1000

Request = dict[str, object]


@dataclass(frozen=True)
class Trial:
    """A trial is one fold of a case. `kb` holds the graph that was induced from `seen`."""

    kb: KnowledgeBase
    case: Case
    seen: Case
    held_out: Case
    seed: int

    @cached_property
    def gold_of(self) -> dict[str, str | None]:
        """Return each induced event's gold label, by its id."""
        return majority_labels(self.kb.show(self.case.name), self.seen, self.seen.labels)

    def ask(self, requests: Iterable[list[Request]]) -> list[list[Any]]:
        """Return the answers to each sequence's requests."""
        groups = list(requests)
        named = (request | {"scenario": self.case.name} for group in groups for request in group)
        answers = list(self.kb.batch(named))
        for answer in answers:
            if isinstance(answer, KBError):
                raise answer
        remaining = iter(answers)
        return [list(islice(remaining, len(group))) for group in groups]


def order(trial: Trial) -> Counts:
    """Count how well `order` answers for pairs of held-out steps, half of them reversed."""
    random = generator(trial.seed, trial.case.name, "order")
    requests, reversals = [], []
    for steps in trial.held_out.sequences.values():
        pairs = list(combinations(steps, 2))
        pairs = [pairs[i] for i in random.permutation(len(pairs))[:_MOST_PAIRS_IN_SEQUENCE]]
        reversals.append(random.random(len(pairs)) < 0.5)
        pairs = [
            (b, a) if turn else (a, b) for (a, b), turn in zip(pairs, reversals[-1], strict=True)
        ]
        requests.append([Request(op="order", first=a, second=b) for a, b in pairs])
    of_truth, by_ranker = [], []
    for answers, turned in zip(trial.ask(requests), reversals, strict=True):
        of_truth.append(np.abs(turned - np.array([answer.probability for answer in answers])))
        by_ranker.append(np.abs(turned - np.array([answer.ranker_score for answer in answers])))
    return {
        "order_accuracy": np.array(list(map(metrics.accuracy_counts, of_truth))),
        "ranker_accuracy": np.array(list(map(metrics.accuracy_counts, by_ranker))),
        "calibration_error": np.array(list(map(metrics.calibration_counts, of_truth))),
    }


def what_precedes(trial: Trial) -> Counts:
    """Count how well `before` finds the gold events that precede each held-out step."""
    common = metrics.common_events(trial.case.labels.values())
    ordered = metrics.gold_order(trial.case.labels.values())
    wanted = {event: {a for a in common if (a, event) in ordered} for event in common}
    asked = [
        [(s, e) for s, e in zip(trial.held_out.sequences[key], labels, strict=True) if e in common]
        for key, labels in trial.held_out.labels.items()
    ]
    answers = trial.ask([Request(op="before", event=text) for text, _ in steps] for steps in asked)
    rows = np.zeros((len(asked), 3))
    for row, steps, replies in zip(rows, asked, answers, strict=True):
        for (_, event), reply in zip(steps, replies, strict=True):
            given = [trial.gold_of[earlier.id] for earlier in reply.events]
            row += metrics.retrieval_counts(given, wanted[event])
    return {"precedes_f1": rows}


def missing_step(trial: Trial) -> Counts:
    """Count how often `missing` restores a step that was taken from a held-out sequence."""

    def request(steps: Steps, at: int) -> Request:
        return Request(op="missing", steps=[*steps[:at], *steps[at + 1 :]], at=at)

    return {"missing_top1": _top_one(trial, request)}


def next_step(trial: Trial) -> Counts:
    """Count how often `next` predicts a held-out step from those before it."""
    return {"next_top1": _top_one(trial, lambda steps, at: Request(op="next", steps=[*steps[:at]]))}


def _top_one(trial: Trial, request: Callable[[Steps, int], Request]) -> Array:
    """Count for each held-out sequence how often the first answer is the hidden step's event.

    Without gold labels, the wanted event is the one that the hidden step matches, if any.
    """
    held_out = trial.held_out
    if trial.case.labels:
        sequences = [held_out.sequences[key] for key in held_out.labels]
        wanted = [list(labels) for labels in held_out.labels.values()]
    else:
        sequences = list(held_out.sequences.values())
        matches = trial.ask([Request(op="match", event=s) for s in steps] for steps in sequences)
        wanted = [[m.events[0].id if m.events else None for m in found] for found in matches]
    places = [[at for at, event in enumerate(events) if event is not None] for events in wanted]
    answers = trial.ask(
        [request(steps, at) for at in ats] for steps, ats in zip(sequences, places, strict=True)
    )
    rows = np.zeros((len(sequences), 2))
    for row, events, ats, replies in zip(rows, wanted, places, answers, strict=True):
        for at, reply in zip(ats, replies, strict=True):
            top = [trial.gold_of[e.id] if trial.case.labels else e.id for e in reply.events[:1]]
            row += (top == [events[at]], 1)
    return rows
