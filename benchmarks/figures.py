"""Writing benchmark output into docs/figures.md, and the tables that it is made of."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

FIGURES_PAGE = Path(__file__).parent.parent / "docs" / "figures.md"
_TARGET = re.compile(r"(≤ )?([\d.]+)%?")


def write_section(name: str, markdown: str, page: Path = FIGURES_PAGE) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- /name -->`, or append it."""
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    text = page.read_text(encoding="utf-8") if page.exists() else "# Figures\n"
    if opening not in text:
        text += f"\n{opening}{closing}\n"
    before, rest = text.split(opening)
    _, after = rest.split(closing)
    page.write_text(f"{before}{opening}\n{markdown.strip()}\n{closing}{after}", encoding="utf-8")


def verdict(required: str, is_met: bool) -> str:
    return f"{required}: {'met' if is_met else '**missed**'}"


def _judged(header: Sequence[str], row: Sequence[str]) -> list[str]:
    """Return the row with a verdict on each target, by the last figure that is shown before it."""
    cells = list(row)
    for at, title in enumerate(header):
        if title == "Required" and (target := _TARGET.fullmatch(row[at])):
            shown = [cell for cell in row[:at] if cell][-1]
            figure, limit = float(shown.split()[0].rstrip("%")), float(target[2])
            cells[at] = verdict(row[at], figure <= limit if target[1] else figure >= limit)
    return cells


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table. Under "Required", a target such as "0.75" or "≤ 10%" is met or missed."""
    judged = (_judged(header, row) for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in (header, *judged)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
