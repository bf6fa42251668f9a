import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kb.english.clauses import clauses
from kb.english.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee got on.", "She paid $2.50!", "Was it enough?"],
        ["I left at 7 a.m. and walked.", "I arrived at 8.", "So did J. Smith."],
        ['"Tickets!" said the driver.', 'I said "Here."', "He nodded."],
        ["I got on .", "I paid ."],
        ["i got on.", "i paid"],
        ["Heat to 350 F.", "Add 1 c. sugar and 2 Tbsp. Dijon mustard.", "Stir."],
    ],
)
def test_sentences_end_at_their_stops(expected):
    assert sentences(" ".join(expected)) == expected


def test_lines_end_sentences_only_in_lists():
    assert sentences("I waited until\nMonday.\n\nA title\n\nI left.") == [
        "I waited until Monday.",
        "A title",
        "I left.",
    ]
    assert sentences("get on\npay\n") == ["get on", "pay"]
    assert sentences("1. Get on\n2. Pay.") == ["Get on", "Pay."]


@settings(deadline=None)
@given(st.text(alphabet="aI .!?\"'’,n\n", max_size=60))
def test_splitting_loses_no_text(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


@settings(deadline=None)
@given(st.lists(st.sampled_from("i and , then not to had n't after the paid if it".split())))
def test_any_words_give_clauses_with_text(words):
    assert all(clause.text.strip() for clause in clauses(" ".join(words)))


@pytest.mark.parametrize(
    ("sentence", "steps"),
    [
        ("Finally, I slowly took off my coat.", ["take off your coat"]),
        ("We then added salt and pepper and stirred.", ["add salt and pepper", "stir"]),
        ("She had to buy a ticket, and then she left.", ["buy a ticket", "leave"]),
        ("When the bus came I got on.", ["the bus came", "get on"]),
        ("I sat down after I had paid.", ["pay", "sit down"]),
        ("Before paying, I got on.", ["get on", "pay"]),
        ("I mixed the batter.", ["mix the batter"]),
        ("I had a shower.", ["have a shower"]),
        ("Pay the fare.", ["pay the fare"]),
        ("?!", []),
    ],
)
def test_clauses_are_worded_like_steps(sentence, steps):
    assert [clause.text for clause in clauses(sentence)] == steps


@pytest.mark.parametrize(
    ("sentence", "negated"),
    [
        ("I didn't pay.", [True]),
        ("I did n't pay .", [True]),
        ("I never paid, but I sat down.", [True, False]),
        ("I forgot to pay.", [True]),
        ("I didn't forget to pay.", [False]),
        ("I sat down without paying.", [False, True]),
        ("The driver did not open the door.", [True]),
        ("I paid no fare.", [True]),
        ("I didn't pay or sit down.", [True, True]),
        ("I checked that it was not hot.", [False]),
    ],
)
def test_negation_belongs_to_its_clause(sentence, negated):
    assert [clause.negated for clause in clauses(sentence)] == negated
