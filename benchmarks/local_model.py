"""`kb collect` against a real server: llama.cpp with SmolLM2-135M-Instruct, on one thread.

Run: python -m benchmarks.local_model
It needs `llama-server` on PATH, `pip install gguf`, and a download of 270 MB. The model is too
small to write good scripts. This checks that requests, the key and resuming work on a real server.
"""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import gguf
import httpx2
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from kb import EndpointError, KnowledgeBase

_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_SCENARIO = "making tea"
_KEY = "a-key-for-this-check"


def convert(folder: Path, target: Path) -> None:
    """Write the model as GGUF, the only format that llama.cpp reads, with 8-bit weights."""
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(target, "llama")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary, special = tokenizer["model"]["vocab"], {t["id"] for t in tokenizer["added_tokens"]}
    kinds = gguf.TokenType.NORMAL, gguf.TokenType.CONTROL
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(sorted(vocabulary, key=vocabulary.get))
    out.add_token_types([kinds[id in special] for id in range(len(vocabulary))])
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        values = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not halves
            values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2)
            values = values.reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
        renamed = names.get_name(name, try_suffixes=[".weight"])
        out.add_tensor(renamed, gguf.quantize(values, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


@contextmanager
def llama_server(model: Path) -> Iterator[str]:
    """Yield the endpoint of a server that asks for `_KEY`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # The short context cuts off the answers in which this model loops.
    options = f"--host 127.0.0.1 --port {port} --threads 1 --parallel 2 --ctx-size 1024"
    command = ["llama-server", "--model", model, "--api-key", _KEY, *options.split()]
    with subprocess.Popen([*command, "--log-disable"]) as server:
        try:
            while server.poll() is None:
                with suppress(httpx2.TransportError):
                    if httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                        break
                time.sleep(0.5)
            else:
                raise SystemExit("llama-server did not start.")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def main() -> None:
    downloaded = snapshot_download(_MODEL, allow_patterns=["*.json", "model.safetensors"])
    with TemporaryDirectory() as folder, KnowledgeBase(Path(folder, "scripts.kb")) as kb:
        convert(Path(downloaded), model := Path(folder, "model.gguf"))
        with llama_server(model) as endpoint:
            os.environ["KB_COLLECT_API_KEY"] = "a-wrong-key"
            try:
                kb.collect(_SCENARIO, endpoint=endpoint, model=_MODEL, count=1)
            except EndpointError as error:
                print(error)
            else:
                raise SystemExit("A wrong key was accepted.")
            os.environ["KB_COLLECT_API_KEY"] = _KEY
            for count in 2, 4:
                result = kb.collect(_SCENARIO, endpoint=endpoint, model=_MODEL, count=count)
                print(result.scenarios[0], flush=True)
        stored = kb.sequences(_SCENARIO).sequences
        for sequence in stored:
            print(sequence)
        if len(stored) != count:
            raise SystemExit(f"{len(stored)} lists are stored, not {count}.")


if __name__ == "__main__":
    main()
