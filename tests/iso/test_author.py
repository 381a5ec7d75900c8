from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.sparse import csr_array

import locant
from locant.belief.belief import Belief
from locant.belief.product import product_of
from locant.belief.sites import Sites
from locant.geo.places import shipped_places
from locant.models.author import fit_author, rows_with_author
from locant.posts.labels import examples_of
from locant.posts.read import read_posts
from locant.posts.subjects import subjects_of


def both(locator, authors, texts, top=0, **columns):
    """The rows without and with the authors."""
    posts = pl.DataFrame({"post_id": [f"p{n}" for n in range(len(texts))], "user_id": authors, "text": texts} | columns)
    subjects = subjects_of(read_posts(posts), "post")
    belief = locator.model.believe(subjects)
    return locator.rows(subjects, belief), rows_with_author(locator, subjects, belief, top)


def test_other_posts_settle_an_ambiguous_one_and_lone_posts_stay_as_they_were(cmdn):
    texts = ["so nice day portland", "so nice day maine", "zzz", "so nice day portland", "so nice day portland"]
    alone, combined = both(cmdn, ["a", "a", "a", "b", None], texts)

    assert alone["lon"][0] == pytest.approx(-122.7, abs=0.5)
    assert combined["lon"][:3].to_list() == pytest.approx([-70.3] * 3, abs=0.5)
    assert combined["evidence"].to_list() == ["text,author", "text,author", "author", "text", "text"]
    assert_frame_equal(combined[3:], alone[3:])


def test_a_post_is_never_its_own_evidence(cmdn):
    alone, combined = both(cmdn, ["a"] * 50, ["so nice day maine"] + ["zzz"] * 49, created_at=newest_first(50))
    assert_frame_equal(combined[:1], alone[:1])
    assert (combined["evidence"] == "author").sum() > 40


def test_an_answer_ignores_other_authors(cmdn):
    texts = ["so nice day portland", "so nice day maine", "so nice day texas", "so nice day oregon"]
    assert_frame_equal(both(cmdn, list("aabb"), texts)[1][:2], both(cmdn, list("aa"), texts[:2])[1], check_exact=True)


def test_the_built_in_model_takes_a_profile_from_another_post():
    _, combined = both(locant.load(), ["a", "a"], ["zzz", "zzz"], top=1, location=[None, "Nairobi, Kenya"])
    assert combined["top"][0][0]["city"] == "Nairobi"
    assert combined["city"].to_list() == ["Nairobi", "Nairobi"]


@pytest.mark.parametrize("authors_stay", [True, False])
def test_the_weight_is_fitted_on_dev_and_saved(cmdn, planted, authors_stay, tmp_path):
    homes = [(45.52, -122.68), (43.66, -70.26)]
    vague = planted(*(("portland", *home, 40, 0.1) for home in homes))
    if not authors_stay:
        vague = planted(("portland", *homes[0], 80, 0.1))
    clear = planted(("oregon", *homes[0], 40, 0.1), ("maine", *homes[1], 40, 0.1)).with_columns(post_id=None)
    fitted = fit_author(cmdn, examples_of(read_posts(pl.concat([vague, clear])), "post"))
    assert (fitted.author.weight > 0) == authors_stay

    fitted.save(tmp_path / "model")
    asked = (["a", "a"], ["so nice day portland", "so nice day maine"])
    assert_frame_equal(both(locant.load(tmp_path / "model"), *asked)[1], both(fitted, *asked)[1])


def test_a_product_of_sites_is_the_product_over_their_places():
    places = shipped_places()
    shares = csr_array(([1, 1, 0.2, 0.8, 1], ([0, 1, 2, 2, 3], [0, 1, 1, 2, 3])), (4, len(places)))  # 1 lies in 2
    sites = Sites(places.points[:4], np.ones(4), places, lambda: shares)
    weights = np.array([[0.3, 0, 0.6, 0.1], [0.1, 0.5, 0.4, 0], [0.4, 0, 0.4, 0.2]])
    first, second, prior = (Belief.from_dense(row[None], sites, evidence={}) for row in weights)

    combined = product_of(first, np.array([0]), second, np.array([0]), prior).belief(0.8, {})
    post, author, usual = weights @ shares[:, :4].toarray()
    expected = post * (0.2 + 0.8 * author / usual)
    assert (combined.factors()[0] @ shares).toarray()[0, :4] == pytest.approx(expected / expected.sum(), abs=1e-5)


def newest_first(count):
    return [datetime(2024, 1, 1, tzinfo=UTC) - timedelta(hours=n) for n in range(count)]
