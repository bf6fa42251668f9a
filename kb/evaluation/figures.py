"""The figures that the measures give, each with its formula."""

from collections.abc import Callable
from dataclasses import dataclass

from kb.arrays import Array
from kb.evaluation import metrics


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
