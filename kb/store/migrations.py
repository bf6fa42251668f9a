"""The format of what is stored, and the steps that bring an older store or dump up to it.

To change the format, raise `FORMAT`, declare what is new in `cypher/schema_embedded.cypher`, and
add a step. A step finds the new layout in place, with null in every new property. It runs inside
one write with ordinary `Store` queries, so it serves both stores and their dumps.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kb.store.store import Store

FORMAT = 2


def _to_format_2(store: "Store") -> None:
    """Format 2 needs no value that format 1 lacks."""


# Each step is listed under the format that it leads to.
STEPS: dict[int, Callable[["Store"], None]] = {2: _to_format_2}


def migrate(store: "Store", from_format: int) -> None:
    """Run every step after `from_format` within the open write, and record the new format."""
    for number in range(from_format + 1, FORMAT + 1):
        STEPS[number](store)
    store.change("set_format", format=FORMAT)
