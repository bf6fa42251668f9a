"""The bounds on what is collected, whether from people or from a model."""

from collections.abc import Iterable

from kb.english.wording import check_text
from kb.errors import InputError
from kb.limits import MAX_NAME_CHARACTERS
from kb.sequences import name_key

MAX_COUNT = 10_000
MAX_STEPS = 50
MAX_WRITTEN_CHARACTERS = 200  # of a step in the paper's "bullet point style"


def checked_names(names: Iterable[str], count: int) -> list[str]:
    """Return each scenario's name once, and refuse names or a count that can't be used."""
    distinct: dict[str, str] = {}
    for name in names:
        check_text(name, "A scenario's name", MAX_NAME_CHARACTERS)
        distinct.setdefault(name_key(name), name.strip())
    if not distinct:
        raise InputError("Name at least one scenario.")
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"The count must be from 1 to {MAX_COUNT:,}.")
    return list(distinct.values())
