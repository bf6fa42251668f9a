"""Adding what people wrote."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable
from os import PathLike
from typing import Unpack

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kb.api.base import Base
from kb.errors import InputError, NoStoreError
from kb.loaders import Loaded, ReadOptions, load
from kb.loaders.loaded import LoadedFile
from kb.results.ingestion import FilePreview, Ingested, IngestPreview, Removal, SequencePreview
from kb.sequences import name_key
from kb.store import scenarios
from kb.store.changes import Change
from kb.store.ingestion import Ingestion
from kb.store.scenarios import Scenario
from kb.store.store import Store

_SEQUENCES_PREVIEWED = 3
_NUMBERING = re.compile(r"\d+|\b\w\b")


class Ingesting(Base):
    def ingest(
        self,
        *paths: str | PathLike[str],
        scenario: str | None = None,
        replace: bool = False,
        yes: bool = False,
        **options: Unpack[ReadOptions],
    ) -> Ingested:
        """Add the sequences in files, folders and standard input ("-"), all of them or none.

        `scenario` overrides the names in the files. `replace` also removes the sequences that
        these files held before and no longer do. Where corrections would be deleted with a
        scenario, it stops unless `yes` is given.
        """
        _check_replacing(paths, replace)
        return self._ingest(load(paths, scenario, options), replace, yes)

    def preview(
        self,
        *paths: str | PathLike[str],
        scenario: str | None = None,
        replace: bool = False,
        **options: Unpack[ReadOptions],
    ) -> IngestPreview:
        """Say how `ingest` would understand files. Only `replace` opens the store, to read it."""
        _check_replacing(paths, replace)
        loaded, store = load(paths, scenario, options), self._store

        def planned() -> tuple[list[Removal], list[str]]:
            plan = Ingestion(store, loaded.sequences, loaded.sources, replace)
            return _removals(plan.change), plan.notes

        try:
            removals, notes = store.read(planned) if replace else ([], [])
        except NoStoreError:
            removals, notes = [], []
        if not loaded.sequences and not removals:
            raise InputError(loaded.why_empty())
        return IngestPreview(
            sequences=len(loaded.sequences),
            skipped=loaded.empty,
            files=[_file_preview(file) for file in loaded.files],
            skipped_files=loaded.skipped_files,
            notes=loaded.notes + notes,
            removals=removals,
        )

    def add(self, scenario: str, steps: Iterable[Iterable[str]] | dict[str, list[str]]) -> Ingested:
        """Add sequences from memory: lists of steps, or such lists by key."""
        return self._ingest(Loaded.from_steps(scenario, steps), replace=False, yes=False)

    def _ingest(self, loaded: Loaded, replace: bool, yes: bool) -> Ingested:
        try:
            return self._store.write(
                lambda: _store_loaded(self._store, loaded, replace, yes),
                create=bool(loaded.sequences),
            )
        except NoStoreError:
            raise InputError(loaded.why_empty()) from None


def _check_replacing(paths: Iterable[str | PathLike[str]], replace: bool) -> None:
    if replace and "-" in paths:
        raise InputError("--replace needs files: standard input has no earlier content.")


def _file_preview(file: LoadedFile) -> FilePreview:
    return FilePreview(
        path=file.name,
        format=file.format,
        understood=file.understood,
        scenarios=dict(Counter(sequence.scenario for sequence in file.sequences)),
        steps=sum(len(sequence.steps) for sequence in file.sequences),
        first=[
            SequencePreview(scenario=s.scenario, key=s.key, steps=list(s.steps))
            for s in file.sequences[:_SEQUENCES_PREVIEWED]
        ],
    )


def _store_loaded(store: Store, loaded: Loaded, replace: bool, yes: bool) -> Ingested:
    earlier = scenarios.by_name(store)
    plan = Ingestion(store, loaded.sequences, loaded.sources, replace)
    if not loaded.sequences and not plan.has_earlier_content:  # a file that was emptied is news
        raise InputError(loaded.why_empty())
    change = plan.change
    removals = _removals(change)
    if (costly := [removal for removal in removals if removal.corrections]) and not yes:
        raise InputError(
            "\n".join(f"That would remove {removal.summary}." for removal in costly)
            + "\nNothing was changed. Add --yes to go ahead, or leave out --replace to keep it."
        )
    change.apply()
    return Ingested(
        added=len(change.added),
        already_present=len(loaded.sequences) - len(change.added),
        skipped=loaded.empty,
        missing=plan.missing,
        removed=len(change.removed),
        scenarios=plan.names,
        skipped_files=loaded.skipped_files,
        notes=loaded.notes + plan.notes + _typo_remarks(change, earlier),
        removals=removals,
    )


def _removals(change: Change) -> list[Removal]:
    known = scenarios.by_id(change.store) | {s.id: s for s in change.updated}
    removals = [
        Removal(
            scenario=known[id].name,
            keys=[node.key for node in nodes],
            whole=id in change.emptied,
            corrections=[each.description for each in change.lost_corrections(id)],
        )
        for id, nodes in change.losses.items()
    ]
    return sorted(removals, key=lambda removal: name_key(removal.scenario))


def _typo_remarks(change: Change, earlier: dict[str, Scenario]) -> list[str]:
    """Return a remark for each new scenario whose name is one slip away from another's."""
    names = {key: s.name for key, s in earlier.items() if s.id not in change.emptied}
    remarks = []
    for scenario in change.created:
        key = name_key(scenario.name)
        near = process.extract(key, list(names), scorer=OSA.distance, score_cutoff=1)
        remarks += [
            f"{scenario.name!r} and {names[other]!r} differ by one letter. If they are one "
            f"scenario: kb rename {shlex.join([scenario.name, names[other]])} --merge"
            for other, _, _ in near
            if _NUMBERING.sub("", key) != _NUMBERING.sub("", other)  # as in "line 1", "line 2"
        ]
        names[key] = scenario.name
    return remarks
