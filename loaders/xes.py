"""XES event logs: a trace is a sequence, and an event's `concept:name` is a step."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from kb.errors import InputError
from kb.loaders.lifecycle import once_each
from kb.loaders.record import Record
from kb.loaders.row_order import Mark, sorted_places
from kb.loaders.source import Source
from kb.loaders.xml_children import children

_NAME, _TIME, _TRANSITION = "concept:name", "time:timestamp", "lifecycle:transition"


def read(source: Source) -> Iterator[Record]:
    options = source.options
    step_key = options.get("step_column") or _NAME
    time_key = None if options.get("file_order") else options.get("order_column") or _TIME
    order = f"{time_key!r} where all of a trace's events have it" if time_key else "the file"
    source.understood += [f"steps: {step_key!r}", f"order: {order}"]
    log_name, number = None, 0
    for _, element in children(source, "log"):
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
            if time_key and all(time_key in event for event in events):
                marks: list[Mark] = [(n, event[time_key]) for n, event in enumerate(events, 1)]
                [places] = sorted_places(
                    [(time_key, [marks])], f"{place}, event", options.get("date_format")
                )
                events = [events[place] for place in places]
            steps = once_each([(event[step_key], event.get(_TRANSITION, "")) for event in events])
            scenario = trace.get(options.get("scenario_column") or "scenario", log_name)
            yield Record(place, steps, scenario, key)


def _attributes(element: Element) -> dict[str, str]:
    return {a.attrib["key"]: a.get("value", "") for a in element if "key" in a.attrib}
