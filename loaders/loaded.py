"""The sequences that were read, each with a scenario and a key."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from kb.errors import InputError
from kb.loaders.record import Record, checked
from kb.sequences import Sequence, content_id


@dataclass
class Loaded:
    sequences: list[Sequence] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # files that were read whole
    empty: int = 0  # sequences with no steps
    skipped_files: list[str] = field(default_factory=list)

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

    def extend(
        self, records: Iterable[Record], source: str, override: str | None, default: str
    ) -> None:
        """A record's scenario is `override`, else its own, else `default`."""
        copies = Counter[tuple[str, tuple[str, ...]]]()
        for record in records:
            name = (record.scenario or default) if override is None else override
            name, key, steps = checked(record, name)
            if not steps:
                self.empty += 1
                continue
            if key is None:
                # From the steps and not the place, so that editing a file leaves the other keys.
                copies[name, steps] += 1
                key = f"{content_id(steps)[:8]}-{copies[name, steps]}"
            self.sequences.append(Sequence(name, key, steps, source))

    def why_empty(self) -> str:
        if self.skipped_files and not self.sources:
            return f"No file has a known format. Skipped: {', '.join(self.skipped_files[:5])}."
        return f"No sequence with steps was found in {', '.join(self.sources[:5]) or 'the input'}."
