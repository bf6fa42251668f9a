"""What induction makes of small and awkward scenarios. All examples here are model-written."""

import random
from itertools import pairwise

import pytest

from kb import KnowledgeBase
from kb.evaluation.metrics import b_cubed, b_cubed_counts
from kb.library import scripts
from kb.limits import MAX_EVENTS
from kb.settings import DEFAULT_ENCODER
from tests.helpers import BUS, EXAMPLES, everything, example, induced, labels

VERBS = "wash chop peel weigh stir salt".split()
FOODS = "carrots onions apples rice beans leeks lentils potatoes peppers pears".split()
SIXTY = [f"{verb} the {food}" for food in FOODS for verb in VERBS]


def chain(graph):
    label = {event.id: event.label for event in graph.events}
    return [(label[edge.source], label[edge.target]) for edge in graph.precedes]


def groups(graph):
    return [{step.text for step in event.steps} for event in graph.events]


def together(graph, *texts):
    return any(set(texts) <= group for group in groups(graph))


@pytest.mark.parametrize(
    "sequences",
    [
        [["get on the bus", "pay the fare", "get off the bus"]],
        [["wait", "board the bus", "pay", "wait", "leave the bus"]],
        [["only step"]],
        [SIXTY],
        [SIXTY] * 3,
        [SIXTY] * 12,
        [[f"step {number}" for number in range(60)]] * 2,
    ],
    ids=["bus", "two waits", "one step", "sixty", "sixty thrice", "sixty 12 times", "numbered"],
)
def test_one_sequence_or_its_copies_give_its_chain(embedded, sequences):
    graph, steps = induced(embedded, sequences), sequences[0]
    assert labels(graph) == steps
    assert chain(graph) == list(pairwise(steps))
    assert labels(embedded.before(steps[-1])) == steps[:-1]


@pytest.mark.parametrize(
    ("first", "second", "events"),
    [
        ("pay the fare", "pay fare", 1),
        ("get on the bus", "board the bus", 1),
        ("get on the bus", "get off the bus", 2),
        ("pay the fare", "do not pay the fare", 2),
        ("pay the fare", "sit down", 2),
        ("买票", "上车", 2),
        ("купить билет", "купить молоко", 2),
    ],
)
def test_two_one_step_sequences(embedded, first, second, events):
    assert len(induced(embedded, [[first], [second]]).events) == events


def test_unreadable_text_names_the_multilingual_encoder_and_still_answers(embedded):
    embedded.add("test", [["买票", "上车", "下车"]])
    assert "--encoder" in embedded.induce(encoder=DEFAULT_ENCODER).scenarios[0].warnings[0]
    assert labels(embedded.before("下车")) == ["买票", "上车"]
    assert embedded.before("坐下").match is None


def test_a_graph_depends_neither_on_file_order_nor_on_other_scenarios(tmp_path, examples):
    lines = (EXAMPLES / "riding-a-bus.jsonl").read_text().splitlines()
    random.Random(0).shuffle(lines)
    (tmp_path / "bus.jsonl").write_text("\n".join(lines))
    with KnowledgeBase(tmp_path / "alone.kb") as alone:
        alone.ingest(tmp_path / "bus.jsonl")
        alone.induce()
        theirs = everything(examples)
        for query, rows in everything(alone).items():
            assert "Sequence" in query or set(rows) <= set(theirs[query])


def test_a_loop_folds_into_repeating_events(embedded):
    graph = induced(
        embedded,
        [
            ["wet hair", "lather", "rinse", "lather", "rinse", "dry hair with a towel"],
            ["wet your hair", "lather", "rinse", "lather again", "rinse again", "towel dry"],
            ["get hair wet", "lather up", "rinse", "dry off"],
        ],
    )
    repeating = [event for event in graph.events if event.repeats]
    assert [(e.label, e.support) for e in repeating] == [("lather", 3), ("rinse", 3)]
    answer = embedded.order("lather", "rinse")
    assert (answer.relation, answer.support, answer.against) == ("before", 3, 0)


def test_in_an_event_log_each_text_is_one_event(embedded):
    start, end = ["receive request", "check request"], ["archive request"]
    cases = [[*start, "approve request", "send offer by email", *end]] * 12
    cases += [[*start, "approve request", "send offer by post", *end]] * 8
    cases += [[*start, "revise request", "check request", "reject request", *end]] * 10
    graph = induced(embedded, cases)
    assert sorted(map(sorted, groups(graph))) == sorted([t] for t in {t for c in cases for t in c})
    assert embedded.order("approve request", "reject request").relation == "exclusive"
    assert embedded.order("send offer by email", "send offer by post").relation == "exclusive"


def test_texts_that_stand_together_stay_apart(embedded):
    sequences = [
        ["boil milk", "add sugar", "add cinnamon", "serve"],
        ["heat the milk", "add cinnamon", "add sugar", "pour into a mug"],
        ["warm some milk", "add sugar", "add cinnamon", "drink"],
    ]
    graph = induced(embedded, sequences)
    assert {"add sugar"} in groups(graph)
    assert {"add cinnamon"} in groups(graph)


def test_a_negated_step_neither_supports_nor_matches(embedded):
    dodger = ["wait for the bus", "get on the bus", "Don't pay the fare", "sit down"]
    graph = induced(embedded, [*example("riding-a-bus.jsonl"), dodger])
    assert not together(graph, "pay the fare", "Don't pay the fare")
    assert embedded.match("do not pay the fare").events == []
    assert embedded.same("don't forget to pay the fare", "pay the fare").same


def test_a_step_with_two_events_supports_both(embedded):
    joined = ["walk to the bus stop and wait for the bus", "get on the bus, then pay the fare"]
    graph = induced(embedded, [*example("riding-a-bus.jsonl"), joined])
    assert together(graph, joined[0], "walk to the bus stop")
    assert together(graph, joined[0], "wait for the bus")
    assert together(graph, joined[1], "pay the fare")
    assert not together(graph, "get on the bus", "pay the fare")


def test_typos_do_not_split_events_and_are_not_rewritten(embedded):
    typed = ["wiat for the bus", "baord the bus", "pay the fare", "sit dwon", "eixt the bus"]
    graph = induced(embedded, [*example("riding-a-bus.jsonl"), typed])
    for typo, right in zip(typed, ["wait for the bus", "get on the bus"], strict=False):
        assert together(graph, typo, right)
    assert together(graph, "eixt the bus", "get off the bus")
    assert embedded.before("baord the bsu").match.label == embedded.before("get on").match.label


def test_off_topic_and_scrambled_sequences_are_flagged_and_carry_no_weight(embedded):
    rides = {str(key): steps for key, steps in enumerate(example("riding-a-bus.jsonl"))}
    clean = induced(embedded, rides)
    odd = {"tea": example("making-tea.jsonl")[0], "backwards": rides["0"][::-1]}
    noisy = induced(embedded, odd)
    assert clean.flagged == []
    assert {s.key: s.flag for s in noisy.flagged} == {"tea": "off-topic", "backwards": "scrambled"}
    assert (noisy.events, noisy.precedes) == (clean.events, clean.precedes)
    assert len(embedded.sequences("test").sequences) == 22


def test_granularity_gives_coarser_or_finer_events(embedded):
    rides = example("riding-a-bus.jsonl")
    graphs = [induced(embedded, rides, granularity=value) for value in (-1, 0, 1)]
    coarse, usual, fine = (len(graph.events) + len(graph.unassigned) for graph in graphs)
    assert coarse < usual < fine


def test_a_scenario_keeps_its_settings_until_others_are_given(embedded):
    def settings():
        return embedded.show(BUS).method, embedded.show(BUS).ranker

    bus = example("riding-a-bus.jsonl")[:5]
    induced(embedded, bus, BUS, method="levenshtein", ranker="verb-frequency")
    embedded.add(BUS, [["get on", "pay"]])
    for names, all in ((), False), ((BUS,), False), ((), True):
        embedded.induce(*names, all=all)
        assert settings() == ("levenshtein", "verb-frequency")
    embedded.induce(BUS, method="consensus", granularity=1)
    fine = embedded.show(BUS)
    embedded.induce(all=True)
    assert (settings(), embedded.show(BUS)) == (("consensus", "verb-frequency"), fine)


def test_steps_past_the_limit_on_events_stay_unassigned(embedded):
    cases = [[f"task {number}"] for number in range(MAX_EVENTS + 5) for _ in range(4)]
    graph = induced(embedded, cases)
    assert (len(graph.events), len(graph.unassigned)) == (MAX_EVENTS, 5 * 4)


def test_activities_past_the_limit_are_announced_and_match_nothing(embedded):
    verbs = "check send print sign scan file copy review approve archive".split()
    things = "invoice order letter report claim form parcel receipt contract offer".split()
    kinds = "new old urgent foreign late signed".split()
    names = [f"{verb} {kind} {thing}" for verb in verbs for kind in kinds for thing in things]
    embedded.add("office", [[name] for name in names for _ in range(4)])
    [warning] = embedded.induce().scenarios[0].warnings
    assert f"{len(names) - MAX_EVENTS} of them" in warning
    dropped = {step.text for step in embedded.show("office").unassigned}
    for name in names:
        match = embedded.before(name, "office").match
        assert (match and match.label) == (None if name in dropped else name)
    assert embedded.before(f"please {min(dropped)}", "office").match is None


def test_short_sequences_do_not_align_by_chance(embedded):
    steps = (
        "feed the cat, paint the fence, sign the lease, tune the guitar, boil an egg, "
        "reboot the server, fold the towels, climb the hill, count the votes, read a poem, "
        "park the van, prune the roses"
    )
    graph = induced(embedded, [[step] for step in steps.split(", ")])
    assert len(graph.unassigned) >= 10


def test_a_scenario_where_nobody_agrees_has_no_events_and_says_so(embedded):
    unreadable = [[chr(0x4E00 + 7 * number) * 2] for number in range(12)]
    graph = induced(embedded, unreadable, encoder=DEFAULT_ENCODER)
    assert (graph.events, len(graph.unassigned)) == ([], 12)
    assert embedded.before("pay").match is None
    assert embedded.order("pay", "sit", "test").inferred


def test_sequences_beyond_the_clustered_sample_join_its_events(embedded, monkeypatch):
    monkeypatch.setattr("kb.induction.consensus._CLUSTERED_STEPS", 70)
    monkeypatch.setattr("kb.induction.consensus._REFERENCE_STEPS", 50)
    graph = induced(embedded, example("riding-a-bus.jsonl"))
    assert embedded.match("get on the bus").events[0].support >= 18
    assert not together(graph, "get on the bus", "get off the bus")


@pytest.mark.parametrize(
    ("method", "ranker"),
    [
        ("regneri", "modi-titov"),
        ("levenshtein", "verb-frequency"),
        ("clustering", "kernel"),
        ("intervals", "verb-embedding"),
        ("consensus", "verb-frequency"),
    ],
)
def test_any_method_goes_with_any_ranker(kb, method, ranker):
    graph = induced(kb, example("riding-a-bus.jsonl"), method=method, ranker=ranker)
    position = {event.id: event.position for event in graph.events}
    assert graph.precedes
    assert all(position[edge.source] < position[edge.target] for edge in graph.precedes)
    assert kb.order("wait for the bus", "exit the bus").ranker_score > 0.5


def test_alternatives_stay_apart_in_a_tiny_scenario(embedded):
    ways = ["pay with cash", "pay cash", "pay by card", "pay with a card"]
    graph = induced(embedded, [["order a coffee", way, "drink it"] for way in ways])
    assert set(ways[:2]) in groups(graph)
    assert set(ways[2:]) in groups(graph)


def test_a_number_that_tells_events_apart_must_match(embedded):
    induced(embedded, [[f"go to floor {number}" for number in (1, 2, 3)]])
    assert embedded.before("go to floor 4").match is None
    assert embedded.before("walk to floor 3").match.label == "go to floor 3"


def test_a_label_is_an_imperative_in_plain_case(embedded):
    written = {
        "Then I paid my fare.": "pay your fare",
        "Feed The Cat": "feed the cat",
        "LOCK THE DOOR!": "lock the door",
        "Reading a book": "read a book",
        "She waters the plants": "water the plants",
        "Bus arrives.": "bus arrives",
        "SSH to the host": "SSH to the host",
        "Visit New York": "visit New York",
        "Alice signs the PDF": "Alice signs the PDF",
        "Baking powder goes in last": "baking powder goes in last",
        "Next stop": "next stop",
        "I didn't wave": "I didn't wave",
        "Re-clone the standby": "re-clone the standby",
    }
    assert labels(induced(embedded, [list(written)])) == list(written.values())


def test_a_label_is_the_wording_that_covers_its_steps(embedded):
    ways = [
        "Pay.",
        "Pay the fare.",
        "I paid the fare with the coins in my pocket",
        "pay the bus fare",
    ]
    graph = induced(embedded, [["get on the bus", way, "sit down"] for way in ways])
    assert labels(graph) == ["get on the bus", "pay the fare", "sit down"]


def test_an_event_log_keeps_its_activity_names(embedded):
    names = ["Create Purchase Order", "Approved by Manager", "SEND_INVOICE"]
    assert labels(induced(embedded, [names] * 6)) == names


def test_the_default_method_finds_the_events_of_unseen_scenarios(embedded):
    """Neither training nor fitting has seen the library's `common` scripts."""
    unseen = [script for script in scripts().values() if script.area == "common"][::3]
    for script in unseen:
        embedded.add(script.name, [[step.text for step in steps] for steps in script.sequences])
    embedded.induce()
    found, wanted = [], []
    for script in unseen:
        event_of = {s.text: e.id for e in embedded.show(script.name).events for s in e.steps}
        for step in (step for steps in script.sequences for step in steps if len(step.events) == 1):
            found.append(event_of[step.text])
            wanted.append((script.name, *step.events))
    assert b_cubed(b_cubed_counts(found, wanted).sum(axis=0)) > 0.83
