"""The general ranker: training, storing, and the answers that it gives."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from kb import InputError, KnowledgeBase, NotFoundError, StoreError
from kb.arrays import sigmoid
from kb.evaluation import metrics
from kb.induction import prior
from kb.induction.prior import (
    GeneralRanker,
    Layers,
    PartialOrder,
    log_odds_of_roles,
    order_prior,
    training_sample,
)
from kb.induction.prior_training import calibration_scale, gradient
from kb.loaders.partial_orders import read_orders
from kb.settings import FULL_ENCODER
from tests.helpers import BUS, induced, labels, run_kb
from training import splits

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


@pytest.mark.parametrize("scenario", ["painting a landscape", None])
def test_the_order_prior_answers_without_training(examples, scenario):
    steps = ["buy a canvas", "sketch the mountains", "varnish the finished painting"]
    order, listed = examples.order(*steps[:2], scenario), examples.sort(steps[::-1], scenario)
    assert (order.relation, order.inferred, order.answered) == ("before", True, True)
    assert 0.6 < order.probability < 1
    assert (listed.steps, listed.inferred, listed.unknown) == (steps, True, False)


def test_the_order_prior_is_right_and_calibrated_on_held_out_scripts():
    chances = np.concatenate(
        [
            sigmoid(order_prior().log_odds(script.name, [step.text for step in steps]))[
                np.triu_indices(len(steps), 1)
            ]
            for script in splits.held_out()
            for steps in script.sequences[:2]
        ]
    )
    assert (chances > 0.5).mean() > 0.7
    assert metrics.calibration_error(metrics.calibration_counts(chances)) < 0.04


def test_the_order_prior_gives_an_edge_where_no_writer_has_both_events(embedded):
    first, last = "drive to the observatory", "go back home"
    embedded.add("stars", [[first, "look through the telescope"], ["buy a poster", last]])
    embedded.induce()
    answer = embedded.order(first, last)
    assert (answer.relation, answer.support, answer.inferred) == ("before", 0, False)
    assert first in labels(embedded.before(last))


def test_one_writer_outweighs_the_order_prior(embedded):
    backwards = ["go back home", "look through the telescope", "drive to the observatory"]
    assert [event.label.lower() for event in induced(embedded, [backwards]).events] == backwards
    assert embedded.sort(sorted(backwards)).steps == backwards


def test_training_overrules_the_prior_and_untrain_returns_to_it(embedded, tmp_path):
    embedded.add("tea", [["boil water", "pour"]])
    shipped = embedded.order(BUY, AWAY, NEW)
    backwards = [{"first": AWAY, "second": f"buy a {thing}"} for thing in THINGS]
    embedded.train(pairs=[write_lines(tmp_path / "pairs.jsonl", backwards)])
    assert (shipped.relation, embedded.order(BUY, AWAY, NEW).relation) == ("before", "after")
    embedded.untrain()
    assert embedded.order(BUY, AWAY, NEW) == shipped


def test_training_on_little_keeps_what_the_prior_knows(trained):
    def accuracy(order):
        pairs = [(s.name, *s.events.values()) for s in splits.held_out()]
        return np.mean([order(steps[1], steps[-1], name).probability for name, *steps in pairs])

    adapted = accuracy(trained.order)
    trained.untrain()
    assert adapted > accuracy(trained.order) - 0.08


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
    assert kb.order(BUY, AWAY, NEW) != answer
    assert len(kb.cypher("MATCH (m:Model) RETURN m.id").rows) == 1


def test_training_needs_no_torch(trained_file, tmp_path):
    program = (
        "import sys; sys.modules['torch'] = None; from kb import KnowledgeBase;"
        "kb = KnowledgeBase(sys.argv[1]); kb.train();"
        f"print(kb.order({BUY!r}, {AWAY!r}, {NEW!r}).relation)"
    )
    copy = shutil.copy(trained_file, tmp_path)
    assert subprocess.check_output([sys.executable, "-c", program, copy]) == b"before\n"


def test_the_commands_say_what_is_inferred(examples_file):
    for command, shown in ("order", "comes before"), ("sort", "In order"):
        done = run_kb(command, BUY, AWAY, "-s", NEW, "--db", examples_file)
        assert (done.returncode, shown in done.stdout) == (0, True)
        assert "general ranker" in done.stderr


def test_training_says_what_it_lacks(embedded):
    embedded.add("tea", [["pour", "Pour."]])
    with pytest.raises(InputError, match="no order to learn"):
        embedded.train()


def test_another_encoder_is_trained_from_nothing(embedded, tmp_path):
    embedded.add("tea", [["boil water", "pour"]])
    embedded.train(orders=[write_orders(tmp_path / "orders.jsonl")], encoder=FULL_ENCODER)
    assert embedded.sort([AWAY, USE, BUY], NEW).steps == [BUY, USE, AWAY]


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


def test_the_gradient_is_the_slope_of_the_loss():
    random = np.random.default_rng(0)
    network = Layers(*(layer[0].astype(float) for layer in order_prior().networks))
    features, pairs = random.normal(size=(3, len(network.hidden))), np.array([[0, 1], [2, 1]])

    def loss(layers):
        roles = Layers(*layers).roles(features)
        return np.logaddexp(0, -log_odds_of_roles(roles, roles)[*pairs.T]).mean()

    for number, slope in enumerate(gradient(network, features, pairs)):
        nudge, moved = 1e-7 * random.normal(size=slope.shape), list(network)
        moved[number] = moved[number] + nudge
        assert loss(moved) - loss(network) == pytest.approx((slope * nudge).sum(), rel=1e-3)


def test_a_ranker_from_a_newer_release_is_refused(monkeypatch):
    monkeypatch.setattr(prior, "GENERAL_VERSION", 2)
    newer = order_prior().to_bytes()
    monkeypatch.undo()
    with pytest.raises(StoreError, match="newer scriptkb"):
        GeneralRanker.from_bytes(newer)


def test_calibration_shrinks_log_odds_to_what_held_out_pairs_bear_out():
    right_three_times_in_four = np.array([4.0, 4.0, 4.0, -4.0])
    assert 4 * calibration_scale(right_three_times_in_four) == pytest.approx(np.log(3), rel=0.05)


def test_the_prior_orders_steps_before_there_is_a_store(embedded, tmp_path, caplog):
    order = embedded.order("buy a ticket", "leave the zoo", "visiting a zoo")
    assert (order.relation, order.inferred) == ("before", True)
    assert embedded.sort(["go home", "buy a ticket"]).steps == ["buy a ticket", "go home"]
    assert "There is no store" in caplog.text
    assert not (tmp_path / "embedded.kb").exists()
