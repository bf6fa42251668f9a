"""Corrections: each is stored, and its scenario induced again, in one transaction."""

from collections.abc import Callable
from dataclasses import replace

from kb.api.base import Base, reads
from kb.api.inducing import warnings_of
from kb.errors import InputError, NotFoundError
from kb.induction.corrections import Correction, idle_corrections
from kb.induction.workers import workers
from kb.reasoning.editing import Editor
from kb.results.corrections import Corrected, Corrections, StoredCorrection
from kb.settings import Settings
from kb.store import corrections, scenarios, scripts
from kb.store.scenarios import Scenario
from kb.store.script_rows import ScriptRows
from kb.store.sequences import counted_steps


class Correcting(Base):
    def merge(self, scenario: str, first: str, second: str) -> Corrected:
        """Make two events one."""
        return self._correct(scenario, lambda editor: editor.merge(first, second))

    def move(self, scenario: str, steps: list[str], to: str) -> Corrected:
        """Move steps, given by their text or id, to an event."""
        return self._correct(scenario, lambda editor: editor.move(steps, to))

    def split(self, scenario: str, steps: list[str]) -> Corrected:
        """Make steps, given by their text or id, an event of their own."""
        return self._correct(scenario, lambda editor: editor.split(steps))

    def relabel(self, scenario: str, event: str, label: str) -> Corrected:
        """Give an event another label."""
        return self._correct(scenario, lambda editor: editor.relabel(event, label))

    def assert_order(self, scenario: str, first: str, second: str) -> Corrected:
        """State that one event comes before another, whatever the sequences say."""
        return self._correct(scenario, lambda editor: editor.assert_order(first, second))

    def forbid_order(self, scenario: str, first: str, second: str) -> Corrected:
        """Keep the graph from putting one event before another."""
        return self._correct(scenario, lambda editor: editor.forbid_order(first, second))

    @reads
    def corrections(self, scenario: str) -> Corrections:
        """List a scenario's corrections."""
        found = scenarios.named(self._store, scenario)
        stored = corrections.by_number(self._store, found.id)
        idle = set()
        if stored:
            parts = (row["wording"] for row in self._store.rows("memberships", scenario=found.id))
            idle = idle_corrections(stored, counted_steps(self._store, found.id), parts)
        listed = [replace(_listed(n, each), idle=n in idle) for n, each in stored.items()]
        return Corrections(scenario=found.name, corrections=listed)

    def undo(self, scenario: str, number: int | None = None) -> Corrected:
        """Take back a correction, by default the last."""

        def work() -> Corrected:
            found = scenarios.named(self._store, scenario)
            stored = corrections.by_number(self._store, found.id)
            chosen = max(stored, default=0) if number is None else number
            if chosen not in stored:
                which = "corrections" if number is None else f"correction {number}"
                raise NotFoundError(f"The scenario {found.name!r} has no {which}.")
            corrections.delete(self._store, found.id, chosen)
            return self._induce_corrected(found, _listed(chosen, stored[chosen]), None)

        return self._store.write(work)

    def _correct(self, scenario: str, make: Callable[[Editor], Correction]) -> Corrected:
        store = self._store

        def work() -> Corrected:
            found = scenarios.named(store, scenario)
            correction = make(Editor(self._knowledge(found), counted_steps(store, found.id)))
            stored = corrections.by_number(store, found.id)
            if correction.kind in ("assert", "forbid") and correction in stored.values():
                raise InputError(f"There is already a correction that {correction.description}.")
            number = max(stored, default=0) + 1
            corrections.save(store, found.id, number, correction)
            return self._induce_corrected(found, _listed(number, correction), correction)

        return store.write(work)

    def _induce_corrected(
        self, scenario: Scenario, changed: StoredCorrection, added: Correction | None
    ) -> Corrected:
        store = self._store
        task, is_edited = scripts.task(store, scenario, scenario.settings or Settings())
        with workers() as pool:
            script = pool.start(task).result()
            if added is not None and script.overruled:
                earlier = pool.start(replace(task, corrections=task.corrections[:-1])).result()
                if broken := [c for c in script.overruled if c not in earlier.overruled]:
                    raise _conflict(added, broken, task.corrections)
        revised = scenario.revised(changed.number, changed.description)
        scenarios.update(store, [revised])
        scripts.save(store, [ScriptRows.of(revised, is_edited, script)])
        edges = int(script.precedes.sum())
        return Corrected(
            scenario=scenario.name,
            correction=changed,
            events=len(script.events),
            edges=edges,
            warnings=warnings_of(script, is_edited),
        )


def _listed(number: int, correction: Correction) -> StoredCorrection:
    return StoredCorrection(number=number, kind=correction.kind, description=correction.description)


def _conflict(added: Correction, broken: list[Correction], stored: list[Correction]) -> InputError:
    """A new assertion can only be ruled out by a forbidden order. All else breaks assertions."""
    kind = "forbid" if added in broken else "assert"
    others = "; ".join(c.description for c in stored if c.kind == kind)
    clash = "make a cycle with" if added.kind in ("merge", "move") else "contradict"
    return InputError(f"That would {clash} these corrections: {others}. Undo one of them first.")
