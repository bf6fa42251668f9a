"""The small network: two attention layers over the teacher's word vectors."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

WIDTH = 384
MOST_TOKENS = 128
_HEAD_WIDTH = 64
_HIDDEN = 512


class Gated(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(width, 2 * _HIDDEN), nn.Linear(_HIDDEN, width)

    def forward(self, states: Tensor) -> Tensor:
        gate, value = self.up(states).split(_HIDDEN, -1)
        return self.down(relu(gate) * value)


class Attention(nn.Module):
    """A head may attend to nothing, which spares the teacher's two marker tokens."""

    def __init__(self) -> None:
        super().__init__()
        self.project, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.eagerness = nn.Parameter(torch.zeros(WIDTH // _HEAD_WIDTH, 1, 1))

    def forward(self, states: Tensor) -> Tensor:
        texts, tokens, _ = states.shape
        heads = self.project(states).reshape(texts, tokens, -1, _HEAD_WIDTH).transpose(1, 2)
        queries, keys, values = heads.split(WIDTH // _HEAD_WIDTH, 1)
        scores = queries @ keys.transpose(2, 3) / _HEAD_WIDTH**0.5 + self.eagerness
        weights = pad(scores, (0, 1)).softmax(-1)[..., :-1]
        return self.mix((weights @ values).transpose(1, 2).reshape(texts, tokens, WIDTH))


class Student(nn.Module):
    """From the word vectors of texts of equal length to each text's whole and head."""

    def __init__(self) -> None:
        super().__init__()
        self.places = nn.Parameter(0.3 * torch.randn(MOST_TOKENS, WIDTH))
        self.layers = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), layer)
            for _ in range(2)
            for layer in (Attention(), Gated(WIDTH))
        )
        self.salience = nn.Parameter(torch.zeros(WIDTH))
        self.norm = nn.LayerNorm(2 * WIDTH)
        self.direct, self.refined = nn.Linear(2 * WIDTH, 2 * WIDTH), Gated(2 * WIDTH)

    def forward(self, words: Tensor) -> Tensor:
        states = 18 * words + self.places[: words.shape[1]]  # to a variance near one
        for layer in self.layers:
            states = states + layer(states)
        weights = (states * self.salience).sum(-1, keepdim=True).div(WIDTH**0.5).softmax(1)
        # A product, since ONNX Runtime's sum over this axis varies with the batch.
        whole, head = weights.mT @ states, states[:, :2].mean(1, keepdim=True)
        pooled = self.norm(torch.cat([whole, head], -1))
        return (self.direct(pooled) + self.refined(pooled)).reshape(-1, 2, WIDTH)
