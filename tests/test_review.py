"""Suggested corrections, and accepting and dismissing them."""

import json
import shutil

import pytest

from kb import InputError, KnowledgeBase, NotFoundError
from tests.helpers import BUS, call_kb, directly, example, induced


@pytest.fixture
def copy(examples_file, tmp_path):
    with KnowledgeBase(shutil.copy(examples_file, tmp_path)) as kb:
        yield kb


def groups(kb):
    return {frozenset((s.id, s.part) for s in event.steps) for event in kb.show(BUS).events}


def ids(kb):
    return {each.id for each in kb.review(BUS, 100).suggestions}


def test_the_top_suggestions_mend_planted_mistakes(embedded, tmp_path):
    """Corrections plant the mistakes, and are then deleted from the store."""
    sequences = example("riding-a-bus.jsonl")
    shown = induced(embedded, sequences, BUS)
    sitting, leaving = (
        embedded.match(p, BUS).events[0].id for p in ("sit down", "get off the bus")
    )
    (paying,) = (e for e in shown.events if "pay the fare" in {step.text for step in e.steps})
    embedded.merge(BUS, sitting, leaving)
    embedded.split(BUS, [step.id for step in paying.steps[::2] if step.part == 1])
    embedded.close()
    directly(tmp_path / "embedded.kb", "MATCH (c:Correction) DETACH DELETE c")
    said = {
        each.kind: {*each.steps.wordings, *(each.stay or each.target).wordings}
        for each in reversed(embedded.review(BUS, 3).suggestions)
    }
    assert {"sit down", "get off the bus"} <= said["split"]
    assert "pay the fare" in said["merge"]


@pytest.mark.parametrize("kind", ["merge", "split", "move"])
def test_accepting_makes_the_stated_correction_and_its_reverse_is_not_offered(
    copy, examples_file, tmp_path, kind
):
    chosen = next(each for each in copy.review(BUS, 100).suggestions if each.kind == kind)
    before, arguments = groups(copy), dict(chosen.correction)
    assert copy.accept(BUS, chosen.id).correction.kind == kind
    accepted = groups(copy)
    assert accepted != before
    assert chosen.id not in ids(copy)
    for each in copy.review(BUS, 100).suggestions:
        if chosen.stay and each.kind == "merge":
            sides = [each.steps.wordings, each.target.wordings]
            assert chosen.stay.wordings not in sides or chosen.steps.wordings not in sides
    with KnowledgeBase(shutil.copy(examples_file, tmp_path / "by-hand.kb")) as other:
        getattr(other, arguments.pop("op"))(BUS, **arguments)
        assert groups(other) == accepted


def test_a_dismissal_changes_no_graph_and_lasts_until_it_is_undone(kb):
    sequences = example("riding-a-bus.jsonl")
    shown = induced(kb, sequences[:-1], BUS)
    first = kb.review(BUS).suggestions[0]
    kb.dismiss(BUS, first.id)
    kb.induce(BUS)
    assert kb.show(BUS) == shown
    with pytest.raises(NotFoundError):
        kb.accept(BUS, first.id)
    induced(kb, sequences[-1:], BUS)
    assert first.id not in ids(kb)
    kb.undo(BUS)
    assert first.id in ids(kb)


def test_nothing_is_suggested_against_labels_or_for_a_single_step(embedded):
    embedded.ingest_library("baking a cake")
    embedded.add("waving", [["wave"]])
    embedded.induce()
    assert embedded.review("baking a cake").suggestions == []
    assert embedded.review("waving").suggestions == []


def test_the_command_lists_and_settles(examples_file, tmp_path):
    def review(*words):
        return call_kb("review", BUS, *words, "--db", store)

    store = shutil.copy(examples_file, tmp_path)
    listed = json.loads(review("--json").stdout)["suggestions"]
    assert [each["gain"] for each in listed] == sorted((e["gain"] for e in listed), reverse=True)
    first, second = (each["id"] for each in listed[:2])
    assert first in review().stdout
    assert review("--accept", first, "--dismiss", second).exit_code == 2
    assert review("--dismiss", first).exit_code == 0
    assert first not in review().stdout
    with pytest.raises(InputError):
        review("--count", 0)
