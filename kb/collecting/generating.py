"""Asking a language model for step lists until each scenario has enough."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Thread

from kb.collecting.bounds import checked_names
from kb.collecting.prompting import prompt, steps_in
from kb.english.wording import check_text, without_fillers, wording
from kb.errors import EndpointError, InputError
from kb.jobs.inducing import Progress
from kb.jobs.ingesting import add_sequences
from kb.limits import MAX_NAME_CHARACTERS
from kb.results.collections import Collected, CollectedScenario
from kb.sequences import Sequence, content_id, name_key
from kb.store import scenarios, sequences
from kb.store.changes import NEARLY_THE_SAME, likeness
from kb.store.sequences import Steps
from kb.store.store import Store

MAX_PARALLEL = 64
_MOST_DROPPED_IN_A_ROW = 10


@dataclass
class _Tally:
    """A tally follows one scenario through a run."""

    name: str
    lists: list[Steps]  # all that the model has written for it, in the form that is compared
    missing: int
    added: int = 0
    junk: int = 0
    repeats: int = 0
    dropped_in_a_row: int = 0
    waiting: int = 0  # requests

    @property
    def needs_request(self) -> bool:
        return self.waiting < min(self.missing, _MOST_DROPPED_IN_A_ROW - self.dropped_in_a_row)

    def accepts(self, steps: Steps | None) -> bool:
        """Count a list, and say whether it is to be stored."""
        self.dropped_in_a_row += 1
        if steps is None:
            self.junk += 1
            return False
        plain = _plain(steps)
        if any(likeness(plain, other) >= NEARLY_THE_SAME for other in self.lists):
            self.repeats += 1
            return False
        self.lists.append(plain)
        self.added, self.missing, self.dropped_in_a_row = self.added + 1, self.missing - 1, 0
        return True


def collect(
    store: Store,
    names: Iterable[str],
    url: str,
    model: str,
    count: int,
    parallel: int,
    progress: Progress | None,
) -> Collected:
    """Store a model's lists as they come, until each scenario has `count` of that model's."""
    from kb.collecting.endpoint import Endpoint

    wanted, origin = checked_names(names, count), f"model:{model}"
    check_text(model, "The model's name", MAX_NAME_CHARACTERS)
    if not 1 <= parallel <= MAX_PARALLEL:
        raise InputError(f"From 1 to {MAX_PARALLEL} requests can run at once.")
    with closing(Endpoint(url, model)) as endpoint:
        # In a write, so that nothing is paid for that the store could not take.
        tallies = store.write(
            lambda: [_tally(store, name, origin, count) for name in wanted], create=True
        )
        total, added = sum(tally.missing for tally in tallies), 0
        try:
            for tally, answer in _answers(endpoint.answer, tallies, parallel):
                if tally.accepts(steps := steps_in(answer)) and steps:
                    key = f"model-{content_id(origin, steps)[:8]}"
                    add_sequences(store, [Sequence(tally.name, key, steps, origin=origin)])
                    added += 1
                if progress:
                    progress(added, total)
        except EndpointError as error:
            kept = f"\nThe {added:,} of {total:,} lists so far are stored. Run it again to go on."
            raise EndpointError(f"{error}{kept if added else ''}") from None
    return Collected(
        origin=origin,
        scenarios=[
            CollectedScenario(
                scenario=tally.name,
                added=tally.added,
                already_present=len(tally.lists) - tally.added,
                junk=tally.junk,
                repeats=tally.repeats,
                missing=tally.missing,
            )
            for tally in tallies
        ],
    )


def _tally(store: Store, name: str, origin: str, count: int) -> _Tally:
    if not (scenario := scenarios.by_name(store).get(name_key(name))):
        return _Tally(name, [], count)
    own = [row["id"] for row in sequences.marked(store, scenario.id) if row["origin"] == origin]
    steps = sequences.steps_by_sequence(store, scenario.id) if own else {}
    lists = [_plain(steps[id]) for id in own if id in steps]
    return _Tally(scenario.name, lists, max(count - len(lists), 0))


def _plain(steps: Steps) -> Steps:
    return tuple(without_fillers(wording(step)) for step in steps)


def _answers(
    ask: Callable[[str], str], tallies: list[_Tally], parallel: int
) -> Iterator[tuple[_Tally, str]]:
    """Yield answers as they arrive, and keep asking while a tally needs more.

    After a failure, the answers that are under way are still yielded, since they are paid for.
    """
    arrived: SimpleQueue[tuple[_Tally, str | Exception]] = SimpleQueue()
    failure: Exception | None = None
    waiting = 0

    def request(tally: _Tally) -> None:
        try:
            arrived.put((tally, ask(prompt(tally.name))))
        except Exception as error:
            arrived.put((tally, error))

    while True:
        for tally in () if failure else tallies:
            while waiting < parallel and tally.needs_request:
                tally.waiting, waiting = tally.waiting + 1, waiting + 1
                # A pool's threads would make Ctrl-C wait for the slowest request.
                Thread(target=request, args=[tally], daemon=True).start()
        if not waiting:
            break
        tally, outcome = arrived.get()
        tally.waiting, waiting = tally.waiting - 1, waiting - 1
        if isinstance(outcome, Exception):
            failure = failure or outcome
        else:
            yield tally, outcome
    if failure:
        raise failure
