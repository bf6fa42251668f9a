"""What a dump or a restore carried."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Copied:
    path: str  # of the dump
    scenarios: int
    sequences: int
    events: int
    corrections: int
    models: int
