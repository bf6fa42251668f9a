"""This module reads XES event logs, and the sequence XML of DeScript, SMILE and OMICS."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, iterparse

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse as defused_iterparse

from kb.errors import InputError
from kb.loaders.event_order import activities, has_missing, sorted_places
from kb.loaders.loaded import Record
from kb.loaders.source import MAX_NESTING, NotSequencesError, Source

_NAME, _TIME = "concept:name", "time:timestamp"


def read_xes(source: Source) -> Iterator[Record]:
    """Yields a sequence for each trace, with a step for each activity."""
    options = source.options
    step_key = options.get("step_column") or _NAME
    time_key = None if options.get("file_order") else options.get("order_column") or _TIME
    order = f"{time_key!r} where all of a trace's events have it" if time_key else "the file"
    source.understood += [f"steps: {step_key!r}", f"order: {order}"]
    log_name, number = None, 0
    for _, element in _children(source, "log"):
        if element.get("key") == _NAME:
            log_name = element.get("value")
        elif element.tag == "trace":
            number += 1
            trace = _attributes(element)
            key = trace.get(options.get("case_column") or _NAME)
            place = f"trace {key!r}" if key else f"trace {number}"
            events = [_attributes(event) for event in element.findall("event")]
            for slot, event in enumerate(events, 1):
                if step_key not in event:
                    raise InputError(
                        f"{place}, event {slot} has no {step_key!r}. Name one of its "
                        f"attributes with --step-column: {', '.join(event)}."
                    )
            if missing := options.get("missing"):
                events = [
                    e
                    for e in events
                    if not has_missing([e[step_key], e.get(time_key or "", "")], missing)
                ]
            if time_key and all(time_key in event for event in events):
                times, rows = [event[time_key] for event in events], range(1, len(events) + 1)
                [places] = sorted_places([(time_key, [times])], [rows], f"{place}, event", options)
                events = [events[place] for place in places]
            steps = activities(
                [event[step_key] for event in events], list(map(_transition, events))
            )
            scenario = trace.get(options.get("scenario_column") or "scenario", log_name)
            yield Record(place, steps, scenario, key)


def _transition(event: dict[str, str]) -> str:
    """Returns the event's stage under either of the standard's lifecycle models."""
    return event.get("lifecycle:state") or event.get("lifecycle:transition", "")


def _attributes(element: Element) -> dict[str, str]:
    return {a.attrib["key"]: a.get("value", "") for a in element if "key" in a.attrib}


def read_sequence_xml(source: Source) -> Iterator[Record]:
    """Yields the sequences of `<scripts><script id><item slot original|text/>`."""
    for number, (root, script) in enumerate(_children(source, "scripts"), 1):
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


_MOST_ELEMENTS = 200_000  # in one child of the root


def _children(source: Source, root_name: str) -> Iterator[tuple[Element, Element]]:
    """Yields the root with each child in turn, without namespaces. No entity is expanded."""
    above: list[Element] = []
    held = 0
    try:
        # Entities are declared before the root, so only that far is the slow, safe parser needed.
        next(defused_iterparse(source.stream, ("start",)))
        source.stream.seek(0)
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
