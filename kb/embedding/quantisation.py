"""An ONNX transformer with its weight products in 8-bit integers.

ONNX Runtime's own dynamic quantisation takes one scale for a whole batch, so that a text's
embedding depends on the texts beside it. Here each token gets its own scale.
"""

import numpy as np
import onnx
from onnx.helper import make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array

# Seven bits, since processors without VNNI add two products in 16 bits and would saturate.
_LARGEST_WEIGHT = 63


def quantise(model: onnx.ModelProto) -> bytes:
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    weights["step"] = from_array(np.array(1 / 127, np.float32), "step")
    weights["zero"] = from_array(np.array(128, np.uint8), "zero")
    # From opset 18 on, a reduction's axes are an input and not an attribute.
    is_recent = any(not opset.domain and opset.version >= 18 for opset in model.opset_import)
    if is_recent:
        weights["last"] = from_array(np.array([-1]), "last")
    inputs, axes = (["last"], None) if is_recent else ([], [-1])
    nodes, quantised = [], set()
    for node in model.graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights:
            nodes.append(node)
            continue
        (x, w), (y,) = node.input, node.output
        if x not in quantised:
            quantised.add(x)
            nodes += [
                make_node("Abs", [x], [f"{x}.abs"]),
                make_node("ReduceMax", [f"{x}.abs", *inputs], [f"{x}.scale"], axes=axes),
                make_node("Div", [x, f"{x}.scale"], [f"{x}.scaled"]),
                make_node("QuantizeLinear", [f"{x}.scaled", "step", "zero"], [f"{x}.bytes"]),
            ]
        matrix = to_array(weights[w])
        scales = np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT
        weights[w] = from_array(np.rint(matrix / scales).astype(np.int8), w)
        weights[f"{w}.scale"] = from_array(scales, f"{w}.scale")
        factors = [f"{x}.bytes", w, "step", f"{w}.scale", "zero"]
        nodes += [
            make_node("MatMulIntegerToFloat", factors, [f"{y}.scaled"], domain="com.microsoft"),
            make_node("Mul", [f"{y}.scaled", f"{x}.scale"], [y]),
        ]
    graph = onnx.helper.make_graph(
        nodes, model.graph.name, model.graph.input, model.graph.output, list(weights.values())
    )
    opsets = [*model.opset_import, make_opsetid("com.microsoft", 1)]
    smaller = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=model.ir_version)
    return smaller.SerializeToString()
