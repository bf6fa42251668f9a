import json
from itertools import combinations, permutations

import pytest

from kb import InputError, KnowledgeBase
from tests.helpers import BUS, induced, labels, run_kb

RIDE = [
    "walk to the bus stop",
    "wait for the bus",
    "get on the bus",
    "pay the fare",
    "find a seat",
    "press the stop button",
    "get off the bus",
]
FOREIGN = "knead the dough"
APPROVED = ["Receive claim", "Check policy", "Approve claim", "Transfer money", "Archive file"]
REJECTED = ["Receive claim", "Check policy", "Reject claim", "Send letter", "Archive file"]
WASH = ["Wet hair", "Lather", "Rinse", "Lather", "Rinse", "Dry with towel"]
BY_POST = ["Open envelope", "Read request", "Draft answer", "Buy stamp"]
BY_MAIL = ["Start computer", "Read request", "Draft answer", "Click send"]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("logs") / "logs.kb") as kb:
        kb.add("claims", [APPROVED] * 36 + [REJECTED] * 24)
        kb.add("washing", [WASH] * 30)
        kb.add("replying", [BY_POST] * 20 + [BY_MAIL] * 20)
        kb.add("tiny", [["dig a hole", "plant the seed", "water the soil"]])
        kb.induce()
        yield kb


def event_of(kb, phrase, scenario=BUS):
    return kb.match(phrase, scenario).events[0].id


def kinds(answer):
    return [(problem.kind, problem.at) for problem in answer.problems]


def test_next_gives_probabilities_best_first(either_examples):
    answer = either_examples.next(RIDE[:3])
    chances = [event.probability for event in answer.events]
    assert answer.scenario == BUS
    assert answer.events[0].id == event_of(either_examples, "pay the fare")
    assert chances == sorted(chances, reverse=True)
    assert 0.9 < sum(chances) + answer.end_probability <= 1.001


def test_next_after_one_late_step_does_not_start_over(examples):
    assert labels(examples.next(["press the stop button"], BUS))[0] == "get off the bus"
    assert examples.next(["get off the bus"], BUS).end_probability > 0.5


def test_next_knows_the_start_and_the_end(logs):
    assert labels(logs.next([], "claims"))[0] == "Receive claim"
    assert logs.next(APPROVED, "claims").end_probability > 0.9


def test_next_uses_steps_beyond_the_last_two(logs):
    for course in BY_POST, BY_MAIL:
        best = logs.next(course[:3], "replying").events[0]
        assert (best.label, best.probability > 0.8) == (course[3], True)


def test_next_shares_out_alternatives_and_never_adds_the_other(logs):
    approve, reject = logs.next(APPROVED[:2], "claims").events[:2]
    assert approve.label == "Approve claim"
    assert (approve.probability, reject.probability) == pytest.approx((0.6, 0.4), abs=0.1)
    assert "Reject claim" not in labels(logs.next(APPROVED[:3], "claims"))


def test_next_follows_a_loop(logs):
    assert labels(logs.next(WASH[:3], "washing"))[0] == "Lather"
    assert labels(logs.next(WASH[:4], "washing"))[0] == "Rinse"
    assert labels(logs.next(WASH[:5], "washing"))[0] == "Dry with towel"


def test_a_foreign_step_is_named_and_changes_nothing(examples):
    answer = examples.next([*RIDE[:3], FOREIGN], BUS)
    assert answer.unmatched == [FOREIGN]
    assert answer.given[-1].nearest
    assert answer.events == examples.next(RIDE[:3], BUS).events


@pytest.mark.parametrize("op", ["next", "missing"])
def test_only_foreign_steps_get_no_answer(examples, op):
    answer = getattr(examples, op)([FOREIGN], scenario=BUS)
    assert (answer.answered, answer.events, answer.unmatched) == (False, [], [FOREIGN])


def test_a_step_may_tell_two_events(examples):
    answer = examples.next(["wait for the bus", "get on the bus and then pay the fare"], BUS)
    assert len(answer.given[1].matches) == 2
    assert answer.events[0].id == event_of(examples, "find a seat")


def test_choose_ranks_the_callers_options(examples):
    options = ["exit the bus", FOREIGN, "pay the driver"]
    answer = examples.choose(RIDE[:3], options, BUS)
    assert [option.text for option in answer.options] == [options[2], options[0], FOREIGN]
    assert sum(option.probability for option in answer.options) == pytest.approx(1, abs=0.001)
    assert not examples.choose(RIDE[:3], [FOREIGN], BUS).answered


@pytest.mark.parametrize("at", [0, 1, 2, 3, 4, 6])  # several events would fit gap 5
def test_missing_restores_a_step_with_or_without_its_place(examples, at):
    steps, wanted = RIDE[:at] + RIDE[at + 1 :], (event_of(examples, RIDE[at]), at)
    for answer in examples.missing(steps, at, BUS), examples.missing(steps, scenario=BUS):
        assert (answer.events[0].id, answer.events[0].at) == wanted


def test_missing_lists_every_gap_of_the_branch_taken(logs):
    answer = logs.missing(["Receive claim", "Reject claim"], scenario="claims")
    found = {(event.label, event.at) for event in answer.events}
    assert found == {("Check policy", 1), ("Send letter", 2), ("Archive file", 2)}


def test_sort_returns_unseen_wordings_whatever_their_order(examples):
    steps = ["Stand around until the bus shows up!", "hand over the fare", "hop off the bus"]
    for shuffled in permutations(steps):
        assert examples.sort(list(shuffled), BUS).steps == steps


def test_sort_keeps_every_step(examples, logs):
    steps = [RIDE[4], FOREIGN, RIDE[1], RIDE[4]]
    assert sorted(examples.sort(steps, BUS).steps) == sorted(steps)
    assert examples.sort([], BUS).steps == []
    assert logs.sort(sorted(WASH), "washing").steps == WASH


def test_check_passes_sound_sequences(examples, logs):
    assert examples.check(RIDE, BUS).problems == []
    for scenario, steps in ("claims", APPROVED), ("claims", REJECTED), ("washing", WASH):
        assert logs.check(steps, scenario).problems == []


def test_check_of_no_steps_finds_only_gaps(logs):
    assert {problem.kind for problem in logs.check([], "claims").problems} == {"missing"}


def test_check_blames_the_one_step_out_of_place(examples):
    (problem,) = examples.check([RIDE[-1], *RIDE[:-1]], BUS).problems
    assert (problem.kind, problem.at, problem.step) == ("misordered", 0, RIDE[-1])
    evidence = examples.order(problem.other_step, problem.step, BUS)
    assert (problem.support, problem.against) == (evidence.support, evidence.against)


def test_check_reports_a_swap_of_labels_that_all_writers_order(examples):
    swapped = [RIDE[0], RIDE[2], RIDE[1], *RIDE[3:]]
    (problem,) = examples.check(swapped, BUS).problems
    assert (problem.kind, {problem.at, problem.other_at}) == ("misordered", {1, 2})


def test_check_expects_what_the_branch_taken_always_has(embedded):
    embedded.add("claims", [APPROVED] * 20 + [[*REJECTED[:3], REJECTED[4]]] * 12)
    embedded.induce()
    (problem,) = embedded.check([*APPROVED[:3], APPROVED[4]], "claims").problems
    assert (problem.kind, problem.event.label) == ("missing", APPROVED[3])


def test_sort_puts_a_single_step_inside_its_loop(embedded):
    once = ["Submit", "Review", "Revise", "Review", "Publish"]
    embedded.add("editing", [once] * 10 + [once[:3] + once[1:3] + once[3:]] * 10)
    embedded.induce()
    assert embedded.sort(sorted(once), "editing").steps == once


def test_typical_of_few_sequences_never_both_does_and_does_not(embedded):
    choices = ["pay the fare", "pay fare", "do not pay the fare", "don't pay"]
    embedded.add("train", [["board the train", choice, "sit down"] for choice in choices])
    embedded.induce()
    assert len(embedded.show("train").events) == 4
    assert len(embedded.typical("train").events) == 3


def test_check_finds_a_gap_and_an_intruder(examples):
    answer = examples.check([*RIDE[:2], *RIDE[3:5], FOREIGN, *RIDE[5:]], BUS)
    assert kinds(answer) == [("missing", 2), ("unexpected", 4)]
    assert answer.problems[0].event.id == event_of(examples, RIDE[2])
    assert all(0.8 <= problem.probability <= 1 for problem in answer.problems)


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        ([*APPROVED[:3], "Reject claim", *APPROVED[3:]], ("unexpected", 3)),
        ([*APPROVED[:4], "Transfer money", APPROVED[4]], ("unexpected", 4)),
        ([*APPROVED[:2], "Phone the garage", *APPROVED[2:]], ("unexpected", 2)),
        ([*APPROVED[:2], APPROVED[4]], ("missing", 2)),
    ],
)
def test_check_is_strict_with_a_log(logs, steps, found):
    assert found in kinds(logs.check(steps, "claims"))


def test_typical_takes_one_branch_and_no_optional_detail(examples, logs):
    assert labels(logs.typical("claims")) == APPROVED
    usual = [event.id for event in examples.typical(BUS).events]
    core = [event_of(examples, step) for step in (*RIDE[1:5], RIDE[-1])]
    assert [event for event in usual if event in core] == core
    assert event_of(examples, "thank the driver") not in usual


def test_between(logs):
    assert labels(logs.between("Receive claim", "Send letter", "claims")) == REJECTED[1:3]
    assert logs.between("Send letter", "Receive claim", "claims").relation == "after"
    assert not logs.between("Receive claim", FOREIGN, "claims").answered


def test_samples_are_seeded_and_follow_the_graph(examples):
    sample = examples.sample(BUS, count=20, seed=3)
    assert sample == examples.sample(BUS, count=20, seed=3)
    assert sample.sequences != examples.sample(BUS, count=20, seed=4).sequences
    rows = examples.cypher("MATCH (a:Event)-[:BEFORE]->(b:Event) RETURN a.id AS a, b.id AS b").rows
    reversals = {(row["b"], row["a"]) for row in rows}
    for sequence in sample.sequences:
        assert not reversals & set(combinations(dict.fromkeys(sequence.events), 2))
        assert {event_of(examples, RIDE[2]), event_of(examples, RIDE[-1])} <= set(sequence.events)


def test_samples_keep_to_one_branch(logs):
    for scenario, courses in ("claims", [APPROVED, REJECTED]), ("replying", [BY_POST, BY_MAIL]):
        found = {tuple(sequence.steps) for sequence in logs.sample(scenario, count=40).sequences}
        assert found == set(map(tuple, courses))


def test_one_sequence_gives_its_chain(logs):
    chain = labels(logs.typical("tiny"))
    assert chain == ["dig a hole", "plant the seed", "water the soil"]
    assert labels(logs.next(chain[:1], "tiny"))[0] == chain[1]
    assert labels(logs.missing(chain[::2], 1, "tiny"))[0] == chain[1]
    assert logs.sort(chain[::-1], "tiny").steps == logs.sample("tiny").sequences[0].steps == chain
    assert kinds(logs.check(chain[::2], "tiny")) == [("missing", 1)]
    assert [kind for kind, _ in kinds(logs.check([chain[2], *chain[:2]], "tiny"))] == ["misordered"]


def test_an_asserted_order_outranks_the_writers(kb):
    written = ["Open shop", "Count money", "Sweep floor", "Lock door"]
    owned = ["Open shop", "Sweep floor", "Count money", "Lock door"]
    induced(kb, [written] * 20)
    assert kb.check(written).problems == []
    kb.forbid_order("test", "Count money", "Sweep floor")
    kb.assert_order("test", "Sweep floor", "Count money")
    assert labels(kb.next(owned[:1]))[0] == "Sweep floor"
    assert kb.sort(written).steps == labels(kb.typical()) == kb.sample().sequences[0].steps == owned
    assert kb.check(owned).problems == []
    assert "asserted" in kb.check(written).problems[0].message


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"op": "next", "steps": ["pay", " "]}, "Number 2 of the steps is empty"),
        ({"op": "sort", "steps": ["pay"] * 1001}, "limit is 1,000"),
        ({"op": "missing", "steps": ["pay"], "at": 2}, "0 to 1"),
        ({"op": "choose", "steps": [], "options": []}, "options"),
        ({"op": "sample", "count": 0}, "count"),
    ],
)
def test_bad_arguments_are_refused(examples, request_, cause):
    with pytest.raises(InputError, match=cause):
        examples.answer(request_ | {"scenario": BUS})


def test_commands_agree_with_batch(examples_file):
    command = ["choose", RIDE[2], "--option", "pay", "--option", "get off", "-s", BUS]
    request = {"op": "choose", "steps": [RIDE[2]], "options": ["pay", "get off"], "scenario": BUS}
    alone = run_kb(*command, "--json", "--db", examples_file)
    batched = run_kb("batch", "--db", examples_file, stdin=json.dumps(request))
    assert json.loads(alone.stdout) == json.loads(batched.stdout)
    assert json.loads(alone.stdout)["options"][0]["text"] == "pay"


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["next", FOREIGN, "-s", BUS], 1, "No event matches"),
        (["missing", *RIDE[:2], *RIDE[3:], "--at", "2"], 0, "after “wait for the bus”"),
        (["check", RIDE[-1], *RIDE[:-1]], 0, "misordered"),
        (["sample", BUS, "--seed", "1", "-n", "2"], 0, "Sample 2"),
    ],
)
def test_commands_for_people(examples_file, arguments, code, words):
    done = run_kb(*arguments, "--db", examples_file)
    assert done.returncode == code
    assert words in done.stdout + done.stderr
