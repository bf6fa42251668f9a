"""Removing and renaming."""

from dataclasses import replace as updated

from kb.api.base import Base
from kb.errors import InputError, NotFoundError
from kb.limits import MAX_NAME_CHARACTERS
from kb.results.contents import Removed, Renamed
from kb.sequences import name_key
from kb.store import scenarios, sequences
from kb.text.wording import check_text


class Tidying(Base):
    def remove(self, scenario: str, keys: list[str] | None = None) -> Removed:
        """Remove a scenario, or only its sequences with these keys or ids."""
        store = self._store

        def work() -> Removed:
            found = scenarios.named(store, scenario)
            rows = store.rows("sequences", scenario=found.id)
            known = {name for row in rows for name in (row["key"], row["id"])}
            for key in set(keys or ()) - known:
                raise NotFoundError(f"The scenario {found.name!r} has no sequence {key!r}.")
            ids = [r["id"] for r in rows if keys is None or r["key"] in keys or r["id"] in keys]
            if len(ids) == len(rows):
                scenarios.delete(store, found)
            elif ids:
                sequences.delete(store, ids)
                scenarios.update(store, [found.revised(sorted(ids))])
            return Removed(scenario=found.name, sequences=len(ids), remaining=len(rows) - len(ids))

        return store.write(work)

    def rename(self, scenario: str, name: str) -> Renamed:
        """Give a scenario another name. Its graph and all ids stay."""
        check_text(name, "The new name", MAX_NAME_CHARACTERS)
        store = self._store

        def work() -> Renamed:
            found = scenarios.named(store, scenario)
            if scenarios.by_name(store).get(name_key(name), found) != found:
                raise InputError(f"There is already a scenario {name!r}.")
            scenarios.update(store, [updated(found, name=name.strip())])
            return Renamed(old=found.name, new=name.strip())

        return store.write(work)
