"""Quantities are compared by value, sign and unit: alone, in induction and in matching."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.english.clauses import clauses
from kb.english.quantities import differ, in_base_units, quantities
from kb.english.wording import wording
from tests.helpers import induced

# The phrases of a line give one amount, and each differs from the line's last.
AMOUNTS = """
0.5 g | 500 mg | 0,5 g | .5g | half a gram | 1/2 g | ½ gram | 500.0 milligrams | 5.0 mg
half an hour | 30 minutes | thirty min | 0.5 h | a half hour | 30 Minuten | an hour
1½ hours | 1 1/2 hours | an hour and a half | one and a half hours | 1 hour 30 minutes | 1 hour
a quarter of an hour | 15 mins | 10-20 minutes | between 12 and 18 minutes | 25 to 30 minutes
three quarters of a cup | 3/4 cup | 12 tbsp | 180 ml | 3/4 of a cup | a cup of it
−20 degrees | -20 °C | minus twenty degrees | 20 degrees below zero | -25 to -15 ℃ | +20 degrees
350°F | 350 degrees | 180 ºC | 350 degrees Fahrenheit | 400 F
at 350 | 350 degrees | at 400
1,000 ml | 1 litre | 1.000,0 ml | one thousand ml | 1,5 l
two hundred and fifty grams | 250g | 0.25 kg | twenty-five grams
a dozen eggs | 12 of the eggs | twelve eggs | half a dozen eggs
floor 3 | floor three | the third floor | the 3rd floor | floor -3
7 pm | 19:00 | 7:00 p.m. | 7 am
$5 | 5 dollars | $50
gate B12 | gate b-12 | gate B14
version 1.2.3 | release 1.2.3 | version 1.2.30
from 3 to 5 | from three to five | from 3 to 4
"""


def read(text):
    return quantities(wording(text))


@pytest.mark.parametrize("line", AMOUNTS.strip().splitlines())
def test_amounts_are_compared_by_value(line):
    first, *alike, other = line.split(" | ")
    for text in first, *alike:
        assert not differ(read(first), read(text)), text
        assert differ(read(text), read(other)), text


@pytest.mark.parametrize(
    "text",
    [
        "get a cup",
        "first, wait a second",
        "take the old one",
        "use one of them",
        "2. cut it in half",
    ],
)
def test_words_that_only_look_like_quantities(text):
    assert not read(text)


def test_saying_less_or_something_else_is_no_conflict():
    assert not differ(read("bake 30 minutes at 180 °C"), read("bake for half an hour"))
    assert not differ(read("bake 2 cakes"), read("bake 30 minutes"))
    assert differ(read("bake 30 minutes at 180 °C"), read("bake 30 minutes at 220 °C"))


@given(st.lists(st.sampled_from([*"0159.,/⁄-−:° ", *AMOUNTS.split(), " ", "9" * 400])).map("".join))
def test_any_text_agrees_with_itself(text):
    assert not differ(read(text), read(text))
    assert isinstance(in_base_units(wording(text)), str)


def test_a_clause_keeps_its_quantities():
    sentence = "I cooled 0,5 l and 1/2 cup to −20 °C."
    assert [read(clause.text) for clause in clauses(sentence)] == [read(sentence)]


def recipes(*middles):
    starts = ["wash hands", "wash your hands well", "clean hands", "scrub your hands"]
    ends = ["tidy up", "tidy the room", "tidy everything up", "tidy the place"]
    return [[a, *middle.split("; "), b] for a, middle, b in zip(starts, middles, ends, strict=True)]


def test_another_quantity_than_all_writers_gave_is_another_event(embedded):
    weighings = "weigh 500 mg of salt", "weigh 0.5 g of salt", "weigh out 500 mg salt"
    induced(embedded, recipes(*weighings, "weigh the salt"))
    assert embedded.same("weigh half a gram of salt", "weigh 500 mg of salt").same
    assert embedded.before("weigh 5 g of salt").match is None
    answer = embedded.same("weigh 5.0 mg of salt", "weigh 500 mg of salt")
    assert not answer.same
    assert answer.probability < 0.1


def test_quantities_that_vary_are_one_event(embedded):
    induced(embedded, recipes(*(f"bake for {n} minutes" for n in (30, 35, 30, 35))))
    assert embedded.same("bake for 30 minutes", "bake for 35 minutes").same
    assert embedded.same("bake for 30 minutes", "bake for 50 minutes").same


def test_two_quantities_that_each_writer_gives_are_two_events(embedded):
    forms = "set it to {} degrees", "set to {} degrees", "set it to {} °C", "set it at {} degrees"
    induced(embedded, recipes(*(f"{f.format('+20')}; {f.format('-20')}" for f in forms)))
    assert not embedded.same("set it to +20 degrees", "set it to -20 degrees").same
    assert embedded.same("set it to minus twenty degrees", "set it to -20 degrees").same
    assert embedded.same("set it to 20 degrees", "set it to +20 degrees").same


def test_a_log_keeps_its_numbers_apart_and_joins_equal_measures(embedded):
    log = [
        ["call lift", f"floor {n}", wait] for n in (3, 4) for wait in ("wait 1 h", "wait 60 min")
    ]
    induced(embedded, 2 * log)
    assert not embedded.same("floor 3", "floor 4").same
    assert embedded.same("wait 1 h", "wait 60 min").same
    assert embedded.before("floor four").match.label == "floor 4"
    assert embedded.before("floor 5").match is None
