"""What others do to an embedded store's file: copies, direct edits, damage and limits."""

import lzma
import os
import random
import resource
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

import pytest

from kb import KnowledgeBase, StoreError
from kb.store.embedded import bulk, driver
from kb.store.migrations import FORMAT
from kb.store.store import Store
from tests.helpers import EXAMPLES, ROOT, directly, run_kb

STEPS = [["boil water", "pour water", "drink tea"], ["boil the water", "add a teabag"]]
RENAME = "MATCH (s:Scenario {name: 'tea'}) SET s.name = 'edited'"
# A direct session that runs its arguments, and stays open until it is killed.
OWNER = """
import ladybug, sys
connection = ladybug.Connection(ladybug.Database(sys.argv[1]))
for statement in sys.argv[2:]:
    connection.execute(statement)
print(flush=True)
input()
"""
# An ingest that is killed between its commit and its checkpoint.
KILLED = """
import os, sys, kb
from kb.store.embedded.engine import Engine
Engine.commit = lambda engine: (engine.run("COMMIT"), os.kill(os.getpid(), 9))
kb.KnowledgeBase(sys.argv[1]).add("killed", [["one step"]])
"""
# An ingest that is killed as the engine is about to read its rows.
KILLED_IN_LOAD = """
import os, sys, kb
from kb.store.embedded import bulk, engine
bulk._REOPENS_UNNAMED_FILES, run = sys.argv[2] == "linux", engine.Engine.run
engine.Engine.run = lambda *given: os.kill(os.getpid(), 9) if "LOAD" in given[1] else run(*given)
kb.KnowledgeBase(sys.argv[1]).add("killed", [["a secret"] * 300])
"""


@pytest.fixture
def path(tmp_path):
    with KnowledgeBase(tmp_path / "scripts.kb") as kb:
        kb.add("tea", {"first": STEPS[0], "second": STEPS[1]})
    return tmp_path / "scripts.kb"


@contextmanager
def owner(path, *statements):
    command = [sys.executable, "-c", OWNER, path, *statements]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as session:
        assert session.stdout.readline()
        try:
            yield
        finally:
            session.kill()


def kill_a_write(path):
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == -9


def kill_an_owner(path):
    with owner(path, "CREATE (:Scenario {id: 'k', name: 'killed', stale: true, revision: ''})"):
        pass


def names(kb):
    return sorted(row["n"] for row in kb.cypher("MATCH (s:Scenario) RETURN s.name AS n").rows)


@pytest.mark.parametrize("kill", [kill_a_write, kill_an_owner])
@pytest.mark.parametrize("copy", [shutil.copyfile, shutil.copy2, shutil.move])
def test_a_log_is_not_replayed_on_a_backup(path, tmp_path, kill, copy, caplog):
    shutil.copy(path, tmp_path / "backup")
    directly(path, RENAME)
    kill(path)
    log = (tmp_path / "scripts.kb.wal").read_bytes()
    copy(tmp_path / "backup", path)
    with KnowledgeBase(path) as kb:
        assert names(kb) == ["tea"]
        assert kb.add("more", STEPS).added == 2
    assert [file.read_bytes() for file in tmp_path.glob("*.wal.set-aside-*")] == [log]
    assert "not replayed" in caplog.text


@pytest.mark.parametrize("kill", [kill_a_write, kill_an_owner])
def test_a_files_own_log_is_replayed_also_in_a_copy_of_both(path, tmp_path, kill):
    kill(path)
    shutil.copy2(f"{path}.wal", tmp_path / "copy.kb.wal")
    shutil.copy2(path, tmp_path / "copy.kb")
    for store in (path, tmp_path / "copy.kb"):
        with KnowledgeBase(store) as kb:
            assert names(kb) == ["killed", "tea"]


def kill_an_owner_late_in_a_checkpoint(path):
    """Tries until the kill comes while `.shadow` is whole, with its list after the last page."""

    def is_shadow_whole():
        with suppress(FileNotFoundError):
            return os.path.getsize(f"{path}.shadow") % 4096

    before = path.read_bytes()
    steps = "UNWIND range(1, 3000) AS n CREATE (:Step {id: cast(n AS STRING)})"
    command = [sys.executable, "-c", OWNER, path, RENAME, steps, "CHECKPOINT"]
    for _ in range(20):
        for file in path.parent.glob("scripts.kb*"):
            file.unlink()
        path.write_bytes(before)
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as session:
            while session.poll() is None and not is_shadow_whole():
                pass
            session.kill()
        if is_shadow_whole():
            return
    pytest.fail("No kill came in time.")


@pytest.mark.parametrize("is_overwritten", [False, True])
def test_a_checkpoint_is_finished_only_on_its_own_file(path, tmp_path, is_overwritten):
    shutil.copy(path, tmp_path / "backup")
    kill_an_owner_late_in_a_checkpoint(path)
    if is_overwritten:
        shutil.copy(tmp_path / "backup", path)
    with KnowledgeBase(path) as kb:
        assert names(kb) == ["tea" if is_overwritten else "edited"]


def test_the_log_of_a_format_1_store_is_replayed_before_it_is_migrated(path):
    path.write_bytes(lzma.decompress((ROOT / "tests/fixtures/formats/1/store.xz").read_bytes()))
    with owner(path, "MATCH (m:Meta) SET m.generation = 'x'", "MATCH (s:Scenario) SET s.name='n'"):
        pass
    with KnowledgeBase(path) as kb:
        assert names(kb) == ["n"]


def test_an_open_knowledge_base_follows_direct_edits_and_backups(path, tmp_path):
    def name():
        return kb.scenarios().scenarios[0].name

    shutil.copy2(path, tmp_path / "backup")
    with KnowledgeBase(path) as kb:
        assert name() == "tea"
        directly(path, RENAME)
        assert name() == "edited"
        shutil.copy2(tmp_path / "backup", path)
        assert name() == "tea"
        with owner(path, RENAME):
            assert name() == "edited"
            with pytest.raises(StoreError, match="Another program"):
                kb.add("more", STEPS)
        assert name() == "edited"
        kb.dump(tmp_path / "dump.jsonl")


def test_a_write_that_changes_nothing_leaves_the_file_as_it_is(path):
    before = path.read_bytes()
    with KnowledgeBase(path) as kb:
        assert kb.add("tea", {"first": STEPS[0]}).added == 0
    assert path.read_bytes() == before


def test_it_works_within_8_gb_of_addresses(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))

    for command in (
        ["ingest", EXAMPLES / "making-tea.jsonl"],
        ["induce"],
        ["before", "drink the tea"],
        ["cypher", "MATCH (e:Event) RETURN count(e)"],
    ):
        done = run_kb(*command, cwd=tmp_path, preexec_fn=limit)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("share", [0.001, 0.5])
def test_a_truncated_file_is_called_damaged(path, share):
    cut = path.read_bytes()[: int(share * path.stat().st_size)]
    path.write_bytes(cut)
    with KnowledgeBase(path) as kb:
        for call in (kb.scenarios, lambda: kb.add("more", STEPS)):
            with pytest.raises(StoreError, match="damaged"):
                call()
    assert path.read_bytes() == cut


def test_a_dump_names_an_altered_sequence_and_can_be_forced(path, tmp_path):
    path.write_bytes(path.read_bytes().replace(b"add a teabag", b"add a teacup"))
    dump = tmp_path / "dump.jsonl"
    refused = run_kb("dump", dump, "--db", path)
    assert (refused.returncode, dump.exists()) == (1, False)
    assert "'second' of 'tea'" in refused.stderr
    assert "'first'" not in refused.stderr
    assert run_kb("dump", dump, "--force", "--db", path).returncode == 0
    with KnowledgeBase(tmp_path / "new.kb") as kb:
        assert kb.restore(dump).sequences == 2


def test_no_zeroed_page_passes_a_dump(path, tmp_path):
    whole = path.read_bytes()
    used = [at for at in range(0, len(whole), 4096) if any(whole[at : at + 4096])]
    with KnowledgeBase(path) as kb:
        for at in used[:: len(used) // 12]:
            path.write_bytes(whole[:at] + bytes(4096) + whole[at + 4096 :])
            with pytest.raises(StoreError):
                kb.dump(tmp_path / "dump.jsonl")
    assert not list(tmp_path.glob("*dump*")) + list(tmp_path.glob(".*"))


@pytest.fixture
def large_writes(monkeypatch):
    """Every write counts as a large one."""
    monkeypatch.setattr(bulk, "_FEWEST_ROWS", 1)
    monkeypatch.setattr(driver, "_FEWEST_COPIED_ROWS", 1)
    monkeypatch.setattr(driver, "_BYTES_COPIED_FOR_A_ROW", 10**12)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_large_write_reaches_every_name_of_the_file(path, tmp_path, large_writes, link):
    link(path, other := tmp_path / "other.kb")
    with KnowledgeBase(other) as kb:
        kb.add("more", STEPS)
    assert other.samefile(path)
    with KnowledgeBase(path) as kb:
        assert names(kb) == ["more", "tea"]


def test_a_large_write_keeps_a_private_store_private(path, large_writes, monkeypatch):
    path.chmod(0o600)
    os.setxattr(path, "user.note", b"mine")
    modes, copy = [], shutil.copyfile

    def watched(source, target, **options):
        copy(source, target, **options)
        modes.append(os.stat(target).st_mode)

    monkeypatch.setattr(shutil, "copyfile", watched)
    with KnowledgeBase(path) as kb:
        kb.add("more", STEPS)
    assert [mode & 0o777 for mode in (*modes, path.stat().st_mode)] == [0o600, 0o600]
    assert os.getxattr(path, "user.note") == b"mine"


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_kill_in_a_load_leaves_no_text_behind(path, tmp_path, monkeypatch, platform):
    (temporary := tmp_path / "tmp").mkdir()
    (folder := tmp_path / "it's [odd] \\*").mkdir()
    path = path.rename(folder / path.name)
    killed = [sys.executable, "-c", KILLED_IN_LOAD, path, platform]
    assert subprocess.run(killed, env=os.environ | {"TMPDIR": str(temporary)}).returncode == -9
    assert not list(temporary.iterdir())
    monkeypatch.setattr(bulk, "_REOPENS_UNNAMED_FILES", platform == "linux")
    with KnowledgeBase(path) as kb:
        kb.add("more", [["a step"] * 300])
        assert names(kb) == ["more", "tea"]
        assert len(kb.cypher("MATCH (t:Step {text: 'a step'}) RETURN t.id").rows) == 300
    assert not [file for file in folder.iterdir() if b"a secret" in file.read_bytes()]


def test_a_write_does_not_store_all_models_again(path):
    def add(names):
        for name in names:
            store.change(
                "create_general_model", id=name, data=data.setdefault(name, randbytes(10**5))
            )

    with closing(Store(path)) as store:
        data, randbytes = {}, random.Random(0).randbytes
        store.write(lambda: add(map(str, range(200))))
        size = path.stat().st_size
        store.write(lambda: add(["one more"]))
        assert path.stat().st_size - size < sum(map(len, data.values())) / 2
        for name in "7", "one more":
            assert store.read(partial(store.rows, "model", scenario=name))[0]["data"] == data[name]


def test_a_large_write_needs_no_room_for_a_copy(path, large_writes, monkeypatch):
    room = shutil.disk_usage(path)._replace(free=path.stat().st_size // 2)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: room)
    with path.open() as earlier, KnowledgeBase(path) as kb:
        kb.add("more", STEPS)
        assert os.path.samestat(os.fstat(earlier.fileno()), path.stat())
        assert names(kb) == ["more", "tea"]


@pytest.mark.parametrize("stays_open", [False, True])
def test_a_direct_edit_during_a_large_write_is_kept(path, large_writes, stays_open):
    def work():
        store.expect(1)
        store.change("set_format", format=FORMAT)
        if stays_open:
            sessions.enter_context(owner(path, RENAME))
        else:
            directly(path, RENAME)

    with (
        closing(Store(path)) as store,
        ExitStack() as sessions,
        pytest.raises(StoreError, match="Another program"),
    ):
        store.write(work)
    with KnowledgeBase(path) as kb:
        assert names(kb) == ["edited"]
    assert not list(path.parent.glob("*.rewriting*"))
