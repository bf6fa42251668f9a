"""The encoder's network in torch: two attention layers over all-MiniLM-L6-v2's word vectors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor, nn
from torch.nn.functional import embedding, normalize, pad, relu

from kb.embedding.quantisation import quantise

START = Path(__file__).with_name("start.onnx")
WIDTH = 384
VIEWS = 3  # the action, its head, and the topic
ROW_TOKENS = 50
_MOST_TOKENS = 128
_HEAD_WIDTH = 64
_HIDDEN = 512


@dataclass(frozen=True)
class Rows:
    """Texts laid end to end in rows of one length, since padding would triple the work."""

    tokens: Tensor
    places: Tensor  # of each token within its text
    owners: Tensor  # each token's text; the filling at a row's end belongs to text `count`
    count: int

    @classmethod
    def pack(cls, texts: list[list[int]]) -> Self:
        """Put each text, the longest first, into the fullest row that has room for it."""
        rows_by_room: list[list[int]] = [[] for _ in range(ROW_TOKENS)] + [[*range(len(texts))]]
        rows_by_room[-1].reverse()
        grid = np.zeros((3, len(texts) + 3, ROW_TOKENS), int)
        grid[2] = len(texts)
        for owner, text in sorted(enumerate(texts), key=lambda pair: -len(pair[1])):
            room = next(r for r in range(len(text), ROW_TOKENS + 1) if rows_by_room[r])
            row, start = rows_by_room[room].pop(), ROW_TOKENS - room
            rows_by_room[room - len(text)].append(row)
            span = grid[:, row, start : start + len(text)]
            span[0], span[1], span[2] = text, range(len(text)), owner
        # Fewer shapes let the matrix library reuse its kernels.
        used = -(len(texts) - len(rows_by_room[-1])) // 4 * -4
        tokens, places, owners = torch.from_numpy(grid[:, :used].copy())
        return cls(tokens, places, owners, len(texts))

    def same_text(self) -> Tensor:
        """Return, for each row, which tokens may attend to which."""
        return self.owners[:, None, :, None] == self.owners[:, None, None, :]

    def mean(self, states: Tensor, weights: Tensor) -> Tensor:
        """Return each text's weighted mean of its tokens' states."""
        weights = weights.float().flatten()[:, None]
        weighted = torch.cat([weights * states.flatten(0, 1), weights], 1)
        sums = torch.zeros(self.count + 1, WIDTH + 1).index_add(0, self.owners.flatten(), weighted)
        return sums[:-1, :-1] / sums[:-1, -1:]


class Gated(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(inputs, 2 * _HIDDEN), nn.Linear(_HIDDEN, outputs)

    def forward(self, states: Tensor, _: Tensor | None = None) -> Tensor:
        gate, value = self.up(states).split(_HIDDEN, -1)
        return self.down(relu(gate) * value)


class Attention(nn.Module):
    """A head may attend to nothing, which spares the two marker tokens."""

    def __init__(self) -> None:
        super().__init__()
        self.project, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.eagerness = nn.Parameter(torch.zeros(WIDTH // _HEAD_WIDTH, 1, 1))

    def forward(self, states: Tensor, allowed: Tensor | None) -> Tensor:
        texts, tokens, _ = states.shape
        heads = self.project(states).reshape(texts, tokens, -1, _HEAD_WIDTH).transpose(1, 2)
        queries, keys, values = heads.split(WIDTH // _HEAD_WIDTH, 1)
        scores = queries @ keys.transpose(2, 3) / _HEAD_WIDTH**0.5 + self.eagerness
        if allowed is not None:
            scores = scores - 1e4 * ~allowed
        weights = pad(scores, (0, 1)).softmax(-1)[..., :-1]
        return self.mix((weights @ values).transpose(1, 2).reshape(texts, tokens, WIDTH))


class Network(nn.Module):
    """It turns the word vectors of texts into each text's three views."""

    def __init__(self) -> None:
        super().__init__()
        self.places = nn.Parameter(torch.zeros(_MOST_TOKENS, WIDTH))
        self.layers = nn.ModuleList(
            nn.ModuleList([nn.LayerNorm(WIDTH), layer])
            for _ in range(2)
            for layer in (Attention(), Gated(WIDTH, WIDTH))
        )
        self.salience = nn.Parameter(torch.zeros(WIDTH))
        self.norm = nn.LayerNorm(2 * WIDTH)
        self.direct = nn.Linear(2 * WIDTH, VIEWS * WIDTH)
        self.refined = Gated(2 * WIDTH, VIEWS * WIDTH)

    @classmethod
    def start(cls) -> Self:
        """Return the start checkpoint. It has two views, and the topic begins as the first."""
        graph, network = onnx.load(START).graph, cls()
        arrays = {tensor.name: to_array(tensor) for tensor in graph.initializer}
        products = [node.input[1] for node in graph.node if node.op_type == "MatMulIntegerToFloat"]
        linear = [name for name, part in network.named_modules() if isinstance(part, nn.Linear)]
        for name, product in zip(linear, products, strict=True):
            arrays[f"{name}.weight"] = (arrays[product] * arrays[f"{product}.scale"]).T
        network.load_state_dict(
            {
                name: torch.tensor(np.resize(arrays[name], tuple(weights.shape)))
                for name, weights in network.state_dict().items()
            }
        )
        return network

    def forward(self, words: Tensor) -> Tensor:
        """Embed texts of one length, as the package does."""
        states = self._states(words, self.places[: words.shape[1]])
        # A product, since ONNX Runtime's sum over this axis varies with the batch.
        whole = self._salience(states)[..., None].softmax(1).mT @ states
        return self._views(whole, states[:, :2].mean(1, keepdim=True))

    def embed(self, words: Tensor, rows: Rows) -> Tensor:
        """Give packed texts the same directions as `forward` does, at unit length."""
        states = self._states(words, embedding(rows.places, self.places), rows.same_text())
        whole = rows.mean(states, self._salience(states).exp())
        return normalize(self._views(whole, rows.mean(states, rows.places < 2)).float(), dim=-1)

    def to_onnx(self) -> bytes:
        """Return the network in 8-bit integers, as the package holds it."""
        sizes = {0: torch.export.Dim("texts"), 1: torch.export.Dim("tokens", max=_MOST_TOKENS)}
        example = (torch.zeros(3, 5, WIDTH),)
        program = torch.onnx.export(
            self.eval(), example, dynamic_shapes=[sizes], opset_version=18, verbose=False
        )
        assert program is not None
        model = program.model_proto
        parts: list[Any] = [*model.graph.node, *model.graph.input, *model.graph.output]
        for part in parts:
            del part.metadata_props[:]  # stack traces, which hold paths
        return quantise(model)

    def _states(self, words: Tensor, places: Tensor, allowed: Tensor | None = None) -> Tensor:
        states = 18 * words + places  # to a variance near one
        for norm, layer in self.layers:
            states = states + layer(norm(states), allowed)
        return states

    def _salience(self, states: Tensor) -> Tensor:
        return (states * self.salience).sum(-1) / WIDTH**0.5

    def _views(self, whole: Tensor, head: Tensor) -> Tensor:
        pooled = self.norm(torch.cat([whole, head], -1))
        return (self.direct(pooled) + self.refined(pooled)).reshape(-1, VIEWS, WIDTH)
