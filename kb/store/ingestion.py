"""What reading some files changes in a store: new votes, moved files, renames and removals."""

import os
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace as updated
from itertools import islice

from kb.graph import Scenario
from kb.sequences import (
    Labels,
    Sequence,
    derived_key,
    is_derived_key,
    is_upload,
    name_key,
    sequence_of,
    steps_id,
)
from kb.store import scenarios, sequences
from kb.store.changes import (
    NEARLY_THE_SAME,
    Change,
    Incoming,
    find_heirs,
    likeness,
    with_former_name,
)
from kb.store.sequences import SequenceNode, Steps
from kb.store.store import Store

_SEQUENCES_TO_TELL_A_RENAME = 50


class Ingestion:
    """An ingestion plans how to store sequences. It only reads; `change.apply` carries it out.

    `files` are the sources that were read whole. With `replace`, what they no longer hold goes.
    """

    def __init__(
        self, store: Store, incoming: list[Sequence], files: list[str], replace: bool
    ) -> None:
        self.change = Change(store)
        self.notes: list[str] = []
        self._store, self._replace = store, replace
        self._known = dict(scenarios.by_id(store))
        self._by_name = dict(scenarios.by_name(store))
        self._files = set(files)
        self._read: dict[str, list[Sequence]] = {file: [] for file in files}
        for sequence in incoming:
            self._read.setdefault(sequence.source, []).append(sequence)
        self._name_keys = {name: name_key(name) for name in sorted({s.scenario for s in incoming})}

        stored = self._stored_nodes()
        self._nodes = self._after_moves(stored)
        self._held = _by_source(self._nodes.values())
        self.has_earlier_content = not self._files.isdisjoint(self._held)
        self._targets = self._find_targets()
        self.names = sorted({self._known[id].name for id in self._targets.values()}, key=name_key)
        self.missing = self._plan(stored, self._identified())

    def _stored_nodes(self) -> dict[str, SequenceNode]:
        """Return the stored sequences that the files may have held, under any path or name."""
        names = {scenarios.name_id(name) for name in self._name_keys}
        ids = {self._by_name[key].id for key in self._name_keys.values() if key in self._by_name}
        ids |= {s.id for s in self._known.values() if names.intersection(s.former_names)}
        sources = set(self._files)
        if self._replace and not self._by_name.keys() >= set(self._name_keys.values()):
            sources.update(filter(has_vanished, sequences.sources(self._store)))
        return {n.id: n for n in sequences.nodes(self._store, sorted(ids), sorted(sources))}

    def _after_moves(self, stored: dict[str, SequenceNode]) -> dict[str, SequenceNode]:
        if not stored:
            return stored
        read = {file: self._read[file] for file in self._files}
        held = _by_source(stored.values())
        moves = find_moves(held, read, self.change.steps)
        self.notes += [f"{old} has moved to {new}." for old, new in moves.items()]
        for old, new in _earlier_uploads(held, read, self.change.steps):
            moves[old] = new
            self.notes.append(
                f"{os.path.basename(new)} is taken for a new version of an earlier upload, "
                "so the sequences that both have count once."
            )
        if not moves:
            return stored
        # A moved file may have held other scenarios too.
        stored.update((n.id, n) for n in sequences.nodes(self._store, [], sorted(moves)))
        return {
            id: updated(node, sources=list(dict.fromkeys(moves.get(s, s) for s in node.sources)))
            for id, node in stored.items()
        }

    def _find_targets(self) -> dict[tuple[str, str], str]:
        """Return the scenario's id for each source and each name key in it."""
        spellings = {key: name for name, key in self._name_keys.items()}
        named = {(s.source, self._name_keys[s.scenario]) for r in self._read.values() for s in r}
        held = {file: {node.scenario for node in self._held.get(file, ())} for file in self._files}
        targets, renamed = {}, {}
        for source, key in sorted(named):
            if key in self._by_name and self._by_name[key].id in held.get(source, ()):
                continue
            for id in sorted(held.get(source, ())):
                if scenarios.name_id(key) in self._known[id].former_names:
                    targets[source, key] = renamed[key] = id
        for key, id in renamed.items():
            name = self._known[id].name
            self.notes.append(f"{spellings[key]!r} is stored as {name!r}, as it was renamed.")

        for source, key in sorted(named - targets.keys()):
            if key in self._by_name or key in renamed:
                targets[source, key] = (
                    self._by_name[key].id if key in self._by_name else renamed[key]
                )
        taken = set(targets.values())
        sources_of = defaultdict(list)
        for source, key in sorted(named - targets.keys()):
            sources_of[key].append(source)
        for key, sources in sources_of.items():
            unnamed = {id for source in sources for id in held.get(source, ())} - taken
            scenario = self._scenario_for(spellings[key], sources, unnamed)
            self._known[scenario.id] = scenario
            taken.add(scenario.id)
            targets.update(((source, key), scenario.id) for source in sources)
        return targets

    def _scenario_for(self, name: str, sources: list[str], unnamed: set[str]) -> Scenario:
        """Return the scenario that the files only gave a new name, or else a new one.

        `unnamed` are the ids of the scenarios that these sources held and no longer name.
        """
        for id in sorted(unnamed) if self._replace else ():
            if self._is_renamed(id, name, sources):
                self.notes.append(f"{self._known[id].name!r} is renamed to {name!r}.")
                self.change.updated.append(with_former_name(updated(self._known[id], name=name)))
                return self.change.updated[-1]
        self.change.created.append(scenarios.new(name, self._known))
        return self.change.created[-1]

    def _is_renamed(self, scenario_id: str, name: str, sources: list[str]) -> bool:
        """Say whether a scenario comes from these sources alone, and most of its steps live on."""
        nodes = {
            n.id: n for s in sources for n in self._held.get(s, ()) if n.scenario == scenario_id
        }
        own = [node for node in nodes.values() if self._files.issuperset(node.sources)]
        if len(own) < sequences.count(self._store, scenario_id):
            return False
        texts = self.change.texts(scenario_id)
        sample = [(node, texts.get(node.id, {})) for node in own[:_SEQUENCES_TO_TELL_A_RENAME]]
        named = [s for source in sources for s in self._read[source] if s.scenario == name]
        now = {
            str(n): (SequenceNode("", str(n), s.key, [], 0), s.steps) for n, s in enumerate(named)
        }
        heirs = find_heirs(sample, list(now.values()), now)
        kept = sum(texts[sequence_of(old)][old] == heir.text for old, heir in heirs.items())
        return 2 * kept > sum(len(steps) for _, steps in sample)

    def _identified(self) -> dict[str, Incoming]:
        """Return the sequences that were read, by id, each with the sources that hold it now."""
        found: dict[str, Incoming] = {}
        labels: dict[str, dict[str, Labels]] = defaultdict(dict)  # by id, then by source
        votes = VoteKeys(self._nodes.values())
        for source, read in self._read.items():
            for place, sequence in enumerate(read, 1):
                scenario = self._targets[source, self._name_keys[sequence.scenario]]
                key, steps = sequence.key, sequence.steps
                if not sequence.has_own_key and source in self._files:
                    key = votes.key_for(scenario, source, key, steps)
                id = steps_id(steps, scenario, key)
                if id not in found:
                    node = SequenceNode(scenario, id, key, [source], place, sequence.origin)
                    found[id] = node, steps
                elif source not in (sources := found[id][0].sources):
                    insort(sources, source)
                if sequence.labels:
                    labels[id].setdefault(source, sequence.labels)
        for id, by_source in labels.items():
            node, steps = found[id]
            found[id] = _labelled_by(node, *min(by_source.items())), steps
        return found

    def _plan(self, stored: dict[str, SequenceNode], incoming: dict[str, Incoming]) -> int:
        """Fill in the change, and return how many sequences are in no source but are kept."""
        change, orphans = self.change, []
        change.added = [entry for id, entry in incoming.items() if id not in stored]
        elsewhere = set() if self._replace else self._under_other_names()
        for id, node in self._nodes.items():
            now = incoming[id][0].sources if id in incoming else []
            gone = {s for s in node.sources if s in self._files}.difference(now)
            kept = [s for s in node.sources if s not in gone or (id, s) in elsewhere]
            if not (sources := list(dict.fromkeys(kept + now))):
                orphans.append(node)
                sources = node.sources
            new = node if sources == node.sources else updated(node, sources=sources)
            if node.labels and (node.sources[0] in now or node.sources[0] not in sources):
                new = updated(new, labels=None)  # the source that gave them has spoken again
            if not new.labels and now and (labels := incoming[id][0].labels):
                new = _labelled_by(new, now[0], labels)
            if new != stored[id]:
                change.resourced.append(new)
            if new.labels != node.labels or (new.labels and new.sources[0] != node.sources[0]):
                change.relabelled.append(new)
        if not self._replace:
            return len(orphans)
        change.removed = orphans
        by_file = defaultdict(list)
        for entry in incoming.values():
            for source in entry[0].sources:
                by_file[source].append(entry)
        change.replacements = [(gone, by_file[file]) for file, gone in _by_source(orphans).items()]
        return 0

    def _under_other_names(self) -> set[tuple[str, str]]:
        """Return each sequence's id with each file that still holds it for another scenario."""
        named = {(source, id) for (source, _), id in self._targets.items()}
        pairs = set()
        for file in self._files:
            if nodes := [n for n in self._held.get(file, ()) if (file, n.scenario) not in named]:
                contents = {sequence.steps for sequence in self._read[file]}
                pairs |= {(node.id, file) for node in nodes if self.change.steps(node) in contents}
        return pairs


def _labelled_by(node: SequenceNode, source: str, labels: Labels) -> SequenceNode:
    """Return the sequence with these labels, and with their source as its first."""
    return updated(node, labels=labels, sources=list(dict.fromkeys([source, *node.sources])))


class VoteKeys:
    """This gives keys to sequences with no id of their own, so that each file's copy counts."""

    def __init__(self, stored: Iterable[SequenceNode]) -> None:
        self._taken: set[tuple[str, str]] = set()
        self._reusable: dict[tuple[str, str, str], list[SequenceNode]] = defaultdict(list)
        self._given: dict[tuple[str, str, str], str] = {}
        self._copies = Counter[tuple[str, str]]()
        for node in stored:
            self._taken.add((node.scenario, node.key))
            # A sequence is the vote of its first file. Any other file that has it gets its own.
            owner = next(filter(_is_file, node.sources), "")
            self._reusable[node.scenario, owner, node.key.rpartition("-")[0]].append(node)
        for nodes in self._reusable.values():
            nodes.sort(key=lambda node: (len(node.key), node.key), reverse=True)

    def key_for(self, scenario: str, file: str, key_in_file: str, steps: Steps) -> str:
        """Return the key under which this file's vote is stored already, or else a free one."""
        if (vote := (scenario, file, key_in_file)) not in self._given:
            self._given[vote] = self._next_key(
                scenario, file, key_in_file.rpartition("-")[0], steps
            )
        return self._given[vote]

    def _next_key(self, scenario: str, file: str, stem: str, steps: Steps) -> str:
        for owner in file, "":
            if nodes := self._reusable.get((scenario, owner, stem)):
                return nodes.pop().key
        while True:
            self._copies[scenario, stem] += 1
            key = derived_key(steps, self._copies[scenario, stem])
            if (scenario, key) not in self._taken:
                return key


def merge_change(store: Store, source: Scenario, target: Scenario) -> Change:
    """Return the change that moves a scenario's sequences and corrections into another."""
    change = Change(store, updated=[with_former_name(target, source)])
    change.removed = sequences.nodes(store, [source.id], [])
    held = {node.id: node for node in sequences.nodes(store, [target.id], [])}
    votes, moved = VoteKeys(held.values()), []
    for node in change.removed:
        key, steps = node.key, change.steps(node)
        if is_derived_key(key, steps) and _is_file(node.sources[0]):
            key = votes.key_for(target.id, node.sources[0], key, steps)
        new = updated(node, scenario=target.id, id=steps_id(steps, target.id, key), key=key)
        moved.append((new, steps))
        if new.id in held:
            sources = list(dict.fromkeys(held[new.id].sources + node.sources))
            change.resourced.append(updated(held[new.id], sources=sources))
        else:
            change.added.append((new, steps))
    change.replacements = [(change.removed, moved)]
    return change


def _by_source(nodes: Iterable[SequenceNode]) -> dict[str, list[SequenceNode]]:
    by_source = defaultdict(list)
    for node in nodes:
        for source in node.sources:
            by_source[source].append(node)
    return dict(by_source)


_ENOUGH_TO_TELL = 3  # so many different sequences are not the same in two files by chance
_MOST_EDITED = 200
_MOST_COMPARED = 50  # of the files that have one clue in common, in the order of their paths

Content = Counter[tuple[str | None, Steps]]  # each sequence's own key, if any, and its steps


def _is_file(source: str) -> bool:
    return os.path.isabs(source) or is_upload(source)


def _earlier_uploads(
    stored: dict[str, list[SequenceNode]],
    read: dict[str, list[Sequence]],
    steps_of: Callable[[SequenceNode], Steps],
) -> Iterator[tuple[str, str]]:
    """Yield the source of each earlier version of a new upload, with that upload's source.

    An upload has no path to tell it by. Two are versions of one file if they have one name, and
    most of the smaller one's sequences are in the other.
    """
    for new in sorted(filter(is_upload, read.keys() - stored.keys())):
        now, shares = _content_of(read[new]), {}
        for old in sorted(filter(is_upload, stored.keys() - read.keys())):
            if now and os.path.basename(old) == os.path.basename(new):
                was = Counter(_item(node, steps_of(node)) for node in stored[old])
                shares[old] = (was & now).total() / min(was.total(), now.total())
        if shares and shares[best := max(shares, key=shares.__getitem__)] > 0.5:
            yield best, new


def has_vanished(source: str) -> bool:
    """Say whether a source was a file that no longer exists."""
    return os.path.isabs(source) and not os.path.lexists(source)


def find_moves(
    stored: dict[str, list[SequenceNode]],
    read: dict[str, list[Sequence]],
    steps_of: Callable[[SequenceNode], Steps],
) -> dict[str, str]:
    """Return the new path of each moved file that is among those just read, by its old path.

    Both arguments hold sequences by source. A new file is a vanished one if they share at least
    half of their sequences, counting slightly edited ones too if the file's name is the same.
    A file without keys is also followed, if unchanged, from and to paths that others have or had.
    """
    vanished = sorted(filter(has_vanished, stored.keys() - read.keys()))
    moves: dict[str, str] = {}

    def follow_copies() -> None:
        """Take a vanished file whose sequences another holds too to have gone where that one is."""
        copies = defaultdict(list)
        for path in (path for path in vanished if path not in moves):
            copies[tuple(node.id for node in stored[path])].append(path)
        for paths in copies.values():
            nodes = stored[paths[0]]
            now = ({moves.get(source, source) for source in node.sources} for node in nodes)
            others = Counter(source for sources in now for source in sorted(sources & read.keys()))
            for source, shared in others.most_common(1):
                if 2 * shared >= len(nodes):
                    moves.update(dict.fromkeys(paths, source))

    follow_copies()
    left, entered = _overwritten(stored, read)
    new = {
        path: _content_of(sequences)
        for path, sequences in sorted(read.items())
        if (path not in stored and sequences) or path in entered
    }
    old = {
        path: Counter(_item(node, steps_of(node)) for node in stored[path])
        for path in (vanished + sorted(left) if new else ())
        if path not in moves
    }

    def pair(old_path: str, new_path: str) -> None:
        moves[old_path] = new_path
        del old[old_path], new[new_path]

    for signature in _name_and_content, _content, _steps_under_any_ids:
        waiting = defaultdict(list)
        for path, content in reversed(old.items()):
            waiting[signature(path, content)].append(path)
        for path, content in list(new.items()):
            if same := waiting[signature(path, content)]:
                pair(same.pop(), path)

    # A file that still exists and is not found whole elsewhere was only edited.
    holders: dict[Hashable, dict[str, None]] = defaultdict(dict)
    for path in (path for path in old if path not in left):
        for item in _clues(path, old[path]):
            holders[item][path] = None
    for path, content in [(path, new[path]) for path in new if path not in entered]:
        near = {p for item in _clues(path, content) for p in islice(holders[item], _MOST_COMPARED)}
        shares = {p: _shared(p, old[p], path, content) for p in sorted(near)}
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= 0.5:
            for item in _clues(best, old[best]):
                holders[item].pop(best, None)
            pair(best, path)
    follow_copies()
    return moves


def _overwritten(
    stored: dict[str, list[SequenceNode]], read: dict[str, list[Sequence]]
) -> tuple[set[str], set[str]]:
    """Return the known paths that a file without keys may have left, and those it may have taken.

    Such a file's keys come from its steps, so they show a change without the steps being loaded.
    """
    left, entered = set(), set()
    for path in stored.keys() & read.keys():
        if not any(sequence.has_own_key for sequence in read[path]):
            was, now = ({s.key.rpartition("-")[0] for s in side[path]} for side in (stored, read))
            left.update([path] if was - now else [])
            entered.update([path] if now - was else [])
    return left, entered


def _content_of(read: list[Sequence]) -> Content:
    return Counter((s.key if s.has_own_key else None, s.steps) for s in read)


def _item(node: SequenceNode, steps: Steps) -> tuple[str | None, Steps]:
    return None if is_derived_key(node.key, steps) else node.key, steps


def _name_and_content(path: str, content: Content) -> Hashable:
    return os.path.basename(path), _content(path, content)


def _content(path: str, content: Content) -> Hashable:
    return frozenset(content.items())


def _steps_under_any_ids(path: str, content: Content) -> Hashable:
    steps = Counter(steps for _, steps in content.elements())
    return frozenset(steps.items()) if len(steps) >= _ENOUGH_TO_TELL else path


def _clues(path: str, content: Content) -> list[Hashable]:
    """Return what a file must have in common with another for the two to be compared."""
    return [*content, *_told_once(content), os.path.basename(path)]


def _told_once(content: Content) -> set[Steps]:
    """Return the sequences that no other in the file repeats, as a log's cases do."""
    copies = Counter(steps for _, steps in content.elements())
    return {steps for steps, count in copies.items() if count == 1}


def _shared(old_path: str, old: Content, new_path: str, new: Content) -> float:
    """Return the share of sequences that two files have in common."""
    shared = (old & new).total()
    has_own_keys = all(key is not None for key, _ in old)
    if os.path.basename(old_path) == os.path.basename(new_path):
        lost, gained = (list(side.elements())[:_MOST_EDITED] for side in (old - new, new - old))
        shared += sum(
            any(key == k and likeness(steps, other) >= NEARLY_THE_SAME for k, other in gained)
            for key, steps in lost
        )
    # Ids make sharing no accident, so that a file may also have grown or shrunk a lot.
    sizes = old.total(), new.total()
    share = shared / (min(sizes) if has_own_keys and shared >= _ENOUGH_TO_TELL else max(sizes))
    under_any_ids = len(_told_once(old) & _told_once(new))
    return max(share, under_any_ids / max(sizes) * (under_any_ids >= _ENOUGH_TO_TELL))
