"""The formulas, and their bootstrap intervals and tests.

Each metric is counted first, into rows that can be added up, and then computed from a sum of rows.
That is what lets the bootstrap resample them. A sum with nothing in it gives NaN.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from kb.arrays import Array
from kb.results.reports import Difference, Estimate, FigureScores, SystemScore
from kb.sequences import content_id
from kb.settings import Settings

CALIBRATION_BINS = 10
START, END = "START", "END"
Labels = tuple[str | None, ...]  # a gold event for each step, or None for one that is in no set


def b_cubed_counts(found: Sequence[Hashable], gold: Sequence[Hashable]) -> Array:
    """Return a row for each step: its precision, its recall, and 1. None is a set of one."""
    found, gold = ([(i,) if s is None else s for i, s in enumerate(sets)] for sets in (found, gold))
    pairs = list(zip(found, gold, strict=True))
    both, in_found, in_gold = Counter(pairs), Counter(found), Counter(gold)
    return np.array([(both[f, g] / in_found[f], both[f, g] / in_gold[g], 1) for f, g in pairs])


def b_cubed(sums: Array) -> Array:
    """Return the harmonic mean of the steps' mean precision and mean recall."""
    precisions, recalls, steps = sums.T
    return _ratio(2 * precisions * recalls, (precisions + recalls) * steps)


def retrieval_counts(given: Collection[Hashable], wanted: Collection[Hashable]) -> Array:
    """Count how many are right, given and wanted. What is given twice is right only once."""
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
    """Count the right answers and all answers, from the probabilities given to the true ones."""
    return np.array([_credit(probabilities).sum(), len(probabilities)])


def accuracy(sums: Array) -> Array:
    right, asked = sums.T
    return _ratio(right, asked)


def calibration_counts(probabilities: Array) -> Array:
    """Return right answers less confidence in equal bins from 0.5 to 1, and then how many."""
    confidence = np.maximum(probabilities, 1 - probabilities)
    place = ((confidence - 0.5) * 2 * CALIBRATION_BINS).round(9).astype(int)
    bins = np.minimum(place, CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, _credit(probabilities) - confidence, CALIBRATION_BINS)
    return np.append(gaps, len(probabilities))


def calibration_error(sums: Array) -> Array:
    """Return the mean distance between confidence and accuracy, over the bins."""
    return _ratio(np.abs(sums[..., :-1]).sum(axis=-1), sums[..., -1])


def gold_order(sequences: Iterable[Labels]) -> set[tuple[str, str]]:
    """Return the pairs of gold events seen in this order twice, and 4 times as often as not."""
    firsts = ([event for event in dict.fromkeys(s) if event is not None] for s in sequences)
    seen = Counter(pair for events in firsts for pair in combinations(events, 2))
    return {(a, b) for (a, b), count in seen.items() if count >= max(2, 4 * seen[b, a])}


def common_events(sequences: Collection[Labels]) -> set[str]:
    """Return the gold events in at least a tenth of the sequences."""
    having = Counter(event for labels in sequences for event in set(labels) if event is not None)
    return {event for event, count in having.items() if 10 * count >= len(sequences)}


def with_ends(nodes: Iterable[str], edges: Collection[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the edges, with one from START to each root and one from each leaf to END."""
    nodes, parents, children = list(nodes), {a for a, _ in edges}, {b for _, b in edges}
    starts = [(START, node) for node in nodes if node not in children]
    return [*edges, *starts, *((node, END) for node in nodes if node not in parents)]


def _credit(probabilities: Array) -> Array:
    """Return each answer's credit. Exactly 0.5 is a coin toss, and earns half."""
    return (np.sign(probabilities - 0.5) + 1) / 2


def _ratio(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, np.nan)


@dataclass(frozen=True)
class Figure:
    """A figure is a formula under its title."""

    title: str
    formula: Callable[[Array], Array]
    pooled: bool = False  # over the scenarios' counts together, not a mean of their values


FIGURES = {
    "b_cubed": Figure("Paraphrase, B-cubed F1", b_cubed),
    "paraphrase_precision": Figure("Paraphrase pairs, precision", precision),
    "paraphrase_recall": Figure("Paraphrase pairs, recall", recall),
    "paraphrase_f": Figure("Paraphrase pairs, F", f_score),
    "happens_before_precision": Figure("Happens-before pairs, precision", precision),
    "happens_before_recall": Figure("Happens-before pairs, recall", recall),
    "happens_before_f": Figure("Happens-before pairs, F", f_score),
    "edge_f1": Figure("Graph edge F1", f_score),
    "order_accuracy": Figure("Order accuracy", accuracy),
    "ranker_accuracy": Figure("Order accuracy, ranker alone", accuracy),
    "calibration_error": Figure("Calibration error", calibration_error, pooled=True),
    "precedes_f1": Figure("What precedes, F1", f_score),
    "missing_top1": Figure("Missing step, top 1", accuracy),
    "next_top1": Figure("Next step, top 1", accuracy),
}

Counts = dict[str, Array]  # by figure or by scenario: a row of `metrics`' counts for each sequence


def generator(seed: int, *purpose: str) -> np.random.Generator:
    """Return a separate random stream, so that a scenario's figures don't depend on others."""
    return np.random.default_rng(int(content_id(seed, *purpose), 16))


def scores(
    name: str, by_system: Sequence[Counts], systems: Sequence[Settings], seed: int = 0
) -> FigureScores:
    """Return each system's score for a figure. Each later system is tested against the first."""
    figure = FIGURES[name]
    overall = [resampled(figure, counts, seed) for counts in by_system]
    scored = [
        SystemScore(
            method=system.method,
            ranker=system.ranker,
            overall=mean.estimate(),
            scenarios={
                scenario: resampled(figure, {scenario: rows}, seed).estimate()
                for scenario, rows in counts.items()
            },
            difference=None if mean is overall[0] else mean.less(overall[0]),
        )
        for system, counts, mean in zip(systems, by_system, overall, strict=True)
    ]
    return FigureScores(name=name, title=figure.title, systems=scored)


_RESAMPLES = 2000
_MOST_UNITS = 500  # past this, sequences are resampled in blocks


@dataclass(frozen=True)
class Resampled:
    """This is a figure's value with its bootstrap resamples.

    Two systems' resamples of the same scenarios from one seed are paired, one to one.
    """

    value: float
    resamples: Array | None  # None when there is only one thing to draw from
    units: int  # the rows that they were drawn from

    def estimate(self) -> Estimate:
        """Return the value with its 95% interval."""
        return Estimate(**_interval(self.value, self.resamples, least=0))

    def less(self, reference: "Resampled") -> Difference:
        """Return the difference from another system, by the two-sided paired bootstrap test."""
        value = self.value - reference.value
        if self.resamples is None or reference.resamples is None:
            return Difference(**_interval(value, None, least=-1), p_value=None)
        gains = self.resamples - reference.resamples
        gains = gains[~np.isnan(gains)]
        as_far = int((np.abs(gains - gains.mean()) >= abs(value) - 1e-12).sum())
        # A few rows that all agree resample to certainty, yet coin tosses could well agree too.
        p_value = round(max((as_far + 1) / (len(gains) + 1), 0.5 ** (self.units - 1)), 4)
        return Difference(**_interval(value, gains, least=-1), p_value=p_value)


def overall(figure: Figure, counts: Counts) -> float:
    """Return the mean over these scenarios, or their pooled value."""
    sums = np.array([rows.sum(axis=0) for rows in counts.values()])
    return float(figure.formula(sums.sum(axis=0) if figure.pooled else sums).mean())


def resampled(figure: Figure, counts: Counts, seed: int) -> Resampled:
    """Return a figure's bootstrap, which draws scenarios and then their sequences."""
    if (rows := sum(map(len, counts.values()))) < 2:
        return Resampled(overall(figure, counts), None, rows)
    random = generator(seed, "bootstrap")
    times_drawn = _draw(random, len(counts), np.full(_RESAMPLES, len(counts)))
    pool, total, weight = np.zeros(1), np.zeros(_RESAMPLES), np.zeros(_RESAMPLES)
    for times, name in zip(times_drawn.T, sorted(counts), strict=True):
        units = np.zeros((min(len(counts[name]), _MOST_UNITS), counts[name].shape[1]))
        np.add.at(units, np.arange(len(counts[name])) % len(units), counts[name])
        sums = _draw(random, len(units), times * len(units)) @ units
        values = figure.formula(sums)
        pool = pool + sums
        total += times * np.nan_to_num(values)
        weight += times * ~np.isnan(values)
    means = figure.formula(pool) if figure.pooled else total / np.where(weight, weight, np.nan)
    return Resampled(overall(figure, counts), means, rows)


def _draw(random: np.random.Generator, among: int, draws: Array) -> Array:
    """Return how often each of `among` things is drawn in each resample."""
    return random.multinomial(draws, np.full(among, 1 / among))


def _interval(value: float, resamples: Array | None, least: int) -> dict[str, Any]:
    low = high = None
    if resamples is not None:
        # Centred on the value, since resampling adds noise that calibration error counts as error.
        margins = np.nanpercentile(resamples, [2.5, 97.5]) - np.nanmean(resamples)
        low, high = np.clip(value + margins, least, 1).round(4).tolist()
    return {"value": round(value, 4), "low": low, "high": high}
