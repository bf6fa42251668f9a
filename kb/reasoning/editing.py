"""From what an owner asks for, in terms of events, to a correction in terms of steps."""

from difflib import get_close_matches
from functools import cached_property

from kb.errors import InputError, NotFoundError
from kb.induction.corrections import Correction, part_name
from kb.limits import MAX_NAME_CHARACTERS, MAX_STEP_CHARACTERS
from kb.reasoning.knowledge import Knowledge
from kb.store.driver import Row
from kb.text.wording import check_text, wording

_MOST_ANCHORS = 500


class Editor:
    def __init__(self, knowledge: Knowledge, steps: dict[str, str]) -> None:
        """`steps` has the text of each step that carries weight, by its id."""
        self._knowledge = knowledge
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
        anchors = names + said[:_MOST_ANCHORS]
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
        for other, taken in enumerate(self._knowledge.events):
            if other != number and wording(taken.label) == wording(label):
                raise InputError(f"Another event has the label {label!r}. Merge them instead?")
        description = f"relabel {self._name(number)} as “{label}”"
        return Correction("relabel", description, self._anchors(number), label=label)

    def assert_order(self, first: str, second: str) -> Correction:
        a, b = self._two_events(first, second)
        if self._knowledge.relation(b, a)[0] == "before":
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

    def _event(self, phrase: str) -> int:
        """A correction is never applied to a guess."""
        matcher = self._knowledge.matcher
        reading = matcher.read(phrase)
        if reading.event is None or reading.uncertain:
            nearest = [self._knowledge.events[event] for event in matcher.ranking(reading)[:3]]
            offers = ", ".join(f"“{event.label}” ({event.id})" for event in nearest)
            message = f"No one event is clearly meant by {phrase!r}. Give a label or id: {offers}."
            raise NotFoundError(message, [event.label for event in nearest])
        return reading.event

    def _two_events(self, first: str, second: str) -> tuple[int, int]:
        a, b = self._event(first), self._event(second)
        if a == b:
            raise InputError(f"{first!r} and {second!r} are both the event {self._name(a)}.")
        return a, b

    def _name(self, event: int) -> str:
        return f"“{self._knowledge.events[event].label}”"

    def _anchors(self, event: int) -> list[str]:
        id = self._knowledge.events[event].id
        rows = [row for row in self._memberships if row["event"] == id][:_MOST_ANCHORS]
        return [part_name(row["step"], row["part"]) for row in rows]

    def _stayed(self, moved: list[str]) -> list[str]:
        """The other wordings of the events that these leave."""
        left = {row["event"] for row in self._memberships if row["wording"] in moved}
        others = {row["wording"] for row in self._memberships if row["event"] in left}
        return sorted(others.difference(moved))

    def _steps(self, given: list[str]) -> tuple[list[str], list[str], str]:
        """The steps' names, the wordings among what was given, and all of it for people."""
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

        graph = self._knowledge.graph
        edges = [
            (graph.number[r["source"]], graph.number[r["target"]]) for r in graph.links("edges")
        ]
        try:
            return networkx.shortest_path(networkx.DiGraph(edges), source, target)
        except networkx.NetworkXException:  # an event between them was deleted
            return [source, target]

    @cached_property
    def _counted_wordings(self) -> list[tuple[str, str]]:
        """Each part's name and wording, and then each whole step's."""
        parts = [(part_name(r["step"], r["part"]), r["wording"]) for r in self._memberships]
        return parts + [(step, wording(text)) for step, text in self._texts.items()]

    @cached_property
    def _memberships(self) -> list[Row]:
        return self._knowledge.graph.rows("memberships")
