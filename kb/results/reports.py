"""Reports of work that was done: changes to the store, mining, training and evaluation."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Removal:
    """A removal is what `replace` takes from one scenario."""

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
    columns: list[str]  # the headers, if it is a table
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
    """This reports a correction that was made or undone, and the size of the graph now."""

    scenario: str
    correction: StoredCorrection
    events: int
    edges: int
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Copied:
    path: str  # of the dump
    scenarios: int
    sequences: int
    events: int
    corrections: int
    models: int


@dataclass(frozen=True, kw_only=True)
class EventFrame:
    """A frame is an event as Modi and Titov's model sees it: lemmas, with the arguments sorted."""

    verb: str
    arguments: list[str]


@dataclass(frozen=True, kw_only=True)
class MinedPair:
    """`first` happens before `second`. Neither shows the cue or which was told first."""

    first: str
    second: str
    first_frame: EventFrame
    second_frame: EventFrame
    rule: str
    sentence: str
    source: str


@dataclass(frozen=True, kw_only=True)
class Trained:
    sequences: int  # in the store
    pairs: int  # given now or earlier
    partial_orders: int
    used: int  # of all three; the others order no two steps, or lie past the limit
    held_out_pairs: int  # of steps, in scenarios that a network didn't learn from
    held_out_accuracy: float | None


@dataclass(frozen=True, kw_only=True)
class Untrained:
    had_ranker: bool
    forgotten: int  # given pairs and partial orders


@dataclass(frozen=True, kw_only=True)
class InducedScenario:
    name: str
    sequences: int
    events: int
    edges: int
    flagged: int
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Induced:
    scenarios: list[InducedScenario]


@dataclass(frozen=True, kw_only=True)
class Removed:
    scenario: str  # empty if an origin was removed from the whole store
    sequences: int
    remaining: int  # in the scenarios that lost any
    scenarios: list[str]  # those that lost any


@dataclass(frozen=True, kw_only=True)
class Renamed:
    old: str
    new: str
    merged: bool = False  # into a scenario that had the new name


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


@dataclass(frozen=True, kw_only=True)
class QuestionScore:
    kind: str  # the question word, "other" or "all"
    questions: int
    right: int
    wrong: int
    declined: int
    score: float  # the share that is right, where declining counts as a guess would
    confidence: float | None  # the mean probability of the chosen options


@dataclass(frozen=True, kw_only=True)
class QuestionScores:
    kinds: list[QuestionScore]  # "all", then the commonest first
