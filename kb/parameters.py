"""The values that were fitted on held-out scenarios. `python -m training.fit` writes their file."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

FILE = Path(__file__).with_suffix(".json")

Section = TypeVar("Section")


def fitted(kind: Callable[..., Section], section: str) -> Section:
    """Return a section of the file as the dataclass that says what each of its values means."""
    return kind(**_sections()[section])


@cache
def _sections() -> dict[str, dict[str, Any]]:
    return json.loads(FILE.read_text(encoding="utf-8"))
