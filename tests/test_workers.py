"""Large inductions: in worker processes, and stored as they go."""

import signal
import subprocess
import time

import psutil
import pytest

from kb import KBError, KnowledgeBase, SetupError
from kb.api import inducing
from kb.store import pacing
from tests.helpers import EXAMPLES, KB, everything, example


def workers_of(process):
    return [child for child in process.children() if "LokyProcess" in " ".join(child.cmdline())]


@pytest.fixture
def in_processes(monkeypatch):
    monkeypatch.setattr(inducing, "_SEQUENCES_PER_GROUP", 1)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)


def test_processes_give_the_graphs_that_threads_give(embedded, examples, in_processes):
    seen = []
    embedded.ingest(EXAMPLES)
    embedded.induce(progress=lambda *_: seen.append(len(workers_of(psutil.Process()))))
    assert max(seen) == 2
    assert everything(embedded) == everything(examples)
    assert not workers_of(psutil.Process())


def test_the_death_of_a_worker_is_named_and_the_next_run_finishes(embedded, in_processes):
    embedded.ingest(EXAMPLES)
    with pytest.raises(SetupError, match="worker process died"):
        embedded.induce(progress=lambda *_: workers_of(psutil.Process())[0].kill())
    assert len(embedded.induce().scenarios) == 4


def test_an_interrupted_run_keeps_what_was_due_and_goes_on_from_there(embedded, monkeypatch):
    def stop_after_two(done, _):
        if done == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(pacing, "_MOST_WAITING_ROWS", 1)
    embedded.ingest(EXAMPLES)
    with pytest.raises(KeyboardInterrupt):
        embedded.induce(progress=stop_after_two)
    assert [s.name for s in embedded.induce().scenarios] == ["making tea", "riding a bus"]


def test_a_scenario_that_fails_does_not_take_finished_ones_with_it(embedded):
    embedded.add("a", [["boil water", "drink tea"]])
    embedded.add("b", [[f"step {n} of {key}" for n in range(400)] for key in range(20)])
    with pytest.raises(KBError, match=r"^b: "):
        embedded.induce(method="levenshtein")
    assert [s.stale for s in embedded.scenarios().scenarios] == [False, True]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["killed", "Ctrl-C"])
def test_workers_end_with_the_command(tmp_path, stop):
    with KnowledgeBase(tmp_path / "s.kb") as kb:
        for name in "ab":
            kb.add(name, example("riding-a-bus.jsonl") * 25)
    command = psutil.Popen(
        [KB, "induce", "--db", tmp_path / "s.kb"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while len(started := workers_of(command)) < 2:
        assert command.poll() is None
        time.sleep(0.01)
    time.sleep(0.1)
    for process in [command, *(started if stop == signal.SIGINT else [])]:  # as a terminal does
        process.send_signal(stop)
    said = command.communicate()[1]  # returns once the workers have let go of the pipe
    assert b"Traceback" not in said
    assert stop == signal.SIGKILL or not said
    assert command.returncode == (130 if stop == signal.SIGINT else -stop)
