"""Large inductions: in worker processes, and stored as they go."""

import signal
import subprocess
import time

import psutil
import pytest

from kb import KBError, KnowledgeBase, SetupError
from kb.jobs import inducing
from kb.papers.regneri import MAX_SEQUENCES
from tests.helpers import EXAMPLES, KB, everything, example, induced, labels, run_kb


def workers_of(process):
    return [child for child in process.children() if "kb.jobs.workers" in " ".join(child.cmdline())]


@pytest.fixture
def in_processes(monkeypatch):
    monkeypatch.setattr(inducing, "_SEQUENCES_PER_GROUP", 1)
    monkeypatch.setattr("kb.jobs.workers.usable_cores", lambda: 2)


@pytest.fixture
def large_store(tmp_path):
    with KnowledgeBase(tmp_path / "large.kb") as kb:
        for name in "ab":
            kb.add(name, example("riding-a-bus.jsonl") * 25)
    return tmp_path / "large.kb"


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


def test_workers_import_nothing_from_the_current_folder(tmp_path, large_store):
    (tmp_path / "random.py").write_text("raise SystemExit('imported')")
    assert run_kb("induce", "--db", large_store, cwd=tmp_path).returncode == 0


def test_a_correction_made_meanwhile_is_not_overwritten(embedded, tmp_path):
    def correct(*_):
        with KnowledgeBase(tmp_path / "embedded.kb") as other:
            other.relabel("test", "drink tea", "enjoy")

    induced(embedded, [["boil water", "drink tea"]])
    embedded.induce(all=True, granularity=0.5, progress=correct)
    assert labels(embedded.show("test")) == ["boil water", "enjoy"]


def test_finished_graphs_are_stored_while_the_run_goes_on(embedded, monkeypatch):
    def count_stale(*_):
        stale.append(sum(scenario.stale for scenario in embedded.scenarios().scenarios))

    stale = []
    monkeypatch.setattr(inducing, "_MOST_WAITING_ROWS", 1)
    embedded.ingest(EXAMPLES)
    embedded.induce(progress=count_stale)
    assert stale == [4, 3, 2, 1]


def test_an_interrupted_run_keeps_what_was_finished_and_goes_on_from_there(embedded):
    def stop_after_two(done, _):
        if done == 2:
            raise KeyboardInterrupt

    embedded.ingest(EXAMPLES)
    with pytest.raises(KeyboardInterrupt):
        embedded.induce(progress=stop_after_two)
    assert [s.name for s in embedded.induce().scenarios] == ["making tea", "riding a bus"]


def test_a_scenario_that_fails_does_not_take_finished_ones_with_it(embedded):
    embedded.add("a", [["boil water", "drink tea"]])
    embedded.add("b", [[f"step {n}"] * 2 for n in range(MAX_SEQUENCES + 1)])
    with pytest.raises(KBError, match=r"^b: .* at most"):
        embedded.induce(method="levenshtein")
    assert [s.stale for s in embedded.scenarios().scenarios] == [False, True]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["killed", "Ctrl-C"])
def test_workers_end_with_the_command(large_store, stop):
    command = psutil.Popen(
        [KB, "induce", "--db", large_store],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while len(workers_of(command)) < 2:
        assert command.poll() is None
        time.sleep(0.01)
    time.sleep(0.1)
    command.send_signal(stop)
    said = command.communicate()[1]  # returns once the workers have let go of the pipe
    assert not said
    assert command.returncode == (130 if stop == signal.SIGINT else -stop)
