import os
import subprocess
import sys

import pytest

from kb import SetupError
from kb.text.encoder import load_encoder
from kb.text.encoder_files import encoder_files
from tests.helpers import EXAMPLES, induced

TEXTS = [
    f"{verb} the {thing}" for verb in ("open", "quickly close") for thing in ("door", "old gate")
]


def test_an_embedding_does_not_depend_on_its_batch():
    encoder = load_encoder()
    texts = TEXTS + [f"take ticket number {number}" for number in range(150)]
    together = encoder.embed(texts).packed
    for row in range(0, len(texts), 3):
        assert (encoder.embed([texts[row]]).packed[0] == together[row]).all()


def test_a_folder_serves_as_an_encoder_and_stays_the_scenarios(embedded, tmp_path):
    model, tokenizer = encoder_files(load_encoder().name)
    (tmp_path / "mine" / "onnx").mkdir(parents=True)
    (tmp_path / "mine" / "onnx" / "model.onnx").symlink_to(model)
    (tmp_path / "mine" / "tokenizer.json").symlink_to(tokenizer)
    induced(embedded, [TEXTS[:1] + TEXTS[2:3]], encoder=str(tmp_path / "mine"))
    embedded.induce(all=True)
    assert "mine" in embedded.cypher("MATCH (m:Model) RETURN m.settings AS s").rows[0]["s"]
    assert embedded.order("open a door", "shut the door quickly").relation == "before"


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
