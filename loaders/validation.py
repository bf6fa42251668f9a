"""Pydantic's findings as messages."""

from pydantic import ValidationError

from kb.errors import InputError


def refusal(place: str, error: ValidationError) -> InputError:
    """For the first thing that is wrong."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    return InputError(
        ": ".join(filter(None, [place, field and f"`{field}`", problem["msg"]])) + "."
    )
