"""`detect`, `read` and `context`. A language model wrote the stories."""

import json
from itertools import product

import numpy as np
import pytest

from benchmarks import stories as benchmark
from benchmarks.corpora import descript_gold
from benchmarks.story_corpora import inscript
from kb import InputError, NotFoundError
from kb.embedding.encoder import recent_embeddings
from kb.matching.scenarios import Summary, TextTopic
from kb.matching.stories import MAX_TEXT_CHARACTERS, expected_by_order
from kb.settings import DEFAULT_ENCODER
from kb.store import sequences
from tests.helpers import BUS, induced, labels, run_kb

BUS_STORY = (
    "My cousin is a dentist. I walked to the bus stop and waited for the bus. "
    "I found a seat near the back. Twenty minutes later I got off the bus."
)
TEA_STORY = "I filled the kettle and boiled the water. I let the tea bag steep, then added milk."
NEWS = "The senate passed the budget on Friday. Markets rose after the vote."
LETTER = ["write the letter", "put it in an envelope", "stick on a stamp", "post the letter"]
LETTER_STORY = "I wrote a letter to my aunt. I stuck a stamp on the envelope and posted it."


def event(kb, phrase):
    return kb.match(phrase, BUS).events[0].id


def ids(events):
    return [found.id for found in events]


def test_detect_names_the_scenario_or_none(either_examples):
    assert either_examples.detect(BUS_STORY).scenario == BUS
    assert either_examples.detect(TEA_STORY).scenario == "making tea"
    declined = either_examples.detect(NEWS)
    assert declined.scenario is None
    margins = [candidate.score - candidate.needed for candidate in declined.candidates]
    assert len(margins) == 4
    assert margins == sorted(margins, reverse=True)
    assert sum(candidate.probability for candidate in declined.candidates) < 0.05


def test_detect_can_consider_one_scenario(examples):
    assert examples.detect(TEA_STORY, scenario="making tea").scenario == "making tea"
    answer = examples.detect(TEA_STORY, scenario=BUS)
    assert (answer.scenario, [c.scenario for c in answer.candidates]) == (None, [BUS])


@pytest.mark.parametrize("name", ["sending a letter", "process 17"])
def test_a_store_of_one_sequence_detects_declines_and_reads(embedded, name):
    induced(embedded, [LETTER], name)
    assert embedded.detect(NEWS).scenario is None
    assert embedded.detect(TEA_STORY).scenario is None
    reading = embedded.read(
        "I wrote a letter to my aunt. I stuck on a stamp and posted the letter."
    )
    assert [set(labels(s)) for s in reading.sentences] == [{LETTER[0]}, set(LETTER[2:])]
    assert [implied.label for implied in reading.implied] == [LETTER[1]]


def test_the_name_is_evidence(embedded):
    for name in "baking bread", "making pizza":
        induced(embedded, [["mix flour and water", "knead the dough", "put it in the oven"]], name)
    assert embedded.detect("I made pizza. I kneaded the dough.").scenario == "making pizza"
    assert embedded.detect("I baked bread. I kneaded the dough.").scenario == "baking bread"


def test_the_words_of_a_name_count_in_any_form():
    clauses = recent_embeddings(DEFAULT_ENCODER).embed(["iron the shirt"])
    [topic] = clauses.topics

    def score(text, name):
        return TextTopic([text], clauses).aboutness(Summary(name, 1, topic, topic)).score

    whole, part, none = (score(t, "ironing shirts") for t in ["Ironed a shirt", "A shirt", "Hi"])
    assert whole > part > none
    assert score("Hi", "?") == none


def test_a_score_does_not_depend_on_the_other_scenarios(embedded):
    induced(embedded, [LETTER], "sending a letter")
    [alone] = embedded.detect(LETTER_STORY).candidates
    induced(embedded, [LETTER], "posting a letter")
    both = {found.scenario: found for found in embedded.detect(LETTER_STORY).candidates}
    assert (both[alone.scenario].score, both[alone.scenario].needed) == (alone.score, alone.needed)
    assert both[alone.scenario].probability < alone.probability
    assert 0.9 < sum(found.probability for found in both.values()) <= 1
    assert len(embedded.read(LETTER_STORY).rival_scenarios) == 1


def test_a_text_that_repeats_itself_is_still_detected(examples):
    assert examples.detect("I got on the bus. I got off the bus. " * 50).scenario == BUS


def test_detection_looks_at_few_of_many_scenarios(embedded, tmp_path, monkeypatch):
    things = product("red blue green old new big small wet".split(), "car boat fence desk".split())
    lines = [
        {"scenario": f"{job} the {a} {b}", "steps": [f"find the {b}", f"{job} it"]}
        for (a, b), job in product(things, ["paint", "sell"])
    ]
    lines.append({"scenario": "sending a letter", "steps": LETTER})
    (tmp_path / "many.jsonl").write_text("\n".join(map(json.dumps, lines)))
    embedded.ingest(tmp_path / "many.jsonl")
    embedded.induce()
    opened, count = [], sequences.count
    monkeypatch.setattr(sequences, "count", lambda *a: opened.append(a) or count(*a))
    assert embedded.detect(LETTER_STORY).scenario == "sending a letter"
    assert 0 < len(opened) <= 48 < len(lines)


def test_detection_needs_a_graph_and_says_when_it_is_stale(embedded):
    embedded.add("sending a letter", [LETTER])
    with pytest.raises(NotFoundError, match="kb induce"):
        embedded.detect(LETTER_STORY)
    embedded.induce()
    assert not embedded.detect(LETTER_STORY).stale
    embedded.add("sending a letter", [LETTER[1:]])
    assert embedded.detect(LETTER_STORY).stale
    assert embedded.read(LETTER_STORY).stale


def test_context_chooses_the_scenario(examples):
    assert examples.before("pay", context=BUS_STORY).scenario == BUS
    dinner = "We went to a restaurant, and the waiter brought the menu."
    assert examples.before("pay", context=dinner).scenario == "eating at a restaurant"
    assert examples.read("I paid.", context=dinner).scenario == "eating at a restaurant"


def test_a_foreign_context_is_refused_with_the_nearest(examples):
    with pytest.raises(NotFoundError, match="no known scenario") as refusal:
        examples.before("pay", context=NEWS)
    assert refusal.value.nearest == [c.scenario for c in examples.detect(NEWS).candidates[:3]]
    with pytest.raises(NotFoundError, match="no known scenario"):
        examples.read(NEWS)


def test_a_sentence_tells_no_event_or_several(either_examples):
    kb = either_examples
    aside, two, seat, off = kb.read(BUS_STORY).sentences
    assert aside.events == []
    assert set(ids(two.events)) == {
        event(kb, "walk to the bus stop"),
        event(kb, "wait for the bus"),
    }
    assert ids(seat.events) == [event(kb, "find a seat")]
    assert ids(off.events) == [event(kb, "get off the bus")]


def test_sentences_are_answered_one_to_one(examples):
    given = ["I got on the bus. I paid the fare.", "", "…", "I  sat down"]
    reading = examples.read(sentences=given, scenario=BUS)
    assert [sentence.text for sentence in reading.sentences] == given
    assert [len(sentence.events) for sentence in reading.sentences] == [2, 0, 0, 1]


def test_order_decides_between_events_that_are_worded_alike(embedded):
    steps = ["open the gate", "check the oil level", "drive to town", "unload the hay"]
    induced(embedded, [[*steps, "check the tyre pressure", "lock the barn"]])

    def checked(before, after):
        story = [before, "I checked it.", after]
        return labels(embedded.read(sentences=story, scenario="test").sentences[1])

    assert checked("I opened the gate.", "I drove to town.") == ["check the oil level"]
    assert checked("I unloaded the hay.", "I locked the barn.") == ["check the tyre pressure"]


def test_implied_events_are_untold_and_have_happened(examples):
    reading = examples.read("I waited for the bus. I found a seat.", scenario=BUS)
    implied = {found.id: found.probability for found in reading.implied}
    assert implied[event(examples, "get on the bus")] > 0.9
    assert implied[event(examples, "pay the fare")] > 0.9
    assert 0.5 < implied[event(examples, "walk to the bus stop")] < 0.9  # 17 of 20 writers
    assert event(examples, "get off the bus") not in implied
    assert event(examples, "find a seat") not in implied


@pytest.mark.parametrize(
    "denial",
    [
        "I didn't pay the fare.",
        "I forgot to pay my fare.",
        "Ana forgot to pay the fare.",
        "Ana never paid the fare.",
        "I decided against paying the fare.",
    ],
)
def test_a_denied_event_is_neither_told_nor_implied(examples, denial):
    reading = examples.read(f"I got on the bus. {denial} I found a seat.", scenario=BUS)
    pay = event(examples, "pay the fare")
    assert (reading.sentences[1].events, ids(reading.sentences[1].denied)) == ([], [pay])
    assert pay not in ids(reading.implied)


@pytest.mark.parametrize(
    "unreal",
    [
        "I wanted to pay the fare.",
        "Ana plans to pay the fare.",
        "My plan was to pay the fare.",
        "I was going to pay the fare.",
        "I tried to pay the fare.",
        "I thought about paying the fare.",
        "I would have paid the fare.",
        "I almost paid the fare.",
        "I wish I had paid the fare.",
        "I will pay the fare.",
        "I meant to greet the driver and pay the fare.",
        "Did I pay the fare?",
    ],
)
def test_an_unrealised_event_is_neither_told_nor_implied(examples, unreal):
    reading = examples.read(f"I got on the bus. {unreal} I found a seat.", scenario=BUS)
    pay, sentence = event(examples, "pay the fare"), reading.sentences[1]
    assert pay in ids(sentence.unrealised)
    assert pay not in ids(sentence.events + sentence.denied + reading.implied)


@pytest.mark.parametrize(
    "real",
    [
        "I almost forgot to pay the fare.",
        "I had to pay the fare.",
        "I wanted to sit down and paid the fare.",
        "I usually get on at the front. Then I will pay the fare.",
    ],
)
def test_what_only_sounds_unrealised_is_told(examples, real):
    sentence = examples.read(real, scenario=BUS).sentences[-1]
    assert event(examples, "pay the fare") in ids(sentence.events)


def test_a_long_story_keeps_its_numbers_finite(examples):
    reading = examples.read("I got on the bus. I got off the bus. " * 1000, scenario=BUS)
    assert len(reading.sentences) == 2000
    assert ids(reading.sentences[-1].events) == [event(examples, "get off the bus")]


def test_forward_backward_equals_the_sum_over_all_readings():
    random = np.random.default_rng(0)
    transitions, odds = random.dirichlet([1, 1], 3), random.uniform(0, 3, (4, 2))
    expected = np.zeros((4, 3))
    for told in product(range(3), repeat=4):  # 2 stands for no event, and for the start
        weight, last = 1.0, 2
        for at, now in enumerate(told):
            if now != 2:
                weight, last = weight * transitions[last, now] * odds[at, now], now
        expected[range(4), told] += weight
    told = expected_by_order(transitions, odds) * odds
    assert told == pytest.approx(expected[:, :2] / expected[:, 2:])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either"),
        ({"text": "a", "sentences": ["a"]}, "either"),
        ({"text": " \n"}, "empty"),
        ({"sentences": []}, "empty"),
        ({"sentences": "I paid."}, "list"),
        ({"text": "a" * (MAX_TEXT_CHARACTERS + 1)}, "limit"),
        ({"sentences": ["a"] * MAX_TEXT_CHARACTERS}, "limit"),
        ({"text": "\ud800"}, "Unicode"),
    ],
)
def test_bad_input_names_its_cause(examples, arguments, cause):
    with pytest.raises(InputError, match=cause):
        examples.read(**arguments)


def test_a_text_without_words_is_about_nothing(examples):
    assert examples.detect("?!").scenario is None
    assert not examples.read("?!", scenario=BUS).answered


def test_commands_take_an_argument_standard_input_or_a_file(examples_file, tmp_path):
    def kb(*arguments, stdin=""):
        return run_kb(*arguments, "--db", examples_file, stdin=stdin)

    (file := tmp_path / "story.txt").write_text(BUS_STORY)
    assert "implied" in kb("read", "--file", file).stdout
    assert json.loads(kb("detect", "-", "--json", stdin=BUS_STORY).stdout)["scenario"] == BUS
    declined = kb("detect", NEWS)
    assert (declined.returncode, "no known scenario" in declined.stdout) == (1, True)
    assert kb("read").returncode == 2
    file.write_bytes(b"\xff\xfe")
    assert "not UTF-8" in kb("read", "--file", file).stderr


def test_the_benchmark_reads_labelled_stories(data, monkeypatch):
    monkeypatch.setenv("KB_DATA", str(data))
    case = descript_gold()["taking a bath"]
    with benchmark.induced([case]) as kb:
        right, left_alone = benchmark.reading(kb, case, inscript(case.name)[:10])
    assert np.mean(right) > 0.55
    assert np.mean(left_alone) > 0.3
