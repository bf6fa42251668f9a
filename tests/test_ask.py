import re

import pytest

from kb import InputError, KnowledgeBase, NotFoundError
from kb.questions.ask import FORMS
from kb.results.answers import doubted
from kb.store import indexes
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
        ("Has the fare already been paid by the time the passengers sit down?", "yes"),
        ("Can I wait to get on until I have got off?", "no"),
        ("I've just sat down. Is getting off still to come?", "yes"),
        ("Prior to boarding, is there a wait for the bus?", "yes"),
        ("pay teh fare befor geting off", "yes"),
        ("Do I have to pay the fare?", "yes"),
        ("Can I skip paying the fare?", "no"),
        ("What happens after I walk to my destination?", "nothing follows"),
    ],
)
def test_short_replies(examples, question, reply):
    assert examples.ask(question, BUS).reply.lower().rstrip(".") == reply


@pytest.mark.parametrize(
    ("question", "op", "named"),
    [
        ("What do I need for making tea?", "role", "kettle"),
        ("Where do I wait for the bus?", "role", "stop"),
        ("At a restaurant, who brings the food?", "role", "waiter"),
        ("She is sitting down on the bus. What has she done already?", "before", "pay the fare"),
        ("Is this right: get off the bus, pay the fare, get on the bus?", "check", "misordered"),
    ],
)
def test_the_sentence_holds_the_answer(examples, question, op, named):
    asked = examples.ask(question)
    assert (asked.op, named in asked.sentence) == (op, True)


def test_a_situation_is_answered_from_the_steps_conditions(embedded):
    steps = ["push the branch", "run the build", "if the build fails, read the log", "merge"]
    embedded.add("shipping a change", [steps, steps, steps])
    embedded.induce()
    assert embedded.ask("What do I do if the build fails?").reply == "read the log"
    assert embedded.ask("What do I do if the office floods?").reply == "unknown"


def test_every_form_offered_is_answered(examples):
    questions = [part for form in FORMS for part in re.split(r"(?<=\?) ", form)]
    assert [each for each in questions if not examples.ask(each, BUS).answered] == []


@pytest.mark.parametrize(
    "question",
    [
        "How much is the fare?",
        "What should I wear before paying?",
        "Is the bus late?",
        "What happens while I pay the fare?",
    ],
)
def test_a_question_that_is_not_about_steps_gets_no_guess(examples, question):
    asked = examples.ask(question)
    assert (asked.op, asked.answer, asked.reply, asked.forms) == (None, None, "unknown", FORMS)


@pytest.mark.parametrize("where", [{}, {"near": TEA}, {"scenario": TEA}])
@pytest.mark.parametrize(
    "question",
    [
        "What comes first when making coffee?",
        "What happens after I boil the water when cooking pasta?",
        "What do I do before I wash the car?",
        "At a wedding, do the guests sit down before they eat?",
    ],
)
def test_an_activity_that_the_store_lacks_is_declined(examples, question, where):
    asked = examples.ask(question, **where)
    assert (asked.reply, asked.answer, asked.answered) == ("unknown", None, False)
    assert asked.probability < 0.5


@pytest.mark.parametrize(
    ("question", "near", "scenario"),
    [
        ("What happens after I sit down?", BUS, BUS),
        ("What happens after I sit down?", DINING, DINING),
        ("What comes first?", TEA, TEA),
        ("How do I make tea?", BUS, TEA),
        ("At a restaurant, what happens after I sit down?", BUS, DINING),
    ],
)
def test_a_near_scenario_is_preferred_unless_another_is_meant(examples, question, near, scenario):
    assert examples.ask(question, near=near).answer.scenario == scenario


def test_a_bare_name_asks_how_the_scenario_goes(examples):
    assert examples.ask("Making tea").answer == examples.typical(TEA)


def test_the_sentence_names_the_scenario_and_the_events(examples):
    asked = examples.ask("Do I sit down before paying the fare?")
    assert re.search(f"{BUS}.*pay the fare.*before.*sit down", asked.sentence)


def test_doubt_about_the_scenario_or_the_match_lowers_the_probability(examples):
    sure, anywhere, loose = (
        examples.ask(f"What happens after I {event}?", scenario).probability
        for event, scenario in [("sit down", BUS), ("sit down", None), ("rest my legs", BUS)]
    )
    assert sure > max(anywhere, loose, 0.8)


@pytest.mark.parametrize("question", ["?", "\x00\u200b", "?" * 500, "支払う前に何をしますか", "🚌"])
def test_odd_input_is_declined(examples, question):
    assert examples.ask(question).reply == "unknown"


def test_bad_input_is_refused(examples):
    with pytest.raises(InputError, match="empty"):
        examples.ask(" ")
    with pytest.raises(NotFoundError, match="riding a bus"):
        examples.ask("What comes first?", near="riding a buss")


def test_the_command_lists_participants(examples_file):
    answered = run_kb("ask", "Who is involved in paying the fare?", "--db", examples_file)
    assert answered.returncode == 0
    assert "driver" in answered.stdout.splitlines()[0]
    assert "Participants of" in answered.stdout


def test_the_command_says_no_or_lists_its_forms(examples_file):
    answered = run_kb("ask", "Do I sit down before paying the fare?", "--db", examples_file)
    assert (answered.returncode, answered.stdout[:3]) == (0, "No.")
    puzzled = run_kb("ask", "How much is the fare?", "--db", examples_file)
    assert puzzled.returncode == 1
    assert FORMS[0] in puzzled.stderr


@pytest.mark.parametrize(
    "question",
    [
        "What happens after I don't pay the fare?",
        "What happens if I don't pay the fare?",
        "What happens if I forget to pay the fare?",
        "I haven't paid the fare. What comes next?",
        "Who doesn't pay the fare?",
        "What should I not do before paying the fare?",
        "What never happens after I pay the fare?",
        "Do I sit down after not paying the fare?",
    ],
)
def test_a_denied_event_is_not_taken_for_the_event(examples, question):
    assert examples.ask(question, BUS).reply == "unknown"


@pytest.mark.parametrize(
    "question",
    [
        "Don't I pay the fare before sitting down?",
        "You don't sit down until you have paid the fare, right?",
        "Don't I have to pay the fare?",
    ],
)
def test_a_denial_that_only_frames_the_question_is_answered(examples, question):
    assert examples.ask(question, BUS).reply == "yes"


def test_a_step_in_a_setting_is_not_the_whole_activity(examples):
    assert examples.ask("How do I eat at a restaurant?").op == "typical"
    assert examples.ask("How do I pay at a restaurant?").reply == "unknown"


def test_a_doer_is_not_borrowed_from_another_action_of_the_event(embedded):
    steps = ["sit down", "ask for the bill", "have your card charged", "leave"]
    embedded.add("eating out", [steps, steps, steps])
    embedded.induce()
    assert embedded.ask("Who asks for the bill?").reply == "you"
    assert embedded.ask("Who brings the bill?").reply == "unknown"
    assert embedded.ask("Who charges the card?").reply == "unknown"


def test_what_an_activity_makes_is_not_needed(embedded):
    steps = ["get the flour", "make the batter", "pour the batter into a pan", "eat the cake"]
    embedded.add("baking a cake", [steps, steps, steps])
    embedded.induce()
    assert set(embedded.ask("What do I need to bake a cake?").reply.split(", ")) == {"flour", "pan"}


def test_one_of_many_like_scenarios_answers_only_in_its_own_words(embedded):
    for pet in "dog", "cat", "rabbit", "horse", "goat":
        steps = ["open the gate", f"feed the {pet}", f"brush the {pet}", "wash your hands"]
        embedded.add(f"looking after a {pet}", [steps, steps, steps])
    embedded.induce()
    assert embedded.before("wash your hands").events
    assert embedded.ask("What do I do before I feed the goat?").answered
    declined = embedded.ask("What do I do before I feed the dragon?")
    assert (declined.reply, "looking after" in declined.sentence) == ("unknown", False)
    with pytest.raises(NotFoundError, match="No stored scenario fits"):
        embedded.before("feed the dragon")


@pytest.mark.parametrize(
    "question",
    [
        "What happens two steps before I pay the fare?",
        "What is the second step after getting on the bus?",
        "What is the second to last step of riding a bus?",
        "What is step 3 of riding a bus?",
        "What are the first two steps of riding a bus?",
        "Is getting on two steps before sitting down?",
        "Do I pay the fare two steps before sitting down?",
        "What happens ten minutes before I pay the fare?",
    ],
)
def test_a_counted_distance_is_not_taken_for_the_next_step(examples, question):
    assert examples.ask(question, BUS).reply == "unknown"


def test_a_number_within_an_event_is_no_distance(embedded):
    embedded.add("entering", [["open the gate", "climb two steps", "ring the second bell"]] * 3)
    embedded.induce()
    assert embedded.ask("Do I climb two steps before I ring the second bell?").reply == "yes"


def test_a_number_within_an_event_is_no_distance_among_options_either(examples):
    options = ["yes", "no"]
    assert examples.ask("Do I wait for bus 42 before I pay?", BUS, options=options).reply == "yes"
    assert not examples.ask("What happens two before I pay?", BUS, options=["wait", "sit"]).answered


@pytest.mark.parametrize(
    ("question", "evidence"),
    [
        ("Do I pay the fare before sitting down?", lambda answer: answer.probability),
        ("Do I sit down before paying the fare?", lambda answer: 1 - answer.probability),
        ("What happens before I hand over some coins?", lambda answer: answer.match.probability),
        ("I sat down. What comes next?", lambda answer: answer.events[0].probability),
        ("What comes first?", lambda answer: answer.events[0].probability),
    ],
)
def test_a_reply_is_no_surer_than_its_evidence(examples, question, evidence):
    asked = examples.ask(question, BUS)
    assert 0 < asked.probability <= evidence(asked.answer) + 1e-4


def test_a_clear_question_loads_one_graph(examples_file, monkeypatch):
    loaded, load = [], indexes.load

    def noting(store, scenario, event_ids):
        loaded.append(scenario.name)
        return load(store, scenario, event_ids)

    monkeypatch.setattr(indexes, "load", noting)
    with KnowledgeBase(examples_file) as kb:
        assert kb.ask("What happens before I let the tea steep?").answer.scenario == TEA
    assert loaded == [TEA]
