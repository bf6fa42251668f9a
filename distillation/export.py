"""Writing trained weights as the 8-bit ONNX file that the package holds.

python -m distillation.export WEIGHTS
"""

import sys
from typing import Any

import torch

from distillation.student import MOST_TOKENS, WIDTH, Student
from kb.embedding.files import DISTILLED_NETWORK
from kb.embedding.quantisation import quantise


def main(weights: str) -> None:
    student = Student().eval()
    student.load_state_dict(torch.load(weights))
    sizes = {0: torch.export.Dim("texts"), 1: torch.export.Dim("tokens", max=MOST_TOKENS)}
    example = (torch.zeros(3, 5, WIDTH),)
    program = torch.onnx.export(student, example, dynamic_shapes=[sizes], opset_version=18)
    assert program is not None
    model = program.model_proto
    parts: list[Any] = [*model.graph.node, *model.graph.input, *model.graph.output]
    for part in parts:
        del part.metadata_props[:]  # stack traces, which hold paths
    DISTILLED_NETWORK.write_bytes(quantise(model))


if __name__ == "__main__":
    main(sys.argv[1])
