"""`ask` with options, and `kb eval` on a file of such questions."""

import json

import pytest

from kb.errors import InputError
from kb.results.encoding import to_json
from tests.helpers import BUS, call_kb
from tests.serving import serving
from tests.test_interfaces import with_tools

RIDE = "Ana waited for the bus. She got on and sat down. She read a comic. She got off at the park."
FLASHBACK = "I came home. I fed the cat. Before that, I phoned Bo. I went to bed."
FORGE = (
    "Last week I made a horseshoe. I heated the iron in the forge. I hammered it on the anvil. "
    "My uncle quenched it in a barrel. Then we polished it and hung it over the door."
)


@pytest.mark.parametrize(
    ("question", "right", "wrong", "context"),
    [
        ("When did she pay the fare?", "after getting on", "after getting off", RIDE),
        ("When did she read?", "after sitting down", "before sitting down", RIDE),
        ("When did she pay the fare?", "not after getting off", "not after getting on", RIDE),
        ("When did she read?", "She didn't read until she sat down", "before sitting down", RIDE),
        ("When did she read?", "not long after sitting down", "not long before sitting down", RIDE),
        ("When did she wait?", "first thing", "at the end", RIDE),
        ("When did I phone Bo?", "before feeding the cat", "after feeding the cat", FLASHBACK),
        ("When did they hammer it?", "once the iron was heated", "after polishing it", FORGE),
        ("When did they make the horseshoe?", "last week", "on Monday", FORGE),
        ("Who quenched it?", "their uncle", "a neighbour", FORGE),
        ("Where did they hammer it?", "on the anvil", "over the door", FORGE),
        ("What did they do after quenching it?", "polished it", "heated the iron", FORGE),
        ("Did they polish it before heating the iron?", "No", "Yes", FORGE),
        ("What comes next?", "pay the fare", "get off", "I waited for the bus and got on."),
        ("Which comes first?", "get on the bus", "get off the bus", None),
        ("When do I pay the fare?", "before I get off", "after I get off", None),
        ("Do I have to get on the bus?", "yes", "no", None),
    ],
)
def test_the_right_option_is_first_wherever_it_is_given(examples, question, right, wrong, context):
    asked = examples.ask(question, context=context, options=[right, wrong])
    assert [option.text for option in asked.options] == [right, wrong]
    assert asked.reply == right
    assert sum(option.probability for option in asked.options) == pytest.approx(1, abs=1e-3)
    assert examples.ask(question, context=context, options=[wrong, right]).reply == right


@pytest.mark.parametrize("context", [RIDE, None, "..."])
@pytest.mark.parametrize("options", [["yesterday", "last week"], ["before noon", "after midnight"]])
def test_it_declines_where_nothing_speaks_of_the_options(examples, context, options):
    asked = examples.ask("When did she pay?", BUS, context, options=options)
    assert (asked.options, asked.reply, asked.answered) == ([], "unknown", False)


def test_batch_http_and_mcp_take_options(examples, examples_file):
    request = {"question": "When did she wait?", "options": ["at the end", "first thing"]}
    request["context"] = RIDE
    expected = json.loads(to_json(examples.answer({"op": "ask", **request})))
    assert expected["reply"] == "first thing"
    with serving(examples_file) as client:
        assert client.get("/v1/ask", params=request).json() == expected
        assert client.post("/v1/ask", json=request).json() == expected
    result = with_tools(examples_file, lambda client: client.call_tool("ask", request))
    assert result.structured_content["options"] == expected["options"]
    assert "first thing" in result.content[0].text


def test_only_a_scenario_that_fits_the_story_has_a_say(examples):
    options = ["first thing", "at the end"]
    assert examples.ask("When did she wait?", None, RIDE, options=options).answer.scenario == BUS
    assert examples.ask("When was it heated?", None, FORGE, options=options).answer is None


@pytest.mark.parametrize("options", [["alone"], ["a", " "], "ab", list("abc") * 7])
def test_bad_options_are_refused(examples, options):
    with pytest.raises(InputError, match="option"):
        examples.ask("When do I pay?", options=options)


def test_eval_scores_a_file_and_counts_a_declined_question_as_a_guess(examples_file, tmp_path):
    lines = [
        {"question": "When did she wait?", "options": ["at the end", "first thing"], "answer": 1},
        {"question": "When did she wait?", "options": ["at the end", "first"], "answer": 0},
        {"question": "When did she pay?", "options": ["May", "June"], "answer": "May"},
        {"question": "What did she read?", "options": ["a comic", "a map"], "answer": "a comic"},
    ]
    file = tmp_path / "questions.jsonl"
    file.write_text("\n".join(json.dumps(line | {"context": RIDE}) for line in lines))
    printed = call_kb("eval", "--questions", file, "--db", examples_file, "--json").stdout
    counts = {
        kind["kind"]: [kind[name] for name in ("right", "wrong", "declined", "score")]
        for kind in json.loads(printed)["kinds"]
    }
    assert counts == {"all": [2, 1, 1, 0.625], "when": [1, 1, 1, 0.5], "what": [1, 0, 0, 1]}


def test_eval_reads_mcscripts_xml(examples, tmp_path):
    file = tmp_path / "questions.xml"
    file.write_text(
        f'<data><instance><text>{RIDE}</text><questions><question text="What did she read?">'
        '<answer text="a map" correct="False"/><answer text="a comic" correct="True"/>'
        "</question></questions></instance></data>"
    )
    assert examples.evaluate_questions(file).kinds[0].right == 1


@pytest.mark.parametrize(
    "line",
    [
        '{"question": "When?", "options": ["a", "b"], "answer": 2}',
        '{"question": "When?", "options": ["a"], "answer": 0}',
        '{"question": "When?"}',
        "not JSON",
    ],
)
def test_eval_names_the_line_that_is_wrong(examples, tmp_path, line):
    (file := tmp_path / "questions.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match="line 2"):
        examples.evaluate_questions(file)


@pytest.mark.parametrize(
    ("question", "options", "context"),
    [
        ("What did they not do after quenching it?", ["polish it", "heat the iron"], FORGE),
        ("Who didn't quench it?", ["their uncle", "a neighbour"], FORGE),
        ("What did the uncle do?", ["He didn't quench it", "He sang"], FORGE),
        ("What did she read?", ["a comic", "a map"], "Ana got on. She didn't read a comic."),
    ],
)
def test_it_declines_where_a_denial_is_at_odds_with_the_story(examples, question, options, context):
    assert examples.ask(question, context=context, options=options).options == []


def test_a_denial_that_the_story_shares_is_answered(examples):
    story = "Ana got on the bus. She didn't pay, because she had a pass."
    asked = examples.ask(
        "Why didn't she pay?", None, story, options=["She had a pass", "It rained"]
    )
    assert asked.reply == "She had a pass"
