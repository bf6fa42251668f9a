"""Scores with bootstrap intervals, and tests of each system against the first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kb.arrays import Array
from kb.evaluation.cases import generator
from kb.evaluation.metrics import FIGURES, Counts, Figure
from kb.results.evaluation import Difference, Estimate, FigureScores, SystemScore
from kb.settings import Settings


def scores(
    name: str, by_system: Sequence[Counts], systems: Sequence[Settings], seed: int = 0
) -> FigureScores:
    """Each later system is tested against the first."""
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
    """Two systems' resamples of the same scenarios from one seed are paired, one to one."""

    value: float
    resamples: Array | None  # None when there is only one thing to draw from
    units: int  # the rows that they were drawn from

    def estimate(self) -> Estimate:
        return Estimate(**_interval(self.value, self.resamples, least=0))

    def less(self, reference: "Resampled") -> Difference:
        """The paired bootstrap test, two-sided."""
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
    """The mean over these scenarios, or their pooled value."""
    sums = np.array([rows.sum(axis=0) for rows in counts.values()])
    return float(figure.formula(sums.sum(axis=0) if figure.pooled else sums).mean())


def resampled(figure: Figure, counts: Counts, seed: int) -> Resampled:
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
    """For each resample, how often each of `among` things is drawn."""
    return random.multinomial(draws, np.full(among, 1 / among))


def _interval(value: float, resamples: Array | None, least: int) -> dict[str, Any]:
    low = high = None
    if resamples is not None:
        # Centred on the value, since resampling adds noise that calibration error counts as error.
        spread = np.nanpercentile(resamples, [2.5, 97.5]) - np.nanmean(resamples)
        low, high = np.clip(value + spread, least, 1).round(4).tolist()
    return {"value": round(value, 4), "low": low, "high": high}
