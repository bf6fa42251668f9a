"""Adding what people wrote, and removing and renaming it."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace as updated
from os import PathLike

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kb.english.wording import check_text
from kb.errors import InputError, NoStoreError, NotFoundError
from kb.graph import Scenario
from kb.limits import MAX_NAME_CHARACTERS
from kb.loaders import Loaded, load
from kb.loaders.loaded import LoadedFile
from kb.loaders.source import ReadOptions, Upload
from kb.results.reports import (
    FilePreview,
    Ingested,
    IngestPreview,
    Removal,
    Removed,
    Renamed,
    SequencePreview,
)
from kb.sequences import LIBRARY, Sequence, name_key, origin_kind
from kb.store import expansions, scenarios, sequences
from kb.store.changes import Change, with_former_name
from kb.store.ingestion import Ingestion, merge_change
from kb.store.store import Store

_SEQUENCES_PREVIEWED = 3
_ORIGINS_OFFERED = 8
_NUMBERING = re.compile(r"\d+|\b\w\b")


Paths = Collection[str | PathLike[str] | Upload]


def ingest(
    store: Store, paths: Paths, scenario: str | None, replace: bool, yes: bool, options: ReadOptions
) -> Ingested:
    """Read files and store their sequences, all of them or none."""
    _check_replacing(paths, replace)
    return _ingest(store, load(paths, scenario, options), replace, yes)


def preview(
    store: Store, paths: Paths, scenario: str | None, replace: bool, options: ReadOptions
) -> IngestPreview:
    """Say how `ingest` would understand files. Only `replace` opens the store, to read it."""
    _check_replacing(paths, replace)
    loaded = load(paths, scenario, options)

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


def ingest_library(store: Store, names: Iterable[str]) -> Ingested:
    """Add the shipped scripts with these names, or all, in place of an earlier release's."""
    from kb.library.sequences import named, sequences_of, source_of

    read = {source_of(script): sequences_of(script) for script in named(names)}
    files = [LoadedFile(source, source, LIBRARY, [], found) for source, found in read.items()]
    loaded = Loaded(sequences=[each for found in read.values() for each in found], files=files)
    return _ingest(store, loaded, replace=True, yes=False)


def add(
    store: Store, scenario: str, steps: Iterable[Iterable[str]] | dict[str, list[str]]
) -> Ingested:
    """Add sequences from memory: lists of steps, or such lists by key."""
    return _ingest(store, Loaded.from_steps(scenario, steps), replace=False, yes=False)


def add_sequences(store: Store, given: Iterable[Sequence]) -> Ingested:
    """Add sequences that a job made, each with its own key and its origin, all of them or none.

    One whose scenario, key and steps are stored is `already_present`, so a retry adds nothing.
    """
    return _ingest(store, Loaded.from_sequences(given), replace=False, yes=False)


def _ingest(store: Store, loaded: Loaded, replace: bool, yes: bool) -> Ingested:
    try:
        return store.write(
            lambda: _store_loaded(store, loaded, replace, yes),
            create=bool(loaded.sequences),
        )
    except NoStoreError:
        raise InputError(loaded.why_empty()) from None


def _check_replacing(paths: Paths, replace: bool) -> None:
    if replace and "-" in paths:
        raise InputError("--replace needs files: standard input has no earlier content.")


def _file_preview(file: LoadedFile) -> FilePreview:
    return FilePreview(
        path=file.name,
        format=file.format,
        understood=file.understood,
        columns=list(file.columns),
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
    lengths = {len(name_key(s.name)) + slip for s in change.created for slip in (-1, 0, 1)}
    by_shortening: dict[str, list[tuple[int, str]]] = defaultdict(list)

    def file_name(place: int, key: str) -> None:
        for short in _shortenings(key):
            by_shortening[short].append((place, key))

    for place, key in enumerate(names):
        if len(key) in lengths:
            file_name(place, key)
    remarks = []
    for scenario in change.created:
        key = name_key(scenario.name)
        alike = sorted({each for short in _shortenings(key) for each in by_shortening[short]})
        others = [other for _, other in alike]
        near = process.extract(key, others, scorer=OSA.distance, score_cutoff=1)
        remarks += [
            f"{scenario.name!r} and {names[other]!r} differ by one letter. If they are one "
            f"scenario: kb rename {shlex.join([scenario.name, names[other]])} --merge"
            for other, _, _ in near
            if _NUMBERING.sub("", key) != _NUMBERING.sub("", other)  # as in "line 1", "line 2"
        ]
        file_name(len(names), key)
        names[key] = scenario.name
    return remarks


def _shortenings(name: str) -> set[str]:
    """Return a name, whole and without each letter in turn. Names one slip apart share one."""
    return {name[:at] + name[at + 1 :] for at in range(len(name) + 1)}


def remove(
    store: Store, scenario: str | None, keys: list[str] | None = None, origin: str | None = None
) -> Removed:
    """Remove a scenario, or only the sequences with these keys or ids, or with this origin.

    An origin needs no scenario. A scenario that is left with no sequence is deleted.
    """
    if scenario is None and (origin is None or keys is not None):
        raise InputError("Name a scenario, or only an origin with --origin.")

    def work() -> Removed:
        named = [] if scenario is None else [scenarios.named(store, scenario)]
        found = named if origin is None else _with_origin(store, origin, named)
        nodes = sequences.nodes(store, [each.id for each in found], [])
        chosen = [node for node in nodes if origin is None or _is_from(node.origin, origin)]
        if keys is not None:
            for key in set(keys) - {name for node in chosen for name in (node.key, node.id)}:
                raise NotFoundError(f"The scenario {found[0].name!r} has no sequence {key!r}.")
            chosen = [node for node in chosen if node.key in keys or node.id in keys]
        left = Counter(node.scenario for node in nodes) - Counter(n.scenario for n in chosen)
        Change(store, removed=[node for node in chosen if left[node.scenario]]).apply()
        scenarios.delete(store, *(each for each in found if not left[each.id]))
        return Removed(
            scenario=named[0].name if named else "",
            sequences=len(chosen),
            remaining=left.total(),
            scenarios=[each.name for each in found],
        )

    return store.write(work)


def _is_from(origin: str, wanted: str) -> bool:
    """Say whether an origin is the one wanted. "model" and "link" stand for all of their kind."""
    return bool(origin) and wanted in (origin, origin_kind(origin))


def _with_origin(store: Store, origin: str, named: list[Scenario]) -> list[Scenario]:
    """Return the named scenarios, or else any, that have sequences of this origin."""
    counts, among = scenarios.origin_counts(store), named or scenarios.by_id(store).values()
    if found := [s for s in among if any(_is_from(o, origin) for o in counts.get(s.id, ()))]:
        return found
    present = sorted({each for s in among for each in counts.get(s.id, ())})[:_ORIGINS_OFFERED]
    where = f"The scenario {named[0].name!r}" if named else "The store"
    hint = f" It has {', '.join(map(repr, present))}." if present else ""
    raise NotFoundError(f"{where} has no sequence with the origin {origin!r}.{hint}", present)


def rename(store: Store, scenario: str, name: str, merge: bool = False) -> Renamed:
    """Give a scenario another name, or with `merge` join it to the one that has that name."""
    check_text(name, "The new name", MAX_NAME_CHARACTERS)

    def work() -> Renamed:
        found = scenarios.named(store, scenario)
        other = scenarios.by_name(store).get(name_key(name), found)
        if other == found:
            scenarios.update(store, [with_former_name(updated(found, name=name.strip()), found)])
            expansions.update(store)
            return Renamed(old=found.name, new=name.strip())
        if not merge:
            raise InputError(f"There is already a scenario {name!r}. To join it, add --merge.")
        merge_change(store, found, other).apply()
        return Renamed(old=found.name, new=other.name, merged=True)

    return store.write(work)
