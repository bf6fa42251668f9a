"""A script graph as a timeline."""

from collections import Counter

from rich.text import Text

from kb.cli.output import count, show, table, text
from kb.cli.remarks import stale_note
from kb.english.wording import without_fillers, wording
from kb.graph import Link
from kb.results.contents import EventWithSteps, ShownGraph

_RARE = 0.1
_TRACK = 13


def timeline(graph: ShownGraph, everything: bool) -> None:
    events = [event for event in graph.events if everything or event.frequency >= _RARE]
    events = events or graph.events
    numbers = {event.id: number for number, event in enumerate(events, 1)}
    totals = f"  {count(graph.sequences, 'sequence')}, {count(len(graph.events), 'event')}"
    show(text(graph.scenario, "bold"), text(totals, "dim"), "\n")

    rows = table(">#", ">timeline", "event", ">told by", "also written")
    for event in events:
        about = text(event.label, "" if event.is_optional else "bold")
        for remark in _remarks(graph, event, numbers):
            about += text(f" {remark}", "yellow")
        if everything:
            about += text(f" {event.id}", "dim")
        told_by, wordings = f"{event.frequency:.0%}", text(_other_wordings(event), "dim")
        rows.add_row(text(numbers[event.id], "dim"), _track(event), about, told_by, wordings)
    show(rows)

    left_out = [count(len(graph.unassigned), "unassigned step")] if graph.unassigned else []
    if len(events) < len(graph.events):
        left_out.insert(0, count(len(graph.events) - len(events), "rare event") + " (--all)")
    if left_out:
        show("\n", text(f"Not shown: {', '.join(left_out)}.", "dim"))
    for sequence in graph.flagged:
        steps = "; ".join(sequence.steps)
        show(text(f"Flagged {sequence.flag}: ", "yellow"), text(f"{sequence.key}  {steps[:70]}…"))
    if graph.stale:
        stale_note(graph.scenario)


def _track(event: EventWithSteps) -> Text:
    place = round(event.position * (_TRACK - 1))
    mark = text("○" if event.is_optional else "●", "cyan")
    return text("─" * place, "dim") + mark + text("─" * (_TRACK - 1 - place), "dim")


def _remarks(graph: ShownGraph, event: EventWithSteps, numbers: dict[str, int]) -> list[str]:
    def partners(links: list[Link]) -> str:
        others = [link.target for link in links if link.source == event.id]
        others += [link.source for link in links if link.target == event.id]
        return ", ".join(f"#{n}" for n in sorted(numbers[id] for id in others if id in numbers))

    instead, unordered = partners(graph.alternatives), partners(graph.either_order)
    remarks = [f"or {instead}" if instead else "optional" if event.is_optional else ""]
    remarks.append("repeats" if event.repeats else "")
    remarks.append(f"any order with {unordered}" if unordered else "")
    said = "; ".join(filter(None, remarks))
    return [f"({said})"] if said else []


def _other_wordings(event: EventWithSteps) -> str:
    uses = Counter(wording(step.text) for step in event.steps)
    by_gist: dict[str, str] = {}
    for said in sorted(uses, key=lambda said: (-uses[said], len(said), said)):
        if len(said) <= 32:
            by_gist.setdefault(without_fillers(said), said)
    by_gist.pop(without_fillers(wording(event.label)), None)
    return "; ".join(list(by_gist.values())[:2])
