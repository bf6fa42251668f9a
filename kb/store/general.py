"""The general ranker, and the orders that users gave for it. Each is a `Model` node.

Their ids are no scenario's, and they have no digest, so nothing takes them for a scenario's model.
"""

import json
import zlib
from collections.abc import Iterable

from kb.induction.prior import GeneralRanker, PartialOrder
from kb.store.schema import GENERAL_RANKER, GIVEN_ORDERS
from kb.store.store import Store


def ranker(store: Store) -> GeneralRanker | None:
    def load() -> GeneralRanker | None:
        rows = store.rows("model", scenario=GENERAL_RANKER)
        return GeneralRanker.from_bytes(rows[0]["data"]) if rows else None

    return store.remembered(GENERAL_RANKER, load)


def given_orders(store: Store) -> set[PartialOrder]:
    return {
        PartialOrder(scenario, tuple(steps), tuple(map(tuple, edges)))
        for row in store.rows("model", scenario=GIVEN_ORDERS)
        for scenario, steps, edges in json.loads(zlib.decompress(row["data"]))
    }


def save_ranker(store: Store, trained: GeneralRanker) -> None:
    _replace(store, GENERAL_RANKER, trained.to_bytes())


def add_orders(store: Store, orders: Iterable[PartialOrder]) -> None:
    held = given_orders(store)
    if (merged := held.union(orders)) != held:
        rows = [(order.scenario, order.steps, order.edges) for order in sorted(merged)]
        _replace(store, GIVEN_ORDERS, zlib.compress(json.dumps(rows).encode()))


def delete(store: Store) -> bool:
    """Remove the ranker and the given orders. Says whether there was a ranker."""
    had_ranker = bool(store.rows("model_summary", scenario=GENERAL_RANKER))
    store.change_each("delete_models", [GENERAL_RANKER, GIVEN_ORDERS])
    return had_ranker


def _replace(store: Store, id: str, data: bytes) -> None:
    store.change_each("delete_models", [id])
    store.change("create_general_model", id=id, data=data)
