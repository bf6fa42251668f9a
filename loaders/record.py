"""A sequence as a format gives it, and the checks that every format shares."""

from dataclasses import dataclass

from kb.errors import InputError
from kb.limits import MAX_NAME_CHARACTERS, MAX_STEP_CHARACTERS, MAX_STEPS_IN_SEQUENCE
from kb.text.wording import check_text


@dataclass(frozen=True)
class Record:
    place: str  # for messages: "line 3"
    steps: list[str]
    scenario: str | None = None
    key: str | None = None


def checked(record: Record, scenario: str) -> tuple[str, str | None, tuple[str, ...]]:
    """The scenario's name, the key, and the steps that are not blank."""
    steps = tuple(step for step in record.steps if step.strip())
    if len(steps) > MAX_STEPS_IN_SEQUENCE:
        raise InputError(
            f"{record.place}: {len(steps):,} steps, over the limit of {MAX_STEPS_IN_SEQUENCE:,}."
        )
    check_text(scenario, f"{record.place}: the scenario's name", MAX_NAME_CHARACTERS)
    if record.key:
        check_text(record.key, f"{record.place}: the id", MAX_NAME_CHARACTERS)
    for slot, step in enumerate(steps, 1):
        check_text(step, f"{record.place}: step {slot}", MAX_STEP_CHARACTERS)
    return scenario.strip(), record.key or None, steps
