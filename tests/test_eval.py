"""`kb eval` from end to end, on corpora whose scores can be worked out."""

import json
from dataclasses import replace

import pytest

from kb import InputError, NotFoundError
from kb.evaluation.against_gold import events_of_steps
from kb.evaluation.cases import Case, case_of
from kb.sequences import Sequence
from tests.helpers import BUS, EXAMPLES, call_kb, everything, induced, write_sequences

CHAIN = ["boil the water", "fetch a mug", "add a tea bag", "pour in milk", "drink it", "wash up"]
BUS_FILE = EXAMPLES / "riding-a-bus.jsonl"


def omitting(*places):
    return [step for place, step in enumerate(CHAIN) if place not in places]


TEAS = [CHAIN, *map(omitting, range(6)), omitting(0, 3), omitting(1, 4), omitting(2, 5)]


def values(result, system=0):
    return {figure.name: figure.systems[system].overall.value for figure in result.figures}


def write_gold(path, sequences, label=str.upper, scenario="tea"):
    lines = (
        {"scenario": scenario, "id": key, "steps": steps, "events": list(map(label, steps))}
        for key, steps in enumerate(sequences)
    )
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def write_graph(path, nodes, edges):
    path.write_text(json.dumps({"steps": dict(enumerate(nodes)), "edges": edges}))
    return path


def test_the_store_is_read_and_left_unchanged(kb):
    induced(kb, TEAS, "tea", method="levenshtein")
    kb.add("too short", [CHAIN])
    before = everything(kb)
    result = kb.evaluate(measures=["order"])
    assert everything(kb) == before
    assert values(result)["order_accuracy"] == 1
    assert list(result.figures[0].systems[0].scenarios) == ["tea"]
    assert "'too short': it takes five distinct sequences" in result.warnings[0]


def test_held_out_sequences_are_not_learnt_from(embedded):
    # The fifth distinct sequence is reversed. Its repeats would outvote the others.
    embedded.add("tea", dict(zip("abcdefghijklmn", TEAS[:4] + [CHAIN[::-1]] * 10, strict=True)))
    scores = values(embedded.evaluate(measures=["order"]))
    assert scores["order_accuracy"] == scores["ranker_accuracy"] == 0
    assert scores["calibration_error"] > 0.5


def test_the_folds_hold_out_each_distinct_sequence_once():
    keyed = [(str(n % 7), str(n)) for n in range(12)] + [("again", "4")]
    case = case_of("test", [Sequence("test", key, (step,)) for key, step in keyed])
    splits = [[list(part.sequences.values()) for part in case.split(fold)] for fold in range(5)]
    assert splits[0][1] == [("4",), ("9",)]
    assert sorted(int(text) for _, held in splits for (text,) in held) == list(range(12))
    assert all(len(seen + held) == len({*seen, *held}) == 12 for seen, held in splits)


def test_scores_are_those_of_inducing_and_asking_by_hand(embedded):
    embedded.ingest(BUS_FILE)
    score = values(embedded.evaluate(measures=["order", "next"]))
    held_out = embedded.sequences(BUS).sequences[4::5]
    embedded.remove(BUS, [sequence.key for sequence in held_out])
    embedded.induce()
    in_order, predicted = [], []
    for steps in (sequence.steps for sequence in held_out):
        for at, step in enumerate(steps):
            in_order += [embedded.order(early, step, BUS).probability > 0.5 for early in steps[:at]]
            for wanted in embedded.match(step, BUS).events[:1]:
                top = embedded.next(steps[:at], BUS).events[:1]
                predicted.append([event.id for event in top] == [wanted.id])
    assert score["order_accuracy"] == pytest.approx(sum(in_order) / len(in_order), abs=1e-4)
    assert score["next_top1"] == pytest.approx(sum(predicted) / len(predicted), abs=1e-4)


def test_gold_that_agrees_with_the_graph(embedded, tmp_path):
    gold = write_gold(tmp_path / "gold.jsonl", TEAS)
    edges = [[place, place + 1] for place in range(5)]
    graph = write_graph(tmp_path / "tea.json", map(str.upper, CHAIN), edges)
    scores = values(embedded.evaluate(gold=[gold, graph], labelled_only=True))
    for figure in "b_cubed", "paraphrase_f", "happens_before_f", "edge_f1", "precedes_f1":
        assert scores[figure] == 1
    # A gap beside a step that was left out has two right answers, and one counts: 20 of 48.
    assert 28 / 48 <= scores["missing_top1"] < 1
    # No step can be foreseen where the one before it was left out: 9 of 48.
    assert scores["next_top1"] == pytest.approx(39 / 48, abs=0.05)
    assert not (tmp_path / "embedded.kb").exists()


def test_only_labelled_steps_are_scored(embedded, tmp_path):
    label = dict(zip(CHAIN, ["a", "a", "b", "c", "d", None], strict=True)).get
    gold = write_gold(tmp_path / "gold.jsonl", [CHAIN, CHAIN], label)
    files = [write_sequences(tmp_path / "tea.jsonl", "tea", TEAS)]
    result = embedded.evaluate(files=files, gold=[gold], measures=["paraphrase"])
    # Precision 11/12, for the two steps in no set. Recall 10/12, for the four of "a".
    assert values(result)["b_cubed"] == pytest.approx(55 / 63, abs=1e-4)


def test_a_gold_graph_of_texts(embedded, tmp_path):
    embedded.add("tea", [CHAIN[:3]] * 3)
    graph = write_graph(tmp_path / "tea.json", CHAIN[:3], [[0, 2], [1, 2]])
    result = embedded.evaluate(gold=[graph], measures=["graph"])
    assert values(result) == {"edge_f1": pytest.approx(6 / 9, abs=1e-4)}  # 3 right, 4 given, 5 gold
    with pytest.raises(InputError, match="no node of the gold graph"):
        embedded.evaluate(gold=[write_graph(graph, "xy", [[0, 1]])])


def test_a_step_of_several_events_counts_as_its_lowest_part(embedded):
    graph = induced(embedded, {"only": CHAIN[:2]})
    first, second = graph.events
    later_part = replace(first.steps[0], part=2)
    events = [first, replace(second, steps=[later_part])]
    for listed in events, events[::-1]:
        found = events_of_steps(replace(graph, events=listed), Case("test", {"only": CHAIN[:2]}))
        assert found == {"only": [first.id, None]}


def test_a_system_scores_the_same_alone_as_in_a_comparison(embedded):
    options = {"files": [BUS_FILE], "measures": ["order", "missing"]}
    both = embedded.evaluate(methods=["levenshtein", "consensus"], **options)
    assert values(both, 1) == values(embedded.evaluate(**options)) != values(both, 0)
    for first, second in (figure.systems for figure in both.figures):
        assert first.difference is None
        gain = second.overall.value - first.overall.value
        assert second.difference.value == pytest.approx(gain, abs=2e-4)
    assert "favour coarser events" in both.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["magic"]}, "no method 'magic'"),
        ({"methods": "regneri"}, "as lists"),
        ({"measures": ["speed"]}, "no measure 'speed'"),
        ({"measures": ["paraphrase"]}, "it takes gold paraphrase sets"),
        ({"labelled_only": True}, "--gold"),
        ({"gold": ["absent.xml"]}, "absent.xml: No such file"),
    ],
)
def test_bad_arguments_are_refused(embedded, options, message):
    with pytest.raises(InputError, match=message):
        embedded.evaluate(files=[BUS_FILE], **options)


def test_names_that_match_nothing_are_refused(examples, tmp_path):
    with pytest.raises(NotFoundError, match="Did you mean"):
        examples.evaluate("riding a buss")
    with pytest.raises(InputError, match=f"no scenario 'tea'.*{BUS}"):
        examples.evaluate("tea", files=[BUS_FILE])
    with pytest.raises(InputError, match="The gold is for 'tea'"):
        examples.evaluate(gold=[write_gold(tmp_path / "gold.jsonl", TEAS)])


def test_the_command(examples_file):
    command = ["eval", BUS, "--db", examples_file, "--measure", "order"]
    (score,) = json.loads(call_kb(*command, "--json").stdout)["figures"][0]["systems"]
    assert score["overall"]["low"] < score["overall"]["value"] < score["overall"]["high"]
    compared = ["--method", "consensus", "--method", "levenshtein", "--per-scenario"]
    report = call_kb(*command, *compared).stdout
    for expected in BUS, "levenshtein + kernel", f"{score['overall']['value']:.3f} [":
        assert expected in report
    assert call_kb(*command, "--ranker", "magic").exit_code == 2
