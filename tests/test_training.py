"""The general ranker: training, storing, and the answers that it gives."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from kb import InputError, KnowledgeBase, NotFoundError, SetupError, StoreError
from kb.embedding.encoder import load_encoder
from kb.induction import prior
from kb.induction.prior import GeneralRanker, PartialOrder, step_features, training_sample
from kb.induction.prior_training import calibration_scale, fit, pair_log_odds
from kb.loaders.partial_orders import read_orders
from kb.settings import DEFAULT_ENCODER
from tests.helpers import BUS, run_kb

THINGS = "drill lamp camera printer kettle radio blender heater phone toaster fan router".split()
NEW, BUY, USE, AWAY = (
    "using a projector",
    "buy a projector",
    "switch on the projector",
    "put it away",
)


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_orders(path):
    orders = (
        {
            "scenario": f"using a {thing}",
            "steps": ["put it away", f"switch on the {thing}", f"buy a {thing}"],
            "before": [[3, 2], [2, 1]],
        }
        for thing in THINGS
    )
    return write_lines(path, orders)


@pytest.fixture(scope="module")
def trained_file(examples_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    with KnowledgeBase(shutil.copy(examples_file, folder / "trained.kb")) as opened:
        opened.train(orders=[write_orders(folder / "orders.jsonl")])
    return folder / "trained.kb"


@pytest.fixture
def trained(trained_file, tmp_path):
    with KnowledgeBase(shutil.copy(trained_file, tmp_path / "copy.kb")) as opened:
        yield opened


def test_an_unseen_scenario_gets_an_inferred_order(trained):
    answer, reverse = trained.order(BUY, AWAY, NEW), trained.order(AWAY, BUY, NEW)
    assert (answer.relation, reverse.relation) == ("before", "after")
    assert (answer.inferred, answer.scenario, answer.first) == (True, NEW, None)
    assert answer.probability + reverse.probability == pytest.approx(1, abs=2e-4)
    assert trained.order(BUY, BUY.upper(), NEW).relation == "same"


def test_an_unseen_scenario_gets_an_inferred_sort(trained):
    answer = trained.sort([AWAY, USE, BUY, USE], NEW)
    assert (answer.steps, answer.inferred, answer.unknown) == ([BUY, USE, USE, AWAY], True, False)
    assert trained.sort([], NEW).steps == []


@pytest.mark.parametrize("context", [None, "The comet passed Jupiter. Astronomers were thrilled."])
def test_phrases_that_match_nothing_need_no_scenario(trained, context):
    answer = trained.order(USE, BUY, context=context)
    assert (answer.relation, answer.inferred, answer.scenario) == ("after", True, "")
    assert trained.order("pay the fare", "get off the bus").scenario == BUS


@pytest.mark.parametrize("scenario", [NEW, None])
def test_without_a_general_ranker_the_order_is_unknown(examples, scenario):
    order, steps = examples.order(USE, BUY, scenario), examples.sort([USE, BUY], scenario)
    assert (order.relation, order.probability, order.inferred) == ("unknown", 0.5, False)
    assert (steps.steps, steps.unknown, steps.inferred) == ([USE, BUY], True, False)
    assert not order.answered
    assert not steps.answered


@pytest.mark.parametrize("name", ["ridng a bus", "riding a buss", "riding-a-bus"])
def test_a_misspelt_name_is_not_a_new_scenario(trained, name):
    with pytest.raises(NotFoundError, match=f"Did you mean '{BUS}'"):
        trained.order("pay", "sit down", name)


def test_a_similar_name_is_a_new_scenario_with_a_hint(trained):
    answer = trained.order("get on", "get off", "riding a bike")
    assert (answer.inferred, answer.rival_scenarios[0]) == (True, BUS)


def test_it_helps_a_small_scenario_and_leaves_a_large_one_alone(trained):
    told = ["dim the lights", "watch the film"]
    trained.add("small", [told])
    trained.add("large", {str(key): told for key in range(30)})
    trained.induce()

    def answers():
        small, large = (trained.order(BUY, AWAY, name).probability for name in ("small", "large"))
        return small, large, trained.sort(told[::-1], "small").steps

    helped = answers()
    assert trained.untrain().forgotten == len(THINGS)
    alone = answers()
    assert helped[0] > alone[0]
    assert helped[1:] == alone[1:]
    assert alone[2] == told


def test_given_orders_stay_for_later_training(kb, tmp_path):
    kb.add("tea", [["boil water", "pour"]])
    pairs = write_lines(tmp_path / "pairs.jsonl", [{"first": "knock", "second": "enter"}])
    first = kb.train(pairs=[pairs], orders=[write_orders(tmp_path / "orders.jsonl")])
    answer = kb.order(BUY, AWAY, NEW)
    assert (first.sequences, first.pairs, first.partial_orders) == (1, 1, len(THINGS))
    assert kb.train(pairs=[pairs]) == first
    assert kb.order(BUY, AWAY, NEW) == answer

    kb.induce()
    assert kb.match("pour").events[0].scenario == "tea"
    assert kb.untrain().had_ranker
    assert kb.order(BUY, AWAY, NEW).relation == "unknown"
    assert len(kb.cypher("MATCH (m:Model) RETURN m.id").rows) == 1


def test_answering_needs_no_torch(trained_file):
    program = (
        "import sys; sys.modules['torch'] = None; from kb import KnowledgeBase;"
        f"print(KnowledgeBase(sys.argv[1]).order({BUY!r}, {AWAY!r}, {NEW!r}).relation)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, trained_file]) == b"before\n"


def test_the_commands_say_what_is_inferred_and_what_is_unknown(trained_file, examples_file):
    done = run_kb("order", BUY, AWAY, "-s", NEW, "--db", trained_file)
    assert (done.returncode, "comes before" in done.stdout) == (0, True)
    assert "general ranker" in done.stderr
    done = run_kb("sort", AWAY, BUY, "-s", NEW, "--db", examples_file)
    assert (done.returncode, done.stdout.strip()) == (1, "The order is unknown.")
    assert "kb train" in done.stderr


def test_training_says_what_it_lacks(embedded, monkeypatch):
    embedded.add("tea", [["pour", "Pour."]])
    with pytest.raises(InputError, match="no order to learn"):
        embedded.train()
    embedded.add("tea", [["boil", "pour"]])
    monkeypatch.setitem(sys.modules, "kb.induction.prior_training", None)
    with pytest.raises(SetupError, match=r"pip install 'scriptkb\[train\]'"):
        embedded.train()


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"first": "a"}, "line 1: `second`"),
        ({"first": "a", "second": " "}, "A step is empty"),
        ({"steps": ["a", "b"], "before": [[0, 1]]}, "from 1 to 2"),
        ({"steps": ["a", "b"], "before": [[1, 2], [2, 1]]}, "comes before itself"),
        ({"steps": ["a"] * 201, "before": []}, "limit of 200"),
        ({"scenario": "s", "events": {"0": "a"}, "gold_edges_for_prediction": ["0->7"]}, "event 7"),
        ("text", "expected a JSON object"),
    ],
)
def test_a_bad_order_is_refused_with_its_place(embedded, tmp_path, record, message):
    with pytest.raises(InputError, match=rf"bad\.jsonl: .*{message}"):
        embedded.train(orders=[write_lines(tmp_path / "bad.jsonl", [record])])


def test_proscript_is_read_without_start_and_goal(tmp_path):
    script = {
        "scenario": "drink tea",
        "events": {"0": "pour", "1": "boil", "2": "sip", "3": "NONE", "4": "drink tea"},
        "gold_edges_for_prediction": ["3->1", "1->0", "0->2", "2->4"],
    }
    (tmp_path / "scripts.json").write_text(json.dumps([script], indent=2))
    [order] = read_orders(tmp_path / "scripts.json")
    assert order.steps == ("pour", "boil", "sip")
    assert order.ordered_pairs() == [(0, 2), (1, 0), (1, 2)]


def test_past_the_limit_scenarios_take_turns(monkeypatch):
    monkeypatch.setattr(prior, "MOST_TRAINING_STEPS", 6)
    orders = [PartialOrder.chain("large", ["a", f"b{n}"]) for n in range(9)]
    orders += [PartialOrder.chain(name, ["a", "b"]) for name in ("small", "")]
    sample = training_sample(orders)
    assert sorted(order.scenario for order in sample) == ["large", "large", "small"]
    assert training_sample(reversed(orders)) == sample


def test_the_stored_ranker_computes_what_was_trained(monkeypatch):
    steps = ["boil", "pour", "sip"]
    fitted = fit(training_sample([PartialOrder.chain("tea", steps)]), DEFAULT_ENCODER, max)
    ranker, encoder = fitted.ranker, load_encoder()
    features = step_features(encoder.embed(steps), encoder.embed(["tea"]).vectors)
    networks = zip(
        ranker.hidden, ranker.hidden_bias, ranker.output, ranker.output_bias, strict=True
    )
    votes = [pair_log_odds([*map(torch.tensor, n)], features, np.array([[0, 2]])) for n in networks]
    stored = GeneralRanker.from_bytes(replace(ranker, scale=1).to_bytes())
    assert stored.log_odds("tea", steps)[0, 2] == pytest.approx(float(sum(votes) / 4), rel=0.01)

    monkeypatch.setattr(prior, "GENERAL_VERSION", 2)
    newer = ranker.to_bytes()
    monkeypatch.undo()
    with pytest.raises(StoreError, match="newer scriptkb"):
        GeneralRanker.from_bytes(newer)


def test_calibration_shrinks_log_odds_to_what_held_out_pairs_bear_out():
    right_three_times_in_four = np.array([4.0, 4.0, 4.0, -4.0])
    assert 4 * calibration_scale(right_three_times_in_four) == pytest.approx(np.log(3), rel=0.05)
