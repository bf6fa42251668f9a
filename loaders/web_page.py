"""A saved web page, for the schema.org JSON-LD in it. Nothing is fetched."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from kb.errors import InputError
from kb.loaders import schema_org
from kb.loaders.json_values import parse
from kb.loaders.limits import MAX_DOCUMENT_BYTES
from kb.loaders.record import Record
from kb.loaders.source import NotSequencesError, Source

_WRAPPING = re.compile(
    r"^(?://|/\*)? ?<!(?:\[CDATA\[|--)(?: ?\*/)?|(?://|/\*)? ?(?:\]\]|--)>[ */]*$"
)


def read(source: Source) -> Iterator[Record]:
    blocks = []
    page = LexborHTMLParser(source.text(MAX_DOCUMENT_BYTES))
    for number, script in enumerate(page.css('script[type*="ld+json" i]'), 1):
        text = _WRAPPING.sub("", script.text().strip())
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
