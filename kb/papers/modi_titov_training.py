"""Learning to order (Modi and Titov 2014, sections 2.2 and 3.1.1), in torch."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding, embedding_bag

from kb.arrays import Floats, Ints
from kb.papers.verbs import UNKNOWN, Frames

DECAY = 1.2
DROPOUT = 0.2

PAIRS_PER_BATCH = 512
WORD_SCALE = 0.1
# Once the schedule has cut the rate to this share, the remaining epochs change next to nothing.
NEGLIGIBLE_RATE = 0.01


class Hyperparameters(NamedTuple):
    word_dimensions: int
    event_dimensions: int
    learning_rate: float
    regularization: float
    epochs: int


ON_SEQUENCES = Hyperparameters(10, 10, 0.005, 1.0, 2000)  # section 3.1.1
ON_PROSE = Hyperparameters(30, 50, 0.0005, 0.01, 600)  # section 3.2.1


class Parameters(NamedTuple):
    """These are the paper's C, R, T, A and w. The row of C for UNKNOWN stays zero."""

    words: Tensor
    predicate_transform: Tensor
    argument_transform: Tensor
    event_transform: Tensor
    weights: Tensor


def train(
    frames: Frames, pairs: Ints, vocabulary_size: int, hyper: Hyperparameters = ON_SEQUENCES
) -> list[Floats]:
    """Fit Parameters to rows (earlier, later) of frame numbers by stochastic gradient descent."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    generator = torch.Generator(device).manual_seed(0)
    model = _initial_parameters(vocabulary_size, hyper, generator)
    predicates, arguments, ordered = (
        torch.tensor(array, dtype=torch.long, device=device)
        for array in (frames.predicates, frames.arguments, pairs)
    )
    if len(ordered) == 0:
        # With no order to learn from, every event gets the same score.
        return [torch.zeros_like(parameter).cpu().numpy() for parameter in model]

    schedule, last_error = 1.0, math.inf
    for _ in range(hyper.epochs):
        shuffled = ordered[torch.randperm(len(ordered), generator=generator, device=device)]
        for batch in torch.split(shuffled, PAIRS_PER_BATCH):
            events = batch.flatten()
            scores = ranking_score(model, predicates[events], arguments[events], generator)
            alpha = schedule * hyper.regularization * len(batch) / len(ordered)
            loss = ranking_hinge_loss(scores.view(-1, 2)) + alpha * l2_penalty(model)
            _descend(model, loss, schedule * hyper.learning_rate)
        with torch.no_grad():
            error = ranking_hinge_loss(ranking_score(model, predicates, arguments)[ordered]).item()
        if error > last_error:
            schedule /= DECAY
        if schedule < NEGLIGIBLE_RATE:
            break
        last_error = error
    return [parameter.detach().cpu().numpy() for parameter in model]


def ranking_score(
    model: Parameters, predicates: Tensor, arguments: Tensor, noise: torch.Generator | None = None
) -> Tensor:
    """Return w · f(e). Given a source of noise, both hidden layers get dropout."""
    predicate = embedding(predicates, model.words, padding_idx=UNKNOWN)
    summed = embedding_bag(arguments, model.words, mode="sum", padding_idx=UNKNOWN)
    hidden = torch.sigmoid(
        predicate @ model.predicate_transform + summed @ model.argument_transform
    )
    event = torch.sigmoid(dropout(hidden, noise) @ model.event_transform)
    return dropout(event, noise) @ model.weights


def ranking_hinge_loss(scores: Tensor) -> Tensor:
    """Return the sum of max(0, 1 − earlier + later) over rows of scores (earlier, later)."""
    return torch.relu(1 - scores[:, 0] + scores[:, 1]).sum()


def l2_penalty(model: Parameters) -> Tensor:
    """Return ‖w‖ + ‖Θ‖, with norms that are not squared, as the paper prints them."""
    *theta, weights = model
    norm = torch.linalg.vector_norm
    return norm(weights) + norm(torch.cat([matrix.flatten() for matrix in theta]))


def dropout(layer: Tensor, noise: torch.Generator | None) -> Tensor:
    """Return a layer with dropout. Torch's own draws on a generator that other threads share."""
    if noise is None:
        return layer
    kept = torch.rand(layer.shape, generator=noise, device=layer.device) >= DROPOUT
    return layer * kept / (1 - DROPOUT)


def _initial_parameters(
    vocabulary_size: int, hyper: Hyperparameters, generator: torch.Generator
) -> Parameters:
    def normal(*shape: int) -> Tensor:
        return torch.randn(shape, generator=generator, device=generator.device)

    word, event = hyper.word_dimensions, hyper.event_dimensions
    words = WORD_SCALE * normal(vocabulary_size, word)
    words[UNKNOWN] = 0
    transforms = [normal(word, event), normal(word, event), normal(event, event)]
    return Parameters(*(p.requires_grad_() for p in (words, *transforms, normal(event))))


def _descend(model: Parameters, loss: Tensor, rate: float) -> None:
    gradients = torch.autograd.grad(loss, model)
    with torch.no_grad():
        for parameter, gradient in zip(model, gradients, strict=True):
            parameter.sub_(gradient, alpha=rate)
