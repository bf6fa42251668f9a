"""schema.org HowTo and Recipe in parsed JSON-LD."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from kb.errors import InputError
from kb.loaders.json_values import TOO_DEEP, parse
from kb.loaders.loaded import Record
from kb.loaders.source import MAX_DOCUMENT_BYTES, MAX_NESTING, NotSequencesError, Source
from kb.loaders.step_text import plain, split_steps, without_marker

_Node = dict[str, Any]
_STEP_PROPERTIES = ("recipeInstructions", "step", "steps")
_PART_PROPERTIES = ("itemListElement", "item", "@list", "step", "steps")
_LINK = {"@id", "@type"}


def records(document: Any, within: str = "") -> list[Record]:
    """One for each HowTo or Recipe, wherever in the document it stands."""
    nodes = list(_nodes(document, 0))
    by_id = {n["@id"]: n for n in nodes if isinstance(n.get("@id"), str) and n.keys() - _LINK}
    found = []
    for number, node in enumerate((n for n in nodes if _types(n) & {"HowTo", "Recipe"}), 1):
        name = plain(_text(node.get("name")))
        place = ", ".join(filter(None, [within, repr(name[:60]) if name else f"item {number}"]))
        given = next(filter(None, map(node.get, _STEP_PROPERTIES)), None)
        try:
            steps = list(_steps(given, set(), by_id, 0))
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        found.append(Record(place, steps, name, _text(node.get("url")) or None))
    return found


def _nodes(value: Any, depth: int) -> Iterator[_Node]:
    if depth > MAX_NESTING:
        raise InputError(TOO_DEEP)
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else _listed(value):
        if isinstance(child, dict | list):
            yield from _nodes(child, depth + 1)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _types(node: _Node) -> set[str]:
    """Without a prefix such as "schema:" or the vocabulary's address."""
    return {re.split("[/:]", t)[-1] for t in _listed(node.get("@type")) if isinstance(t, str)}


def _text(value: Any) -> str:
    first = next(iter(_listed(value)), None)
    text = first.get("@value") if isinstance(first, dict) else first
    return str(text).strip() if isinstance(text, str) else ""


def _steps(value: Any, followed: set[str], by_id: dict[str, _Node], depth: int) -> Iterator[str]:
    if depth > MAX_NESTING:
        raise InputError(TOO_DEEP)
    items = [_resolved(item, followed, by_id) for item in _listed(value) if item is not None]
    positions = [_text(item.get("position")) if isinstance(item, dict) else "" for item in items]
    if len(set(positions)) == len(items) and all(re.fullmatch(r"\d{1,9}", p) for p in positions):
        items = [items[i] for i in sorted(range(len(items)), key=lambda i: int(positions[i]))]
    for item in items:
        if type(item) is str:
            yield from split_steps(item, by_sentence=len(items) == 1)
        elif isinstance(item, list):
            yield from _steps(item, followed, by_id, depth + 1)
        elif not isinstance(item, dict):
            raise InputError(f"the step {str(item)[:40]} is neither a text nor a HowToStep.")
        elif "HowToTip" not in (types := _types(item)):
            parts = next(filter(None, map(item.get, _PART_PROPERTIES)), None)
            text = _text(item.get("text")) or _text(item.get("@value"))
            if parts and (not text or "HowToSection" in types):
                yield from _steps(parts, followed, by_id, depth + 1)
            elif "HowToSection" in types:
                yield from split_steps(text, by_sentence=True)
            else:
                text = text or _text(item.get("description")) or _text(item.get("name"))
                yield without_marker(plain(text))


def _resolved(item: Any, followed: set[str], by_id: dict[str, _Node]) -> Any:
    """The node that a link stands for. Following each only once rules out circles."""
    if not isinstance(item, dict) or item.keys() - _LINK or not (id := _text(item.get("@id"))):
        return item
    if id in followed or id not in by_id:
        raise InputError(f"the link {id[:80]!r} is repeated, or leads out of the file.")
    followed.add(id)
    return by_id[id]


_WRAPPING = re.compile(
    r"^(?://|/\*)? ?<!(?:\[CDATA\[|--)(?: ?\*/)?|(?://|/\*)? ?(?:\]\]|--)>[ */]*$"
)


class _Scripts(HTMLParser):
    """Collects the JSON-LD. It builds no tree, so deep nesting costs nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[str] = []
        self._inside = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._inside = tag == "script" and "ld+json" in (dict(attrs).get("type") or "").lower()

    def handle_endtag(self, tag: str) -> None:
        self._inside = False

    def handle_data(self, data: str) -> None:
        if self._inside:
            self.texts.append(data)


def read_web_page(source: Source) -> Iterator[Record]:
    blocks = []
    scripts = _Scripts()
    try:
        scripts.feed(source.text(MAX_DOCUMENT_BYTES))
    except (AssertionError, ValueError) as error:  # html.parser's ways to reject markup
        raise InputError(f"not readable HTML: {error}.") from error
    for number, script in enumerate(scripts.texts, 1):
        text = _WRAPPING.sub("", script.strip())
        try:
            blocks.append(parse(text, lenient=True))
        except InputError as error:
            # A broken block about something else is no reason to refuse the page.
            if "HowTo" in text or "Recipe" in text:
                raise InputError(f"JSON-LD block {number}, {error}") from error
    if not (found := records(blocks)):
        raise NotSequencesError("the page has no schema.org HowTo or Recipe in JSON-LD.")
    source.understood.append("schema.org HowTo or Recipe in the page's JSON-LD")
    # Two plug-ins of one site often give the same recipe.
    yield from {(r.scenario, *r.steps): r for r in found}.values()
