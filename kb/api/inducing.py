"""Running induction over many scenarios, with reading, computing and writing overlapped."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from kb.api.base import Base
from kb.errors import EncoderError, KBError
from kb.induction.script import Script, Task
from kb.induction.workers import Workers, workers
from kb.limits import MAX_EVENTS
from kb.results.contents import Induced, InducedScenario
from kb.settings import ENGLISH_ENCODERS, Settings
from kb.store import scenarios, scripts
from kb.store.pacing import paced_writer
from kb.store.scenarios import Scenario
from kb.store.script_rows import ScriptRows

Progress = Callable[[int, int], None]
Running = tuple[Scenario, bool, Future[Script]]  # with whether its graph was edited
_SEQUENCES_PER_GROUP = 500  # enough to pay for starting a process
_GROUPS_AHEAD = 6
_MOST_FAILURES_NAMED = 5
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Inducing(Base):
    def induce(
        self,
        *names: str,
        all: bool = False,
        method: str | None = None,
        ranker: str | None = None,
        granularity: float | None = None,
        encoder: str | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> Induced:
        """Induce the graphs of these scenarios, of all, or else of the stale ones.

        A scenario keeps its method, ranker, granularity and encoder unless others are given.
        `scheduler` is the address of a Dask cluster. `progress` is told (done, total). If one
        scenario's encoder is missing, the others are stored before the error is raised.
        """
        if encoder is not None and Path(encoder).is_dir():
            encoder = str(Path(encoder).resolve())
        options = {
            "method": method,
            "ranker": ranker,
            "granularity": granularity,
            "encoder": encoder,
        }
        given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
        Settings(**given)  # refuses a bad one before any work

        def settings_for(scenario: Scenario) -> Settings:
            return replace(scenario.settings or Settings(), **given)

        groups = self._store.read(lambda: self._groups(names, all))
        total, done = sum(map(len, groups)), list[InducedScenario]()
        failures: list[EncoderError] = []
        if not groups:
            return Induced(scenarios=done)
        with paced_writer(self._store) as writer, workers(scheduler, len(groups)) as pool:
            for scenario, is_edited, future in self._started(groups, settings_for, pool):
                if progress is not None:
                    progress(len(done), total)
                if wait([future], writer.seconds_left()).not_done:
                    writer.flush()
                try:
                    script = _result(scenario, future)
                except EncoderError as error:
                    failures.append(error)
                    continue
                writer.add(ScriptRows.of(scenario, is_edited, script))
                done.append(_summary(scenario, is_edited, script))
        if failures:
            raise _partly_induced(failures, done)
        return Induced(scenarios=done)

    def _groups(self, names: tuple[str, ...], all: bool) -> list[list[Scenario]]:
        """The scenarios to induce, in groups to be read at once."""
        chosen = [scenarios.named(self._store, name) for name in names]
        if all or not names:
            chosen = [s for s in scenarios.by_id(self._store).values() if all or s.stale]
        sizes = scenarios.totals(self._store, "count_sequences")
        groups: list[list[Scenario]] = []
        size = _SEQUENCES_PER_GROUP
        for scenario in dict.fromkeys(chosen):
            if size >= _SEQUENCES_PER_GROUP:
                groups.append([])
                size = 0
            groups[-1].append(scenario)
            size += sizes.get(scenario.id, 0)
        return groups

    def _started(
        self,
        groups: list[list[Scenario]],
        settings_for: Callable[[Scenario], Settings],
        pool: Workers,
    ) -> Iterator[Running]:
        """Each scenario in turn, with enough of the next ones started to outlast a write."""
        store = self._store

        def tasks_of(group: list[Scenario]) -> list[tuple[Scenario, Task, bool]]:
            current = scenarios.by_id(store)
            present = [current[scenario.id] for scenario in group if scenario.id in current]
            return [(s, *scripts.task(store, s, settings_for(s))) for s in present]

        running: deque[list[Running]] = deque()
        for group in groups:
            tasks = store.read(partial(tasks_of, group))
            running.append([(s, is_edited, pool.start(task)) for s, task, is_edited in tasks])
            if len(running) > _GROUPS_AHEAD + pool.count:
                yield from running.popleft()
        while running:
            yield from running.popleft()


def _result(scenario: Scenario, future: Future[Script]) -> Script:
    try:
        return future.result()
    except KBError as error:
        error.args = (f"{scenario.name}: {error}",)
        raise


def _partly_induced(failures: list[EncoderError], done: list[InducedScenario]) -> EncoderError:
    lines = [str(failure) for failure in failures[:_MOST_FAILURES_NAMED]]
    if len(failures) > _MOST_FAILURES_NAMED:
        lines.append(f"And {len(failures) - _MOST_FAILURES_NAMED:,} more.")
    if done:
        lines.append(f"The other scenarios were induced: {len(done):,}.")
    lines += [f"{each.name}: {warning}" for each in done for warning in each.warnings]
    return EncoderError("\n".join(lines))


def warnings_of(script: Script, is_edited: bool) -> list[str]:
    """Return what the owner should know about a graph that is about to be stored."""
    warnings = [f"The correction {c.description!r} can't hold any more." for c in script.overruled]
    warnings += [
        f"The correction {c.description!r} does nothing: none of its steps is left."
        for c in script.idle
    ]
    if is_edited:
        warnings.append(
            "Its graph had been edited directly, and this replaces those edits. "
            "Changes made with `kb correct` last."
        )
    if script.beyond_limit:
        warnings.append(
            f"A graph has at most {MAX_EVENTS} events, so its rarest activities were left out "
            f"and match nothing: {script.beyond_limit:,} of them."
        )
    if script.illegible:
        is_english = script.model.settings.encoder in ENGLISH_ENCODERS
        warnings.append(
            f"The encoder can't read {script.illegible} wordings, so they were kept apart."
            + (f" For other languages use --encoder {_MULTILINGUAL}" if is_english else "")
        )
    return warnings


def _summary(scenario: Scenario, is_edited: bool, script: Script) -> InducedScenario:
    return InducedScenario(
        name=scenario.name,
        sequences=script.model.sequences + len(script.flags),
        events=len(script.events),
        edges=int(script.precedes.sum()),
        flagged=len(script.flags),
        warnings=warnings_of(script, is_edited),
    )
