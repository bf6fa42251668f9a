"""The XML of DeScript, SMILE and OMICS: `<scripts><script id><item slot original|text/>`."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from kb.errors import InputError
from kb.loaders.record import Record


def read(data: bytes) -> Iterator[Record]:
    try:
        root = fromstring(data)
    except DefusedXmlException as error:
        raise InputError("XML entities are not expanded. Remove their declarations.") from error
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"not well-formed XML: {error}.") from error
    if root.tag != "scripts" or any(child.tag != "script" for child in root):
        found = next((child.tag for child in root if child.tag != "script"), root.tag)
        raise InputError(f"expected <scripts> holding <script> elements, but found <{found}>.")
    for number, script in enumerate(root, 1):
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
