"""How well methods and rankers do."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Estimate:
    value: float
    low: float | None  # a 95% bootstrap interval, unless there is nothing to resample
    high: float | None


@dataclass(frozen=True, kw_only=True)
class Difference(Estimate):
    p_value: float | None

    @property
    def p_text(self) -> str:
        if self.p_value is None:
            return ""
        return "<0.001" if self.p_value < 0.001 else f"{self.p_value:.3f}"


@dataclass(frozen=True, kw_only=True)
class SystemScore:
    method: str
    ranker: str
    overall: Estimate  # the mean over scenarios; calibration error is pooled
    scenarios: dict[str, Estimate]
    difference: Difference | None  # from the first system


@dataclass(frozen=True, kw_only=True)
class FigureScores:
    name: str
    title: str
    systems: list[SystemScore]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    figures: list[FigureScores]
    seed: int
    warnings: list[str]  # what could not be measured, and why
