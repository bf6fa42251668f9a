"""The format of what is stored, and the steps that bring an older store or dump up to it.

To change the format, raise `FORMAT`, declare what is new in `cypher/schema_embedded.cypher`, and
add a step. A step finds the new layout in place, with null in every new property. It runs inside
one write with ordinary `Store` queries, so it serves both stores and their dumps. Then add a store
and a dump of the new format with `tests/fixtures/formats/generate.py`.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from kb.errors import EncoderError
from kb.limits import MAX_EVENTS
from kb.sequences import sequence_of

if TYPE_CHECKING:
    from kb.store.store import Store

FORMAT = 4


def _to_format_2(store: "Store") -> None:
    """Give each scenario its settings and its graph's digest, and tie its index to its graph.

    An index that doesn't fit its graph, or that an earlier default encoder made, is rebuilt when it
    is next used. A general ranker that was trained on that encoder is refitted.
    """
    from kb.store import general, graphs, indexes, scenarios

    updated, models = [], []
    for scenario in scenarios.by_id(store).values():
        if scenario.settings is None:
            updated.append(scenario)
            continue
        encoder = scenario.settings.encoder
        event_ids = [event.id for event in indexes.events_of(store, scenario.id)]
        links = graphs.memberships(store, scenario.id)
        told = {(link.event, sequence_of(link.step)) for link in links}
        support = Counter(event for event, _ in told)
        index = next(map(indexes.read, store.rows("model", scenario=scenario.id)), None)
        fits = index is None or support == dict(
            zip(index.event_ids, index.counts.diagonal(), strict=True)
        )
        if index and fits and index.event_ids == event_ids and len(event_ids) < MAX_EVENTS:
            digest = indexes.digest_of_memberships(event_ids, links)
            models.append({"id": scenario.id, "made_from": digest, "encoder": encoder})
        is_edited = not fits and not scenario.stale
        updated.append(
            replace(scenario, digest="" if is_edited else graphs.stored_digest(store, scenario.id))
        )
    # A scenario's id comes from its first name, so another name is one that `kb rename` gave.
    first_names = {s.id: (s.id,) * (s.id != scenarios.name_id(s.name)) for s in updated}
    scenarios.update(store, [replace(s, former_names=first_names[s.id]) for s in updated])
    store.change_each("update_models", models)
    # Where that has to wait, or would be lost again, the first question that needs it does it.
    if not store.is_private_copy:
        with suppress(EncoderError):
            general.refit_if_outdated(store)


# Each step is listed under the format that it leads to. One that only adds to the layout has none.
STEPS: dict[int, Callable[["Store"], None]] = {2: _to_format_2}


def migrate(store: "Store", from_format: int) -> None:
    """Run every step after `from_format` within the open write, and record the new format."""
    from kb.store import graphs, scenarios

    for number in sorted(STEPS.keys() & range(from_format + 1, FORMAT + 1)):
        has_digests = number > 2
        with graphs.not_as_an_edit(store, scenarios.by_id(store) if has_digests else ()):
            STEPS[number](store)
    store.change("set_format", format=FORMAT)
