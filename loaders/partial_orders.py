"""This module reads pairs and partial orders for `kb train`, from JSON Lines or a JSON list."""

from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints, ValidationError

from kb.english.wording import check_text
from kb.errors import InputError
from kb.induction.prior import PartialOrder
from kb.limits import MAX_NAME_CHARACTERS, MAX_STEP_CHARACTERS
from kb.loaders.json_values import listed_values, refusal
from kb.loaders.source import errors_of, opened

MAX_STEPS_IN_ORDER = 200


class _Pair(BaseModel):
    scenario: str = ""
    first: str
    second: str

    def order(self) -> PartialOrder:
        return PartialOrder(self.scenario, (self.first, self.second), ((0, 1),))


class _Order(BaseModel):
    scenario: str = ""
    steps: list[str]
    before: list[tuple[int, int]]  # steps count from 1

    def order(self) -> PartialOrder:
        edges = sorted({(earlier - 1, later - 1) for earlier, later in self.before})
        if not all(0 <= step < len(self.steps) for edge in edges for step in edge):
            raise InputError(f"`before` must number the steps from 1 to {len(self.steps)}.")
        return PartialOrder(self.scenario, tuple(self.steps), tuple(edges))


class _ProScript(BaseModel):
    scenario: str
    events: dict[str, str]
    gold_edges_for_prediction: list[Annotated[str, StringConstraints(pattern=r"^\w+->\w+$")]]

    def order(self) -> PartialOrder:
        """Returns the order without its start marker and its last event, which is the goal."""
        kept = [key for key in list(self.events)[:-1] if self.events[key] != "NONE"]
        number = {key: place for place, key in enumerate(kept)}
        ends = [edge.split("->") for edge in self.gold_edges_for_prediction]
        if unknown := {key for edge in ends for key in edge} - self.events.keys():
            raise InputError(f"An edge names the event {min(unknown)}, which is not listed.")
        edges = sorted({(number[a], number[b]) for a, b in ends if a in number and b in number})
        return PartialOrder(self.scenario, tuple(self.events[key] for key in kept), tuple(edges))


def read_orders(path: str | PathLike[str]) -> list[PartialOrder]:
    """Returns the file's orders. Each record's fields say which form it has."""
    with errors_of(path), opened(None if path == "-" else Path(path), {}) as source:
        orders = [_order(value, place) for value, place in listed_values(source.text())]
    if not orders:
        raise InputError(f"{path}: there is no pair or partial order in it.")
    return orders


def _order(value: Any, place: str) -> PartialOrder:
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected a JSON object.")
    form = _ProScript if "events" in value else _Order if "steps" in value else _Pair
    try:
        return _checked(form.model_validate(value).order())
    except ValidationError as error:
        raise refusal(place, error) from error
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def _checked(order: PartialOrder) -> PartialOrder:
    if len(order.steps) > MAX_STEPS_IN_ORDER:
        raise InputError(f"{len(order.steps):,} steps, over the limit of {MAX_STEPS_IN_ORDER}.")
    if order.scenario:
        check_text(order.scenario, "The scenario's name", MAX_NAME_CHARACTERS)
    for step in order.steps:
        check_text(step, "A step", MAX_STEP_CHARACTERS)
    sorter = TopologicalSorter[int]()
    for earlier, later in order.edges:
        sorter.add(later, earlier)
    try:
        sorter.prepare()
    except CycleError as error:
        raise InputError(f"{order.steps[error.args[1][0]]!r} comes before itself.") from error
    return order
