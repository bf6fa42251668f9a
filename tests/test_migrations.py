"""Stores and dumps of earlier formats. `1-full` was written by the release with format 1."""

import gzip
import json
import lzma
import resource
import shutil

import pytest

from kb import KBError, KnowledgeBase, StoreError
from kb.embedding.files import encoder_version
from kb.settings import DEFAULT_ENCODER
from kb.store import indexes, migrations, scenarios
from kb.store.migrations import FORMAT
from tests.helpers import BUS, ROOT, directly, labels, run_kb, run_on_neo4j

OLD = ROOT / "tests" / "fixtures" / "formats" / "1-full"
TEA = "making tea"


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.kb"
    path.write_bytes(lzma.decompress((OLD / "store.xz").read_bytes()))
    return path


def records(dump):
    rows = map(json.loads, gzip.decompress(dump.read_bytes()).splitlines()[1:-1])
    keys = ("type", "id", "source_id", "target_id", "part")
    return {tuple(map(row.get, keys)): row for row in rows}


def format_of(kb):
    return kb.cypher("MATCH (m:Meta) RETURN m.format AS format").rows[0]["format"]


def assert_keeps_everything(kb, tmp_path):
    kb.dump(tmp_path / "new.jsonl.gz")
    before, after = records(OLD / "dump.jsonl.gz"), records(tmp_path / "new.jsonl.gz")
    assert {"general-ranker", "given-orders"} < {row.get("id") for row in before.values()}
    for key, row in before.items():
        if row["type"] != "Model" or row["id"] == "given-orders":  # the others are derived
            assert {name: after[key][name] for name in row} == row
    assert format_of(kb) == FORMAT
    assert kb.show(TEA).ranker == "verb-frequency"
    assert len(kb.corrections(TEA).corrections) == 5
    assert "post the letter" in labels(kb.after("seal up the envelope"))


def test_an_old_file_keeps_everything(old, tmp_path):
    with KnowledgeBase(old) as kb:
        assert_keeps_everything(kb, tmp_path)
    assert directly(old, "MATCH (m:Meta) RETURN m.format") == [[FORMAT]]


def test_an_old_dump_keeps_everything(kb, tmp_path):
    kb.restore(OLD / "dump.jsonl.gz")
    assert_keeps_everything(kb, tmp_path)


def models_in(path):
    return dict(directly(path, "MATCH (m:Model) RETURN m.id, m.data"))


def test_the_earlier_default_encoder_gives_way_and_the_graphs_stay(old):
    edges = "MATCH (a:Event)-[e:BEFORE]->(b) RETURN a.id, b.id, e.confidence ORDER BY a.id, b.id"
    before = directly(old, edges)
    with KnowledgeBase(old) as kb:
        assert kb.match("drop the letter in the mailbox").events[0].label == "post the letter"
    encoders = directly(old, "MATCH (m:Model), (s:Scenario {id: m.id}) RETURN DISTINCT m.encoder")
    assert encoders == [[encoder_version(DEFAULT_ENCODER)]]
    assert directly(old, edges) == before


@pytest.mark.parametrize("mode", [0o644, 0o444])
def test_an_old_general_ranker_is_refitted_as_training_would(old, mode):
    question = "knock", "enter", "calling on a neighbour"
    trained_before = models_in(old)["general-ranker"]
    old.chmod(mode)
    with KnowledgeBase(old) as kb:
        kb.scenarios()
    assert (models_in(old)["general-ranker"] != trained_before) == (mode == 0o644)
    with KnowledgeBase(old) as kb:
        refitted = kb.order(*question)
    old.chmod(0o644)
    with KnowledgeBase(old) as kb:
        kb.train()
        assert kb.order(*question) == refitted
        assert kb.untrain().had_ranker
        assert kb.order(*question) != refitted


@pytest.fixture
def outdated(db, request, monkeypatch):
    """The address of a format 1 store of each kind."""
    if "://" not in db:
        return request.getfixturevalue("old")
    with monkeypatch.context() as patch, KnowledgeBase(db) as kb:
        patch.setattr(migrations, "FORMAT", 1)
        kb.restore(OLD / "dump.jsonl.gz")
    server = request.getfixturevalue("neo4j")
    assert run_on_neo4j(server, "MATCH (m:Meta) RETURN m.format AS n") == [{"n": 1}]
    return db


def add_to_last_step(monkeypatch, more):
    step = migrations.STEPS.get(FORMAT, lambda store: None)
    monkeypatch.setitem(migrations.STEPS, FORMAT, lambda store: (step(store), more(store)))


def drop_general_ranker(store):
    store.change_each("delete_models", ["general-ranker"])


def test_steps_run_once_and_a_failure_undoes_them(outdated, monkeypatch, tmp_path):
    with monkeypatch.context() as patch, KnowledgeBase(outdated) as kb:
        add_to_last_step(patch, lambda store: (drop_general_ranker(store), 1 / 0))
        with pytest.raises(ZeroDivisionError):
            kb.scenarios()
    runs = []
    add_to_last_step(monkeypatch, runs.append)
    with KnowledgeBase(outdated) as kb:
        assert kb.add("new", [["one step"]]).added == 1
    with KnowledgeBase(outdated) as kb:
        assert_keeps_everything(kb, tmp_path)
    assert len(runs) == 1


def test_an_old_dump_gets_the_steps_within_its_restore(kb, monkeypatch):
    kb.add("earlier", [["one step"]])
    with monkeypatch.context() as patch:
        add_to_last_step(patch, lambda store: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            kb.restore(OLD / "dump.jsonl.gz", replace=True)
    assert [scenario.name for scenario in kb.scenarios().scenarios] == ["earlier"]
    add_to_last_step(monkeypatch, drop_general_ranker)
    kb.restore(OLD / "dump.jsonl.gz", replace=True)
    assert not kb.untrain().had_ranker


@pytest.mark.parametrize("mode", [0o644, 0o444])
def test_what_the_layout_lacks_is_added(old, mode):
    directly(old, "ALTER TABLE PRECEDES DROP ranker_score", "DROP TABLE INVOLVES")
    directly(old, "ALTER TABLE Sequence DROP flag", "DROP TABLE Participant")
    old.chmod(mode)
    with KnowledgeBase(old) as kb:
        scores = kb.cypher("MATCH ()-[p:PRECEDES]->() RETURN DISTINCT p.ranker_score AS score")
        assert scores.rows == [{"score": None}]
        assert {sequence.flag for sequence in kb.sequences(TEA).sequences} == {None}
        assert kb.cypher("MATCH ()-[i:INVOLVES]->() RETURN i").rows == []
        if mode == 0o644:
            kb.induce(TEA)
            assert kb.cypher("MATCH ()-[i:INVOLVES]->() RETURN i").rows


def test_an_owners_tables_and_columns_last(old):
    directly(
        old,
        "ALTER TABLE Event ADD colour STRING",
        "CREATE NODE TABLE Note(id SERIAL PRIMARY KEY, text STRING)",
        "CREATE REL TABLE ABOUT(FROM Note TO Event)",
        "MATCH (e:Event {label: 'post the letter'}) SET e.colour = 'red' "
        "CREATE (:Note {text: 'mine'})-[:ABOUT]->(e)",
    )
    with KnowledgeBase(old) as kb:
        assert format_of(kb) == FORMAT
    assert directly(old, "MATCH (n)-[:ABOUT]->(e) RETURN n.text, e.colour") == [["mine", "red"]]


def test_a_read_only_file_is_read_and_left_as_it_is(old, tmp_path):
    old.chmod(0o444)
    before = old.read_bytes()
    with KnowledgeBase(old) as kb:
        assert_keeps_everything(kb, tmp_path)
        with pytest.raises(KBError):
            kb.cypher("MATCH (s:Scenario) WITH s AS desc SET desc.name = 'changed'")
        with pytest.raises(StoreError, match="Permission denied"):
            kb.add("new", [["one step"]])
        assert len(kb.sequences(TEA).sequences) == 4
    assert old.read_bytes() == before


def test_a_store_on_a_full_disk_is_read_and_left_as_it_is(old):
    def leave_no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    before = old.read_bytes()
    answer = run_kb("after", "seal up the envelope", "--db", old, preexec_fn=leave_no_room)
    assert "post the letter" in answer.stdout, answer.stderr
    assert old.read_bytes() == before
    assert {file.suffix for file in old.parent.iterdir()} == {".kb", ".lock", ".turn"}


def test_what_a_step_changes_is_not_taken_for_an_owners_edit(examples_file, tmp_path, monkeypatch):
    def set_repeats(store):
        for scenario in scenarios.by_id(store):
            events = indexes.events_of(store, scenario)
            store.change_each("Event.merge_nodes", [vars(e) | {"repeats": True} for e in events])

    path = shutil.copy(examples_file, tmp_path)
    directly(path, f"MATCH (:Scenario {{name: '{TEA}'}})-[:HAS_EVENT]->(e) SET e.support = 99")
    monkeypatch.setitem(migrations.STEPS, FORMAT + 1, set_repeats)
    for module in "migrations", "store":
        monkeypatch.setattr(f"kb.store.{module}.FORMAT", FORMAT + 1)
    with KnowledgeBase(path) as kb:
        assert all(event.repeats for event in kb.show(BUS).events)
        bus, tea = kb.induce(BUS, TEA).scenarios
    assert not bus.warnings
    assert "edited" in tea.warnings[0]
