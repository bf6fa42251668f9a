"""Trains the question parser, and writes it into the package.

    python -m training.parser

It is all-MiniLM-L6-v2, tuned on model-written questions about the training scripts.
"""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from kb.questions.parser import KINDS, MOST_TOKENS, NETWORK, ROLES, TAGS, Tokens, tokenise
from training.lessons import word_vectors
from training.model import fast_arithmetic
from training.network import WIDTH, Teacher, dropout, exported
from training.question_examples import Example, examples

LAYERS = 6
EXAMPLES = 50_000
_TOKENS_PER_BATCH = 512
_RATE, _HEAD_RATE = 2e-4, 2e-3
_WARM_UP = 0.06
_DROPOUT = 0.1
_SMOOTHING = 0.01
_UNTAGGED = -100  # a marker, or a word's later piece


@dataclass(frozen=True)
class Targets:
    """An example as the network takes it, and what it should say."""

    tokens: Tokens
    kind: int
    tags: list[int]
    sides: list[int]  # for each token: 1 in the event that is put first, -1 in the other, else 0

    @classmethod
    def of(cls, example: Example) -> Self:
        words = [word for part in example.parts for word in part.words]
        tokens, starts = tokenise(words)
        tags, sides, places = [_UNTAGGED] * len(tokens), [0] * len(tokens), iter(starts)
        for part in example.parts:
            for number, place in zip(range(len(part.words)), places, strict=False):
                tags[place] = 2 * ROLES.index(part.role) + 1 + bool(number) if part.role else 0
                sides[place] = {"x": 1, "y": -1}.get(part.letter, 0)
        return cls(tokens, list(KINDS).index(example.kind), tags, sides)


class ParserNetwork(Teacher):
    """It takes the encoder's word vectors, which stay fixed, so that its file needs none."""

    def __init__(self) -> None:
        super().__init__()
        del self.words
        for name in list(self.weights):
            if name.startswith("encoder_layer") and int(name.split("_")[2]) >= LAYERS:
                del self.weights[name]
        self.kinds, self.tags = nn.Linear(2 * WIDTH, len(KINDS)), nn.Linear(WIDTH, TAGS + 1)

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Return the scores of the kinds and of each token's tags, for texts of one length."""
        places = self.weights["embeddings_position_embeddings_weight"][: words.shape[1]]
        segment = self.weights["embeddings_token_type_embeddings_weight"][0]
        states = self._norm(words + places + segment, "embeddings")
        for layer in range(LAYERS):
            states = dropout(states, _DROPOUT * self.training * (layer % 2 == 0))
            states = self._layer(states, None, f"encoder_layer_{layer}")
        return self.kinds(torch.cat([states[:, 0], states.mean(1)], 1)), self.tags(states)

    def to_onnx(self) -> bytes:
        """Return the network in 8-bit integers, as the package holds it."""
        sizes = {1: torch.export.Dim("tokens", max=MOST_TOKENS)}
        return exported(self, torch.zeros(1, 5, WIDTH), sizes)


def train(questions: Iterable[Example]) -> ParserNetwork:
    """Return a network that has seen each of the questions once."""
    torch.manual_seed(0)
    network, words = ParserNetwork().train(), word_vectors()
    heads = [*network.kinds.parameters(), *network.tags.parameters()]
    optimiser = torch.optim.AdamW(network.weights.values(), _RATE, betas=(0.9, 0.98), fused=True)
    optimiser.add_param_group({"params": heads, "lr": _HEAD_RATE})
    batches = _batches(map(Targets.of, questions))
    steps = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP, (steps - step) / (1 - _WARM_UP)) / steps
    )
    for step, batch in enumerate(batches):
        with fast_arithmetic():
            kinds, tags = network(words[torch.tensor([each.tokens for each in batch])])
        loss = _loss(batch, kinds.float(), tags.float())
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 100 == 0:
            print(f"Step {step:,} of {steps:,}: loss {loss.item():.2f}", flush=True)
    return network.eval()


def _batches(targets: Iterable[Targets]) -> list[list[Targets]]:
    """The examples of a batch have one length, so that no work goes into padding."""
    by_length = defaultdict(list)
    for each in targets:
        by_length[len(each.tokens)].append(each)
    batches = []
    for length, own in by_length.items():
        size = _TOKENS_PER_BATCH // length
        batches += [own[start : start + size] for start in range(0, len(own) - size // 2, size)]
    return random.Random(0).sample(batches, len(batches))


def _loss(batch: list[Targets], kinds: Tensor, tags: Tensor) -> Tensor:
    right_kinds = torch.tensor([each.kind for each in batch])
    right_tags = torch.tensor([each.tags for each in batch])
    sides = torch.tensor([each.sides for each in batch]).float()
    is_first = 0.5 + sides * (0.5 - _SMOOTHING)
    return (
        cross_entropy(kinds, right_kinds, label_smoothing=_SMOOTHING)
        + 3 * cross_entropy(tags[..., :TAGS].mT, right_tags, ignore_index=_UNTAGGED)
        + 8 * binary_cross_entropy_with_logits(tags[..., TAGS], is_first, sides.abs())
    )


if __name__ == "__main__":
    NETWORK.write_bytes(train(examples(EXAMPLES)).to_onnx())
