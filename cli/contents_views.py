"""The store's contents, and changes to them, for people."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kb.cli.output import count, show, table, text

if TYPE_CHECKING:
    from kb.results.contents import Induced, Removed, Renamed, Rows, Scenarios, Sequences


def induced(result: Induced) -> None:
    if not result.scenarios:
        show("Every graph is up to date. Name scenarios, or use --all, to induce them again.")
        return
    rows = table("scenario", ">sequences", ">events", ">edges", ">flagged")
    for s in result.scenarios:
        rows.add_row(text(s.name), *map(text, (s.sequences, s.events, s.edges, s.flagged or "")))
    show(rows)


def removed(result: Removed) -> None:
    what = count(result.sequences, "sequence")
    if result.remaining:
        show(text(f"Removed {what} from {result.scenario!r}. Next: kb induce"))
    else:
        show(text(f"Removed {result.scenario!r} and its {what}."))


def renamed(result: Renamed) -> None:
    show(text(f"Renamed {result.old!r} to {result.new!r}."))


def scenarios(result: Scenarios) -> None:
    if not result.scenarios:
        show("The store has no scenarios. Add some with kb ingest.")
        return
    rows = table("scenario", ">sequences", ">events", "")
    for s in result.scenarios:
        state = text("stale: run kb induce" if s.stale else "", "yellow")
        rows.add_row(text(s.name), text(s.sequences), text(s.events), state)
    show(rows)


def sequences(result: Sequences) -> None:
    lines = text("")
    for sequence in result.sequences:
        lines.append(text(sequence.key, "bold"))
        lines.append(text(f"  {sequence.source}", "dim"))
        lines.append(text(f"  {sequence.flag}" if sequence.flag else "", "yellow"))
        for slot, step in enumerate(sequence.steps, 1):
            lines.append(f"\n{slot:4}  ", "dim").append(text(step))
        lines.append("\n\n")
    show(lines, text(count(len(result.sequences), "sequence"), "dim"))


def rows(result: Rows) -> None:
    if result.rows:
        grid = table(*(f" {name}" if name[:1] == ">" else name for name in result.rows[0]))
        for row in result.rows:
            grid.add_row(*(text("" if value is None else value) for value in row.values()))
        show(grid)
    show(text(count(len(result.rows), "row"), "dim"))
