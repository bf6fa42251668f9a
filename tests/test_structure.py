"""Structure that is planted in generated corpora is found again."""

import random

import pytest

from kb import KnowledgeBase
from tests.helpers import induced

ENDINGS = ["", "", "", " now", " quickly", " first", " carefully", " next", " as usual", " there"]
OPENINGS = ["", "", "", "", "just ", "you ", "now "]
WORDINGS = {
    "enter": ["enter the cafe", "walk into the cafe", "go inside the cafe"],
    "menu": ["read the menu", "look at the menu"],
    "order": ["order a coffee", "ask for a coffee"],
    "cash": ["pay cash", "pay with cash", "pay in cash"],
    "card": ["pay by card", "pay with a card", "pay by credit card"],
    "sugar": ["add sugar", "put in sugar"],
    "milk": ["add milk", "pour in milk"],
    "newspaper": ["borrow a newspaper", "pick up a newspaper"],
    "drink": ["drink the coffee", "sip the coffee"],
    "leave": ["leave the cafe", "exit the cafe"],
}


def visit(chance, varied):
    """Terse writers skip the obvious entering and leaving. A third read the newspaper."""
    thorough = chance.random() < 0.45
    events = ["enter", "menu"] * thorough + ["order", chance.choice(["cash", "card"])]
    events += chance.sample(["sugar", "milk"], 2) + ["newspaper"] * (chance.random() < 0.33)
    events += ["drink"] + ["leave"] * thorough
    if not varied:
        return [WORDINGS[event][0] for event in events]
    return [
        chance.choice(OPENINGS) + chance.choice(WORDINGS[event]) + chance.choice(ENDINGS)
        for event in events
    ]


@pytest.fixture(scope="module", params=[(0, True), (1, True), (2, False)], ids=str)
def cafe(request, tmp_path_factory):
    seed, varied = request.param
    chance = random.Random(seed)
    with KnowledgeBase(tmp_path_factory.mktemp("cafe") / "cafe.kb") as kb:
        induced(kb, [visit(chance, varied) for _ in range(80)])
        yield kb


def event(kb, name):
    return kb.match(WORDINGS[name][0]).events[0]


def relation(kb, first, second):
    return kb.order(WORDINGS[first][0], WORDINGS[second][0]).relation


def test_alternatives_are_neither_paraphrases_nor_ordered(cafe):
    assert relation(cafe, "cash", "card") == "exclusive"
    pairs = [{link.source, link.target} for link in cafe.show("test").alternatives]
    assert pairs == [{event(cafe, "cash").id, event(cafe, "card").id}]
    assert relation(cafe, "order", "cash") == relation(cafe, "card", "drink") == "before"


def test_either_order_is_told_from_order(cafe):
    assert relation(cafe, "sugar", "milk") == "either"
    pairs = [{link.source, link.target} for link in cafe.show("test").either_order]
    assert pairs == [{event(cafe, "sugar").id, event(cafe, "milk").id}]


def test_what_terse_writers_skip_is_not_optional(cafe):
    assert event(cafe, "enter").frequency < 0.6
    optional = {name for name in WORDINGS if event(cafe, name).is_optional}
    assert optional == {"newspaper", "cash", "card"}


def test_next_has_the_planted_probabilities(cafe):
    order = event(cafe, "order").id
    following = {t.target: t.probability for t in cafe.show("test").next if t.source == order}
    assert following[event(cafe, "cash").id] == pytest.approx(0.5, abs=0.15)
    assert sum(following.values()) == pytest.approx(1, abs=0.001)
    assert not any(event.repeats for event in cafe.show("test").events)


def test_no_evidence_is_not_either_order(embedded):
    induced(embedded, [["open the door", "feed the cat"], ["open the door", "water the plants"]])
    assert embedded.order("feed the cat", "water the plants").relation == "unknown"


def reworded(step, chance):
    return chance.choice(OPENINGS) + step + chance.choice(ENDINGS)


def flight(chance):
    """Everybody takes off and lands, but few say so. Few read, and those who do say so."""
    says_so = chance.random() < 0.3
    told = {
        "check in at the counter": 0.9,
        "go through security": 0.9,
        "board the plane": 1,
        "find your seat": 0.9,
        "take off": says_so,
        "read a magazine": 0.3,
        "land": says_so,
        "get off the plane": 0.9,
    }
    steps = [step for step, share in told.items() if chance.random() < share]
    return [reworded(step, chance) for step in steps]


def test_what_goes_without_saying_is_not_optional(embedded):
    chance = random.Random(0)
    graph = induced(embedded, [flight(chance) for _ in range(40)])
    for unsaid in "take off", "land":
        assert embedded.match(unsaid).events[0].frequency < 0.5
    assert [event.label for event in graph.events if event.is_optional] == ["read a magazine"]


def test_in_an_event_log_what_cases_lack_is_optional(embedded):
    cases = [["board the plane", "take off", "leave the plane"]] * 6
    graph = induced(embedded, cases + [["board the plane", "leave the plane"]] * 14)
    assert [event.label for event in graph.events if event.is_optional] == ["take off"]


def test_a_shorter_wording_is_no_alternative(embedded):
    chance = random.Random(0)
    ways = ["pay", "pay the cashier for the groceries"]
    trips = [
        ["fill the cart", "wait in line", chance.choice(ways), "drive home"] for _ in range(40)
    ]
    varied = [[reworded(step, chance) for step in trip] for trip in trips]
    induced(embedded, varied)
    embedded.split("test", sorted({trip[2] for trip in varied if "cashier" in trip[2]}))
    assert len({embedded.match(way).events[0].id for way in ways}) == 2
    assert embedded.show("test").alternatives == []
