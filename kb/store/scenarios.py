"""The stored scenarios."""

import json
from collections.abc import Container, Iterable
from dataclasses import asdict
from functools import cache

from kb.errors import NotFoundError
from kb.graph import Scenario
from kb.sequences import content_id, name_key, nearest_names
from kb.settings import Settings
from kb.store.driver import Row
from kb.store.store import Store


def by_id(store: Store) -> dict[str, Scenario]:
    """Return the scenarios by their ids, in the order of their names."""
    return store.remembered_in_writes_too(
        "scenarios by id", lambda: _from_rows(store, store.rows("scenarios"))
    )


def with_ids(store: Store, ids: list[str]) -> dict[str, Scenario]:
    """Return those scenarios of `by_id` that have these ids, without reading the others."""
    return _from_rows(store, store.rows("scenarios_by_id", scenarios=ids)) if ids else {}


def stale_ids(store: Store, or_fresh: bool) -> list[str]:
    """Return the ids of the stale scenarios, or of all, in the order of their names."""
    rows = store.rows("scenarios_to_induce", every=or_fresh)
    return [row["id"] for row in sorted(rows, key=lambda row: name_key(row["name"]))]


def by_name(store: Store) -> dict[str, Scenario]:
    """Return the scenarios by the `name_key` of their names."""
    return store.remembered(
        "scenarios by name", lambda: {name_key(s.name): s for s in by_id(store).values()}
    )


def named(store: Store, name: str) -> Scenario:
    """Return the scenario with this name, or raise an error that offers the nearest names."""
    known, key = by_name(store), name_key(name)
    if key in known:
        return known[key]
    nearest = [known[other].name for other in nearest_names(key, known)]
    hint = f"Did you mean {' or '.join(map(repr, nearest))}? " if nearest else ""
    search = "`kb scenarios QUERY` searches by meaning."
    raise NotFoundError(f"There is no scenario {name!r}. {hint}{search}", nearest)


def name_id(name: str) -> str:
    """Return the id that a new scenario of this name gets, unless it is taken."""
    return content_id(name_key(name))


def new(name: str, taken: Container[str]) -> Scenario:
    """Return a scenario that is not stored yet, with an id that is not among `taken`."""
    id = name_id(name)
    while id in taken:  # by a scenario that was renamed
        id = content_id(id)
    return Scenario(id, name, stale=True, revision="")


def create(store: Store, scenarios: list[Scenario]) -> None:
    """Add scenarios that have no sequences yet."""
    store.change_each("create_scenarios", [{"id": s.id, "name": s.name} for s in scenarios])


def update(store: Store, scenarios: list[Scenario]) -> None:
    """Store the fields of scenarios that exist."""
    rows = [
        vars(scenario)
        | {
            "settings": json.dumps(asdict(scenario.settings)) if scenario.settings else "",
            "former_names": " ".join(scenario.former_names),
        }
        for scenario in scenarios
    ]
    store.change_each("update_scenarios", rows)


def delete(store: Store, *scenarios: Scenario) -> None:
    """Delete scenarios with everything that belongs to them."""
    gone = [scenario.id for scenario in scenarios]

    def ids(query: str) -> list[str]:
        return [row["id"] for id in gone for row in store.rows(query, scenario=id)]

    sequences = ids("sequences")
    store.change_each("delete_steps", sequences)
    store.change_each("delete_sequences", sequences)
    loose = store.rows("loose_participants")
    own = {row["id"] for row in loose for id in gone if row["id"] == content_id(id, row["label"])}
    store.change_each("delete_participants", sorted(own.union(ids("participants"))))
    store.change_each("delete_events", ids("Event.events"))
    store.change_each("delete_corrections", ids("corrections"))
    store.change_each("delete_models", gone)
    store.change_each("delete_scenarios", gone)


def of_event(store: Store, event_ids: Iterable[str]) -> Scenario | None:
    """Return the scenario of the first of these events that there is."""
    for id in event_ids:
        for row in store.rows("scenario_of_event", event=id):
            return by_id(store).get(row["id"])
    return None


def sequence_counts(store: Store) -> dict[str, int]:
    """Return how many sequences each scenario has, by its id."""
    return _totals(store, "count_sequences")


def origin_counts(store: Store) -> dict[str, dict[str, int]]:
    """Return how many sequences of each origin a scenario has, by its id, if it has any."""
    counts: dict[str, dict[str, int]] = {}
    for row in store.rows("count_origins"):
        counts.setdefault(row["id"], {})[row["origin"]] = row["total"]
    return counts


def event_counts(store: Store) -> dict[str, int]:
    """Return how many events each scenario has, by its id."""
    return _totals(store, "count_events")


def _totals(store: Store, query: str) -> dict[str, int]:
    return store.remembered(query, lambda: {row["id"]: row["total"] for row in store.rows(query)})


def _from_rows(store: Store, rows: list[Row]) -> dict[str, Scenario]:
    rows.sort(key=lambda row: name_key(row["name"]))
    settings = {}
    if any(row["settings"] is None for row in rows):  # format 1 has them in the index alone
        settings = {row["id"]: row["settings"] for row in store.rows("model_settings")}
    return {row["id"]: _from_row(row, settings) for row in rows}


def _from_row(row: Row, settings_by_id: dict[str, str]) -> Scenario:
    settings = row["settings"] or settings_by_id.get(row["id"])
    return Scenario(
        id=row["id"],
        name=row["name"],
        stale=row["stale"],
        revision=row["revision"],
        settings=_parsed_settings(settings) if settings else None,
        digest=row["digest"] or "",
        former_names=tuple((row["former_names"] or "").split()),
        model_written=row["model_written"] or 0.0,
    )


@cache
def _parsed_settings(text: str) -> Settings:
    return Settings(**json.loads(text))
