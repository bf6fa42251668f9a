"""Learning order across scenarios."""

from collections.abc import Callable, Iterable
from os import PathLike

from kb.errors import InputError
from kb.induction.prior import training_sample
from kb.results.reports import Trained, Untrained
from kb.settings import DEFAULT_ENCODER
from kb.store import general
from kb.store.store import Store

MAX_GIVEN_ORDERS = 500_000

Paths = Iterable[str | PathLike[str]]


def train(
    store: Store,
    pairs: Paths = (),
    orders: Paths = (),
    encoder: str = DEFAULT_ENCODER,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Trained:
    """Adapt the order prior to all that the store holds and to these files, and store it."""
    from kb.loaders.partial_orders import read_orders

    if isinstance(pairs, str | PathLike) or isinstance(orders, str | PathLike):
        raise InputError("Give `pairs` and `orders` as lists of files.")
    new = {order for path in (*pairs, *orders) for order in read_orders(path)}
    chains, held = store.read(
        lambda: (general.stored_sequences(store), general.given_orders(store))
    )
    if len(given := held | new) > MAX_GIVEN_ORDERS:
        raise InputError(
            f"That makes {len(given):,} pairs and partial orders. "
            f"The limit is {MAX_GIVEN_ORDERS:,}."
        )
    if not (sample := training_sample([*chains, *given])):
        raise InputError("There is no order to learn: no sequence has two different steps.")
    from kb.induction.prior_training import fit

    fitted = fit(sample, encoder, progress)

    def save() -> None:
        general.add_orders(store, new)
        general.save_ranker(store, fitted.ranker)

    store.write(save)
    given_pairs, right = sum(len(order.steps) == 2 for order in given), fitted.held_out > 0
    return Trained(
        sequences=len(chains),
        pairs=given_pairs,
        partial_orders=len(given) - given_pairs,
        used=len(sample),
        held_out_pairs=len(right),
        held_out_accuracy=round(float(right.mean()), 4) if len(right) else None,
    )


def untrain(store: Store) -> Untrained:
    """Remove the general ranker, and the pairs and partial orders that were given for it."""

    def work() -> Untrained:
        forgotten = len(general.given_orders(store))
        return Untrained(had_ranker=general.delete(store), forgotten=forgotten)

    return store.write(work)
