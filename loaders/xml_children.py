"""XML one top-level element at a time. Entities are not expanded and nothing is fetched."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from kb.errors import InputError
from kb.loaders.limits import MAX_NESTING
from kb.loaders.source import NotSequencesError, Source

_MOST_ELEMENTS = 200_000  # in one child of the root


def children(source: Source, root_name: str) -> Iterator[tuple[Element, Element]]:
    """The root, with each of its children in turn. Tags lose their namespace."""
    above: list[Element] = []
    held = 0
    try:
        for event, element in iterparse(source.stream, ("start", "end")):
            if event == "end":
                above.pop()
                if len(above) == 1:
                    yield above[0], element
                    above[0].remove(element)
                    held = 0
                continue
            element.tag = element.tag.rpartition("}")[2]
            if not above and element.tag != root_name:
                hint = " For an event log, add --format xes." if element.tag == "log" else ""
                raise NotSequencesError(f"expected <{root_name}>, found <{element.tag}>.{hint}")
            above.append(element)
            held += 1
            if len(above) > MAX_NESTING:
                raise InputError(f"it is nested more than {MAX_NESTING} deep.")
            if held > _MOST_ELEMENTS:
                raise InputError(f"a <{above[1].tag}> has over {_MOST_ELEMENTS:,} elements.")
    except DefusedXmlException as error:
        raise InputError("XML entities are not expanded. Remove their declarations.") from error
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"not well-formed XML: {error}.") from error
