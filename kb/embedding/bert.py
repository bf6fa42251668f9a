"""An ONNX network for a BERT model that is published only as `model.safetensors`."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx.numpy_helper import from_array
from safetensors.numpy import load_file

from kb.embedding.quantisation import quantise

_INPUT = """
    bytes = Gather(words, input_ids)
    floats = Cast<to=1>(bytes)
    scales = Gather(word_scales, input_ids)
    vectors = Mul(floats, scales)
    length = Shape<start=1>(input_ids)
    places = Slice(all_places, start, length)
    placed = Add(vectors, places)
    L0_in = LayerNormalization<epsilon={epsilon}>(placed, norm_weight, norm_bias)
"""
_LAYER = """
    {this}_product = MatMul({this}_in, {this}_qkv_weight)
    {this}_qkv = Add({this}_product, {this}_qkv_bias)
    {this}_heads = Reshape({this}_qkv, by_head)
    {this}_turned = Transpose<perm=[0, 2, 1, 3]>({this}_heads)
    {this}_q, {this}_k, {this}_v = Split<axis=1>({this}_turned)
    {this}_kt = Transpose<perm=[0, 1, 3, 2]>({this}_k)
    {this}_dots = MatMul({this}_q, {this}_kt)
    {this}_scores = Mul({this}_dots, sharpness)
    {this}_attention = Softmax({this}_scores)
    {this}_seen = MatMul({this}_attention, {this}_v)
    {this}_back = Transpose<perm=[0, 2, 1, 3]>({this}_seen)
    {this}_joined = Reshape({this}_back, by_token)
    {this}_mixed = MatMul({this}_joined, {this}_mix_weight)
    {this}_sum = Sum({this}_mixed, {this}_mix_bias, {this}_in)
    {this}_mid = LayerNormalization<epsilon={epsilon}>({this}_sum, {this}_n1_weight, {this}_n1_bias)
    {this}_wide = MatMul({this}_mid, {this}_up_weight)
    {this}_active = com.microsoft.BiasGelu({this}_wide, {this}_up_bias)
    {this}_narrow = MatMul({this}_active, {this}_down_weight)
    {this}_end = Sum({this}_narrow, {this}_down_bias, {this}_mid)
    {next}_in = LayerNormalization<epsilon={epsilon}>({this}_end, {this}_n2_weight, {this}_n2_bias)
"""
_PARTS = {
    "qkv": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "mix": ["attention.output.dense"],
    "n1": ["attention.output.LayerNorm"],
    "up": ["intermediate.dense"],
    "down": ["output.dense"],
    "n2": ["output.LayerNorm"],
}


def bert_as_onnx(weights_file: Path, config_file: Path) -> bytes:
    """Return the model in 8-bit integers. It turns rows of tokens, with no padding, into states."""
    config = json.loads(config_file.read_bytes())
    kind = config["model_type"], config.get("hidden_act"), config.get("position_embedding_type")
    if kind not in [("bert", "gelu", "absolute"), ("bert", "gelu", None)]:
        raise ValueError("it is no plain BERT model, so it needs an onnx/model.onnx")
    given = {
        name.removeprefix("bert."): array.astype(np.float32, copy=False)
        for name, array in load_file(weights_file).items()
    }
    width, layers = config["hidden_size"], config["num_hidden_layers"]
    head_width = width // config["num_attention_heads"]
    words = given["embeddings.word_embeddings.weight"]
    scales = np.maximum(words.max(axis=1), -words.min(axis=1)).clip(min=1e-9)[:, None] / 127
    words /= scales
    arrays = {
        "words": np.rint(words, out=words).astype(np.int8),
        "word_scales": scales,
        "all_places": given["embeddings.position_embeddings.weight"]
        + given["embeddings.token_type_embeddings.weight"][0],
        "norm_weight": given["embeddings.LayerNorm.weight"],
        "norm_bias": given["embeddings.LayerNorm.bias"],
        "start": np.array([0]),
        "by_head": np.array([0, 0, -1, head_width]),
        "by_token": np.array([0, 0, width]),
        "sharpness": np.array(head_width**-0.5, np.float32),
    }
    epsilon = f"{config['layer_norm_eps']:e}"
    nodes = _INPUT.format(epsilon=epsilon)
    for layer in range(layers):
        nodes += _LAYER.format(this=f"L{layer}", next=f"L{layer + 1}", epsilon=epsilon)
        for part, sources in _PARTS.items():
            for each in "weight", "bias":
                pieces = [given[f"encoder.layer.{layer}.{source}.{each}"] for source in sources]
                arrays[f"L{layer}_{part}_{each}"] = np.concatenate(pieces).T
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> bert (int64[texts, tokens] input_ids) '
        f"=> (float[texts, tokens, {width}] L{layers}_in) {{{nodes}}}"
    )
    model.graph.initializer.extend(from_array(array, name) for name, array in arrays.items())
    return quantise(model)
