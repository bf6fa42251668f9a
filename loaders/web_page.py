"""A saved web page, for the schema.org JSON-LD in it. Nothing is fetched."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

from kb.errors import InputError
from kb.loaders import schema_org
from kb.loaders.json_values import parse
from kb.loaders.limits import MAX_DOCUMENT_BYTES
from kb.loaders.record import Record
from kb.loaders.source import NotSequencesError, Source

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


def read(source: Source) -> Iterator[Record]:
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
    if not (records := schema_org.records(blocks)):
        raise NotSequencesError("the page has no schema.org HowTo or Recipe in JSON-LD.")
    source.understood.append("schema.org HowTo or Recipe in the page's JSON-LD")
    # Two plug-ins of one site often give the same recipe.
    yield from {(r.scenario, *r.steps): r for r in records}.values()
