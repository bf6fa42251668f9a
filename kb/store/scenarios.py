"""The stored scenarios."""

from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches

from kb.errors import NotFoundError
from kb.sequences import content_id, name_key
from kb.store.store import Store


@dataclass(frozen=True)
class Scenario:
    id: str  # outlasts renaming
    name: str
    stale: bool
    revision: str  # changes with its sequences and corrections

    def revised(self, *change: object) -> "Scenario":
        return replace(self, stale=True, revision=content_id(self.revision, *change))


def by_id(store: Store) -> dict[str, Scenario]:
    """In the order of their names."""

    def load() -> dict[str, Scenario]:
        rows = sorted(store.rows("scenarios"), key=lambda row: name_key(row["name"]))
        return {row["id"]: Scenario(**row) for row in rows}

    return store.remembered("scenarios by id", load)


def by_name(store: Store) -> dict[str, Scenario]:
    """Keyed by `name_key`."""
    return store.remembered(
        "scenarios by name", lambda: {name_key(s.name): s for s in by_id(store).values()}
    )


def named(store: Store, name: str) -> Scenario:
    known, key = by_name(store), name_key(name)
    if key in known:
        return known[key]
    containing = [other for other in known if key and key in other]
    close = list(dict.fromkeys(containing + get_close_matches(key, known)))
    nearest = [known[other].name for other in close[:3]]
    hint = f"Did you mean {' or '.join(map(repr, nearest))}?" if nearest else "See `kb scenarios`."
    raise NotFoundError(f"There is no scenario {name!r}. {hint}", nearest)


def create(store: Store, names: list[str]) -> list[Scenario]:
    taken = set(by_id(store))
    created = []
    for name in names:
        id = content_id(name_key(name))
        while id in taken:  # by a scenario that was renamed
            id = content_id(id)
        created.append(Scenario(id, name, stale=True, revision=""))
    store.change_each("create_scenarios", [{"id": s.id, "name": s.name} for s in created])
    return created


def update(store: Store, scenarios: list[Scenario]) -> None:
    store.change_each("update_scenarios", [asdict(scenario) for scenario in scenarios])


def delete(store: Store, scenario: Scenario) -> None:
    """With everything that belongs to it."""

    def ids(query: str) -> list[str]:
        return [row["id"] for row in store.rows(query, scenario=scenario.id)]

    sequences = ids("sequences")
    store.change_each("delete_steps", sequences)
    store.change_each("delete_sequences", sequences)
    store.change_each("delete_participants", sorted(set(ids("participants"))))
    store.change_each("delete_events", ids("events"))
    store.change_each("delete_corrections", ids("corrections"))
    store.change_each("delete_models", [scenario.id])
    store.change_each("delete_scenarios", [scenario.id])


def totals(store: Store, query: str) -> dict[str, int]:
    """Of sequences or of events, by scenario id."""
    return store.remembered(query, lambda: {row["id"]: row["total"] for row in store.rows(query)})
