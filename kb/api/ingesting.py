"""Adding what people wrote."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace as updated
from os import PathLike
from typing import Unpack

from kb.api.base import Base
from kb.errors import InputError, NoStoreError
from kb.loaders import Loaded, ReadOptions, load
from kb.loaders.loaded import LoadedFile
from kb.results.ingestion import FilePreview, Ingested, IngestPreview, SequencePreview
from kb.sequences import Sequence, content_id, name_key
from kb.store import scenarios, sequences
from kb.store.scenarios import Scenario
from kb.store.sequences import Held
from kb.store.store import Store

_SEQUENCES_PREVIEWED = 3


class Ingesting(Base):
    def ingest(
        self,
        *paths: str | PathLike[str],
        scenario: str | None = None,
        replace: bool = False,
        **options: Unpack[ReadOptions],
    ) -> Ingested:
        """Add the sequences in files, folders and standard input ("-"), all of them or none.

        `scenario` overrides the names in the files. `replace` also removes the sequences that
        these files held before and no longer do.
        """
        if replace and "-" in paths:
            raise InputError("--replace needs files: standard input has no earlier content.")
        return self._ingest(load(paths, scenario, options), replace)

    def preview(
        self,
        *paths: str | PathLike[str],
        scenario: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> IngestPreview:
        """Say how `ingest` would understand files, without opening the store."""
        loaded = load(paths, scenario, options)
        if not loaded.sequences:
            raise InputError(loaded.why_empty())
        return IngestPreview(
            sequences=len(loaded.sequences),
            skipped=loaded.empty,
            files=[_file_preview(file) for file in loaded.files],
            skipped_files=loaded.skipped_files,
            notes=loaded.notes,
        )

    def add(self, scenario: str, steps: Iterable[Iterable[str]] | dict[str, list[str]]) -> Ingested:
        """Add sequences from memory: lists of steps, or such lists by key."""
        return self._ingest(Loaded.from_steps(scenario, steps), replace=False)

    def _ingest(self, loaded: Loaded, replace: bool) -> Ingested:
        try:
            return self._store.write(
                lambda: _store_loaded(self._store, loaded, replace), create=bool(loaded.sequences)
            )
        except NoStoreError:
            raise InputError(loaded.why_empty()) from None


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


def _store_loaded(store: Store, loaded: Loaded, replace: bool) -> Ingested:
    targets = _scenarios_for(store, loaded.sequences)
    ids = sorted({scenario.id for scenario in targets.values()})
    stored = {held.id: held for held in sequences.held(store, ids, loaded.sources)}
    if not loaded.sequences and not stored:  # a file that was emptied is news
        raise InputError(loaded.why_empty())

    incoming: dict[str, tuple[Held, int, Sequence]] = {}
    for sequence, place in _with_places(loaded.sequences):
        scenario = targets[sequence.scenario].id
        id = content_id(scenario, sequence.key, sequence.steps)
        held = incoming.setdefault(id, (Held(scenario, id, sequence.key, []), place, sequence))[0]
        held.sources[:] = sorted({*held.sources, sequence.source})
    new = [entry for id, entry in incoming.items() if id not in stored]

    dropped = _dropped(stored.values(), loaded, targets, incoming)
    resourced, orphans = [], []
    for id, held in stored.items():
        gained = incoming[id][0].sources if id in incoming else []
        sources = [s for s in dict.fromkeys(held.sources + gained) if s not in dropped[id]]
        if not sources:
            orphans.append(held)
        elif sources != held.sources:
            resourced.append(updated(held, sources=sources))
    removed = orphans if replace else []

    sequences.create(store, new)
    sequences.update_sources(store, resourced)
    sequences.delete(store, [held.id for held in removed])
    _revise(store, [held for held, _, _ in new], removed)
    return Ingested(
        added=len(new),
        already_present=len(loaded.sequences) - len(new),
        skipped=loaded.empty,
        missing=len(orphans) - len(removed),
        removed=len(removed),
        scenarios=sorted({scenario.name for scenario in targets.values()}, key=name_key),
        skipped_files=loaded.skipped_files,
        notes=loaded.notes,
    )


def _scenarios_for(store: Store, incoming: list[Sequence]) -> dict[str, Scenario]:
    """By each spelling of a name. Those that are new are created."""
    known = scenarios.by_name(store)
    keys = {name: name_key(name) for name in sorted({sequence.scenario for sequence in incoming})}
    new = {key: name for name, key in keys.items() if key not in known}
    known |= dict(zip(new, scenarios.create(store, list(new.values())), strict=True))
    return {name: known[key] for name, key in keys.items()}


def _with_places(incoming: list[Sequence]) -> Iterable[tuple[Sequence, int]]:
    places = Counter[str]()
    for sequence in incoming:
        places[sequence.source] += 1
        yield sequence, places[sequence.source]


def _dropped(
    stored: Iterable[Held],
    loaded: Loaded,
    targets: dict[str, Scenario],
    incoming: dict[str, tuple[Held, int, Sequence]],
) -> dict[str, set[str]]:
    """By sequence id, the sources just read that held the sequence and no longer do.

    A source still holds a sequence that was stored under another name, by --scenario or rename.
    """
    contents = defaultdict(list)
    for sequence in loaded.sequences:
        contents[sequence.source, sequence.key].append(sequence.steps)
    named = {(sequence.source, targets[sequence.scenario].id) for sequence in loaded.sequences}
    read = set(loaded.sources)
    dropped = defaultdict(set)
    for held in stored:
        for source in read.intersection(held.sources):
            if (source, held.scenario) in named:
                holds = held.id in incoming and source in incoming[held.id][0].sources
            else:
                same_key = contents[source, held.key]
                holds = any(content_id(held.scenario, held.key, s) == held.id for s in same_key)
            if not holds:
                dropped[held.id].add(source)
    return dropped


def _revise(store: Store, added: list[Held], removed: list[Held]) -> None:
    """Mark the scenarios that changed as stale, and delete those left empty."""
    changes = defaultdict(list)
    for held in added + removed:
        changes[held.scenario].append(held.id)
    known = scenarios.by_id(store)
    scenarios.update(store, [known[id].revised(sorted(ids)) for id, ids in changes.items()])
    for id in {held.scenario for held in removed}:
        if not store.rows("sequences", scenario=id):
            scenarios.delete(store, known[id])
