"""Removing and renaming."""

from dataclasses import replace as updated

from kb.api.base import Base
from kb.errors import InputError, NotFoundError
from kb.limits import MAX_NAME_CHARACTERS
from kb.results.contents import Removed, Renamed
from kb.sequences import name_key
from kb.store import scenarios, sequences
from kb.store.changes import Change, with_former_name
from kb.store.ingestion import merging
from kb.text.wording import check_text


class Tidying(Base):
    def remove(self, scenario: str, keys: list[str] | None = None) -> Removed:
        """Remove a scenario, or only its sequences with these keys or ids."""
        store = self._store

        def work() -> Removed:
            found = scenarios.named(store, scenario)
            nodes = sequences.nodes(store, [found.id], [])
            known = {name for node in nodes for name in (node.key, node.id)}
            for key in set(keys or ()) - known:
                raise NotFoundError(f"The scenario {found.name!r} has no sequence {key!r}.")
            chosen = [node for node in nodes if keys is None or node.key in keys or node.id in keys]
            if remaining := len(nodes) - len(chosen):
                Change(store, removed=chosen).apply()
            else:
                scenarios.delete(store, found)
            return Removed(scenario=found.name, sequences=len(chosen), remaining=remaining)

        return store.write(work)

    def rename(self, scenario: str, name: str, merge: bool = False) -> Renamed:
        """Give a scenario another name. Its graph and all ids stay.

        With `merge`, a scenario that has this name already gets its sequences and corrections.
        """
        check_text(name, "The new name", MAX_NAME_CHARACTERS)
        store = self._store

        def work() -> Renamed:
            found = scenarios.named(store, scenario)
            other = scenarios.by_name(store).get(name_key(name), found)
            if other == found:
                scenarios.update(
                    store, [with_former_name(updated(found, name=name.strip()), found)]
                )
                return Renamed(old=found.name, new=name.strip())
            if not merge:
                raise InputError(f"There is already a scenario {name!r}. To join it, add --merge.")
            merging(store, found, other).apply()
            return Renamed(old=found.name, new=other.name, merged=True)

        return store.write(work)
