"""The XML of DeScript, SMILE and OMICS: `<scripts><script id><item slot original|text/>`."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from kb.errors import InputError
from kb.loaders.record import Record
from kb.loaders.source import NotSequencesError, Source
from kb.loaders.xml_children import children


def read(source: Source) -> Iterator[Record]:
    for number, (root, script) in enumerate(children(source, "scripts"), 1):
        if script.tag != "script":
            problem = NotSequencesError if number == 1 else InputError
            raise problem(f"expected <script> elements in <scripts>, found <{script.tag}>.")
        place = f"script {script.get('id', number)}"
        key = script.get("id")
        if key is not None and "source" in script.attrib:
            key = f"{script.get('source')}:{key}"
        yield Record(place, _steps(script, place), root.get("phrase"), key)


def _steps(script: Element, place: str) -> list[str]:
    steps = []
    for number, item in enumerate(script, 1):
        slot, text = item.get("slot", str(number)), item.get("original", item.get("text"))
        if item.tag != "item" or text is None:
            raise InputError(f'{place}, item {number}: expected <item> with "text" or "original".')
        if not slot.strip().isdecimal() or len(slot) > 18:
            raise InputError(f"{place}, item {number}: the slot {slot[:20]!r} is not a number.")
        steps.append((int(slot), text))
    return [text for _, text in sorted(steps, key=lambda step: step[0])]
