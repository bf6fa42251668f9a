"""A scenario's script as a short Markdown list, for a person or a language model to read."""

import re

from kb.results.contents import ClosedGraph, EventWithSteps

_LEAST_FREQUENCY = 0.1
# Inline markup and entities, what would start a block, and what GitHub would make a link of.
_MARKUP = re.compile(r"[\\`*_\[\]<>&~|#$@]|^[-+=]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def script(graph: ClosedGraph) -> str:
    """Return the events in their usual order, without the rare ones."""
    events = [event for event in graph.events if event.frequency >= _LEAST_FREQUENCY]
    ordered = {(edge.source, edge.target) for edge in graph.before}
    exclusive = {frozenset((link.source, link.target)) for link in graph.alternatives}
    items = []
    for number, event in enumerate(events, 1):
        earlier = list(enumerate(events[: number - 1], 1))
        remarks = _remarks(event)
        if rivals := [str(n) for n, e in earlier if frozenset((e.id, event.id)) in exclusive]:
            remarks.append(f"instead of {' or '.join(rivals)}")
        elif earlier and (earlier[-1][1].id, event.id) not in ordered:
            remarks.append(f"or before {number - 1}")
        items.append(f"{number}. {_as_text(event.label)} ({', '.join(remarks)})")
    paragraphs = f"# {_as_text(graph.scenario)}", _source(graph, len(events)), "\n".join(items)
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _remarks(event: EventWithSteps) -> list[str]:
    remarks = [f"{event.frequency:.0%}"]
    remarks += ["optional"] * event.is_optional + ["may repeat"] * event.repeats
    if event.condition:
        remarks.append(_as_text(event.condition))
    if event.expands_to:
        remarks.append(f"in detail: {_as_text(event.expands_to.scenario)}")
    return remarks


def _source(graph: ClosedGraph, listed: int) -> str:
    written = f", {graph.model_written:.0%} model-written" if graph.model_written else ""
    plural = "s" * (graph.sequences != 1)
    sentences = [
        f"From {graph.sequences:,} sequence{plural}{written}.",
        "A percentage is the share that tell the event.",
    ]
    if rare := len(graph.events) - listed:
        sentences.append(f"Rare events left out: {rare}.")
    if graph.stale:
        sentences.append("Sequences have changed since this was induced.")
    return " ".join(sentences)


def _as_text(text: str) -> str:
    """Return one line that Markdown shows as it is."""
    line = _MARKUP.sub(r"\\\g<0>", _SPACE_OR_CONTROL.sub(" ", text).strip())
    return _LIST_NUMBER.sub(r"\1\\\2", line)
