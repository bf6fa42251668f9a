"""The networks that `make model` trains compute what the package computes."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from kb.embedding.encoder import load_encoder
from kb.induction.prior import GeneralRanker
from kb.settings import DEFAULT_ENCODER
from training import splits
from training.curve import quality
from training.lessons import Lesson
from training.model import STUDENT, embedded, train
from training.network import Network, OrderHead


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On a busy machine, torch's threads spend longer waiting than computing."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@torch.no_grad()
def test_packed_texts_get_the_views_that_they_get_alone():
    network, texts = Network.start().eval(), Lesson.of(splits.training()[0]).texts
    alone = torch.cat([network(network.words[torch.tensor([text])]) for text in texts])
    assert torch.allclose(network.embed(texts), normalize(alone, dim=-1), atol=1e-4)


@torch.no_grad()
def test_the_order_head_gives_the_same_log_odds_in_numpy():
    head, phrases = OrderHead().eval(), load_encoder().embed(["make tea", "boil", "pour", "sip"])
    views = torch.tensor(np.stack([phrases.vectors, phrases.heads, phrases.topics], 1))
    ranker = GeneralRanker(DEFAULT_ENCODER, None, 1, head.to_layers())
    found = ranker.between(phrases, phrases, phrases.topics[0])
    assert found == pytest.approx(head(views, views[0, 2]).numpy(), abs=1e-5)


def test_training_learns_its_lessons():
    network, lessons = Network.start(), [Lesson.of(script) for script in splits.training()[:2]]
    before = quality(network, OrderHead().eval(), lessons)
    untuned = embedded(network, [lesson.texts for lesson in lessons])
    head = train(network, replace(STUDENT, epochs=5), lessons, untuned)
    paraphrases, order = quality(network, head, lessons)
    assert paraphrases > before[0] + 0.05
    assert order > 0.75
