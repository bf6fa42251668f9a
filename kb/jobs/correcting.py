"""Corrections: each is stored, and its scenario induced again, in one transaction."""

from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property

from kb.english.wording import check_text, wording
from kb.errors import InputError, NotFoundError
from kb.graph import Scenario, ScriptGraph
from kb.induction.corrections import MOST_ANCHORS, Correction, Kind, part_name
from kb.jobs.inducing import warnings_of
from kb.jobs.workers import induce_here
from kb.limits import MAX_NAME_CHARACTERS, MAX_STEP_CHARACTERS
from kb.matching.events import Matcher
from kb.results.reports import Corrected, StoredCorrection
from kb.settings import Settings
from kb.store import corrections, expansions, graphs, scenarios, sequences
from kb.store.store import Store


def correct(store: Store, scenario: str, make: "Callable[[Editor], Correction]") -> Corrected:
    """Store the correction that `make` gives, unless it contradicts an earlier one."""

    def work() -> Corrected:
        found = scenarios.named(store, scenario)
        added = make(Editor(graphs.load(store, found), sequences.counted_steps(store, found.id)))
        stored = corrections.by_number(store, found.id)
        if _repeats(added, list(stored.values())):
            raise InputError(f"There is already a correction that {added.description}.")
        number = max(stored, default=0) + 1
        corrections.save(store, found.id, number, added)
        return _apply(store, found, number, added, is_new=True)

    return store.write(work)


def undo(store: Store, scenario: str, number: int | None) -> Corrected:
    """Delete a correction, by default the last."""

    def work() -> Corrected:
        found = scenarios.named(store, scenario)
        stored = corrections.by_number(store, found.id)
        chosen = max(stored, default=0) if number is None else number
        if chosen not in stored:
            which = "corrections" if number is None else f"correction {number}"
            raise NotFoundError(f"The scenario {found.name!r} has no {which}.")
        corrections.delete(store, found.id, chosen)
        return _apply(store, found, chosen, stored[chosen], is_new=False)

    return store.write(work)


def link(store: Store, scenario: str, event: str, to: str | None, kind: Kind) -> Corrected:
    """Store that a scenario tells an event in detail ("link"), or that it doesn't ("unlink")."""

    def make(edit: Editor) -> Correction:
        target = None if to is None else graphs.named(store, to).scenario
        return edit.link(event, target, kind)

    return correct(store, scenario, make)


def _repeats(added: Correction, stored: list[Correction]) -> bool:
    if added.kind in ("link", "unlink"):  # with another in between, it may be a change of mind
        return added in stored[-1:]
    return added.kind in ("assert", "forbid") and added in stored


def _apply(
    store: Store, scenario: Scenario, number: int, changed: Correction, is_new: bool
) -> Corrected:
    """Bring the graph and its links in line with a correction that was stored or deleted."""
    if changed.kind == "dismiss":
        graph, warnings = graphs.load(store, scenario), list[str]()
    else:
        graph, warnings = _induce_again(store, scenario, number, changed, is_new)
        expansions.update(store)
    return Corrected(
        scenario=scenario.name,
        correction=StoredCorrection(
            number=number, kind=changed.kind, description=changed.description
        ),
        events=len(graph.events),
        edges=len(graph.precedes),
        warnings=warnings,
    )


def _induce_again(
    store: Store, scenario: Scenario, number: int, changed: Correction, is_new: bool
) -> tuple[ScriptGraph, list[str]]:
    revised = scenario.revised(number, changed.description)
    task, is_edited = graphs.task(store, revised, scenario.settings or Settings())
    graph = induce_here(task)
    if is_new and _overruled(graph):
        earlier = induce_here(replace(task, corrections=task.corrections[:-1]))
        if broken := _overruled(graph) - _overruled(earlier):
            raise _conflict(changed, broken, task.corrections)
    scenarios.update(store, [revised])
    graphs.save(store, [(graphs.GraphRows.of(graph), is_edited)])
    return graph, warnings_of(graph.remarks, is_edited)


def _overruled(graph: ScriptGraph) -> set[str]:
    return {remark.overruled for remark in graph.remarks if remark.overruled}


def _conflict(added: Correction, broken: set[str], stored: list[Correction]) -> InputError:
    """Return the error that names the corrections with which a new one clashes.

    A new assertion can only be ruled out by a forbidden order. All else breaks assertions.
    """
    kind = "forbid" if added.description in broken else "assert"
    others = "; ".join(c.description for c in stored if c.kind == kind)
    clash = "make a cycle with" if added.kind in ("merge", "move") else "contradict"
    return InputError(f"That would {clash} these corrections: {others}. Undo one of them first.")


class Editor:
    """An editor turns what an owner asks of events into a correction in terms of steps."""

    def __init__(self, graph: ScriptGraph, steps: dict[str, str]) -> None:
        """`steps` has the text of each step that carries weight, by its id."""
        self.graph = graph
        self._texts = steps

    def merge(self, first: str, second: str) -> Correction:
        a, b = self._two_events(first, second)
        description = f"merge {self._name(a)} and {self._name(b)}"
        return Correction("merge", description, self._anchors(a), self._anchors(b))

    def move(self, steps: list[str], to: str) -> Correction:
        target = self._event(to)
        names, wordings, listed = self._steps(steps)
        description = f"move {listed} to {self._name(target)}"
        return Correction(
            "move",
            description,
            names,
            self._anchors(target),
            wordings,
            stayed=self._stayed(wordings),
        )

    def split(self, steps: list[str]) -> Correction:
        names, wordings, listed = self._steps(steps)
        # Induction keeps an event of a single sequence only if a correction names its steps.
        said = sorted({name for name, text in self._counted_wordings if text in wordings})
        anchors = names + said[:MOST_ANCHORS]
        return Correction(
            "split",
            f"split off {listed}",
            anchors,
            wordings=wordings,
            stayed=self._stayed(wordings),
        )

    def relabel(self, event: str, label: str) -> Correction:
        check_text(label, "The label", MAX_NAME_CHARACTERS)
        number = self._event(event)
        for other, taken in enumerate(self.graph.events):
            if other != number and wording(taken.label) == wording(label):
                raise InputError(f"Another event has the label {label!r}. Merge them instead?")
        description = f"relabel {self._name(number)} as “{label}”"
        return Correction("relabel", description, self._anchors(number), label=label)

    def assert_order(self, first: str, second: str) -> Correction:
        a, b = self._two_events(first, second)
        if (b, a) in self.graph.order_confidence:
            raise InputError(
                f"That would make a cycle: {' → '.join(map(self._name, [a, *self._path(b, a)]))}. "
                f"First forbid, or undo, that {self._name(b)} comes before {self._name(a)}."
            )
        description = f"{self._name(a)} comes before {self._name(b)}"
        return Correction("assert", description, self._anchors(a), self._anchors(b))

    def forbid_order(self, first: str, second: str) -> Correction:
        a, b = self._two_events(first, second)
        description = f"{self._name(a)} need not come before {self._name(b)}"
        return Correction("forbid", description, self._anchors(a), self._anchors(b))

    def link(self, event: str, target: Scenario | None, kind: Kind) -> Correction:
        number = self._event(event)
        if target is not None and target.id == self.graph.scenario.id:
            raise InputError("An event can't expand to its own scenario. Name another.")
        verb = "expands" if kind == "link" else "does not expand"
        named, id = (f"“{target.name}”", target.id) if target else ("any scenario", "")
        description = f"{self._name(number)} {verb} to {named}"
        return Correction(kind, description, self._anchors(number), target=id)

    def _event(self, phrase: str) -> int:
        """Return the event that a phrase clearly means.

        A correction is never applied to a guess.
        """
        matcher = self.graph.derived(Matcher)
        meaning = matcher.read(phrase)
        if meaning.event is None or meaning.uncertain:
            nearest = [self.graph.events[event] for event in matcher.ranking(meaning)[:3]]
            offers = ", ".join(f"“{event.label}” ({event.id})" for event in nearest)
            message = f"No one event is clearly meant by {phrase!r}. Give a label or id: {offers}."
            raise NotFoundError(message, [event.label for event in nearest])
        return meaning.event

    def _two_events(self, first: str, second: str) -> tuple[int, int]:
        a, b = self._event(first), self._event(second)
        if a == b:
            raise InputError(f"{first!r} and {second!r} are both the event {self._name(a)}.")
        return a, b

    def _name(self, event: int) -> str:
        return f"“{self.graph.events[event].label}”"

    def _anchors(self, event: int) -> list[str]:
        id = self.graph.events[event].id
        rows = [row for row in self.graph.memberships if row.event == id][:MOST_ANCHORS]
        if not rows:
            raise InputError(f"{self._name(event)} has no steps for a correction to hold on to.")
        return [part_name(row.step, row.part) for row in rows]

    def _stayed(self, moved: list[str]) -> list[str]:
        """Return the other wordings of the events that these leave."""
        left = {row.event for row in self.graph.memberships if row.wording in moved}
        others = {row.wording for row in self.graph.memberships if row.event in left}
        return sorted(others.difference(moved))

    def _steps(self, given: list[str]) -> tuple[list[str], list[str], str]:
        """Return the steps' names, the wordings among what was given, and all of it for people."""
        if not given or isinstance(given, str):
            raise InputError("Give a list of one or more steps.")
        known = dict(self._counted_wordings)
        written = {text for _, text in self._counted_wordings}
        names, wordings = [], []
        for step in given:
            check_text(step, "The step", MAX_STEP_CHARACTERS)
            if step in known:
                names.append(step)
            elif (plain := wording(step)) in written:
                wordings.append(plain)
            else:
                nearest = get_close_matches(plain, set(known.values()))
                hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
                raise NotFoundError(
                    f"No sequence that counts has the step {step!r}.{hint}", nearest
                )
        listed = [f"step {name} (“{known[name]}”)" for name in names] + [f"“{w}”" for w in wordings]
        return names, wordings, ", ".join(listed)

    def _path(self, source: int, target: int) -> list[int]:
        import networkx

        number = self.graph.number
        edges = [(number[edge.source], number[edge.target]) for edge in self.graph.precedes]
        try:
            return networkx.shortest_path(networkx.DiGraph(edges), source, target)
        except networkx.NetworkXException:  # an event between them was deleted
            return [source, target]

    @cached_property
    def _counted_wordings(self) -> list[tuple[str, str]]:
        """Return each part's name and wording, and then each whole step's."""
        parts = [(part_name(r.step, r.part), r.wording) for r in self.graph.memberships]
        return parts + [(step, wording(text)) for step, text in self._texts.items()]
