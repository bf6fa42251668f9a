"""The general ranker, and the orders that users gave for it. Each is a `Model` node.

Their ids are no scenario's, and they have no digest, so nothing takes them for a scenario's model.
"""

import json
import zlib
from collections.abc import Callable, Iterable

from kb.embedding.files import encoder_version
from kb.induction.prior import GeneralRanker, PartialOrder, training_sample
from kb.settings import DEFAULT_ENCODER
from kb.store import scenarios, sequences
from kb.store.schema import GENERAL_RANKER, GIVEN_ORDERS
from kb.store.store import Store


def ranker(store: Store) -> GeneralRanker | None:
    """Return the ranker from `kb train`, if any. One that the encoder has outdated is refitted."""

    def load() -> GeneralRanker | None:
        if (stored := _stored_ranker(store)) is None or not _is_outdated(stored):
            return stored
        refitted = _refitted(store)
        store.write_after_reading(lambda: _replace_outdated(store, lambda: refitted))
        return refitted

    return store.remembered(GENERAL_RANKER, load)


def refit_if_outdated(store: Store) -> None:
    """Replace a ranker that was trained on an earlier default encoder, within the open write."""
    _replace_outdated(store, lambda: _refitted(store))


def stored_sequences(store: Store) -> list[PartialOrder]:
    """Return every sequence of the store as an order."""
    return [
        PartialOrder.chain(scenario.name, steps)
        for scenario in scenarios.by_id(store).values()
        for steps in sequences.steps_by_sequence(store, scenario.id).values()
    ]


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


def _stored_ranker(store: Store) -> GeneralRanker | None:
    rows = store.rows("model", scenario=GENERAL_RANKER)
    return GeneralRanker.from_bytes(rows[0]["data"]) if rows else None


def _is_outdated(stored: GeneralRanker) -> bool:
    name = stored.encoder
    return name == DEFAULT_ENCODER and stored.encoder_version != encoder_version(name)


def _refitted(store: Store) -> GeneralRanker | None:
    """Return a ranker as `kb train` would store it now, unless nothing is left to learn from."""
    from kb.induction.prior_training import fit

    if not (sample := training_sample([*stored_sequences(store), *given_orders(store)])):
        return None
    return GeneralRanker.from_bytes(fit(sample, DEFAULT_ENCODER).ranker.to_bytes())


def _replace_outdated(store: Store, successor: Callable[[], GeneralRanker | None]) -> None:
    if (stored := _stored_ranker(store)) is None or not _is_outdated(stored):
        return
    if refitted := successor():
        save_ranker(store, refitted)
    else:
        store.change_each("delete_models", [GENERAL_RANKER])


def _replace(store: Store, id: str, data: bytes) -> None:
    store.change_each("delete_models", [id])
    store.change("create_general_model", id=id, data=data)
