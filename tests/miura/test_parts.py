import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from locant.analysis.significance import compare, fisher_pitman
from locant.errors import LocantError
from locant.geo.cities import han_cities
from locant.geo.distance import Points
from locant.geo.kd_regions import kd_regions
from locant.geo.places import shipped_places
from locant.models.miura.areas import Areas
from locant.models.miura.logistic import Logistic
from locant.posts.gold import read_cities, read_labels
from locant.text.vocabulary import Vocabulary


def test_suburbs_merge_into_the_large_city_of_their_own_region():
    places = shipped_places()
    cities = set(places.table[han_cities(places)].filter(country="US").select("name", "region").rows())
    assert {("Dallas", "Texas"), ("Newark", "New Jersey"), ("Lubbock", "Texas")} <= cities
    assert not {("Plano", "Texas"), ("Jersey City", "New Jersey"), ("Marfa", "Texas")} & cities


def test_kd_regions_split_the_wider_axis_and_keep_equal_points_together():
    region, medians = kd_regions(Points(np.array([0.0, 1, 0, 1]), np.array([0.0, 2, 50, 54])), 2)
    assert (region.tolist(), medians.lon.tolist()) == ([0, 0, 1, 1], [1, 52])
    for lon in ([0.0, 0, 0, 0, 9], [0.0, 9, 9, 9, 9]):
        assert sorted(np.bincount(kd_regions(Points(np.zeros(5), np.array(lon)), 1)[0])) == [1, 4]


def test_a_region_across_a_border_is_shared_by_its_users():
    detroit_and_windsor = Points(np.repeat([42.38, 42.3], [60, 40]), np.repeat([-83.1, -83.0], [60, 40]))
    areas, _ = Areas.regions(detroit_and_windsor, 100, shipped_places())
    shares = areas.sites.shares.toarray()[0]
    assert shares.sum() == pytest.approx(1)
    assert shares[(shipped_places().table["country"] == "CA").to_numpy()].sum() == pytest.approx(0.4, abs=0.03)
    assert (shares > 0).sum() > 20


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_the_solver_agrees_with_scikit_learn(penalty):
    generator = np.random.default_rng(0)
    rows = (generator.random((400, 12)) < 0.25).astype(np.float32) / 2
    labels = (rows[:, :3] * 4 + generator.gumbel(size=(400, 3))).argmax(axis=1)
    ours = Logistic.fit(csr_array(rows), labels, 3, passes=200, seed=0, **{penalty: 0.005})
    theirs = LogisticRegression(C=1 / (0.005 * 400), l1_ratio=float(penalty == "l1"), solver="saga", random_state=0)
    assert abs(ours.probabilities(csr_array(rows)) - theirs.fit(rows, labels).predict_proba(rows)).mean() < 0.02


def test_a_vocabulary_counts_authors_not_uses():
    texts = pl.Series([["a", "b", "mine", "mine"], [], ["b", "a", "mine"], ["b"], ["b", "a"]])
    parts = [(texts[:4], pl.Series(["x", "y", "x", "y"])), (texts[4:], pl.Series(["z"]))]
    vocabulary = Vocabulary.from_table(Vocabulary.fit(parts).table())
    ids, starts = vocabulary.encode(texts, longest=3)
    assert (ids.tolist(), starts.tolist()) == ([2, 1, 0, 1, 2, 0, 1, 1, 2], [0, 3, 3, 6, 7, 9])


def test_fisher_pitman_equals_going_through_every_permutation():
    one, other = np.array([1, 1, 1, 1, 1, 1, 0, 0, 1, 1]), np.array([0, 0, 0, 0, 0, 1, 0, 1, 0, 1])
    every = stats.permutation_test((one, other), lambda a, b: (a - b).sum(), permutation_type="samples")
    assert fisher_pitman(one == 1, other == 1) == pytest.approx(every.pvalue)


def test_models_are_paired_by_id():
    error = np.random.default_rng(0).exponential(300, 200)
    rows = pl.DataFrame({"id": np.arange(200).astype(str), "error_km": error, "right_city": error < 20})
    worse = rows.with_columns(pl.col("error_km") * 3, right_city=False)
    same, different, _ = compare({"a": rows, "b": rows.reverse(), "c": worse}).drop("model", "against").rows()
    assert same == (1, 1, 1, 1)
    assert max(different) < 0.01


def test_labels_and_cities_as_people_save_them(tmp_path):
    path = tmp_path / "gold.csv"
    path.write_text("\ufeffUser ID;Latitude;Longitude\r\n007;48,2;16,37\r\n8;;\r\n", encoding="utf-8")
    assert read_labels(path, "user").rows() == [("007", 48.2, 16.37)]
    path.write_text('a "b-11-gw\tafrica/bissau\t11.5\t-15.5\t388028\nc-13-gt\tamerica/guatemala\t14.5\t-91.5\t283584\n')
    assert read_cities(path).lon.tolist() == [-15.5, -91.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,lat,lon\na,116.4,39.9\n", "'116.4' is not a lat"),
        ("id,lat,lon\na,north,2\n", "'north' is not a lat"),
        ("id,lat,lon\na,1,2\na,3,4\n", "'a' has several positions"),
        ("id,x,y\na,1,2\n", "no column 'lat'"),
        ("", "not a table"),
    ],
)
def test_bad_labels_are_refused(tmp_path, text, cause):
    (tmp_path / "gold.csv").write_text(text)
    with pytest.raises(LocantError, match=cause):
        read_labels(tmp_path / "gold.csv", "user")
