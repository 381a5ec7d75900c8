import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

from locant.models.miura.adsorption import adsorb, walk_probabilities
from locant.models.miura.line import line_vectors
from locant.models.miura.links import Links
from locant.models.miura.madcel import collapsed_network
from locant.posts.read import as_table
from locant.posts.subjects import subjects_of


def subjects(posts, level="user"):
    handles, texts = zip(*posts, strict=True)
    return subjects_of(as_table(pl.DataFrame({"handle": handles, "text": texts})), level)


def linked_cities(links, asked):
    ids, starts = links.of(asked)
    return [sorted(part.tolist()) for part in np.split(ids[:, 1], starts[1:-1])]


def test_the_reduction_keeps_located_and_often_mentioned_users_in_both_directions():
    train = subjects([("ann", "@bob @rare @new"), ("bob", "hello"), *[("cy", f"@shop {n}") for n in range(5)]])
    links = Links.fit([train], np.array([0, 1, 2]), 3, least_mentions=5)
    assert linked_cities(links, train) == [[1], [0], [3]]
    assert linked_cities(links, subjects([("new", "@cy @shop @rare @nobody"), ("other", "hi")])) == [[0, 2, 3], []]


@pytest.mark.parametrize("level", ["user", "post"])
def test_a_users_own_city_never_reaches_their_input(level):
    train = subjects([("ann", "@ann @bob"), ("ann", "me again @ANN"), ("bob", "@ann @bob")], level)
    city = (train.table["handle"] == "bob").to_numpy().astype(int)
    assert linked_cities(Links.fit([train], city, 2, least_mentions=1), train) == [[1 - own] for own in city]


def test_the_network_collapses_through_outsiders_but_not_celebrities():
    pairs = [(1, 2), (2, 1), (3, 50), (4, 50), (1, 99), (3, 99), (5, 99)]
    mentions = pl.DataFrame(pairs, ["source", "target"], orient="row")
    edges = collapsed_network(pl.Series([1, 2, 3, 4, 5]), mentions, celebrity=2).toarray()
    assert np.argwhere(edges).tolist() == [[0, 1], [1, 0], [2, 3], [3, 2]]
    assert edges.max() == 1


def test_adsorption_equals_the_direct_solution():
    edges = np.zeros((6, 6))
    for one, other, weight in [(0, 1, 1), (0, 2, 1), (1, 2, 1), (2, 3, 1), (3, 4, 1), (3, 5, 0.4), (1, 4, 1)]:
        edges[one, other] = edges[other, one] = weight
    seeds = np.zeros((6, 70))
    seeds[[0, 4, 5], [0, 1, 69]] = 1
    carry_on, inject = walk_probabilities(csr_array(edges), seeds.any(axis=1))
    # Node 0 has two equal edges, so its entropy is log 2. Node 1 has three and no label. Node 5 is a dongle.
    assert carry_on[[0, 1, 5]] == pytest.approx([0.5, np.log(2) / np.log(5), 0.01])
    assert inject[[0, 1, 5]] == pytest.approx([0.5 * np.sqrt(np.log(2)), 0, 0.99])

    mu1, mu2, mu3 = 1.0, 0.5, 0.1
    scaled = carry_on[:, None] * edges
    laplacian = np.diag(scaled.sum(axis=0) + scaled.sum(axis=1)) - scaled - scaled.T
    direct = np.linalg.solve(mu1 * np.diag(inject) + mu2 * laplacian + mu3 * np.eye(6), mu1 * inject[:, None] * seeds)
    found = adsorb(csr_array(edges), csr_array(seeds), mu1, mu2, mu3, np.arange(6))
    assert found.toarray() == pytest.approx(direct, abs=1e-3)


def test_line_separates_planted_communities():
    generator = np.random.default_rng(0)
    community = np.arange(90) // 30
    chance = np.where(community[:, None] == community, 0.3, 0.01)
    vectors = line_vectors(np.argwhere(np.triu(generator.random((90, 90)) < chance, 1)), 90, 16, 60_000, seed=0)
    nearest = (vectors @ vectors.T - 2 * np.eye(90)).argmax(axis=1)
    assert (community[nearest] == community).mean() > 0.95
