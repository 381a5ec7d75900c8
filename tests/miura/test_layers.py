import math

import numpy as np
import pytest
import torch

from locant.nets.attention import Attention
from locant.nets.devices import seeded
from locant.nets.gru import BiGRU
from locant.nets.unified import Lists, Sizes, UnifiedNetwork, Users
from locant.ragged import starts_of


@pytest.mark.parametrize("learning", [True, False])
def test_attention_follows_equations_5_to_7(learning):
    attention = Attention(2, 2).requires_grad_(False)
    attention.hidden.weight[:] = torch.tensor([[1.0, 0.0], [1.0, -1.0]])
    attention.hidden.bias[:] = torch.tensor([0.0, 0.5])
    attention.context.weight[:] = torch.tensor([[2.0, -1.0]])
    first = math.exp(2 * math.tanh(1) - math.tanh(1 - 2 + 0.5))
    second = math.exp(2 * math.tanh(-1) - math.tanh(-1 - 0 + 0.5))
    alpha = first / (first + second)

    with torch.set_grad_enabled(learning):
        pooled, weights = attention(torch.tensor([[1.0, 2.0], [5.0, 6.0], [-1.0, 0.0]]), np.array([0, 2, 0]), 3)
    assert weights.tolist() == pytest.approx([alpha, 1, 1 - alpha], abs=1e-6)
    assert pooled.numpy() == pytest.approx(np.array([[2 * alpha - 1, 2 * alpha], [0, 0], [5, 6]]), abs=1e-6)


@pytest.mark.parametrize(("way", "tolerance"), [("fast", 1e-5), ("cudnn's", 1e-5), ("bfloat16", 0.03)])
def test_the_gru_and_its_gradients_equal_torchs_run_on_each_text_alone(way, tolerance):
    generator = np.random.default_rng(0)
    starts = starts_of(generator.integers(1, 9, 40))
    ids = generator.integers(0, 12, starts[-1])
    with seeded(0):
        gru, words, probe = BiGRU(5, 7), torch.randn(12, 5, requires_grad=True), torch.randn(len(ids), 14)
    expected = torch.cat([gru.gru(words[text])[0] for text in np.split(ids, starts[1:-1])])
    with torch.autocast("cpu", torch.bfloat16, enabled=way == "bfloat16"):
        states = (gru.by_torch if way == "cudnn's" else gru)(words, ids, starts).float()

    def results(states):
        return [states, *torch.autograd.grad((states * probe).sum(), [words, *gru.parameters()])]

    for ours, theirs in zip(results(states), results(expected), strict=True):
        assert (ours - theirs).abs().max() < tolerance * theirs.abs().max()


def test_longer_neighbours_and_their_padding_change_nothing():
    generator = np.random.default_rng(0)

    def lists(count, least, shape=()):
        starts = starts_of(generator.integers(least, 6, count))
        return Lists(generator.integers(0, 9, (starts[-1], *shape)), starts)

    timelines = starts_of(generator.integers(1, 9, 30))
    users = Users(
        lists(timelines[-1], 1), timelines, (lists(30, 1), lists(30, 1)), np.arange(30) % 3, lists(30, 0, (2,))
    )
    sizes = Sizes(words=9, cities=9, timezones=3, users=9, word_size=8, rnn_units=8, attention_size=8, fc_units=8)
    with seeded(0), torch.no_grad():
        network = UnifiedNetwork(sizes).eval()
        together = network(users)
        alone = torch.cat([network(users.take(np.array([row]))).logits for row in range(30)])
    assert torch.allclose(together.logits, alone, atol=1e-6)
    unlinked = np.diff(users.links.starts) == 0
    assert unlinked.any()
    assert (together.attention["merged"][:, 1] == 0).tolist() == unlinked.tolist()
