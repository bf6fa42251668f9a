"""This module reads schema.org HowTo and Recipe, as JSON-LD or in a saved page's microdata."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from kb.errors import InputError
from kb.loaders.json_values import TOO_DEEP, values
from kb.loaders.loaded import Record
from kb.loaders.source import MAX_DOCUMENT_BYTES, MAX_NESTING, NotSequencesError, Source
from kb.loaders.step_text import instruction_steps, plain, without_marker

_Node = dict[str, Any]  # Its keys are in lower case, and have no prefix.
_PROCEDURES = {"howto", "recipe"}
_STEP_PROPERTIES = ("recipeinstructions", "step", "steps", "instructions")
_PART_PROPERTIES = ("itemlistelement", "item", "@list", *_STEP_PROPERTIES)
_LINK = {"@id", "@type"}
_BLOCK_TAGS = {"br", "div", "li", "p", "tr", "h1", "h2", "h3", "h4", "h5", "h6"}
_ADDRESS = re.compile(r"(?:https?://|[/#])\S*")
_WRAPPING = re.compile(
    r"^(?://|/\*)? ?<!(?:\[CDATA\[|--)(?: ?\*/)?|(?://|/\*)? ?(?:\]\]|--)>[ */]*$|;$"
)


def read_web_page(source: Source) -> Iterator[Record]:
    """Yields the procedures in a page's JSON-LD, or else in its microdata. Nothing is fetched."""
    from lxml.etree import ParserError
    from lxml.html import HTMLParser, document_fromstring

    text = source.text(MAX_DOCUMENT_BYTES)
    parser = HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    try:
        page = document_fromstring(text.encode(), parser)
    except ParserError as error:
        raise NotSequencesError(f"not readable HTML: {error}.") from error
    syntax, found = "JSON-LD", records(list(_json_ld(page)))
    if not any(record.steps for record in found) and (items := records(_microdata(page))):
        syntax, found = "microdata", items
    if not found:
        raise NotSequencesError(
            "the page has no schema.org HowTo or Recipe in JSON-LD or microdata."
        )
    source.understood.append(f"schema.org HowTo or Recipe in the page's {syntax}")
    # Two plug-ins of one site often give the same recipe.
    yield from {(record.scenario, *record.steps): record for record in found}.values()


def records(document: Any, within: str = "") -> list[Record]:
    """Returns a record for each HowTo or Recipe in parsed JSON-LD that is no part of another."""
    nodes: list[_Node] = []
    _normalised(document, nodes, 0)
    by_id = {n["@id"]: n for n in nodes if isinstance(n.get("@id"), str) and n.keys() - _LINK}
    found, inner = {}, set[int]()
    for number, node in enumerate((n for n in nodes if _types(n) & _PROCEDURES), 1):
        name = plain(_text(node.get("name")))
        place = ", ".join(filter(None, [within, repr(name[:60]) if name else f"item {number}"]))
        try:
            steps = list(_Instructions(by_id, inner).steps(_first(node, _STEP_PROPERTIES), 0))
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        found[id(node)] = Record(place, steps, name, _text(node.get("url")) or None)
    return [record for identity, record in found.items() if identity not in inner]


def _json_ld(page: Any) -> Iterator[Any]:
    scripts = (s for s in page.iter("script") if "ld+json" in s.get("type", "").lower())
    for number, script in enumerate(scripts, 1):
        text = _WRAPPING.sub("", (script.text or "").strip())
        try:
            yield [value for value, _ in values(text, lenient=True)]
        except InputError as error:
            # A broken block about something else is no reason to refuse the page.
            if re.search(r'[":/](howto|recipe)"', text, re.IGNORECASE):
                raise InputError(f"JSON-LD block {number}, {error}") from error


def _microdata(page: Any) -> list[_Node]:
    """Returns the page's microdata in the shape of JSON-LD."""
    by_id = {element.get("id"): element for element in page.xpath("//*[@id]")}
    items: dict[Any, _Node] = {}
    for scope in page.xpath("//*[@itemscope]"):
        items[scope] = {"@type": scope.get("itemtype", "").split()}
    held = set()
    for scope, item in items.items():
        referred = [by_id[id] for id in scope.get("itemref", "").split() if id in by_id]
        pending = [*scope, *referred][::-1]
        while pending:
            element = pending.pop()
            if element not in items:
                pending += reversed(element)
            names = (element.get("itemprop") or "").split()
            if not names or element in held:  # An item has one holder, which rules out circles.
                continue
            if element in items:
                held.add(element)
                names = names[:1]  # Nested items under two names each would double at every level.
            value = items[element] if element in items else _property_value(element)
            for name in names:
                item.setdefault(name, []).append(value)
        if len(item) == 1:  # Sites mark a step as an item, and leave out its `text`.
            item["text"] = _property_value(scope)
    return [item for scope, item in items.items() if scope not in held]


def _property_value(element: Any) -> str:
    """Returns an element's value, with a line for each paragraph or list item in it."""
    from lxml.etree import iterwalk

    is_address = element.tag == "link" or element.get("itemprop") == "url"
    if value := element.get("href" if is_address else "content"):
        return value
    parts: list[str] = []
    holds_steps = _term(element.get("itemprop", "")) in _STEP_PROPERTIES and element.findall(
        ".//li"
    )
    for event, inner in iterwalk(element, ("start", "end")):
        if event == "start":
            text = None if inner.tag in ("script", "style") else inner.text
        else:
            text = None if inner is element else inner.tail
        if event == "end" and holds_steps and re.fullmatch("h[1-6]", str(inner.tag)):
            parts = ["".join(parts).rstrip(), ":"]  # A heading among steps only introduces them.
        parts += ["\n" * (inner.tag in _BLOCK_TAGS), re.sub(r"\s+", " ", text or "")]
    return "".join(parts)


def _normalised(value: Any, nodes: list[_Node], depth: int) -> Any:
    """Returns a copy whose keys are plain terms, and adds each of its objects to `nodes`."""
    if depth > MAX_NESTING:
        raise InputError(TOO_DEEP)
    if isinstance(value, list):
        return [_normalised(item, nodes, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    node: _Node = {}
    nodes.append(node)
    for key, item in value.items():
        term = _term(key)
        copy = _normalised(item, nodes, depth + 1)
        term = f"@{term}" if term == "type" and "@type" not in value else term
        node[term] = node.get(term) or copy
    return node


def _term(name: str) -> str:
    """Returns a name in lower case, without a prefix such as "schema:" or an address."""
    return name.strip().rstrip("/").rpartition("/")[2].rpartition(":")[2].lower()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _first(node: _Node, properties: tuple[str, ...]) -> Any:
    return next(filter(None, map(node.get, properties)), None)


def _types(node: _Node) -> set[str]:
    return {_term(name) for name in _listed(node.get("@type")) if isinstance(name, str)}


def _text(value: Any) -> str:
    first = next(iter(_listed(value)), None)
    text = first.get("@value") if isinstance(first, dict) else first
    return str(text).strip() if isinstance(text, str) else ""


@dataclass
class _Instructions:
    """This class flattens one procedure's sections, lists, links and inner procedures."""

    by_id: dict[str, _Node]
    inner: set[int]  # It gains the identity of each procedure that is part of this one.
    followed: set[str] = field(default_factory=set)

    def steps(self, value: Any, depth: int) -> Iterator[str]:
        if depth > MAX_NESTING:
            raise InputError(TOO_DEEP)
        items = [self._resolved(item) for item in _listed(value) if item is not None]
        positions = [
            _text(item.get("position")) if isinstance(item, dict) else "" for item in items
        ]
        if len(set(positions)) == len(items) and all(
            re.fullmatch(r"\d{1,9}", p) for p in positions
        ):
            items = [items[i] for i in sorted(range(len(items)), key=lambda i: int(positions[i]))]
        for item in items:
            if type(item) is str:
                if not _ADDRESS.fullmatch(item):
                    yield from instruction_steps(item, by_sentence=len(items) == 1)
            elif isinstance(item, list):
                yield from self.steps(item, depth + 1)
            elif not isinstance(item, dict):
                raise InputError(f"the step {str(item)[:40]} is neither a text nor a HowToStep.")
            elif not _types(item) & {"howtotip", "howtosupply", "howtotool"}:
                yield from self._node_steps(item, depth)

    def _node_steps(self, node: _Node, depth: int) -> list[str]:
        types = _types(node)
        text = _text(node.get("text")) or _text(node.get("@value"))
        is_group = bool(types & {"howtosection", "itemlist", *_PROCEDURES})
        parts = _first(node, _PART_PROPERTIES)
        if isinstance(parts, dict) and parts.keys() <= _LINK and node.get("name") and not is_group:
            parts = parts if _text(parts.get("@id")) in self.by_id else None  # It links to a page.
        steps = list(self.steps(parts, depth + 1)) if is_group or not text else []
        if types & _PROCEDURES:
            self.inner.add(id(node))
        if steps or (is_group and not types & _PROCEDURES):
            return steps or instruction_steps(text, by_sentence=True)
        text = text or _text(node.get("description")) or _text(node.get("name"))
        if not text and isinstance(parts, str):
            raise InputError(f"a step is only the link {parts[:80]!r}.")
        return [without_marker(plain(text))] if text else []

    def _resolved(self, item: Any) -> Any:
        """Returns the node that a link stands for. Following each only once rules out circles."""
        if not isinstance(item, dict) or item.keys() - _LINK or not (id := _text(item.get("@id"))):
            return item
        if id in self.followed or id not in self.by_id:
            raise InputError(f"the link {id[:80]!r} is repeated, or leads out of the file.")
        self.followed.add(id)
        return self.by_id[id]
