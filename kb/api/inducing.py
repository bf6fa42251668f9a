"""Running induction over many scenarios, with reading, computing and writing overlapped."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from kb.api.base import Base
from kb.errors import KBError
from kb.induction.script import Script, Task
from kb.induction.workers import Workers, workers
from kb.results.contents import Induced, InducedScenario
from kb.settings import ENGLISH_ENCODERS, Settings
from kb.store import scenarios, scripts
from kb.store.pacing import paced_writer
from kb.store.scenarios import Scenario
from kb.store.script_rows import ScriptRows

Progress = Callable[[int, int], None]
Running = tuple[Scenario, Future[Script]]
_SEQUENCES_PER_GROUP = 500  # enough to pay for starting a process
_GROUPS_AHEAD = 6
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

        A stale scenario that is not named keeps its settings. Others get the defaults, but for
        the encoder, which stays until another is given. `scheduler` is the address of a Dask
        cluster. `progress` is told (done, total).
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
            stored = scripts.settings(self._store, scenario.id) or Settings()
            return replace(Settings(encoder=stored.encoder) if names or all else stored, **given)

        groups = self._store.read(lambda: self._groups(names, all))
        total, done = sum(map(len, groups)), list[InducedScenario]()
        if not groups:
            return Induced(scenarios=done)
        with paced_writer(self._store) as writer, workers(scheduler, len(groups)) as pool:
            for scenario, future in self._started(groups, settings_for, pool):
                if progress is not None:
                    progress(len(done), total)
                if wait([future], writer.seconds_left()).not_done:
                    writer.flush()
                script = _result(scenario, future)
                writer.add(ScriptRows.of(scenario, script))
                done.append(_summary(scenario, script))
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

        def tasks_of(group: list[Scenario]) -> list[tuple[Scenario, Task]]:
            current = scenarios.by_id(store)
            present = [current[scenario.id] for scenario in group if scenario.id in current]
            return [(s, scripts.task(store, s.id, settings_for(s))) for s in present]

        running: deque[list[Running]] = deque()
        for group in groups:
            tasks = store.read(partial(tasks_of, group))
            running.append([(scenario, pool.start(task)) for scenario, task in tasks])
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


def _summary(scenario: Scenario, script: Script) -> InducedScenario:
    warnings = [f"The correction {c.description!r} can't hold any more." for c in script.overruled]
    if script.illegible:
        is_english = script.model.settings.encoder in ENGLISH_ENCODERS
        warnings.append(
            f"The encoder can't read {script.illegible} wordings, so they were kept apart."
            + (f" For other languages use --encoder {_MULTILINGUAL}" if is_english else "")
        )
    return InducedScenario(
        name=scenario.name,
        sequences=script.model.sequences + len(script.flags),
        events=len(script.events),
        edges=int(script.precedes.sum()),
        flagged=len(script.flags),
        warnings=warnings,
    )
