import pytest

from kb.english.conditions import split_condition
from kb.english.nouns import arguments
from kb.errors import InputError
from tests.helpers import BUS, induced


def test_arguments_are_nouns_and_not_the_verbs_beside_them():
    wordings = [
        "wait for the bus",
        "wait at the bus stop",
        "watch for your stop",
        "bus arrives",
        "pay driver",
        "give the exact fare to the driver when the bus arrives",
        "ask to sit down",
    ]
    assert list(map(list, arguments(wordings, frozenset({"wait", "sit"})))) == [
        ["bus"],
        ["bus stop"],
        ["stop"],
        ["bus"],
        ["driver"],
        ["fare", "driver", "bus"],
        [],
    ]


def test_a_scenarios_participants(either_examples):
    found = {p.label: p for p in either_examples.participants(scenario=BUS).participants}
    assert {"bus", "driver", "fare", "seat"} <= set(found)
    assert either_examples.match("find a seat", BUS).events[0].label in found["seat"].events


def test_an_events_participants(either_examples):
    answer = either_examples.participants("pay the fare", BUS)
    assert answer.participants[0].label == "fare"
    assert "seat" not in [participant.label for participant in answer.participants]
    assert not either_examples.participants("feed the giraffe", BUS).answered


@pytest.mark.parametrize("runs", [1, 2])
def test_names_for_one_thing_are_grouped_and_stored_once(embedded, runs):
    baths = [
        ["fill the tub", "get in the tub", "dry off with a towel"],
        ["fill the bathtub", "sit in the bathtub", "grab the towels"],
    ]
    for bath in baths if runs == 2 else ():
        induced(embedded, [bath])
    induced(embedded, baths)
    rows = embedded.cypher("MATCH (p:Participant) RETURN p.wordings AS wordings").rows
    assert sorted(sorted(row["wordings"]) for row in rows) == [
        ["bathtub", "tub"],
        ["towel", "towels"],
    ]


CLINIC = [
    [
        "Wait in the lobby",
        "The nurse takes your temperature",
        "Dry your hands with a towel",
        "If the test fails, repeat the test",
        "If the test passes, sign the form with a pen",
        "Check if the bill is right",
        "Relax",
    ]
] * 3


@pytest.fixture
def clinic(embedded):
    induced(embedded, CLINIC)
    return embedded


def test_roles_are_read_off_the_steps_or_declined(clinic):
    def best(role, event=None):
        return [each.label for each in clinic.role(role, event).participants]

    assert best("who", "take the temperature") == ["nurse"]
    assert best("who", "dry your hands") == ["you"]
    assert best("where", "wait") == ["lobby"]
    assert best("with", "dry your hands") == ["towel"]
    assert {"towel", "pen"} <= set(best("needs"))
    assert not {"nurse", "lobby", "temperature"} & set(best("needs"))
    assert not clinic.role("with", "relax").answered
    assert not clinic.role("where", "feed the giraffe").answered
    with pytest.raises(InputError, match="why"):
        clinic.role("why")


def test_kinds_and_conditions_are_stored(clinic):
    rows = clinic.cypher("MATCH (p:Participant) RETURN p.label AS label, p.kind AS kind").rows
    kinds = {row["label"]: row["kind"] for row in rows}
    assert [kinds[noun] for noun in ("nurse", "lobby", "towel")] == ["person", "place", "thing"]
    rows = clinic.cypher("MATCH (e:Event) RETURN e.condition AS condition").rows
    assert {row["condition"] for row in rows} == {"", "if the test fails", "if the test passes"}


def test_a_situation_finds_the_step_whose_condition_covers_it(clinic):
    assert clinic.suppose("my test failed").events[0].action == "repeat the test"
    assert [e.action for e in clinic.suppose("the test passed").events] == [
        "sign the form with a pen"
    ]
    declined = clinic.suppose("it starts to rain")
    assert not declined.answered
    assert "if the test fails" in declined.conditions


@pytest.mark.parametrize(
    ("step", "condition", "action"),
    [
        ("pay the fee if one is due", "if one is due", "pay the fee"),
        ("if it rains then stay in", "if it rains", "stay in"),
        ("pressurise; if it leaks, drain it", "if it leaks", "drain it"),
        ("in case of fire, take the stairs", "in case of fire", "take the stairs"),
        ("do not leave unless it is safe", "unless it is safe", "do not leave"),
        ("ask the driver if he stops there", "", "ask the driver if he stops there"),
        ("find out if you passed", "", "find out if you passed"),
    ],
)
def test_a_condition_is_parted_from_its_action(step, condition, action):
    assert split_condition(step) == (condition, action)
