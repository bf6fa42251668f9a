"""Recognising a file that was read before under another path."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from kb.sequences import Sequence, is_derived_key
from kb.store.sequences import SequenceNode, Steps
from kb.store.succession import NEARLY_THE_SAME, likeness

_ENOUGH_TO_TELL = 3  # so many different sequences are not the same in two files by chance
_MOST_EDITED = 200

Content = Counter[tuple[str | None, Steps]]  # each sequence's own key, if any, and its steps


def has_vanished(source: str) -> bool:
    return os.path.isabs(source) and not os.path.lexists(source)


def find_moves(
    stored: dict[str, list[SequenceNode]],
    read: dict[str, list[Sequence]],
    steps_of: Callable[[SequenceNode], Steps],
) -> dict[str, str]:
    """Return the new path of each vanished file that is among those just read, by its old path.

    Both arguments hold sequences by source. A new file is a vanished one if they share at least
    half of their sequences, counting slightly edited ones too if the file's name is the same.
    """
    vanished = sorted(filter(has_vanished, stored.keys() - read.keys()))
    moves: dict[str, str] = {}

    def follow_copies() -> None:
        """A vanished file whose sequences another holds too has gone where that one is."""
        for path in (path for path in vanished if path not in moves):
            now = ({moves.get(source, source) for source in node.sources} for node in stored[path])
            others = Counter(source for sources in now for source in sorted(sources & read.keys()))
            for source, shared in others.most_common(1):
                if 2 * shared >= len(stored[path]):
                    moves[path] = source

    follow_copies()
    new = {
        path: Counter((s.key if s.has_own_key else None, s.steps) for s in sequences)
        for path, sequences in sorted(read.items())
        if path not in stored and sequences
    }
    old = {
        path: Counter(_item(node, steps_of(node)) for node in stored[path])
        for path in (vanished if new else ())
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

    holders: dict[Hashable, set[str]] = defaultdict(set)
    for path, content in old.items():
        for item in (*content, os.path.basename(path)):
            holders[item].add(path)
    for path, content in list(new.items()):
        near = set().union(*(holders[item] for item in (*content, os.path.basename(path))))
        shares = {p: _shared(p, old[p], path, content) for p in sorted(near & old.keys())}
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= 0.5:
            pair(best, path)
    follow_copies()
    return moves


def _item(node: SequenceNode, steps: Steps) -> tuple[str | None, Steps]:
    return None if is_derived_key(node.key, steps) else node.key, steps


def _name_and_content(path: str, content: Content) -> Hashable:
    return os.path.basename(path), _content(path, content)


def _content(path: str, content: Content) -> Hashable:
    return frozenset(content.items())


def _steps_under_any_ids(path: str, content: Content) -> Hashable:
    steps = Counter(steps for _, steps in content.elements())
    return frozenset(steps.items()) if len(steps) >= _ENOUGH_TO_TELL else path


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
    return shared / (min(sizes) if has_own_keys and shared >= _ENOUGH_TO_TELL else max(sizes))
