"""Links from events to the scenarios that tell them in detail."""

import json
import shutil

import pytest

from kb import InputError, KnowledgeBase, NotFoundError
from tests.helpers import call_kb, directly

SHOP, CARD, HANDS = "going grocery shopping", "paying with a credit card", "washing your hands"
COOK, CAR, TOLL = "cooking dinner", "washing a car by hand", "paying a road toll"
STEPS = {
    SHOP: ["make a list", "get a cart", "preheat the oven", "pay", "go home"],
    CARD: ["take out the card", "insert the card", "enter the PIN", "take the receipt"],
    COOK: ["wash your hands", "preheat the oven", "chop the vegetables", "serve the meal"],
    HANDS: ["turn on the tap", "apply soap", "rinse", "dry off"],
    CAR: ["fill a bucket", "wash the car", "polish the windows"],
    TOLL: ["slow down", "hand over coins", "drive on"],
}
EXPECTED = {(SHOP, "pay", CARD), (COOK, "wash your hands", HANDS)}


def add(kb, *names):
    for name in names:
        kb.add(name, [STEPS[name]])
    kb.induce()


def links(kb):
    return {
        (scenario.name, event.label, event.expands_to.scenario): event.expands_to.confidence
        for scenario in kb.scenarios().scenarios
        for event in kb.show(scenario.name).events
        if event.expands_to
    }


@pytest.fixture(scope="module")
def linked_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("linked") / "scripts.kb"
    with KnowledgeBase(path) as kb:
        add(kb, *STEPS)
    return path


@pytest.fixture
def linked(linked_file, tmp_path):
    with KnowledgeBase(shutil.copy(linked_file, tmp_path / "linked.kb")) as kb:
        yield kb


def test_links_follow_every_change_whatever_its_order(kb, linked):
    add(kb, SHOP, HANDS, CAR)
    assert links(kb) == {}
    add(kb, CARD, COOK, TOLL)
    assert links(kb) == links(linked)
    assert links(kb).keys() == EXPECTED
    kb.rename(CARD, "feeding the cat")
    kb.remove(HANDS)
    assert links(kb) == {}
    kb.rename("feeding the cat", CARD)
    assert links(kb).keys() == {(SHOP, "pay", CARD)}
    kb.relabel(SHOP, "pay", "settle up")
    assert links(kb) == {}


def test_links_and_their_corrections_come_through_a_dump(kb, linked, tmp_path):
    linked.link_event(COOK, "serve the meal", CAR)
    kb.restore(linked.dump(tmp_path / "dump.jsonl").path)
    assert links(kb) == links(linked)
    kb.undo(COOK)
    assert links(kb).keys() == EXPECTED


def test_corrections_of_links_last(linked):
    linked.link_event(SHOP, "pay", TOLL)
    linked.unlink_event(COOK, "wash your hands", HANDS)
    linked.rename(TOLL, "crossing a bridge")
    linked.add(SHOP, [["get a cart", "pay", "load the car"]])
    linked.induce(all=True)
    assert links(linked) == {(SHOP, "pay", "crossing a bridge"): 1}
    linked.rename("crossing a bridge", CAR, merge=True)
    linked.induce()
    assert links(linked) == {(SHOP, "pay", CAR): 1}
    linked.unlink_event(SHOP, "pay")
    linked.undo(COOK)
    assert links(linked).keys() == {(COOK, "wash your hands", HANDS)}


def test_a_link_needs_another_scenario_that_has_a_graph(linked):
    linked.add("waiting", [["stand", "sigh"]])
    for target, error in (SHOP, InputError), ("flying", NotFoundError), ("waiting", NotFoundError):
        with pytest.raises(error):
            linked.link_event(SHOP, "pay", target)
    assert not linked.corrections(SHOP).corrections


def test_induce_links_a_store_that_has_no_links_yet(linked_file, tmp_path):
    path = shutil.copy(linked_file, tmp_path)
    directly(
        path,
        "MATCH ()-[r:EXPANDS_TO]->() DELETE r",
        "MATCH (s:Scenario) SET s.links_checked = NULL, s.links_from = NULL",
    )
    with KnowledgeBase(path) as kb:
        assert not kb.induce().scenarios
        assert links(kb).keys() == EXPECTED


def test_typical_and_ask_follow_links_without_looping(linked):
    linked.link_event(CARD, "insert the card", SHOP)
    linked.link_event(CARD, "take the receipt", HANDS)
    assert not linked.typical(SHOP).expansions
    paying, washing = linked.typical(SHOP, expand=True).expansions
    assert (paying.scenario, paying.events) == (CARD, linked.typical(CARD).events)
    assert (washing.scenario, washing.event) == (HANDS, paying.events[-1].id)
    asked = linked.ask("How do I pay?", SHOP)
    assert (asked.op, asked.answer) == ("typical", linked.typical(CARD))
    assert not linked.ask("How do I get a cart?", SHOP).answered


def test_the_commands_expand_and_suggest(linked_file):
    assert "insert the card" in call_kb("typical", SHOP, "--expand", "--db", linked_file).stdout
    wanted = json.loads(call_kb("collect", "--suggest", "--json", "--db", linked_file).stdout)
    assert wanted["events"] == [{"label": "preheat the oven", "scenarios": [COOK, SHOP]}]
