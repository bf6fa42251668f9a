"""Sequences that come from no file of the user's are marked, and can be removed together."""

import pytest

from kb import InputError, KnowledgeBase, NotFoundError
from kb.jobs.ingesting import add_sequences
from kb.sequences import Sequence
from kb.store.store import Store
from tests.helpers import BUS, call_kb, example

TEA = "making tea"


def add(db, scenario, origin, sequences):
    store = Store(db)
    try:
        made = [
            Sequence(scenario, f"{origin}-{number}", tuple(steps), origin=origin)
            for number, steps in enumerate(sequences)
        ]
        return add_sequences(store, made)
    finally:
        store.close()


def test_what_a_model_wrote_is_marked_wherever_it_shows_and_in_a_dump(db, kb, tmp_path):
    rides = example("riding-a-bus.jsonl")
    kb.add(BUS, rides[:2])
    add(db, BUS, "link:abc", rides[2:3])
    assert add(db, BUS, "model:org/small", rides[3:6]).added == 3
    assert add(db, BUS, "model:org/small", rides[3:6]).already_present == 3
    kb.induce()

    marks = {(s.origin, s.source, s.model_written) for s in kb.sequences(BUS).sequences}
    assert marks == {
        ("", "", False),
        ("link:abc", "link:abc", False),
        ("model:org/small", "model:org/small", True),
    }
    why = kb.explain("get on the bus", "get off the bus")
    shown = why, kb.show(BUS), kb.match("get on the bus"), kb.scenarios().scenarios[0]
    detected = kb.detect(story := "I waited for the bus, got on the bus and paid the fare.")
    assert [each.model_written for each in (*shown, detected, *detected.candidates)] == [0.5] * 6
    assert "partly model-written" in call_kb("detect", story, "--db", db).stdout
    assert {w.model_written for w in why.sequences_for} == {True, False}
    assert "partly model-written" in call_kb("before", "get off the bus", "--db", db).stderr
    with KnowledgeBase(tmp_path / "copy.kb") as copy:
        copy.restore(kb.dump(tmp_path / "dump.jsonl").path)
        assert copy.sequences(BUS) == kb.sequences(BUS)


def test_removing_an_origin_leaves_all_else(db, kb):
    rides = example("riding-a-bus.jsonl")
    kb.add(BUS, rides[:2])
    add(db, BUS, "model:a", rides[2:4])
    add(db, BUS, "model:b", rides[4:5])
    add(db, TEA, "model:a", example("making-tea.jsonl")[:2])
    kb.induce()
    with pytest.raises(NotFoundError, match="model:a"):
        kb.remove(origin="model:c")
    for mistake in {}, {"origin": "model:a", "keys": ["x"]}:
        with pytest.raises(InputError):
            kb.remove(**mistake)
    with pytest.raises(NotFoundError):
        kb.remove(origin="")

    removed = kb.remove(origin="model:a")
    assert (removed.sequences, removed.remaining, removed.scenarios) == (4, 3, [TEA, BUS])
    assert [(s.name, s.stale) for s in kb.scenarios().scenarios] == [(BUS, True)]
    assert "Removed 1 sequence" in call_kb("remove", "--origin", "model", "--db", db).stdout
    kb.induce()
    assert [s.steps for s in kb.sequences(BUS).sequences] == rides[:2]
    assert kb.typical(BUS).model_written == 0
