"""Diagram languages, which their own tools lay out."""

import re
import textwrap

from kb.export.data import printable
from kb.results.contents import EventWithSteps, ShownGraph

_LINE_CHARACTERS = 28
_SURE = 0.9


def mermaid(graph: ShownGraph) -> str:
    names = {event.id: f"e{number}" for number, event in enumerate(graph.events, 1)}
    lines = ["classDef optional stroke-dasharray: 4 3,fill:none"]
    for event in graph.events:
        label = "<br>".join(map(_mermaid_text, _caption(event)))
        lines.append(f'{names[event.id]}("{label}"){":::optional" if event.is_optional else ""}')
    for edge in graph.precedes:
        arrow = "==>" if edge.confidence >= _SURE else "-->"
        lines.append(f"{names[edge.source]} {arrow}|{edge.confidence:.2f}| {names[edge.target]}")
    lines += [f"{names[link.source]} -.-|or| {names[link.target]}" for link in graph.alternatives]
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def dot(graph: ShownGraph) -> str:
    lines = [
        f'graph [label="{_dot_text(graph.scenario)}", labelloc=t, fontname=Helvetica]',
        'node [shape=box, style="rounded,filled", fillcolor="#dbe7ff", fontname=Helvetica]',
        'edge [color="#64748b", fontname=Helvetica, fontsize=9]',
    ]
    for event in graph.events:
        label = "\\n".join(map(_dot_text, _caption(event)))
        style = ', style="rounded,dashed"' if event.is_optional else ""
        lines.append(f'"{event.id}" [label="{label}"{style}]')
    for edge in graph.precedes:
        look = f'label=" {edge.confidence:.2f}", penwidth={2 if edge.confidence >= _SURE else 1}'
        lines.append(f'"{edge.source}" -> "{edge.target}" [{look}]')
    for link in graph.alternatives:
        look = 'label="or", dir=none, style=dashed, constraint=false, color="#c2410c"'
        lines.append(f'"{link.source}" -> "{link.target}" [{look}]')
    return "digraph script {\n" + "".join(f"    {line};\n" for line in lines) + "}\n"


def _caption(event: EventWithSteps) -> list[str]:
    label = _on_one_line(event.label)
    lines = textwrap.wrap(label, _LINE_CHARACTERS, max_lines=4, placeholder="…")
    return [*lines, f"{event.frequency:.0%}{', repeats' if event.repeats else ''}"]


def _on_one_line(text: str) -> str:
    return " ".join(printable(text, " ").split())


def _mermaid_text(text: str) -> str:
    """Mermaid reads HTML, Markdown, icons, formulas and directives in a label, but not in codes."""
    return re.sub(r"[^\w ,.?!%'\x80-\U0010ffff]|[_\ufb02\u00b6]", lambda c: f"#{ord(c[0])};", text)


def _dot_text(text: str) -> str:
    return _on_one_line(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
