"""What holds on both stores."""

import json
import subprocess

import pytest

from kb import InputError, KnowledgeBase, NoStoreError, NotFoundError, StoreError
from kb.store import scenarios
from tests.helpers import (
    BUS,
    EXAMPLES,
    KB,
    everything,
    induced,
    labels,
    run_kb,
    run_on_neo4j,
    write_sequences,
)

TEA = [["boil water", "pour water", "drink tea"], ["boil the water", "add a teabag", "drink tea"]]


def test_equal_histories_give_equal_graphs_and_answers(embedded, neo4j_db):
    requests = [
        {"op": "before", "event": "hand over the fare"},
        {"op": "after", "event": "board", "scenario": BUS, "direct": True},
        {"op": "order", "first": "sit", "second": "pay", "scenario": BUS},
        {"op": "explain", "first": "sit", "second": "pay", "scenario": BUS},
        {"op": "match", "event": "boil some water"},
    ]
    results = []
    for kb in (embedded, KnowledgeBase(neo4j_db)):
        with kb:
            kb.ingest(EXAMPLES)
            kb.induce()
            kb.add(BUS, [["wait for the bus", "climb aboard", "pay the fare", "hop off"]])
            kb.remove(BUS, ["bus-02"])
            kb.rename("making tea", "brewing tea")
            kb.remove("doing the laundry")
            kb.induce()
            answers = [kb.answer(request) for request in requests]
            results.append((everything(kb), answers, kb.show(BUS), kb.scenarios()))
    assert results[0] == results[1]
    assert len(results[0][0]["MATCH (n:Event) RETURN n"]) > 30


def test_ingesting_and_inducing_twice_changes_nothing(kb):
    file = EXAMPLES / "riding-a-bus.jsonl"
    assert kb.ingest(file).added == 20
    kb.induce()
    first = everything(kb)
    again = kb.ingest(file)
    assert (again.added, again.already_present) == (0, 20)
    assert kb.induce().scenarios == []
    assert len(kb.induce(all=True).scenarios) == 1
    assert everything(kb) == first


def test_text_stays_text(kb):
    steps = [
        "say \"hi\" and 'bye' \\",
        "'}) DETACH DELETE n //",
        "MATCH (n) RETURN $x; `y`",
        "  [1, 2]\tÉté\n二 ",
        "007",
    ]
    graph = induced(kb, {"1.0": steps}, scenario="it's {a} $scenario")
    stored = kb.sequences("it's {a} $scenario").sequences
    assert [(sequence.key, sequence.steps) for sequence in stored] == [("1.0", steps)]
    assert {step.text for event in graph.events for step in event.steps} == set(steps)
    assert kb.order(steps[1], steps[4]).relation == "before"


def test_new_sequences_leave_answers_stale_until_induced_and_ids_last(kb):
    ids = {event.label: event.id for event in induced(kb, TEA).events}
    kb.add("test", [["fill the kettle", "boil water", "drink tea"]])
    assert kb.before("drink tea").stale
    kb.induce()
    answer = kb.before("drink tea")
    assert not answer.stale
    assert "fill the kettle" in labels(answer)
    assert answer.match.id == ids["drink tea"]


def test_sequences_that_arrive_during_an_induction_leave_it_stale(kb, db):
    kb.add("test", TEA)
    with KnowledgeBase(db) as other:
        kb.induce(progress=lambda *_: other.add("test", [["wash the cup"]]))
    assert kb.show("test").stale


def test_a_failed_write_stores_nothing(kb, monkeypatch):
    induced(kb, TEA)
    kb.add("test", [["fill the kettle", "boil water"]])
    before = everything(kb)
    monkeypatch.setattr(scenarios, "update", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        kb.induce()
    assert everything(kb) == before


def test_a_reader_sees_what_another_process_stores(kb, db, tmp_path):
    induced(kb, TEA)
    assert kb.before("drink tea").match.support == 2
    file = write_sequences(tmp_path / "more.jsonl", "test", [["fill the kettle", "drink tea"]])
    assert run_kb("ingest", file, "--db", db).returncode == 0
    assert run_kb("induce", "--db", db).returncode == 0
    graph = kb.show("test")
    assert (graph.sequences, graph.stale) == (3, False)
    assert kb.before("drink tea").match.support == 3


def test_concurrent_writers_all_land(db, tmp_path):
    files = [write_sequences(tmp_path / f"{n}.jsonl", "test", {n: ["a", "b"]}) for n in range(4)]
    writers = [subprocess.Popen([KB, "ingest", file, "--db", db]) for file in files]
    assert [writer.wait() for writer in writers] == [0] * 4
    with KnowledgeBase(db) as kb:
        assert [(s.name, s.sequences) for s in kb.scenarios().scenarios] == [("test", 4)]


def test_remove_leaves_nothing_behind(kb):
    induced(kb, TEA, "kept")
    before = everything(kb)
    induced(kb, TEA)
    with pytest.raises(NotFoundError, match="no sequence 'nine'"):
        kb.remove("test", ["nine"])
    assert kb.remove("test").sequences == 2
    assert everything(kb) == before


def test_rename_keeps_the_graph_and_frees_the_name(kb):
    graph = induced(kb, TEA)
    kb.rename("test", "tea")
    assert kb.show("Tea").events == graph.events
    assert kb.add("tea", TEA).added == 0
    assert kb.add("test", TEA).added == 2
    with pytest.raises(InputError, match="already"):
        kb.rename("test", "TEA")


def test_only_ingest_creates_a_store(kb, tmp_path):
    for call in (kb.scenarios, kb.induce, lambda: kb.before("pay"), lambda: kb.remove("x")):
        with pytest.raises(NoStoreError, match="kb ingest"):
            call()
    assert list(tmp_path.iterdir()) == []


def test_a_newer_format_is_refused(kb, db, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("kb.store.store.FORMAT", 99)
        kb.add("test", TEA)
    for call in (kb.scenarios, lambda: kb.add("other", TEA)):
        with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
            call()


def test_another_file_is_not_taken_for_a_store(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("my notes\n" * 1000)
    with pytest.raises(StoreError, match="can't be opened"):
        KnowledgeBase(notes).add("test", TEA)
    assert notes.read_text() == "my notes\n" * 1000


def test_neo4j_with_our_labels_in_other_use_is_refused(neo4j, neo4j_db):
    run_on_neo4j(neo4j, "CREATE (:Event {name: 'birthday'})")
    with KnowledgeBase(neo4j_db) as kb, pytest.raises(StoreError, match="labelled Event"):
        kb.add("test", TEA)
    assert run_on_neo4j(neo4j, "MATCH (n) RETURN n") == [{"n": {"name": "birthday"}}]


def test_a_users_own_nodes_and_links_in_neo4j_last(neo4j, neo4j_db):
    with KnowledgeBase(neo4j_db) as kb:
        induced(kb, TEA)
        run_on_neo4j(
            neo4j,
            "MATCH (e:Event {label: 'drink tea'}) "
            "CREATE (:Scenario {name: 'mine'})-[:LIKES]->(e), (:Event {name: 'mine'})-[:NEXT]->(e)",
        )
        induced(kb, [["stir", "drink tea"]])
        assert [scenario.name for scenario in kb.scenarios().scenarios] == ["test"]
        assert len(run_on_neo4j(neo4j, "MATCH ({name: 'mine'})-[r]->(:Event) RETURN 1")) == 2
        kb.remove("test")
    assert len(run_on_neo4j(neo4j, "MATCH (n {name: 'mine'}) RETURN n")) == 2


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [("NEO4J_PASSWORD", "not-it-123", "password"), ("NEO4J_DATABASE", "nowhere", "'nowhere'")],
)
def test_wrong_neo4j_settings_name_themselves(neo4j_db, monkeypatch, variable, value, named):
    monkeypatch.setenv(variable, value)
    result = run_kb("scenarios", "--db", neo4j_db, "--json")
    assert result.returncode == 1
    assert named in json.loads(result.stdout)["error"]
    assert "not-it-123" not in result.stdout + result.stderr
