import pytest

from kb import InputError, NotFoundError
from tests.helpers import everything, induced, labels

COMMUTES = [
    ["walk to the stop", "get on the bus", "pay the fare", "sit down", "get off the bus"],
    ["go to the bus stop", "board the bus", "pay fare", "take a seat", "exit the bus"],
    ["walk to the bus stop", "get on the bus", "greet the driver", "sit down", "get off the bus"],
]
LATER = [["wait at the stop", "board the bus", "pay the fare", "sit down", "exit the bus"]]


def event_of(kb, text):
    (event,) = (e for e in kb.show("test").events if text in {step.text for step in e.steps})
    return event


def with_new_sequences(kb):
    induced(kb, LATER)


def test_corrections_hold_through_new_sequences_and_can_be_undone(kb):
    induced(kb, COMMUTES)
    assert event_of(kb, "pay the fare") != event_of(kb, "greet the driver")
    kb.merge("test", "pay the fare", "greet the driver")
    kb.relabel("test", "pay the fare", "deal with the driver")
    with_new_sequences(kb)
    merged = event_of(kb, "greet the driver")
    assert (merged.label, merged.support) == ("deal with the driver", 4)
    assert [c.kind for c in kb.corrections("test").corrections] == ["merge", "relabel"]
    assert kb.undo("test", 1).correction.kind == "merge"
    assert event_of(kb, "pay the fare").label == "deal with the driver"
    assert event_of(kb, "greet the driver").support == 1
    assert not kb.show("test").stale


def test_later_steps_in_the_same_words_follow_a_split(embedded):
    induced(embedded, COMMUTES)
    assert event_of(embedded, "board the bus") == event_of(embedded, "get on the bus")
    embedded.split("test", ["Board the bus."])
    with_new_sequences(embedded)
    assert [s.text for s in event_of(embedded, "board the bus").steps] == ["board the bus"] * 2


def test_a_step_that_one_writer_of_many_used_can_be_split_off(embedded):
    induced(embedded, [COMMUTES[0]] * 6 + [COMMUTES[1]] + [COMMUTES[2]] * 6)
    assert event_of(embedded, "board the bus") == event_of(embedded, "get on the bus")
    embedded.split("test", ["board the bus"])
    assert event_of(embedded, "board the bus").support == 1


def test_one_step_moves_by_its_id(embedded):
    induced(embedded, COMMUTES)
    step = next(s for s in event_of(embedded, "sit down").steps if s.text == "sit down")
    embedded.move("test", [step.id], to="greet the driver")
    assert {s.text for s in event_of(embedded, "greet the driver").steps} == {
        "greet the driver",
        "sit down",
    }
    assert [s.text for s in event_of(embedded, "take a seat").steps].count("sit down") == 1


def test_an_order_can_be_forbidden_and_then_reversed(embedded):
    induced(embedded, COMMUTES)
    with pytest.raises(InputError, match=r"cycle: “.*” → “pay.*” → “.*”"):
        embedded.assert_order("test", "sit down", "pay the fare")
    embedded.forbid_order("test", "pay the fare", "sit down")
    assert embedded.order("pay the fare", "sit down").relation != "before"
    embedded.assert_order("test", "sit down", "pay the fare")
    with_new_sequences(embedded)
    answer = embedded.order("sit down", "pay the fare")
    assert (answer.relation, answer.probability) == ("before", 1)
    assert event_of(embedded, "sit down").label in labels(embedded.before("pay the fare"))


def test_a_refused_correction_changes_nothing(kb):
    induced(kb, COMMUTES)
    kb.assert_order("test", "greet the driver", "pay the fare")
    before = everything(kb)
    with pytest.raises(InputError, match=r"cycle.*greet the driver"):
        kb.merge("test", "greet the driver", "pay the fare")
    with pytest.raises(InputError, match="contradict"):
        kb.forbid_order("test", "greet the driver", "pay the fare")
    with pytest.raises(NotFoundError, match="giraffe"):
        kb.relabel("test", "feed the giraffe", "x")
    with pytest.raises(NotFoundError, match="Did you mean 'sit down'"):
        kb.split("test", ["sit dwon"])
    with pytest.raises(NotFoundError, match="no correction 7"):
        kb.undo("test", 7)
    assert everything(kb) == before


def test_new_wordings_go_with_the_side_of_a_split_that_they_are_nearer_to(embedded):
    def visit(paying):
        return ["order a coffee", paying, "drink the coffee"]

    induced(embedded, [visit(text) for text in ("pay cash", "pay with cash", "pay by card")])
    embedded.split("test", ["pay by card"])
    induced(embedded, [visit("pay by credit card"), visit("pay in coins")])
    assert event_of(embedded, "pay by credit card") == event_of(embedded, "pay by card")
    assert event_of(embedded, "pay cash") != event_of(embedded, "pay by card")


def test_an_order_is_asserted_once(embedded):
    induced(embedded, COMMUTES)
    embedded.assert_order("test", "greet the driver", "pay the fare")
    with pytest.raises(InputError, match="already"):
        embedded.assert_order("test", "greet the driver", "pay the fare")
