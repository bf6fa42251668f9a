"""Reports of reading files."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Ingested:
    added: int
    already_present: int
    skipped: int  # sequences with no steps
    missing: int  # stored from these sources, no longer in them, and kept
    removed: int  # the same, and removed by `replace`
    scenarios: list[str]
    skipped_files: list[str]
