"""Questions about one event or two, on both stores."""

import pytest

from kb import InputError, NotFoundError
from kb.results.encoding import to_json
from tests.helpers import BUS, labels


@pytest.fixture
def kb(either_examples):
    return either_examples


def lower(answer):
    return [label.lower() for label in labels(answer)]


def test_before_and_after_list_events_in_timeline_order(kb):
    before, after = kb.before("pay the fare", BUS), kb.after("pay the fare", BUS)
    assert lower(before).index("wait for the bus") < lower(before).index("get on the bus")
    assert "get off the bus" in lower(after)
    assert not set(labels(before)) & set(labels(after))
    for event in before.events:
        assert event.position < before.match.position
        assert event.confidence >= 0.8
        assert event.share == pytest.approx(event.support / before.match.support, abs=1e-4)


def test_direct_gives_the_neighbours_in_the_graph(kb):
    answer = kb.before("pay the fare", BUS, direct=True, min_frequency=0, min_confidence=0)
    sources = {edge.source for edge in kb.show(BUS).precedes if edge.target == answer.match.id}
    assert {event.id for event in answer.events} == sources != set()


def test_direct_reaches_past_neighbours_that_are_all_hidden(kb):
    answer = kb.before("find a seat", BUS, direct=True, min_frequency=0.5)
    assert [event.label for event in answer.events] == ["pay the fare"]
    assert answer.hidden > 0


def test_hidden_counts_what_the_thresholds_leave_out(kb):
    everything = kb.before("get off the bus", BUS, min_confidence=0, min_frequency=0)
    common = kb.before("get off the bus", BUS, min_frequency=0.5)
    assert everything.hidden == 0
    assert common.hidden == len(everything.events) - len(common.events) > 0


def test_a_new_wording_or_an_id_finds_the_event_and_its_scenario(kb):
    by_wording = kb.before("climb onto the bus")
    assert (by_wording.scenario, by_wording.match.label.lower()) == (BUS, "get on the bus")
    assert kb.before(by_wording.match.id).events == by_wording.events


def test_opposites_match_their_own_events(kb):
    assert kb.match("hop off the bus", BUS).events[0].label.lower() == "get off the bus"
    assert not kb.same("get on the bus", "get off the bus").same
    assert kb.same("get on the bus", "board the bus").probability > 0.8


def test_a_foreign_phrase_matches_nothing_and_gets_the_nearest(kb):
    answer = kb.before("feed the giraffe", BUS)
    assert (answer.match, answer.events, len(answer.nearest)) == (None, [], 3)
    assert kb.match("feed the giraffe").events == []


def test_an_odd_verb_is_never_taken_for_an_event_in_silence(kb):
    for phrase in "steal the bus", "paint the bus":
        match = kb.before(phrase, BUS).match
        assert match is None or match.uncertain


def test_close_rival_scenarios_are_named(kb):
    answer = kb.before("sit down")
    assert {answer.scenario, *answer.rival_scenarios} == {BUS, "eating at a restaurant"}


def test_a_match_is_uncertain_below_four_fifths(kb):
    phrases = "get on the bus", "get on", "hand the driver the fare", "look for a free spot"
    matches = [kb.before(phrase, BUS).match for phrase in phrases]
    assert [match.uncertain for match in matches] == [match.probability < 0.8 for match in matches]
    assert {match.uncertain for match in matches} == {True, False}
    assert matches[0].probability == 1 > matches[1].probability > 0.8
    assert matches[1].id == matches[0].id


def test_match_and_read_agree(kb):
    [told] = kb.read("I handed the driver the fare.", scenario=BUS).sentences[0].events
    assert told.label == kb.before("hand the driver the fare", BUS).match.label == "pay the fare"


def test_doubt_about_the_scenario_lowers_every_probability(kb):
    found = kb.order("pay", "sit down")
    named, chance = kb.order("pay", "sit down", found.scenario), found.scenario_probability
    assert named.scenario_probability == 1 > 0.8 > chance
    assert (named.first.uncertain, found.first.uncertain) == (False, True)
    assert found.first.probability == pytest.approx(chance * named.first.probability, abs=1e-4)
    assert found.probability - 0.5 == pytest.approx(chance * (named.probability - 0.5), abs=1e-4)
    assert sum(event.probability for event in kb.match("pay").events) <= 1.001
    options = kb.choose(["pay"], ["sit down", "leave"]).options
    assert sum(option.probability for option in options) == pytest.approx(1, abs=1e-3)


def test_each_offer_names_its_phrase(kb):
    offers = kb.same("feed the giraffe", "knead the dough", BUS).nearest
    assert [offer.phrase for offer in offers] == ["feed the giraffe"] * 3 + ["knead the dough"] * 3


def test_order_is_symmetric(kb):
    forward, backward = kb.order("board", "sit", BUS), kb.order("sit", "board", BUS)
    assert (forward.relation, backward.relation) == ("before", "after")
    assert forward.probability + backward.probability == pytest.approx(1, abs=2e-4)
    assert (forward.support, forward.against) == (backward.against, backward.support)
    assert not forward.inferred


@pytest.mark.parametrize(
    ("first", "relation"), [("feed the giraffe", "unknown"), ("board", "same")]
)
def test_order_without_two_events_comes_from_the_ranker(kb, first, relation):
    answer = kb.order(first, "get on the bus", BUS)
    assert (answer.relation, answer.inferred) == (relation, True)
    assert (answer.probability - 0.5) * (answer.ranker_score - 0.5) > 0


def test_explain_lists_the_sequences_that_the_counts_count(kb):
    steps = {sequence.key: sequence.steps for sequence in kb.sequences(BUS).sequences}
    ids = [event.id for event in kb.show(BUS).events if event.frequency > 0.3]
    for first, second in zip(ids, ids[1:] + ids[:1], strict=True):
        answer, order = kb.explain(first, second), kb.order(first, second)
        counts = len(answer.sequences_for), len(answer.sequences_against)
        assert counts == (order.support, order.against)
        for witness in answer.sequences_for:
            assert witness.first_slot <= witness.second_slot
            assert steps[witness.sequence][witness.first_slot - 1] == witness.first_text
            assert witness.source.endswith("riding-a-bus.jsonl")


def test_a_question_gets_the_same_answer_alone_as_in_a_batch(kb, examples_db):
    from kb import KnowledgeBase
    from kb.embedding import encoder

    phrases = ["hand over some coins", "flag the bus down", "look for somewhere to sit", "alight"]
    requests = [{"op": "match", "event": phrase} for phrase in phrases]
    requests += [{"op": "order", "first": p, "second": "pay up", "scenario": BUS} for p in phrases]
    encoder._recent.clear()
    together = list(kb.batch(requests))
    for request, expected in zip(requests, together, strict=True):
        encoder._recent.clear()
        with KnowledgeBase(examples_db) as alone:
            assert to_json(alone.answer(request)) == to_json(expected)


def test_a_short_batch_opens_one_transaction(examples, monkeypatch):
    from kb.store.embedded.driver import EmbeddedDriver

    requests = [{"op": "before", "event": event, "scenario": BUS} for event in ("pay", "get off")]
    opened, transaction = [], EmbeddedDriver.transaction

    def counting(driver, mode):
        opened.append(mode)
        return transaction(driver, mode)

    monkeypatch.setattr(EmbeddedDriver, "transaction", counting)
    assert all(answer.events for answer in examples.batch(requests))
    assert opened == ["read"]


def test_a_long_batch_keeps_its_order_and_the_answers_of_single_questions(examples_file):
    from kb import KBError, KnowledgeBase

    steps = ["hand over some coins", "flag the bsu down", "let it brew", "alight", " "]
    requests = [
        {"op": "after", "event": f"{step} {manner} {when}".strip(), "scenario": scenario}
        for manner in ["", *"now slowly calmly quickly first last gently later soon".split()]
        for when in ["", *"today tonight properly well yourself alone twice early too".split()]
        for step in steps
        for scenario in (BUS, "making tea", "no such thing")
    ] * 2
    with KnowledgeBase(examples_file) as kb, KnowledgeBase(examples_file) as alone:
        for request, together in zip(requests, kb.batch(requests), strict=True):
            try:
                expected = alone.answer(request)
            except KBError as error:
                expected = error
            assert to_json(together) == to_json(expected)


def test_bad_arguments_name_their_cause(kb):
    with pytest.raises(NotFoundError, match="Did you mean 'riding a bus'"):
        kb.before("pay", "riding the bus")
    with pytest.raises(InputError, match="empty"):
        kb.before("  ")
    with pytest.raises(InputError, match="limit"):
        kb.before("pay " * 2000)
    with pytest.raises(InputError, match="between 0 and 1"):
        kb.before("pay", min_confidence=float("nan"))
