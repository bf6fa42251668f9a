"""An owner's corrections."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class StoredCorrection:
    number: int
    kind: str
    description: str
    idle: bool = False  # none of the steps that it is about is left, so it does nothing


@dataclass(frozen=True, kw_only=True)
class Corrections:
    scenario: str
    corrections: list[StoredCorrection]  # in the order in which they apply


@dataclass(frozen=True, kw_only=True)
class Corrected:
    """A correction that was made or undone, and the size of the graph now."""

    scenario: str
    correction: StoredCorrection
    events: int
    edges: int
    warnings: list[str]
