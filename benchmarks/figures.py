"""Writing benchmark output into docs/figures.md, and the tables that it is made of."""

from collections.abc import Iterable, Sequence
from pathlib import Path

FIGURES_PAGE = Path(__file__).parent.parent / "docs" / "figures.md"


def write_section(name: str, markdown: str, page: Path = FIGURES_PAGE) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- /name -->`, or append it."""
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    text = page.read_text(encoding="utf-8") if page.exists() else "# Figures\n"
    if opening not in text:
        text += f"\n{opening}{closing}\n"
    before, rest = text.split(opening)
    _, after = rest.split(closing)
    page.write_text(f"{before}{opening}\n{markdown.strip()}\n{closing}{after}", encoding="utf-8")


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
