import pytest

from kb.english.nouns import arguments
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
    assert arguments(wordings, frozenset({"wait", "sit"})) == [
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
