"""Any answer as a few lines of text, for a language model that pays for each one.

It works from an answer's fields alone, so a new question needs nothing here. Texts are quoted as in
JSON, which keeps a label from passing for a field.
"""

import json
import re
from collections.abc import Iterator, Sized
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from kb.graph import Event

BRIEF_BYTES = 1_000
_MOST_ITEMS, _FEWEST_ITEMS, _FEWEST_EVENTS = 50, 3, 8
_MOST_CHARACTERS = 400  # of one text
_ID = re.compile(r"[0-9a-f]{16}")  # a label names an event just as well

# Fields, by what becomes of them.
_TITLES = "label", "text", "name"  # these stand first, without their name
_INTERNAL = {"score", "needed", "position", "ranker_score", "op", "arguments"}
_COUNTS = {"support", "against", "share", "wordings"}  # shown only of the whole answer
_DETAILS = {"frequency", "confidence", "rivals", "evidence"}  # dropped where space is short
_ASIDES = {"nearest", "rival_scenarios", "unmatched", "expansions"}  # not missed when empty
# These lists are as long as the caller has made them.
_WHOLE = {"given", "steps", "problems", "options", "sentences", "sequences", "scenarios"}


def brief(answer: object) -> str:
    """Return the answer in under `BRIEF_BYTES`, if dropping details and items is enough."""
    writer = _Writer()
    while len((text := "\n".join(writer.lines(answer))).encode()) >= BRIEF_BYTES:
        if writer.is_detailed:
            writer.is_detailed = False
        elif writer.most_items > _FEWEST_ITEMS:
            writer.most_items = writer.most_items * 7 // 8
        else:
            break
    return text


@dataclass
class _Writer:
    is_detailed: bool = True
    most_items: int = _MOST_ITEMS

    def lines(self, answer: object, indent: str = "", outer: object = None) -> Iterator[str]:
        """Yield a line for each field and each listed record. An inner answer repeats nothing."""
        said = _values(outer) if outer else {}
        for name, value in _telling_fields(answer).items():
            if name in said and said[name] == value:
                continue
            if isinstance(value, list) and _is_record(value[0]):
                yield f"{indent}{name}:"
                yield from (f"{indent}- {item}" for item in self._items(name, value, is_line=True))
            elif _is_record(value) and not isinstance(value, Event):
                yield f"{indent}{name}:"
                yield from self.lines(value, f"{indent}  ", answer)
            else:
                yield f"{indent}{name}: {self._inline(name, value)}"
        if empty := [k for k, v in _values(answer).items() if _is_empty(v) and k not in _ASIDES]:
            yield f"{indent}none: {', '.join(empty)}"

    def _inline(self, name: str, value: Any, is_line: bool = False) -> str:
        if _is_record(value):
            return self._record(value, is_line)
        if isinstance(value, list | tuple):
            return f"[{', '.join(self._items(name, list(value)))}]"
        if isinstance(value, float):  # only what is certain reads as 1
            return f"{min(round(value, 2), 0.99) if value < 1 else round(value, 2):g}"
        if isinstance(value, str) and len(value) > _MOST_CHARACTERS:
            value = f"{value[:_MOST_CHARACTERS]}…"
        return json.dumps(value, ensure_ascii=False, default=str)

    def _record(self, record: object, is_line: bool) -> str:
        """Return a record's title and its other fields. A flag is a word or nothing."""
        hidden = _COUNTS if self.is_detailed else _COUNTS | _DETAILS
        if not is_line:
            hidden = hidden | {"frequency", "is_optional", "repeats"}
        own = {k: v for k, v in _telling_fields(record).items() if k not in hidden}
        title = next((self._inline(k, own.pop(k)) for k in _TITLES if k in own), "")
        shown = {k: self._inline(k, v) for k, v in own.items() if v is not False}
        rest = ", ".join(k if v == "true" else f"{k} {v}" for k, v in shown.items() if v)
        return f"{title} ({rest})".lstrip() if rest and (title or not is_line) else title or rest

    def _items(self, name: str, items: list[Any], is_line: bool = False) -> list[str]:
        """Return a list's first items. Of too many events the likeliest stay, in their order."""
        kept = items if name in _WHOLE else items[: self.most_items]
        if all(isinstance(item, Event) for item in items):
            chances = [getattr(event, "probability", event.frequency) for event in items]
            likeliest = sorted(range(len(items)), key=lambda n: -chances[n])
            kept = [items[n] for n in sorted(likeliest[: max(self.most_items, _FEWEST_EVENTS)])]
        more = [f"… and {len(items) - len(kept)} more"] * (len(kept) < len(items))
        return [self._inline(name, item, is_line) for item in kept] + more


def _is_record(value: object) -> bool:
    return is_dataclass(value) or isinstance(value, dict)


def _values(record: Any) -> dict[str, Any]:
    values = record if isinstance(record, dict) else vars(record)
    return {name: value for name, value in values.items() if name not in _INTERNAL}


def _telling_fields(record: Any) -> dict[str, Any]:
    """Return the fields that say something: no ids or defaults, and nothing that is empty."""
    defaults = {f.name: f.default for f in fields(record)} if is_dataclass(record) else {}
    defaults |= {"stale": False, "model_written": 0, "hidden": 0}
    return {
        name: value
        for name, value in _values(record).items()
        if not _is_empty(value)
        and value != defaults.get(name)
        and (name in _TITLES or not _is_id(value[0] if isinstance(value, list) else value))
    }


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, Sized) and not len(value))


def _is_id(value: object) -> bool:
    return isinstance(value, str) and bool(_ID.fullmatch(value))
