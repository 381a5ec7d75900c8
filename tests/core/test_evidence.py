"""The compiled loops over the tree, against the plain formulas."""

import numpy as np
import pytest
import torch

from locant.geo.tree import DEPTH
from locant.models.builtin.model import builtin_model
from locant.models.evidence.learning import EMPHASIS, Uses, mean_loss
from locant.models.evidence.posterior import Scores, loss_and_slopes, no_scores, spread_out
from locant.models.evidence.prior import no_homes, prior_of
from locant.models.evidence.prose import Prose
from locant.models.evidence.terms import Bar, nothing_own, terms_of
from locant.models.pooled.counts import Residents, Sightings
from locant.posts.read import read_posts
from locant.posts.subjects import subjects_of


@pytest.fixture(scope="module")
def model():
    return builtin_model()


def paths(tree, leaves):
    rows = [np.asarray(leaves)]
    for _ in range(DEPTH):
        rows.append(tree.parent[rows[-1]])
    return np.array(rows[::-1])


@pytest.mark.parametrize("size", [3, 300])
def test_the_sparse_posterior_is_the_dense_one(model, size):
    tree, random = model.gazetteer.tree, np.random.default_rng(size)
    every_path = paths(tree, np.arange(tree.first_leaf, len(tree)))
    node = every_path[:, random.integers(len(tree.places), size=12)].ravel().astype(np.int32)
    scores = Scores(np.array([0, len(node)]), node, random.normal(1, size, len(node)).astype(np.float32))
    logits = np.log(tree.users[tree.first_leaf :]) + np.bincount(node, scores.value, len(tree))[every_path].sum(axis=0)
    dense = np.exp(logits - logits.max())
    mass = tree.totals(dense / dense.sum())

    belief = spread_out(model.prior, scores, no_scores(1), no_homes(1), np.ones(1))
    assert belief.value == pytest.approx(mass[belief.node], rel=0.01)
    leaf = np.array([tree.first_leaf + dense.argmax()], np.int32)
    loss, *_ = loss_and_slopes(model.prior, scores, no_scores(1), no_homes(1), leaf, EMPHASIS)
    assert loss[0] == pytest.approx(-EMPHASIS @ np.log(mass[paths(tree, leaf)[:, 0]]), abs=1e-5)


def test_the_gradient_is_the_slope_of_the_loss(model):
    posts = read_posts([{"text": "Off to Chicago", "location": "Springfield", "timezone": "Quito", "lang": "en"}])
    named = model.gazetteer.read(Prose(subjects_of(posts, "user")))
    leaf = np.array([model.gazetteer.tree.first_leaf + model.gazetteer.tree.places.table["name"].index_of("Peoria")])

    def loss(dials):
        uses = Uses(named.starts, named.terms, named.row, dials)
        return mean_loss(model.prior, no_homes(1), leaf.astype(np.int32), uses, uses)

    generator = torch.Generator().manual_seed(0)
    dials = (torch.randn(len(named.row), DEPTH, 4, generator=generator) - 1).requires_grad_()
    direction = torch.randn(dials.shape, generator=generator)
    loss(dials).backward()
    slope = (loss(dials + 0.005 * direction) - loss(dials - 0.005 * direction)).item() / 0.01
    assert (dials.grad * direction).sum().item() == pytest.approx(slope, rel=0.01)


@pytest.mark.parametrize("posts_each", [1, 3])
def test_leaving_an_author_out_equals_counting_without_them(model, posts_each):
    tree, random, authors = model.gazetteer.tree, np.random.default_rng(0), 60
    towns = tree.first_leaf + tree.places.table["country"].index_of("PT") + random.integers(500, size=25)
    author = np.repeat(np.arange(authors, dtype=np.int32), posts_each)
    leaf = random.choice(towns, len(author)).astype(np.int32)
    post, piece = (random.random((len(author), 30)) < np.geomspace(0.06, 0.9, 30)).nonzero()
    bar = Bar(0.01, 0.4, 1.5) if posts_each == 1 else Bar(0.01)

    def counted(without):
        kept = author[post] != without
        seen = Sightings.of(piece[kept].astype(np.uint64), author[post][kept], leaf[post][kept])
        residents = Residents.of(author[author != without], leaf[author != without])
        prior = prior_of(tree, np.bincount(residents.leaf - tree.first_leaf, residents.weight, len(tree.places)))
        return seen, residents, prior, seen.tally(prior, bar)

    seen, residents, prior, tally = counted(-1)
    for left_out in range(4):
        used = np.unique(piece[author[post] == left_out])
        own = seen.own(np.searchsorted(seen.key, used), 0 * used, np.full(len(used), left_out, np.int32))
        quick = terms_of(tally, np.searchsorted(seen.key, used), prior, own, residents.homes(np.array([left_out])), bar)
        others, _, their_prior, their_tally = counted(left_out)
        rows = np.searchsorted(others.key, used)
        slow = terms_of(their_tally, rows, their_prior, nothing_own(len(rows)), no_homes(1), bar)
        assert quick.node.tolist() == slow.node.tolist()
        assert quick.rates[:, :3] == pytest.approx(slow.rates[:, :3], rel=1e-3, abs=5e-3)
