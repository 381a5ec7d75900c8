"""The fast paths give what the plain formulas give."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from locant.nets.iso.encoders import Bag, Convolution, mean_of_subjects
from locant.nets.iso.passages import LONGEST, Passages
from locant.ragged import starts_of

WINDOWS = (1, 3, 4)


def passages_of(lengths, owned=None):
    ids = np.random.default_rng(0).integers(0, 30, sum(lengths)).astype(np.int32)
    return Passages(ids, starts_of(np.array(lengths)), np.array(owned or range(len(lengths) + 1)))


def parts():
    torch.manual_seed(0)
    encoder = Convolution(8, WINDOWS, 5)
    encoder.bias.data.normal_(std=0.2)
    return encoder, torch.randn(30, 8, requires_grad=True)


def plain_convolution(encoder, passages, embedding):
    rows = []
    for ids in np.split(passages.ids, passages.starts[1:-1]):
        words, features = embedding[ids].T, []
        for filters, bias in zip(encoder.filters.split(WINDOWS, dim=1), encoder.bias.split(5), strict=True):
            padded = functional.pad(words, (0, filters.shape[1] - bool(len(ids))))
            features.append(functional.conv1d(padded, filters.permute(2, 0, 1), bias).relu().max(dim=1).values)
        rows.append(torch.cat(features))
    return torch.stack(rows)


@pytest.mark.parametrize("lengths", [[7, 0, 1, 2, LONGEST, 12, 0], [2], [0, 0]])
def test_convolution_and_its_gradients_match_conv1d(lengths):
    (encoder, embedding), passages = parts(), passages_of(lengths)
    plain, fast = plain_convolution(encoder, passages, embedding), encoder(passages, embedding)
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)

    inputs, pull = (embedding, encoder.filters, encoder.bias), torch.randn(plain.shape)
    for got, wanted in zip(*(torch.autograd.grad(output, inputs, pull) for output in (fast, plain)), strict=True):
        torch.testing.assert_close(got.to_dense(), wanted, atol=1e-4, rtol=1e-4)

    with torch.no_grad():
        encoder.freeze(embedding)
        torch.testing.assert_close(encoder(passages, embedding), plain)


def test_bfloat16_stays_close():
    (encoder, embedding), passages = parts(), passages_of([9, 3, 20])
    with torch.autocast("cpu", torch.bfloat16):
        rough = encoder(passages, embedding)
    torch.testing.assert_close(rough, plain_convolution(encoder, passages, embedding), atol=0.03, rtol=0)


def test_a_bag_is_a_hidden_layer_and_a_subject_is_the_mean_of_its_posts():
    embedding, passages = torch.randn(30, 8), passages_of([4, 9, 0], owned=[0, 2, 3])
    first, second = (embedding[ids].sum(0).div(len(ids) ** 0.5).relu() for ids in np.split(passages.ids, [4]))
    features = mean_of_subjects(Bag(8)(passages, embedding), passages)
    torch.testing.assert_close(features, torch.stack([(first + second) / 2, torch.zeros(8)]))
