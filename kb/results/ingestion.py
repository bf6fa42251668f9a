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
    notes: list[str]  # what was skipped or left out, and why


@dataclass(frozen=True, kw_only=True)
class SequencePreview:
    scenario: str
    key: str
    steps: list[str]


@dataclass(frozen=True, kw_only=True)
class FilePreview:
    path: str
    format: str
    understood: list[str]  # such as the role of each column
    scenarios: dict[str, int]  # how many sequences each has here
    steps: int
    first: list[SequencePreview]


@dataclass(frozen=True, kw_only=True)
class IngestPreview:
    sequences: int
    skipped: int
    files: list[FilePreview]
    skipped_files: list[str]
    notes: list[str]
