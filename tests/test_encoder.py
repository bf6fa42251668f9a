import os
import shutil
import subprocess
import sys

import onnx
import pytest

from kb import SetupError
from kb.embedding import files
from kb.embedding.encoder import load_encoder, plain_encoder
from kb.english.wording import wording
from kb.settings import ENGLISH_ENCODERS, FULL_ENCODER
from tests.helpers import EXAMPLES, example, induced

TEXTS = [
    f"{verb} the {thing}" for verb in ("open", "quickly close") for thing in ("door", "old gate")
]


@pytest.mark.parametrize("name", ENGLISH_ENCODERS)
def test_an_embedding_does_not_depend_on_its_batch(name):
    encoder = load_encoder(name)
    texts = TEXTS + [f"{'take ticket ' * (n % 9)}number {n}" for n in range(300)]
    together = encoder.embed(texts).packed
    for row in range(0, len(texts), 3):
        assert (encoder.embed([texts[row]]).packed[0] == together[row]).all()


def test_the_topic_view_is_near_the_full_encoder():
    files = [path.name for path in EXAMPLES.glob("*.jsonl")]
    texts = sorted({wording(step) for file in files for steps in example(file) for step in steps})
    ours, full = (plain_encoder(name).embed(texts) for name in ENGLISH_ENCODERS)
    assert (ours.topics * full.vectors).sum(axis=1).mean() > 0.85
    assert (full.topics == full.vectors).all()


@pytest.mark.parametrize(
    ("step", "same_action", "same_topic"),
    [
        ("get on the bus", "climb aboard", "get off the bus"),
        ("turn on the oven", "preheat to 350", "turn off the oven"),
        ("enter the library", "walk in", "leave the library"),
    ],
)
def test_vectors_see_the_action_and_topics_the_subject(step, same_action, same_topic):
    phrases = load_encoder().embed([step, same_action, same_topic])
    by_action, by_topic = (view[1:] @ view[0] for view in (phrases.vectors, phrases.topics))
    assert by_topic[0] < by_topic[1]
    assert by_action[0] - by_action[1] > by_topic[0] - by_topic[1] + 0.15


@pytest.mark.parametrize("text", ["\u200b", "x " * 1000], ids=["no token", "too many"])
def test_any_text_has_an_embedding(text):
    assert load_encoder().embed([text]).packed.any()


def test_scenarios_with_different_encoders_answer_side_by_side(embedded):
    induced(embedded, example("riding-a-bus.jsonl"), "bus", encoder=FULL_ENCODER)
    induced(embedded, example("making-tea.jsonl"), "tea")
    assert embedded.before("give the driver money").scenario == "bus"
    assert embedded.before("let the teabag soak").scenario == "tea"


def folder_with(model, folder):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "onnx").mkdir(parents=True)
    (folder / "onnx" / "model.onnx").write_bytes(model)
    shutil.copy(files.english_tokenizer(), folder / "tokenizer.json")
    return str(folder)


def test_a_folder_serves_as_an_encoder_and_stays_the_scenarios(embedded, tmp_path):
    folder = folder_with(files.quantised().read_bytes(), tmp_path / "mine")
    induced(embedded, [TEXTS[:1] + TEXTS[2:3]], encoder=folder)
    embedded.induce(all=True)
    assert "mine" in embedded.cypher("MATCH (s:Scenario) RETURN s.settings AS s").rows[0]["s"]
    assert embedded.order("open a door", "shut the door quickly").relation == "before"


def test_a_missing_folder_holds_up_only_its_own_scenario(embedded, tmp_path):
    folder = folder_with(files.quantised().read_bytes(), tmp_path / "mine")
    induced(embedded, example("riding-a-bus.jsonl"), "bus", encoder=folder)
    induced(embedded, example("making-tea.jsonl"), "tea")
    shutil.rmtree(folder)
    assert embedded.before("let the teabag soak").scenario == "tea"
    assert embedded.detect("I boiled water, added a teabag and drank my tea.").scenario == "tea"
    assert embedded.before("pay the fare", "bus").events
    with pytest.raises(SetupError, match="mine is missing"):
        embedded.before("hand the driver some coins", "bus")
    for name in "bus", "tea":
        embedded.add(name, [["start", "finish"]])
    with pytest.raises(SetupError, match=r"bus: .*mine is missing"):
        embedded.induce()
    assert [scenario.stale for scenario in embedded.scenarios().scenarios] == [True, False]


def test_another_model_in_the_folder_replaces_the_old_vectors_and_not_the_graph(embedded, tmp_path):
    model = onnx.load(files.quantised())
    folder = folder_with(model.SerializeToString(), tmp_path / "mine")
    graph = induced(embedded, example("making-tea.jsonl"), "tea", encoder=folder)
    answer = embedded.before("let the teabag soak")
    # Its embeddings point the opposite way, so that old and new ones have nothing in common.
    output = model.graph.output[0].name
    model.graph.node.append(onnx.helper.make_node("Neg", [output], ["negated"]))
    model.graph.output[0].name = "negated"
    folder_with(model.SerializeToString(), tmp_path / "mine")
    assert (
        plain_encoder(folder).embed(TEXTS).vectors[0]
        @ plain_encoder(FULL_ENCODER).embed(TEXTS).vectors[0]
        < 0
    )
    assert embedded.before("let the teabag soak") == answer
    assert embedded.show("tea").events == graph.events


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(SetupError, match=tmp_path.name):
        load_encoder(str(tmp_path))


def test_the_main_job_opens_no_socket_and_imports_no_extra(tmp_path):
    load_encoder()
    program = f"""
import os, sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and event != "socket.__new__"
    and event != "socket.gethostname" and os._exit(9))
from kb import KnowledgeBase
kb = KnowledgeBase({str(tmp_path / "s.kb")!r})
kb.ingest({str(EXAMPLES / "making-tea.jsonl")!r})
kb.induce()
assert kb.before("sip my tea").events
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
assert not {{"torch", "nltk", "spacy", "distributed"}} & set(sys.modules)
"""
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.run([sys.executable, "-c", program], env=environment).returncode == 0
