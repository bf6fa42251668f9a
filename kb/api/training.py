"""Learning order across scenarios, and from prose."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike

from kb.api.base import Base
from kb.errors import InputError, SetupError
from kb.ranking.general_orders import PartialOrder, training_sample
from kb.results.training import MinedPair, Trained, Untrained
from kb.settings import DEFAULT_ENCODER
from kb.store import general, scenarios, sequences

MAX_GIVEN_ORDERS = 500_000

Paths = Iterable[str | PathLike[str]]


class Training(Base):
    def mine(self, *paths: str | PathLike[str]) -> Iterator[MinedPair]:
        """Stream happens-before pairs out of text files and folders. The store is not used."""
        from kb.loaders.stories import passages
        from kb.prose.mining import mine

        return mine(passages(paths))

    def train(
        self,
        pairs: Paths = (),
        orders: Paths = (),
        encoder: str = DEFAULT_ENCODER,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Trained:
        """Learn the general ranker from all that the store holds, and keep it there.

        `pairs` and `orders` are lists of files. The store keeps their content for later training.
        """
        from kb.loaders.partial_orders import read_orders

        if isinstance(pairs, str | PathLike) or isinstance(orders, str | PathLike):
            raise InputError("Give `pairs` and `orders` as lists of files.")
        store = self._store
        new = {order for path in (*pairs, *orders) for order in read_orders(path)}
        chains, held = store.read(lambda: (self._chains(), general.given_orders(store)))
        if len(given := held | new) > MAX_GIVEN_ORDERS:
            raise InputError(
                f"That makes {len(given):,} pairs and partial orders. "
                f"The limit is {MAX_GIVEN_ORDERS:,}."
            )
        if not (sample := training_sample([*chains, *given])):
            raise InputError("There is no order to learn: no sequence has two different steps.")
        try:
            from kb.ranking.general_training import fit
        except ImportError as error:
            raise SetupError("Training needs torch. Run: pip install 'scriptkb[train]'") from error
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

    def untrain(self) -> Untrained:
        """Remove the general ranker, and the pairs and partial orders that were given for it."""

        def work() -> Untrained:
            forgotten = len(general.given_orders(self._store))
            return Untrained(had_ranker=general.delete(self._store), forgotten=forgotten)

        return self._store.write(work)

    def _chains(self) -> list[PartialOrder]:
        return [
            PartialOrder.chain(scenario.name, steps)
            for scenario in scenarios.by_id(self._store).values()
            for steps in sequences.steps_by_sequence(self._store, scenario.id).values()
        ]
