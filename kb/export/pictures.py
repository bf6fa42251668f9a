"""The explorer's own drawing, as an SVG file or as a page that needs no service."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import quickjs

from kb.errors import InputError
from kb.export.text import xml_document
from kb.results.contents import ClosedGraph
from kb.results.encoding import to_json

EXPLORER = Path(__file__).parent.with_name("explorer")
MOST_EVENTS_IN_SVG = 150
_DRAWING_SCRIPTS = "vendor/dagre/dagre.min.js", "rows.js", "cards.js", "layout.js", "drawing.js"
# Browsers have this and QuickJS doesn't. Dagre calls it on plain data.
_STRUCTURED_CLONE = "globalThis.structuredClone = (value) => JSON.parse(JSON.stringify(value));"
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"


def svg(graph: ClosedGraph) -> str:
    """Return the explorer's drawing of a graph."""
    if len(graph.events) > MOST_EVENTS_IN_SVG:
        raise InputError(
            f"An SVG picture holds at most {MOST_EVENTS_IN_SVG} events, and this graph has "
            f"{len(graph.events)}. Leave out the rarer with --min-frequency, or export html or dot."
        )
    engine = quickjs.Context()
    engine.set_max_stack_size(4 << 20)  # dagre recurses along every path
    engine.eval(_STRUCTURED_CLONE)
    for script in _DRAWING_SCRIPTS:
        engine.eval(_asset(script))
    draw = engine.eval("(text) => JSON.stringify(poster(JSON.parse(text)))")
    root = _element(*json.loads(draw(to_json(graph).decode())))
    style = Element("style")
    style.text = _asset("drawing.css")
    root.insert(0, style)
    return xml_document(root)


def html(graph: ClosedGraph) -> str:
    """Return the explorer as one page that holds the graph and needs no service."""
    # The page is made to be passed on, and a flagged sequence names the file that it came from.
    data = to_json(replace(graph, flagged=[])).decode().replace("<", "\\u003c")
    page = re.sub(
        r'<link rel="stylesheet" href="web/(.+?)">',
        lambda found: f"<style>\n{_asset(found[1])}</style>",
        _asset("index.html"),
    )
    page = re.sub(
        r'<script src="web/(.+?)"></script>',
        lambda found: f"<script>\n{_asset(found[1])}</script>",
        page,
    )
    additions = (
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<!-- Laid out with dagre.\n{_asset('vendor/dagre/LICENSE')}-->\n"
        f'<script type="application/json" id="graph">{data}</script>\n'
    )
    return page.replace("<title>", f"{additions}<title>", 1)


def _asset(name: str) -> str:
    return (EXPLORER / name).read_text(encoding="utf-8")


def _element(tag: str, attributes: dict[str, Any], *children: Any) -> Element:
    """Return an element from the drawing's nested lists. It holds text or other elements."""
    made = Element(tag, {name: str(value) for name, value in attributes.items()})
    made.text = "".join(child for child in children if isinstance(child, str))
    made.extend([_element(*child) for child in children if isinstance(child, list)])
    return made
