"""Reviewing a graph: listing suggested corrections, and accepting or dismissing one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from kb.english.wording import wording
from kb.errors import InputError, NotFoundError
from kb.graph import ScriptGraph
from kb.induction.corrections import MOST_ANCHORS, Correction
from kb.induction.suggestions import Group, Proposal, Settled, Usages, Weighed, ranked
from kb.jobs.correcting import Editor, correct
from kb.results.reports import Corrected
from kb.results.reviews import Review, StepGroup, Suggestion
from kb.sequences import content_id, sequence_of, slot_of
from kb.store import corrections, sequences
from kb.store.store import Store

_MOST_SUGGESTIONS = 100
_LEAST_PROBABILITY = 0.02
_WORDINGS_SHOWN = 5


def review(graph: ScriptGraph, store: Store, count: int) -> Review:
    """Return the suggestions with the highest expected gain. No two move the same steps."""
    if not 1 <= count <= _MOST_SUGGESTIONS:
        raise InputError(f"The count must lie between 1 and {_MOST_SUGGESTIONS}.")
    usages = graph.derived(Usages)

    def distinct() -> Iterator[Suggestion]:
        taken: set[tuple[bool, int]] = set()
        for weighed in _open_proposals(graph, store):
            proposal = weighed.proposal
            moved = {(proposal.kind == "merge", usage) for usage in proposal.steps}
            if taken.isdisjoint(moved):
                taken |= moved
                yield _suggestion(usages, weighed)

    return Review(suggestions=list(islice(distinct(), count)))


def accept(store: Store, scenario: str, id: str) -> Corrected:
    """Make the correction that a suggestion stands for."""

    def make(edit: Editor) -> Correction:
        _, suggestion = _with_id(edit.graph, store, id)
        arguments = dict(suggestion.correction)
        made = getattr(edit, arguments.pop("op"))(**arguments)
        return replace(made, description=_in_mid_sentence(suggestion.description))

    return correct(store, scenario, make)


def dismiss(store: Store, scenario: str, id: str) -> Corrected:
    """Store that a suggestion is wrong, as a correction that leaves the graph alone."""

    def make(edit: Editor) -> Correction:
        proposal, suggestion = _with_id(edit.graph, store, id)
        names = edit.graph.derived(Usages).names
        return Correction(
            "dismiss",
            f"do not {_in_mid_sentence(suggestion.description)}",
            names(proposal.steps)[:MOST_ANCHORS],
            names(proposal.target or proposal.stay)[:MOST_ANCHORS],
            dismissed=proposal.kind,
        )

    return correct(store, scenario, make)


def _open_proposals(graph: ScriptGraph, store: Store) -> Iterator[Weighed]:
    usages, id = graph.derived(Usages), graph.scenario.id
    marked = {row["id"]: row for row in sequences.marked(store, id) if row["labels"]}
    labelled = {
        m.step: row["sources"][0]
        for members in usages.members
        for m in members
        if (row := marked.get(sequence_of(m.step))) and row["labels"].of(slot_of(m.step))
    }
    settled = Settled(usages, corrections.by_number(store, id).values(), labelled)
    return (each for each in ranked(usages, settled) if each.probability >= _LEAST_PROBABILITY)


def _with_id(graph: ScriptGraph, store: Store, id: str) -> tuple[Proposal, Suggestion]:
    usages = graph.derived(Usages)
    for weighed in _open_proposals(graph, store):
        if _id(usages, weighed.proposal) == id:
            return weighed.proposal, _suggestion(usages, weighed)
    raise NotFoundError(
        f"The scenario {graph.scenario.name!r} has no open suggestion {id!r}. It may have been "
        "settled, or the graph may have changed. See `kb review`."
    )


def _id(usages: Usages, proposal: Proposal) -> str:
    groups = filter(None, (proposal.steps, proposal.target))
    events = [usages.members[group[0]][0].event for group in groups]
    if proposal.kind == "merge":
        return content_id(sorted(events))[:8]
    return content_id(events, [usages.wordings[usage] for usage in proposal.steps])[:8]


def _suggestion(usages: Usages, weighed: Weighed) -> Suggestion:
    proposal = weighed.proposal
    steps = _shown(usages, proposal.steps)
    stay, target = (_shown(usages, g) if g else None for g in (proposal.stay, proposal.target))
    others = len(proposal.steps) - 1
    which = f"“{steps.wordings[0]}”"
    if others:
        which += f" and {others} other wording{'s' * (others > 1)}"
    # An event's label may be among the wordings that leave it.
    left = stay.wordings[0] if stay and wording(steps.label) in steps.wordings else steps.label
    arguments: dict[str, Any]
    if target is None:
        description = f"Split {which} off from “{left}”."
        arguments = {"steps": _as_arguments(usages, proposal.steps)}
    elif stay is None:
        description = f"Merge “{steps.label}” and “{target.label}”."
        arguments = {"first": steps.event, "second": target.event}
    else:
        description = f"Move {which} from “{left}” to “{target.label}”."
        arguments = {"steps": _as_arguments(usages, proposal.steps), "to": target.event}
    evidence = []
    if stay:
        evidence += _evidence(usages, proposal.steps, proposal.stay, "the rest of their event")
    if target:
        evidence += _evidence(usages, proposal.steps, proposal.target, f"“{target.label}”")
    return Suggestion(
        id=_id(usages, proposal),
        kind=proposal.kind,
        description=description,
        probability=round(weighed.probability, 4),
        gain=round(weighed.worth, 5),
        steps=steps,
        stay=stay,
        target=target,
        evidence=evidence,
        correction={"op": proposal.kind, **arguments},
    )


def _shown(usages: Usages, group: Group) -> StepGroup:
    event = usages.graph.events[usages.events[group[0]]]
    most_used = sorted(group, key=lambda usage: (-usages.uses[usage], len(usages.wordings[usage])))
    return StepGroup(
        event=event.id,
        label=event.label,
        steps=usages.size(group),
        wordings=[usages.wordings[usage] for usage in most_used[:_WORDINGS_SHOWN]],
    )


def _evidence(usages: Usages, steps: Group, other: Group, name: str) -> list[str]:
    cosine = float(usages.compare([(steps, other)])["cosine"][0])
    own = usages.sequences_with(steps)
    both = len(own & usages.sequences_with(other))
    return [
        f"These steps are worded {max(cosine, 0):.0%} like {name}.",
        f"Sequences that have {name} as well: {both} of {len(own)}.",
    ]


def _as_arguments(usages: Usages, group: Group) -> list[str]:
    """Return a group's wordings, but its steps' ids where another event has the wording too."""
    events = Counter(usages.wordings)
    shared = tuple(usage for usage in group if events[usages.wordings[usage]] > 1)
    own = [usages.wordings[usage] for usage in group if usage not in shared]
    return own + usages.names(shared)


def _in_mid_sentence(description: str) -> str:
    return description[0].lower() + description[1:-1]
