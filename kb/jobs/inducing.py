"""Running induction over many scenarios, with reading, computing and writing overlapped."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from time import monotonic
from typing import Any

from kb.embedding.encoder import load_encoder
from kb.embedding.files import is_default_on_disk
from kb.english.language import is_foreign
from kb.errors import EncoderError, KBError
from kb.graph import Remark
from kb.induction.task import Task
from kb.jobs.workers import Finished, Outcomes, Workers, workers
from kb.results.reports import Induced, InducedScenario
from kb.sequences import LIBRARY
from kb.settings import MULTILINGUAL_ENCODER, Settings
from kb.store import expansions, graphs, scenarios
from kb.store.graphs import GraphRows
from kb.store.store import Store

log = logging.getLogger("kb")

Progress = Callable[[int, int], None]
Job = tuple[Task, bool]  # with whether the stored graph was edited
Running = tuple[list[tuple[str, bool]], Future[Outcomes]]  # each task's name, and the same

_SEQUENCES_PER_GROUP = 500  # enough to pay for starting a process
_GROUPS_AHEAD = 6
_STEPS_PER_LOT = 1000  # small scenarios go to a worker together, which then seldom waits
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
        for lot, future in _started(store, groups, given, pool):
            for place, (name, is_edited) in enumerate(lot):
                if progress is not None:
                    progress(len(done), total)
                if wait([future], writer.seconds_left()).not_done:
                    writer.flush()
                outcome = future.result()[place]
                if isinstance(outcome, Finished):
                    writer.add(outcome.rows, is_edited)
                    done.append(_summary(outcome, is_edited))
                    if writer.is_due() and len(done) < total:  # the last goes with the links
                        writer.flush()
                elif isinstance(outcome, EncoderError):
                    failures.append(f"{name}: {outcome}")
                else:
                    if isinstance(outcome, KBError):
                        outcome.args = (f"{name}: {outcome}",)
                    raise outcome
        writer.finish()
    if failures:
        raise _partly_induced(failures, done)
    return Induced(scenarios=done)


def warnings_of(remarks: Iterable[Remark], is_edited: bool) -> list[str]:
    """Return what the owner of a new graph should know about it."""
    return [remark.message for remark in remarks] + [_EDITS_REPLACED] * is_edited


def _summary(graph: Finished, is_edited: bool) -> InducedScenario:
    flagged = len(graph.rows.links["flags"])
    return InducedScenario(
        name=graph.rows.scenario.name,
        sequences=graph.sequences + flagged,
        events=len(graph.rows.events),
        edges=len(graph.rows.links["precedes"]),
        flagged=flagged,
        warnings=warnings_of(graph.remarks, is_edited),
    )


def _groups(store: Store, names: list[str], all: bool) -> list[list[str]]:
    """Return the ids of the scenarios to induce, in groups to be read at once."""
    chosen = list(dict.fromkeys(scenarios.named(store, name).id for name in names))
    if all or not names:
        chosen = scenarios.stale_ids(store, or_fresh=all)
    sizes = scenarios.sequence_counts(store) if chosen[1:] else {}
    groups: list[list[str]] = []
    size = _SEQUENCES_PER_GROUP
    for id in chosen:
        if size >= _SEQUENCES_PER_GROUP:
            groups.append([])
            size = 0
        groups[-1].append(id)
        size += sizes.get(id, 0)
    return groups


def _started(
    store: Store, groups: list[list[str]], given: dict[str, Any], pool: Workers
) -> Iterator[Running]:
    """Yield each lot of tasks in turn, with enough of the next ones started to outlast a write."""

    def tasks_of(group: list[str]) -> list[Job]:
        current = scenarios.with_ids(store, group)
        present = [current[id] for id in group if id in current]
        return graphs.tasks(store, {s: replace(s.settings or Settings(), **given) for s in present})

    def start(lot: list[Job]) -> Running:
        named = [(task.scenario.name, is_edited) for task, is_edited in lot]
        return named, pool.start([task for task, _ in lot])

    running: deque[list[Running]] = deque()
    for group in groups:
        tasks = store.read(partial(tasks_of, group))
        if "encoder" not in given:
            tasks = [(with_encoder_for_its_language(task), is_edited) for task, is_edited in tasks]
        running.append(list(map(start, _lots(tasks))))
        if len(running) > _GROUPS_AHEAD + pool.count:
            yield from running.popleft()
    if store.is_embedded:
        store.close()  # the reader's cache would only lie beside what induction needs
    while running:
        yield from running.popleft()


def _lots(jobs: list[Job]) -> Iterator[list[Job]]:
    """Yield the jobs in order, in lists that have one encoder, and few steps or else one job."""
    for _, alike in groupby(jobs, key=lambda job: job[0].settings.encoder):
        lot, steps = list[Job](), 0
        for job in alike:
            size = sum(map(len, job[0].sequences.values()))
            if lot and steps + size > _STEPS_PER_LOT:
                yield lot
                lot, steps = [], 0
            lot.append(job)
            steps += size
        yield lot


def with_encoder_for_its_language(task: Task) -> Task:
    """Choose the multilingual encoder at a foreign scenario's first induction. Later it is kept."""
    is_library = [*task.origins.values()].count(LIBRARY) == len(task.sequences)  # it is in English
    if task.scenario.settings is not None or is_library:
        return task
    texts, _ = task.texts(task.corpus_order)  # a fair sample comes first
    if not is_foreign(texts.values):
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
_MOST_WAITING_ROWS = 500_000
_MOST_WAITING_ROWS_FOR_NEO4J = 40_000  # well below the size from which a write is staged
_PAUSE_FOR_NEO4J = 0.25  # seconds; what is left for the last write keeps no worker busy


class PacedWriter:
    """This stores induced graphs often enough to lose little, and seldom enough to cost little."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[GraphRows, bool]] = []
        self._rows = 0
        self._due = monotonic() + self._pause(0)

    def add(self, graph: GraphRows, is_edited: bool) -> None:
        self._waiting.append((graph, is_edited))
        self._rows += sum(map(len, graph.links.values()))

    def is_due(self) -> bool:
        most = _MOST_WAITING_ROWS if self._store.is_embedded else _MOST_WAITING_ROWS_FOR_NEO4J
        return not self.seconds_left() or self._rows >= most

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

        with ThreadPoolExecutor(1) as beside:
            if taken and is_default_on_disk():
                beside.submit(load_encoder)  # links need it, and the workers have left a core free
            self._store.write(work)

    def _pause(self, last_write: float) -> float:
        """Return the seconds until the next write.

        The embedded engine rewrites whole tables at each commit, so it is spared them.
        """
        return (
            max(10, _WORK_PER_WRITE * last_write) if self._store.is_embedded else _PAUSE_FOR_NEO4J
        )


@contextmanager
def paced_writer(store: Store) -> Iterator[PacedWriter]:
    """Yield a writer that stores what is finished at the end, even after an error or a Ctrl-C."""
    writer = PacedWriter(store)
    try:
        yield writer
    finally:
        writer.flush()
