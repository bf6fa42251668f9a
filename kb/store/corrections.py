"""The stored corrections. They are the user's data, like sequences."""

import json
from dataclasses import asdict, replace
from typing import Any

from kb.induction.corrections import Correction
from kb.store.store import Store


def by_number(store: Store, scenario_id: str) -> dict[int, Correction]:
    """Return a scenario's corrections by their numbers."""
    rows = store.rows("corrections", scenario=scenario_id)
    return {row["number"]: Correction(**json.loads(row["data"])) for row in rows}


def for_induction(store: Store, scenario_id: str) -> list[Correction]:
    """Return a scenario's corrections in order, but for dismissals, which change no graph."""
    return [each for each in by_number(store, scenario_id).values() if each.kind != "dismiss"]


def save(store: Store, scenario_id: str, number: int, correction: Correction) -> None:
    """Store a correction, in place of any that has its number."""
    delete(store, scenario_id, number)
    data = json.dumps(asdict(correction))
    row = {"scenario": scenario_id, "id": _id(scenario_id, number), "number": number, "data": data}
    store.change_each("create_corrections", [row])


def adopt(store: Store, scenario_id: str, correction: Correction) -> None:
    """Store a correction from another scenario as the last, or join it to the same one here.

    Files that change scenario one at a time each bring their own steps of it.
    """
    stored = by_number(store, scenario_id)
    for number, same in stored.items():
        if (same.kind, same.description) == (correction.kind, correction.description):
            joined: dict[str, Any] = {
                name: list(dict.fromkeys(getattr(same, name) + getattr(correction, name)))
                for name in ("first", "second", "wordings", "stayed")
            }
            save(store, scenario_id, number, replace(same, **joined))
            return
    save(store, scenario_id, max(stored, default=0) + 1, correction)


def delete(store: Store, scenario_id: str, number: int) -> None:
    """Delete the correction with this number, if there is one."""
    store.change_each("delete_corrections", [_id(scenario_id, number)])


def _id(scenario_id: str, number: int) -> str:
    return f"{scenario_id}#{number}"
