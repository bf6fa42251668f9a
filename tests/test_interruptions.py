"""Kills, Ctrl-C, full disks, rival processes and servers that don't answer."""

import errno
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.crashes import JOBS, Trial
from kb import KnowledgeBase, StoreError
from kb.store.embedded import driver
from kb.store.embedded.engine import Engine
from kb.store.store import Store
from tests.helpers import KB, everything, induced, write_sequences

TEA = [["boil water", "pour water", "drink tea"], ["boil the water", "add a teabag", "drink tea"]]
SOUND = ("whole", "absent")


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return Trial(tmp_path_factory.mktemp("trial"))


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("cause", ["kill", "interrupt", "fill_disk"])
def test_interrupted_work_is_whole_or_absent(trial, cause, job):
    assert getattr(trial, cause)(job) in SOUND


def test_interrupted_work_on_neo4j_is_whole_or_absent(neo4j, tmp_path):
    trial = Trial(tmp_path, neo4j)
    assert trial.kill("first ingest") in SOUND
    assert trial.kill("restore") in SOUND
    assert trial.interrupt("restore") in SOUND
    if neo4j.stopped:  # only a local server can be restarted
        assert trial.restart("restore") in SOUND


def test_a_log_counts_only_up_to_its_last_whole_commit(tmp_path):
    path, log = tmp_path / "scripts.kb", tmp_path / "scripts.kb.wal"
    with KnowledgeBase(path) as kb:
        kb.add("old name", TEA)
    engine = Engine(path, "test", read_only=False)
    engine.run("MATCH (s:Scenario) SET s.name = 'new name'")
    file, whole = path.read_bytes(), log.read_bytes()
    engine.close()
    for length in (5, len(whole) // 2, len(whole) - 1, len(whole)):
        path.write_bytes(file)
        log.write_bytes(whole[:length])
        with KnowledgeBase(path) as kb:
            name = kb.scenarios().scenarios[0].name
            assert name == ("new name" if length == len(whole) else "old name")
            assert kb.add(name, [["stir"]]).added == 1


def test_what_a_killed_or_deleted_store_left_does_not_block_a_new_one(embedded, tmp_path):
    (tmp_path / "embedded.kb").touch()
    for suffix in (".rewriting", ".rewriting.wal", ".wal", ".shadow"):
        (tmp_path / f"embedded.kb{suffix}").write_bytes(b"LBUG, and no more")
    embedded.add("test", TEA)
    assert embedded.scenarios().scenarios[0].sequences == 2
    left = {file.suffix[:10] for file in tmp_path.iterdir()}
    assert left == {".kb", ".lock", ".turn", ".set-aside"}


def test_a_waiting_writer_names_the_holder_and_stops_on_ctrl_c(embedded, tmp_path):
    embedded.add("test", TEA)
    command = [KB, "ingest", write_sequences(tmp_path / "more.jsonl", "more", TEA)]

    def hold():
        with subprocess.Popen(
            [*command, "--db", tmp_path / "embedded.kb"], stderr=subprocess.PIPE, text=True
        ) as waiting:
            said = waiting.stderr.readline()
            waiting.send_signal(signal.SIGINT)
            return said, waiting.stderr.read(), waiting.wait()

    with closing(Store(tmp_path / "embedded.kb")) as store:
        said, rest, code = store.write(hold)
    assert f"Waiting for process {os.getpid()}" in said
    assert (rest.strip(), code) == ("", 130)


def test_a_reader_never_sees_part_of_a_commit(kb, db):
    kb.add("test", TEA)
    store, seen = Store(db), set()

    def write():
        with KnowledgeBase(db) as other:
            for number in range(3):
                other.add(f"more {number}", [["one", "two", str(n)] for n in range(700)])

    def count():
        sequences = sum(row["total"] for row in store.rows("count_sequences"))
        ids = [row["id"] for row in store.rows("scenarios")]
        return sequences, sum(
            len(r["texts"]) for id in ids for r in store.rows("steps", scenario=id)
        )

    with closing(store), ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            seen.add(store.read(count))
        writing.result()
    assert seen <= {(2 + 700 * n, 3 * (2 + 700 * n)) for n in range(4)}


@pytest.mark.parametrize("listens", [False, True])
def test_a_wrong_address_names_itself(monkeypatch, listens):
    monkeypatch.setenv("NEO4J_PASSWORD", "not-it-123")
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listens:
            own.listen()
        address = f"bolt://127.0.0.1:{own.getsockname()[1]}"
        with KnowledgeBase(address) as kb, pytest.raises(StoreError, match=address) as refusal:
            kb.scenarios()
    assert "not-it-123" not in str(refusal.value)


def test_a_store_answers_where_no_file_can_be_made(embedded, tmp_path, monkeypatch):
    induced(embedded, TEA)
    for lock in tmp_path.glob("embedded.kb.*"):
        lock.unlink()

    def refuse(path, *_):  # permissions would not stop root
        raise OSError(errno.EROFS, "Read-only file system", path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        assert embedded.scenarios().scenarios[0].events > 0
        with pytest.raises(StoreError, match="Read-only"):
            embedded.add("more", TEA)


def test_replacing_a_scenario_again_and_again_leaves_the_file_bounded(
    embedded, tmp_path, monkeypatch
):
    monkeypatch.setattr(driver, "_SLACK_BYTES", 0)
    path, sizes = tmp_path / "embedded.kb", []
    induced(embedded, TEA, "kept")
    before = everything(embedded)
    path.chmod(0o600)
    for round in range(8):
        embedded.add("test", [[f"{round} {n} {'long ' * 900}"] for n in range(200)])
        sizes.append(path.stat().st_size)
        embedded.remove("test")
    assert max(sizes[4:]) < 1.5 * max(sizes[:2])
    assert everything(embedded) == before
    assert path.stat().st_mode & 0o777 == 0o600
