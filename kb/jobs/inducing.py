"""Running induction over many scenarios, with reading, computing and writing overlapped."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from time import monotonic
from typing import Any

from kb.english.language import is_foreign
from kb.errors import EncoderError, KBError
from kb.graph import Scenario, ScriptGraph
from kb.induction.task import Task
from kb.jobs.workers import Workers, workers
from kb.results.reports import Induced, InducedScenario
from kb.sequences import LIBRARY
from kb.settings import MULTILINGUAL_ENCODER, Settings
from kb.store import expansions, graphs, scenarios
from kb.store.store import Store

log = logging.getLogger("kb")

Progress = Callable[[int, int], None]
Running = tuple[Scenario, bool, Future[ScriptGraph]]  # with whether its stored graph was edited

_SEQUENCES_PER_GROUP = 500  # enough to pay for starting a process
_GROUPS_AHEAD = 6
_MOST_FAILURES_NAMED = 5
_EDITS_REPLACED = (
    "Its graph had been edited directly, and this replaces those edits. "
    "Changes made with `kb correct` last."
)


def induce(
    store: Store,
    names: Iterable[str],
    all: bool,
    options: dict[str, Any],
    scheduler: str | None,
    progress: Progress | None,
) -> Induced:
    """Induce and store graphs. `options` are fields of `Settings`, with None for no change."""
    given = {name: value for name, value in options.items() if value is not None}
    if "encoder" in given and Path(given["encoder"]).is_dir():
        given["encoder"] = str(Path(given["encoder"]).resolve())
    Settings(**given)  # refuses a bad one before any work
    groups = store.read(partial(_groups, store, list(names), all))
    total, done, failures = sum(map(len, groups)), list[InducedScenario](), list[str]()
    if not groups:
        if store.read(partial(expansions.are_outdated, store)):
            store.write(partial(expansions.update, store))
        return Induced(scenarios=done)
    with paced_writer(store) as writer, workers(scheduler, len(groups)) as pool:
        for scenario, is_edited, future in _started(store, groups, given, pool):
            if progress is not None:
                progress(len(done), total)
            if wait([future], writer.seconds_left()).not_done:
                writer.flush()
            try:
                graph = future.result()
            except EncoderError as error:
                failures.append(f"{scenario.name}: {error}")
            except KBError as error:
                error.args = (f"{scenario.name}: {error}",)
                raise
            else:
                writer.add(graph, is_edited)
                done.append(summary(graph, is_edited))
        writer.finish()
    if failures:
        raise _partly_induced(failures, done)
    return Induced(scenarios=done)


def summary(graph: ScriptGraph, is_edited: bool) -> InducedScenario:
    """Return the size of a new graph, and what its owner should know about it."""
    return InducedScenario(
        name=graph.scenario.name,
        sequences=graph.index.sequences + len(graph.flags),
        events=len(graph.events),
        edges=len(graph.precedes),
        flagged=len(graph.flags),
        warnings=[remark.message for remark in graph.remarks] + [_EDITS_REPLACED] * is_edited,
    )


def _groups(store: Store, names: list[str], all: bool) -> list[list[Scenario]]:
    """Return the scenarios to induce, in groups to be read at once."""
    chosen = [scenarios.named(store, name) for name in names]
    if all or not names:
        chosen = [s for s in scenarios.by_id(store).values() if all or s.stale]
    sizes = scenarios.sequence_counts(store)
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
    store: Store, groups: list[list[Scenario]], given: dict[str, Any], pool: Workers
) -> Iterator[Running]:
    """Yield each scenario in turn, with enough of the next ones started to outlast a write."""

    def tasks_of(group: list[Scenario]) -> list[tuple[Task, bool]]:
        current = scenarios.by_id(store)
        present = [current[scenario.id] for scenario in group if scenario.id in current]
        return [graphs.task(store, s, replace(s.settings or Settings(), **given)) for s in present]

    running: deque[list[Running]] = deque()
    for group in groups:
        tasks = store.read(partial(tasks_of, group))
        if "encoder" not in given:
            tasks = [(with_encoder_for_its_language(task), is_edited) for task, is_edited in tasks]
        running.append([(task.scenario, is_edited, pool.start(task)) for task, is_edited in tasks])
        if len(running) > _GROUPS_AHEAD + pool.count:
            yield from running.popleft()
    if store.is_embedded:
        store.close()  # the reader's cache would only lie beside what induction needs
    while running:
        yield from running.popleft()


def with_encoder_for_its_language(task: Task) -> Task:
    """Choose the multilingual encoder at a foreign scenario's first induction. Later it is kept."""
    is_library = [*task.origins.values()].count(LIBRARY) == len(task.sequences)  # it is in English
    if task.scenario.settings is not None or is_library:
        return task
    sequences = map(task.sequences.__getitem__, task.corpus_order)  # a fair sample comes first
    if not is_foreign(dict.fromkeys(chain.from_iterable(sequences))):
        return task
    log.info(
        "%r is not in English, so it gets the multilingual encoder. --encoder names another.",
        task.scenario.name,
    )
    return replace(task, settings=replace(task.settings, encoder=MULTILINGUAL_ENCODER))


def _partly_induced(failures: list[str], done: list[InducedScenario]) -> EncoderError:
    lines = failures[:_MOST_FAILURES_NAMED]
    if len(failures) > _MOST_FAILURES_NAMED:
        lines.append(f"And {len(failures) - _MOST_FAILURES_NAMED:,} more.")
    if done:
        lines.append(f"The other scenarios were induced: {len(done):,}.")
    lines += [f"{each.name}: {warning}" for each in done for warning in each.warnings]
    return EncoderError("\n".join(lines))


_WORK_PER_WRITE = 6
_MOST_WAITING_ROWS = 300_000


class PacedWriter:
    """This stores induced graphs often enough to lose little, and seldom enough to cost little."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[ScriptGraph, bool]] = []
        self._rows = 0
        self._due = monotonic() + self._pause(0)

    def add(self, graph: ScriptGraph, is_edited: bool) -> None:
        self._waiting.append((graph, is_edited))
        graph.derived(graphs.digest_and_model)  # while workers are busy, and no lock is held
        self._rows += len(graph.memberships) + len(graph.before)
        if not self.seconds_left() or self._rows >= _MOST_WAITING_ROWS:
            self.flush()

    def seconds_left(self) -> float:
        return max(0, self._due - monotonic())

    def flush(self) -> None:
        if not self._waiting:
            return
        taken, start = self._waiting, monotonic()
        self._waiting, self._rows = [], 0
        self._store.write(partial(graphs.save, self._store, taken))
        self._due = monotonic() + self._pause(monotonic() - start)

    def finish(self) -> None:
        """Store the last graphs, and in the same write link all that have changed."""
        taken, self._waiting = self._waiting, []

        def work() -> None:
            graphs.save(self._store, taken)
            expansions.update(self._store)

        self._store.write(work)

    def _pause(self, last_write: float) -> float:
        """Return the seconds until the next write.

        The embedded engine rewrites whole tables at each commit, so it is spared them.
        """
        return max(10, _WORK_PER_WRITE * last_write) if self._store.is_embedded else 1


@contextmanager
def paced_writer(store: Store) -> Iterator[PacedWriter]:
    """Yield a writer that stores what is finished at the end, even after an error or a Ctrl-C."""
    writer = PacedWriter(store)
    try:
        yield writer
    finally:
        writer.flush()
