from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import locant
from locant.belief.belief import Belief
from locant.belief.product import Product
from locant.belief.sites import Sites
from locant.geo.distance import Points
from locant.geo.places import shipped_places
from locant.models.author import fit_author, rows_with_author
from locant.posts.labels import examples_of
from locant.posts.read import read_posts
from locant.posts.subjects import subjects_of


def both(locator, authors, texts, **columns):
    """The rows without and with the authors."""
    posts = pl.DataFrame({"post_id": [f"p{n}" for n in range(len(texts))], "user_id": authors, "text": texts} | columns)
    subjects = subjects_of(read_posts(posts), "post")
    belief = locator.model.believe(subjects)
    return locator.rows(subjects, belief), rows_with_author(locator, subjects, belief)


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
    _, combined = both(locant.load(), ["a", "a"], ["zzz", "zzz"], location=[None, "Nairobi, Kenya"])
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


def test_a_product_divides_out_the_prior_and_prefers_the_narrower_site():
    sites = Sites(Points(np.array([0.0, 40, 41]), np.array([0.0, 0, 1])), np.array([5.0, 5, 800]), shipped_places())

    def product(first, second, prior):
        first, second, prior = (Belief.from_dense(np.array([w]), sites, evidence={}) for w in (first, second, prior))
        belief = Product.of(first, np.array([0]), second, np.array([0]), prior).belief(0.999, {})
        return np.bincount(belief.site % 3, belief.weight, 3)

    # 0.5 × 0.8 / 0.8 and 0.5 × 0.2 / 0.2: a second belief that is only the prior says nothing.
    assert product([0.5, 0.5, 0], [0.8, 0.2, 0], [0.8, 0.2, 0]) == pytest.approx([0.5, 0.5, 0], abs=0.01)
    assert product([0.5, 0.5, 0], [0.5, 0.5, 0], [0.8, 0.2, 0]) == pytest.approx([0.2, 0.8, 0], abs=0.01)
    assert product([0.5, 0, 0.5], [0, 1.0, 0], [0.5, 0, 0.5])[1] > 0.99


def newest_first(count):
    return [datetime(2024, 1, 1, tzinfo=UTC) - timedelta(hours=n) for n in range(count)]
