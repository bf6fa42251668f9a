"""Reports of reading files."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Removal:
    """What `replace` takes from one scenario."""

    scenario: str
    keys: list[str]  # of the sequences, edited ones too
    whole: bool  # the scenario has no others, and is deleted
    corrections: list[str]  # those that are deleted with it

    @property
    def summary(self) -> str:
        sequences = f"{len(self.keys):,} sequence{'s' * (len(self.keys) != 1)}"
        if not self.whole:
            return f"{sequences} from {self.scenario!r}"
        lost = f" and its corrections: {'; '.join(self.corrections)}" if self.corrections else ""
        return f"the scenario {self.scenario!r} with its {sequences}{lost}"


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
    removals: list[Removal]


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
    removals: list[Removal]  # what `replace` would remove
