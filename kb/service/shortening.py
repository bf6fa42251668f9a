"""Fitting an answer into a language model's context."""

import json
from typing import Any

from kb.results.encoding import to_json

_CHARACTERS_PER_ITEM = 50


def shortened(answer: bytes, most_bytes: int) -> bytes:
    """The JSON object itself if it fits. Otherwise its lists and texts lose their ends."""
    if len(answer) <= most_bytes:
        return answer
    whole, most_items = json.loads(answer), 256
    while len(answer) > most_bytes and most_items > 1:
        most_items = most_items * 3 // 4
        answer = to_json(_cut(whole, most_items))
    return answer


def _cut(value: Any, most_items: int) -> Any:
    """An object says in `omitted` how many items each of its lists lost."""
    if isinstance(value, str):
        most = _CHARACTERS_PER_ITEM * max(most_items, 4)
        return value if len(value) <= most else value[:most] + "…"
    if isinstance(value, list):
        return [_cut(item, most_items) for item in value[:most_items]]
    if not isinstance(value, dict):
        return value
    omitted = {
        name: len(item) - most_items
        for name, item in value.items()
        if isinstance(item, list) and len(item) > most_items
    }
    kept = {name: _cut(item, most_items) for name, item in value.items()}
    return kept | {"omitted": omitted} if omitted else kept
