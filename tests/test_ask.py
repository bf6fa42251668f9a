import pytest

from kb import NotFoundError
from kb.questions.grammar import FORMS, parses
from kb.results.answers import doubted
from tests.helpers import BUS, run_kb

TEA, DINING = "making tea", "eating at a restaurant"
PAY_SIT = {"first": "pay the fare", "second": "sit down"}


@pytest.mark.parametrize(
    ("question", "op", "arguments", "scenario"),
    [
        ("What happens before I pay the fare?", "before", {"event": "pay the fare"}, BUS),
        ("What must I have done before paying on the bus", "before", {"event": "pay"}, BUS),
        ("What happens before I pay at a restaurant?", "before", {"event": "pay"}, DINING),
        ("What happens after I get on the bus?", "after", {"event": "get on the bus"}, BUS),
        ("After I've ordered food, what happens?", "after", {"event": "order food"}, DINING),
        ("When do I pay the fare?", "before", {"event": "pay the fare", "direct": True}, BUS),
        ("Why do I pay the fare before sitting down?", "explain", PAY_SIT, BUS),
        ("What happens between paying the fare and sitting down?", "between", PAY_SIT, BUS),
        ("What comes first when making tea?", "next", {"steps": []}, TEA),
        ("When making tea, what do I do first?", "next", {"steps": []}, TEA),
        ("I have boiled the water. Now what?", "next", {"steps": ["boil the water"]}, TEA),
        ("Could you tell me how to make tea, please?", "typical", {}, TEA),
        ("What usually happens at a restaurant?", "typical", {}, DINING),
        ("Who is involved in paying the fare?", "participants", {"event": "pay the fare"}, BUS),
        ("Who takes part in getting on the bus?", "participants", {"event": "get on the bus"}, BUS),
        ("Who is involved in riding a bus?", "participants", {}, BUS),
        ("What things are involved in making tea?", "participants", {}, TEA),
        ("Put in order: get off, get on", "sort", {"steps": ["get off", "get on"]}, BUS),
        ("Is this right: get on, get off?", "check", {"steps": ["get on", "get off"]}, BUS),
        (
            "I got on and got off. What did I miss?",
            "missing",
            {"steps": ["get on", "get off"]},
            BUS,
        ),
    ],
)
def test_a_question_gets_the_answer_of_the_one_it_was_taken_for(
    examples, question, op, arguments, scenario
):
    asked = examples.ask(question)
    assert (asked.op, asked.arguments) == (op, arguments | {"scenario": scenario})
    direct = examples.answer({"op": op, **asked.arguments})
    chance = asked.answer.scenario_probability
    assert chance > 0.5
    origin = {"rival_scenarios": [], "scenario_probability": 1}
    assert vars(asked.answer) | origin == vars(doubted(direct, chance) if chance < 1 else direct)


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("Do I sit down before paying?", "no"),
        ("Do I sit down after paying?", "yes"),
        ("Before sitting down, do I have to pay?", "yes"),
        ("Do I get off right after paying?", "no"),
        ("Do I pay right after getting on?", "yes"),
        ("Do I pay just before getting on?", "no"),
        ("Do I juggle before paying?", "unknown"),
        ("Do I pay before or after getting on?", "after"),
        ("Is boarding the same as getting on?", "yes"),
        ("Which comes first, sitting down or paying?", "pay the fare"),
        ("Which happens later, getting off or paying?", "get off the bus"),
        ("After I pay, do I get off or sit down?", "sit down"),
        ("What comes last?", "get off the bus"),
    ],
)
def test_short_replies(examples, question, reply):
    assert examples.ask(question, BUS).reply.lower().rstrip(".") == reply


def test_every_form_offered_is_understood():
    questions = [part for form in FORMS for part in form.split("?") if part]
    assert [question for question in questions if not list(parses(question))] == []


@pytest.mark.parametrize(
    "question", ["How much is the fare?", "What should I wear before paying?", "Is the bus late?"]
)
def test_an_unknown_form_gets_no_guess(examples, question):
    asked = examples.ask(question)
    assert (asked.op, asked.answer, asked.answered, asked.forms) == (None, None, False, FORMS)


@pytest.mark.parametrize("start", ["What comes first", "What happens after I boil the water"])
def test_a_like_sounding_scenario_is_not_taken(examples, start):
    with pytest.raises(NotFoundError, match="making coffee"):
        examples.ask(f"{start} when making coffee?")


def test_the_command_lists_participants(examples_file):
    answered = run_kb("ask", "Who is involved in paying the fare?", "--db", examples_file)
    assert answered.returncode == 0
    assert "driver" in answered.stdout.splitlines()[0]
    assert "Participants of" in answered.stdout


def test_the_command_says_no_or_lists_its_forms(examples_file):
    answered = run_kb("ask", "Do I sit down before paying the fare?", "--db", examples_file)
    assert (answered.returncode, answered.stdout.splitlines()[0]) == (0, "No.")
    puzzled = run_kb("ask", "How much is the fare?", "--db", examples_file)
    assert puzzled.returncode == 1
    assert FORMS[0] in puzzled.stderr
