"""JSON Lines, the native format: `{"scenario": "…", "id": "…", "steps": ["…"]}` on each line."""

import json
from collections.abc import Iterator

from kb.errors import InputError
from kb.loaders.record import Record


def read(data: bytes) -> Iterator[Record]:
    for number, line in enumerate(data.splitlines(), 1):
        if line.strip():
            yield _record(line, f"line {number}")


def _record(line: bytes, place: str) -> Record:
    try:
        # Numbers stay as they were written: an id of 1.10 is not 1.1.
        value = json.loads(line, parse_float=str)
    except json.JSONDecodeError as error:
        raise InputError(f"{place}, column {error.colno}: not JSON: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: not JSON in UTF-8: {error}.") from error
    if not isinstance(value, dict) or not isinstance(steps := value.get("steps"), list):
        raise InputError(f'{place}: expected an object with a list of "steps".')
    for slot, step in enumerate(steps, 1):
        if not isinstance(step, str):
            raise InputError(f"{place}: step {slot} is {json.dumps(step)[:40]}, not a text.")
    scenario, key = value.get("scenario"), value.get("id")
    if not isinstance(scenario, str | None) or not isinstance(key, str | int | None):
        raise InputError(f'{place}: "scenario" must be a text, and "id" a text or a number.')
    return Record(place, steps, scenario, None if key is None else str(key))
