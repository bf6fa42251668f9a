"""This module checks the records that readers give, and collects them as sequences."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from kb.english.wording import check_text
from kb.errors import InputError
from kb.limits import MAX_NAME_CHARACTERS, MAX_STEP_CHARACTERS, MAX_STEPS_IN_SEQUENCE
from kb.sequences import Labels, Sequence, derived_key, name_key

_MOST_LABELS = 20  # of one step

StepLabels = str | list[str] | tuple[str, ...] | None


@dataclass(slots=True)
class Record:
    """A record is a sequence as a file gives it. It has a key only if the file has an id."""

    place: str  # for messages: "line 3"
    steps: list[str]
    scenario: str | None = None
    key: str | None = None
    labels: list[StepLabels] | None = None  # one for each step


def checked(record: Record, scenario: str) -> tuple[str, str | None, tuple[str, ...]]:
    """Returns the scenario's name, the key, and the steps that are not blank."""
    steps = tuple(filter(str.strip, record.steps))
    if len(steps) > MAX_STEPS_IN_SEQUENCE:
        raise InputError(
            f"{record.place}: {len(steps):,} steps, over the limit of {MAX_STEPS_IN_SEQUENCE:,}."
        )
    check_text(scenario, f"{record.place}: the scenario's name", MAX_NAME_CHARACTERS)
    if record.key:
        check_text(record.key, f"{record.place}: the id", MAX_NAME_CHARACTERS)
    if len(whole := "".join(steps)) > MAX_STEP_CHARACTERS or not whole.isascii():
        for slot, step in enumerate(steps, 1):
            check_text(step, f"{record.place}: step {slot}", MAX_STEP_CHARACTERS)
    return scenario.strip(), record.key or None, steps


def checked_labels(record: Record) -> Labels | None:
    """Returns the labels of the steps that are not blank, if any of them has one."""
    if record.labels is None:
        return None
    if not isinstance(record.labels, list | tuple) or len(record.labels) != len(record.steps):
        raise InputError(
            f'{record.place}: "events" must be a list with a label, a list of labels or null for '
            f"each of the {len(record.steps):,} steps. If it is no such list, add --ignore-labels."
        )
    found: list[tuple[str, ...] | None] = []
    for slot, (step, given) in enumerate(zip(record.steps, record.labels, strict=True), 1):
        place = f"{record.place}: the label of step {slot}"
        if isinstance(given, str):
            given = [given] if given.strip() else None
        if given is not None:
            if not isinstance(given, list | tuple) or not all(isinstance(g, str) for g in given):
                raise InputError(f"{place} is not a text, a list of texts or null.")
            if len(given) > _MOST_LABELS:
                raise InputError(f"{place} lists more than {_MOST_LABELS} events.")
            for label in given:
                check_text(label, place, MAX_NAME_CHARACTERS)
        if step.strip():
            spaced = (" ".join(label.split()) for label in given or ())
            found.append(None if given is None else tuple(dict.fromkeys(spaced)))
    return Labels(tuple(found)) if set(found) - {None} else None


STDIN = "standard input"


@dataclass(frozen=True)
class LoadedFile:
    name: str  # as the user gave it
    source: str  # as it is stored
    format: str
    understood: list[str]
    sequences: list[Sequence]
    columns: tuple[str, ...] = ()


@dataclass
class Loaded:
    sequences: list[Sequence] = field(default_factory=list)
    empty: int = 0  # sequences with no steps
    files: list[LoadedFile] = field(default_factory=list)
    skipped_files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was skipped or left out, and why

    @classmethod
    def from_steps(
        cls, scenario: str, steps: Iterable[Iterable[str]] | dict[str, list[str]]
    ) -> Self:
        keyed = steps.items() if isinstance(steps, dict) else ((None, texts) for texts in steps)
        records = []
        for number, (key, texts) in enumerate(keyed, 1):
            if isinstance(texts, str):
                raise InputError("Give a list of sequences, each a list of steps.")
            records.append(Record(f"sequence {number}", list(texts), key=key))
        loaded = cls()
        loaded.extend(records, "", scenario, scenario)
        return loaded

    @classmethod
    def from_sequences(cls, sequences: Iterable[Sequence]) -> Self:
        """Checks sequences that come from no file, and keeps their keys and origins."""
        loaded = cls()
        for each in sequences:
            record = Record(f"sequence {each.key!r}", list(each.steps), key=each.key)
            name, _, steps = checked(record, each.scenario)
            source = each.source or each.origin
            loaded.sequences += [replace(each, scenario=name, steps=steps, source=source)] * bool(
                steps
            )
            loaded.empty += not steps
        return loaded

    def extend(
        self, records: Iterable[Record], source: str, override: str | None, default: str
    ) -> list[Sequence]:
        """Adds all the records or none. The scenario is `override`, their own, or `default`."""
        sequences, empty = [], 0
        copies = Counter[tuple[str, tuple[str, ...]]]()
        for record in records:
            name = (record.scenario or default) if override is None else override
            if not name and override is None:
                raise InputError(f"{record.place}: no scenario is named. Add --scenario.")
            name, key, steps = checked(record, name)
            if not steps:
                empty += 1
                continue
            has_own_key, labels = key is not None, checked_labels(record)
            if key is None:
                content = name_key(name), steps
                copies[content] += 1
                key = derived_key(steps, copies[content])
            sequences.append(Sequence(name, key, steps, source, has_own_key, labels=labels))
        self.sequences += sequences
        self.empty += empty
        return sequences

    @property
    def sources(self) -> list[str]:
        """Returns the files that were read. Standard input is another source each time."""
        return [file.source for file in self.files if file.source != STDIN]

    def skip(self, file: Path, why: str) -> None:
        self.skipped_files.append(str(file))
        self.notes.append(f"Skipped {file}: {why}")

    def why_empty(self) -> str:
        where = ", ".join(file.name for file in self.files[:5]) or "the input"
        return "\n".join([f"No sequence with steps was found in {where}.", *self.notes[:5]])
