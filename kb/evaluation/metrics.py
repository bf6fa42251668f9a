"""The formulas.

Each metric is counted first, into rows that can be added up, and then computed from a sum of rows.
That is what lets the bootstrap resample them. A sum with nothing in it gives NaN.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kb.arrays import Array
from kb.evaluation import metrics
from kb.evaluation.cases import END, START, Labels

CALIBRATION_BINS = 10


def b_cubed_counts(found: Sequence[Hashable], gold: Sequence[Hashable]) -> Array:
    """A row for each step: its precision, its recall, and 1. None is a set of one."""
    found, gold = ([(i,) if s is None else s for i, s in enumerate(sets)] for sets in (found, gold))
    pairs = list(zip(found, gold, strict=True))
    both, in_found, in_gold = Counter(pairs), Counter(found), Counter(gold)
    return np.array([(both[f, g] / in_found[f], both[f, g] / in_gold[g], 1) for f, g in pairs])


def b_cubed(sums: Array) -> Array:
    """The harmonic mean of the steps' mean precision and mean recall."""
    precisions, recalls, steps = sums.T
    return _ratio(2 * precisions * recalls, (precisions + recalls) * steps)


def retrieval_counts(given: Collection[Hashable], wanted: Collection[Hashable]) -> Array:
    """How many are right, given and wanted. What is given twice is right only once."""
    return np.array([len(set(given) & set(wanted)), len(given), len(wanted)])


def precision(sums: Array) -> Array:
    right, given, wanted = sums.T
    return np.where((given == 0) & (wanted > 0), 0, _ratio(right, given))


def recall(sums: Array) -> Array:
    right, _, wanted = sums.T
    return _ratio(right, wanted)


def f_score(sums: Array) -> Array:
    right, given, wanted = sums.T
    return _ratio(2 * right, given + wanted)


def accuracy_counts(probabilities: Array) -> Array:
    """From the probabilities given to the true answers: how many are right, of how many."""
    return np.array([_credit(probabilities).sum(), len(probabilities)])


def accuracy(sums: Array) -> Array:
    right, asked = sums.T
    return _ratio(right, asked)


def calibration_counts(probabilities: Array) -> Array:
    """For equal bins of confidence from 0.5 to 1, right answers less confidence; then how many."""
    confidence = np.maximum(probabilities, 1 - probabilities)
    place = ((confidence - 0.5) * 2 * CALIBRATION_BINS).round(9).astype(int)
    bins = np.minimum(place, CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, _credit(probabilities) - confidence, CALIBRATION_BINS)
    return np.append(gaps, len(probabilities))


def calibration_error(sums: Array) -> Array:
    return _ratio(np.abs(sums[..., :-1]).sum(axis=-1), sums[..., -1])


def gold_order(sequences: Iterable[Labels]) -> set[tuple[str, str]]:
    """The pairs of gold events seen in this order at least twice, and 4 times as often as not."""
    firsts = ([event for event in dict.fromkeys(s) if event is not None] for s in sequences)
    seen = Counter(pair for events in firsts for pair in combinations(events, 2))
    return {(a, b) for (a, b), count in seen.items() if count >= max(2, 4 * seen[b, a])}


def common_events(sequences: Collection[Labels]) -> set[str]:
    """The gold events in at least a tenth of the sequences."""
    having = Counter(event for labels in sequences for event in set(labels) if event is not None)
    return {event for event, count in having.items() if 10 * count >= len(sequences)}


def with_ends(nodes: Iterable[str], edges: Collection[tuple[str, str]]) -> list[tuple[str, str]]:
    """With edges from START to each node that has no parent, and from each leaf to END."""
    nodes, parents, children = list(nodes), {a for a, _ in edges}, {b for _, b in edges}
    starts = [(START, node) for node in nodes if node not in children]
    return [*edges, *starts, *((node, END) for node in nodes if node not in parents)]


def _credit(probabilities: Array) -> Array:
    """Exactly 0.5 is a coin toss, and earns half."""
    return (np.sign(probabilities - 0.5) + 1) / 2


def _ratio(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, np.nan)


@dataclass(frozen=True)
class Figure:
    title: str
    formula: Callable[[Array], Array]
    pooled: bool = False  # over the scenarios' counts together, not a mean of their values


FIGURES = {
    "b_cubed": Figure("Paraphrase, B-cubed F1", metrics.b_cubed),
    "paraphrase_precision": Figure("Paraphrase pairs, precision", metrics.precision),
    "paraphrase_recall": Figure("Paraphrase pairs, recall", metrics.recall),
    "paraphrase_f": Figure("Paraphrase pairs, F", metrics.f_score),
    "happens_before_precision": Figure("Happens-before pairs, precision", metrics.precision),
    "happens_before_recall": Figure("Happens-before pairs, recall", metrics.recall),
    "happens_before_f": Figure("Happens-before pairs, F", metrics.f_score),
    "edge_f1": Figure("Graph edge F1", metrics.f_score),
    "order_accuracy": Figure("Order accuracy", metrics.accuracy),
    "ranker_accuracy": Figure("Order accuracy, ranker alone", metrics.accuracy),
    "calibration_error": Figure("Calibration error", metrics.calibration_error, pooled=True),
    "precedes_f1": Figure("What precedes, F1", metrics.f_score),
    "missing_top1": Figure("Missing step, top 1", metrics.accuracy),
    "next_top1": Figure("Next step, top 1", metrics.accuracy),
}

Counts = dict[str, Array]  # by figure or by scenario: a row of `metrics`' counts for each sequence
