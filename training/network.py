"""The networks in torch: the encoder, its larger teacher, and the order head on top of either."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from onnx.numpy_helper import to_array
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import (
    embedding,
    gelu,
    layer_norm,
    linear,
    normalize,
    pad,
    relu,
    scaled_dot_product_attention,
)

from kb.embedding.quantisation import quantise
from kb.induction.prior import Layers
from kb.induction.prior_training import HIDDEN, ROLES
from training.lessons import MOST_TOKENS, Tokens, word_vectors

START = Path(__file__).with_name("start.onnx")
WIDTH = 384
VIEWS = 3  # the action, its head, and the topic
ROW_TOKENS = MOST_TOKENS + 2
_MOST_PLACES = 128
_HEAD_WIDTH = 64
_GATES = 512
_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
_TEACHER_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_START_MARKER = 101
_WORD_DROPOUT = 0.1
_ORDER_DROPOUT = 0.2


@dataclass(frozen=True)
class Rows:
    """Texts laid end to end in rows of one length, since padding would triple the work."""

    tokens: Tensor
    places: Tensor  # of each token within its text
    owners: Tensor  # each token's text; the filling at a row's end belongs to text `count`
    count: int

    @classmethod
    def pack(cls, texts: list[Tokens]) -> Self:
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
        self.up, self.down = nn.Linear(inputs, 2 * _GATES), nn.Linear(_GATES, outputs)

    def forward(self, states: Tensor, _: Tensor | None = None) -> Tensor:
        gate, value = self.up(states).split(_GATES, -1)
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
    """The encoder: two attention layers over all-MiniLM-L6-v2's word vectors, which stay fixed."""

    def __init__(self) -> None:
        super().__init__()
        self.words = word_vectors()
        self.places = nn.Parameter(torch.zeros(_MOST_PLACES, WIDTH))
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
        linears = [name for name, part in network.named_modules() if isinstance(part, nn.Linear)]
        for name, product in zip(linears, products, strict=True):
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

    def embed(self, texts: list[Tokens]) -> Tensor:
        """Give texts of any lengths the same directions as `forward` does, at unit length."""
        rows = Rows.pack(texts)
        words = dropout(self.words[rows.tokens], _WORD_DROPOUT * self.training)
        states = self._states(words, embedding(rows.places, self.places), rows.same_text())
        whole = rows.mean(states, self._salience(states).exp())
        return normalize(self._views(whole, rows.mean(states, rows.places < 2)).float(), dim=-1)

    def to_onnx(self) -> bytes:
        """Return the network in 8-bit integers, as the package holds it."""
        sizes = {0: torch.export.Dim("texts"), 1: torch.export.Dim("tokens", max=_MOST_PLACES)}
        return exported(self, torch.zeros(3, 5, WIDTH), sizes)

    def _states(self, words: Tensor, places: Tensor, allowed: Tensor | None = None) -> Tensor:
        states = 18 * words + places  # to a variance near one
        for block in self.layers:
            norm, layer = block.children()
            states = states + layer(norm(states), allowed)
        return states

    def _salience(self, states: Tensor) -> Tensor:
        return (states * self.salience).sum(-1) / WIDTH**0.5

    def _views(self, whole: Tensor, head: Tensor) -> Tensor:
        pooled = self.norm(torch.cat([whole, head], -1))
        return (self.direct(pooled) + self.refined(pooled)).reshape(-1, VIEWS, WIDTH)


class Teacher(nn.Module):
    """all-MiniLM-L6-v2 itself, over packed rows. Its topic is its first view."""

    def __init__(self) -> None:
        super().__init__()
        file = hf_hub_download(_TEACHER, "model.safetensors", revision=_TEACHER_REVISION)
        weights = {name.replace(".", "_"): array for name, array in load_file(file).items()}
        table = weights.pop("embeddings_word_embeddings_weight")
        self.words = nn.Embedding.from_pretrained(table, freeze=False, sparse=True)
        self.weights = nn.ParameterDict(
            {n: w for n, w in weights.items() if w.is_floating_point() and "pooler" not in n}
        )

    def embed(self, texts: list[Tokens]) -> Tensor:
        """Return the views that `kb.embedding.networks.Transformer` takes, at unit length."""
        rows, weights = Rows.pack([[_START_MARKER, *text] for text in texts]), self.weights
        places = embedding(rows.places, weights["embeddings_position_embeddings_weight"])
        kind = weights["embeddings_token_type_embeddings_weight"][0]
        states = self._norm(self.words(rows.tokens) + places + kind, "embeddings")
        states, allowed = dropout(states, _WORD_DROPOUT * self.training), rows.same_text()
        for layer in range(6):
            states = self._layer(states, allowed, f"encoder_layer_{layer}")
        whole = rows.mean(states, torch.ones_like(rows.places))
        head = rows.mean(states, (rows.places > 0) & (rows.places < 3)) - whole / 2
        return normalize(torch.stack([whole, head, whole], 1), dim=-1)

    def _layer(self, states: Tensor, allowed: Tensor | None, name: str) -> Tensor:
        queries, keys, values = (
            self._linear(states, f"{name}_attention_self_{part}")
            .unflatten(2, (12, -1))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        seen = scaled_dot_product_attention(queries, keys, values, allowed).transpose(1, 2)
        states = states + self._linear(seen.flatten(2), f"{name}_attention_output_dense")
        states = self._norm(states, f"{name}_attention_output")
        inner = gelu(self._linear(states, f"{name}_intermediate_dense"))
        return self._norm(states + self._linear(inner, f"{name}_output_dense"), f"{name}_output")

    def _linear(self, states: Tensor, name: str) -> Tensor:
        return linear(states, self.weights[f"{name}_weight"], self.weights[f"{name}_bias"])

    def _norm(self, states: Tensor, name: str) -> Tensor:
        scale, shift = (self.weights[f"{name}_LayerNorm_{part}"] for part in ("weight", "bias"))
        return layer_norm(states, (WIDTH,), scale, shift, 1e-12)


class OrderHead(nn.Module):
    """The network of `kb.induction.prior`, through which the encoder learns about order."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear((VIEWS + 1) * WIDTH + 1, HIDDEN)
        self.output = nn.Linear(HIDDEN, 1 + 2 * ROLES)

    def forward(self, views: Tensor, topic: Tensor) -> Tensor:
        """Return the log-odds that the row's text comes before the column's."""
        shared = views[:, 2] * topic
        parts = [views.flatten(1), shared * WIDTH**0.5, shared.sum(1, keepdim=True) / 2]
        features = dropout(torch.cat(parts, 1) * WIDTH**0.5 / 2, _ORDER_DROPOUT * self.training)
        place, provides, needs = self.output(relu(self.hidden(features))).split(
            [1, ROLES, ROLES], 1
        )
        leads = (provides @ needs.T).float() / ROLES**0.5 - place
        return leads - leads.T

    def to_layers(self) -> Layers:
        """Return the weights as the package holds them."""
        parts = [
            a for layer in (self.hidden, self.output) for a in (layer.weight.T, layer.bias[None])
        ]
        return Layers(*(part.detach().numpy()[None] for part in parts))


def exported(network: nn.Module, example: Tensor, sizes: dict[int, Any]) -> bytes:
    """Return a network as 8-bit ONNX. `sizes` has the axes along which its input may vary."""
    program = torch.onnx.export(
        network.eval(), (example,), dynamic_shapes=[sizes], opset_version=18, verbose=False
    )
    assert program is not None
    model = program.model_proto
    parts: list[Any] = [*model.graph.node, *model.graph.input, *model.graph.output]
    for part in parts:
        del part.metadata_props[:]  # stack traces, which hold paths
    return quantise(model)


def dropout(values: Tensor, share: float) -> Tensor:
    """Torch's own dropout takes longer on a CPU than the layer that follows it."""
    if not share:
        return values
    draws = torch.empty(values.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
    kept = draws.view(torch.uint8)[: values.numel()].view(values.shape) >= round(256 * share)
    return values * kept / (1 - share)
