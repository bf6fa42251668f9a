"""Trains the default encoder and the order prior, and writes both into the package.

    python -m training.model

First all-MiniLM-L6-v2 is tuned on the training scripts. The small encoder then learns from the same
scripts and from that teacher, which also judges made-up texts. `make model` goes on to refit the
parameters, which depend on the encoder.
"""

import random
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize, softplus

from kb.embedding.files import DEFAULT_NETWORK
from kb.induction.prior import PRIOR_FILE, GeneralRanker
from kb.settings import DEFAULT_ENCODER
from training import splits
from training.lessons import Lesson, Tokens, variations
from training.network import Network, OrderHead, Teacher

_SCRIPTS_PER_BATCH = 2
_VARIATIONS, _VARIATIONS_PER_BATCH = 225, 75  # for each script
_TEMPERATURE = 0.12
_TOPIC_TEMPERATURE = 0.05
_CENTRING = 0.7  # as `kb.embedding.space` does it
_VIEW_WEIGHTS = torch.tensor([1, 0.3])  # of the action and its head
_NAMELESS_SHARE = 0.1  # questions may name no scenario
_HEAD_RATE = 1e-3
_WARM_UP = 0.06


@dataclass(frozen=True)
class Recipe:
    """How long and fast a network learns, and each loss's weight beside that for paraphrases."""

    epochs: int
    rate: float
    order: float = 1
    anchor: float = 0  # holds the action and its head near the untuned model's
    topic_anchor: float = 0
    topic: float = 0  # tells the scripts apart


TEACHER = Recipe(epochs=2, rate=1.5e-4, order=2, anchor=1)
STUDENT = Recipe(epochs=6, rate=1e-3, topic_anchor=3, topic=0.3)


@dataclass(frozen=True)
class Guidance:
    """A tuned teacher's word on each lesson."""

    variations: list[list[Tokens]]
    views: list[Tensor]  # of the lesson's texts, then of its variations
    head: OrderHead

    @classmethod
    def of(cls, teacher: Teacher, head: OrderHead, lessons: list[Lesson]) -> Self:
        varied = variations(lessons, _VARIATIONS)
        texts = [lesson.texts + more for lesson, more in zip(lessons, varied, strict=True)]
        return cls(varied, embedded(teacher, texts), head.eval())


@torch.no_grad()
def embedded(network: Network | Teacher, groups: list[list[Tokens]]) -> list[Tensor]:
    """Return the views of each group of texts, in half precision."""
    with fast_arithmetic():
        return [network.eval().embed(texts).half() for texts in groups]


def train(
    network: Network | Teacher,
    recipe: Recipe,
    lessons: list[Lesson],
    untuned: list[Tensor],
    guidance: Guidance | None = None,
) -> OrderHead:
    """Tune a network in place, and return the order head that grew with it.

    `untuned` has all-MiniLM-L6-v2's own views of each lesson's texts.
    """
    torch.manual_seed(0)
    chance, head = random.Random(0), OrderHead()
    topics = normalize(torch.stack([views[:, 2].float().mean(0) for views in untuned]))
    optimisers = _optimisers(network.train(), head, recipe.rate)
    queue = [
        n for _ in range(recipe.epochs) for n in chance.sample(range(len(lessons)), len(lessons))
    ]
    steps = len(queue) // _SCRIPTS_PER_BATCH
    for step in range(steps):
        batch = queue[step * _SCRIPTS_PER_BATCH :][:_SCRIPTS_PER_BATCH]
        picks = chance.sample(range(_VARIATIONS), _VARIATIONS_PER_BATCH if guidance else 0)
        groups = [
            lessons[n].texts + ([guidance.variations[n][p] for p in picks] if guidance else [])
            for n in batch
        ]
        with fast_arithmetic():
            together = network.embed([text for texts in groups for text in texts])
        found = together.split([len(texts) for texts in groups])
        written = [views[: len(views) - len(picks)] for views in found]
        loss = torch.zeros(())
        for place, (number, views, own) in enumerate(zip(batch, found, written, strict=True)):
            lesson, is_named = lessons[number], chance.random() > _NAMELESS_SHARE
            with fast_arithmetic():
                log_odds = head(views, views[0, 2].detach() * is_named)
            strangers = torch.cat(written[:place] + written[place + 1 :])
            drift = 1 - (own * untuned[number]).sum(-1).mean(0)
            by_topic = own[:, 2] @ topics.T / _TOPIC_TEMPERATURE
            loss = (
                loss
                + _paraphrase_loss(own, strangers, lesson.paraphrases)
                + recipe.order * (lesson.order * softplus(-log_odds[: len(own), : len(own)])).sum()
                + recipe.anchor * drift[:2] @ _VIEW_WEIGHTS
                + recipe.topic_anchor * drift[2]
                + recipe.topic * cross_entropy(by_topic, torch.full([len(own)], number))
            )
            if guidance:
                rows = [*range(len(own)), *(len(own) + pick for pick in picks)]
                taught = guidance.views[number][rows].float()
                with torch.no_grad(), fast_arithmetic():
                    taught_order = guidance.head(taught, taught[0, 2] * is_named)
                loss = loss + _distillation_loss(views, taught, len(own), log_odds, taught_order)
        (loss / len(batch)).backward()
        share = min((step + 1) / _WARM_UP, (steps - step) / (1 - _WARM_UP)) / steps
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * share
            optimiser.step()
            optimiser.zero_grad()
        if step % 100 == 0:
            print(f"Step {step:,} of {steps:,}: loss {loss.item() / len(batch):.2f}", flush=True)
    return head.eval()


def write(network: Network, head: OrderHead) -> None:
    """Put the encoder and the order prior into the package."""
    DEFAULT_NETWORK.write_bytes(network.to_onnx())
    PRIOR_FILE.write_bytes(GeneralRanker(DEFAULT_ENCODER, None, 1, head.to_layers()).to_bytes())


def main() -> None:
    lessons, teacher = [Lesson.of(script) for script in splits.training()], Teacher()
    untuned = embedded(teacher, [lesson.texts for lesson in lessons])
    guidance = Guidance.of(teacher, train(teacher, TEACHER, lessons, untuned), lessons)
    network = Network.start()
    write(network, train(network, STUDENT, lessons, untuned, guidance))


def _paraphrase_loss(views: Tensor, strangers: Tensor, paraphrases: Tensor) -> Tensor:
    """Supervised contrastive loss. The script's other events and other scripts are negatives."""
    scores = _similarities(torch.cat([views, strangers]), len(views))[:, : len(views)]
    surprise = -(paraphrases * scores.log_softmax(-1)[..., : len(views)]).sum(-1)
    return surprise[:, paraphrases.any(1)].mean(1) @ _VIEW_WEIGHTS


def _distillation_loss(
    views: Tensor, taught: Tensor, written: int, log_odds: Tensor, taught_order: Tensor
) -> Tensor:
    """The student should give the teacher's vectors, neighbours and order."""
    distance = 1 - (views * taught)[:, :2].sum(-1).mean(0)
    neighbours = _similarities(taught, written).softmax(-1)
    surprise = -(neighbours * _similarities(views, written).log_softmax(-1)).sum(-1).mean(1)
    order = binary_cross_entropy_with_logits(log_odds, taught_order.sigmoid())
    return (5 * distance + surprise) @ _VIEW_WEIGHTS + 2 * order


def _similarities(views: Tensor, written: int) -> Tensor:
    """Return the logits between texts by action and by head, centred on the first `written`."""
    centred = normalize(views[:, :2] - _CENTRING * views[:written, :2].mean(0), dim=-1)
    cosines = centred.transpose(0, 1) @ centred.permute(1, 2, 0)
    return cosines / _TEMPERATURE - 1e4 * torch.eye(len(views))


def _optimisers(
    network: Network | Teacher, head: OrderHead, rate: float
) -> list[torch.optim.Optimizer]:
    table = [weights for name, weights in network.named_parameters() if name.startswith("words")]
    dense = [
        weights for name, weights in network.named_parameters() if not name.startswith("words")
    ]
    return [
        torch.optim.AdamW(dense, rate, betas=(0.9, 0.98), fused=True),
        torch.optim.AdamW(head.parameters(), _HEAD_RATE, fused=True),
        *(torch.optim.SparseAdam([weights], _HEAD_RATE) for weights in table),
    ]


def fast_arithmetic() -> torch.autocast:
    """bfloat16 is several times as fast where the processor has it, and far slower elsewhere."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


if __name__ == "__main__":
    main()
