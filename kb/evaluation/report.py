"""From counts to scores."""

from collections.abc import Sequence

from kb.evaluation.bootstrap import resampled
from kb.evaluation.figures import FIGURES, Counts
from kb.results.evaluation import FigureScores, SystemScore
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
