from datetime import UTC, datetime

import numpy as np
import polars as pl

from locant.posts.labels import examples_of
from locant.posts.read import read_posts
from locant.posts.subjects import MAX_POSTS, subjects_of


def test_home_is_the_medoid_in_the_main_city():
    paris, rome = [(48.85, 2.30), (48.86, 2.35), (48.86, 2.39)], [(41.89, 12.48)] * 2
    posts = read_posts([{"user_id": "a", "text": "x", "lat": lat, "lon": lon} for lat, lon in rome + paris])
    for home, expected in (("medoid", paris[1]), ("first", rome[0])):
        label = examples_of(posts, "user", home).points
        assert (label.lat[0], label.lon[0]) == expected


def test_subjects_have_no_geotags_and_unlabelled_ones_remain():
    rows = [{"user_id": "a", "text": "x", "lat": 1.0, "lon": 2.0}, {"user_id": "b", "text": "y"}, {"text": "z"}]
    examples = examples_of(read_posts(rows), "user")
    assert examples.subjects.table["id"].to_list() == ["a", "b", "row-3"]
    assert examples.points.known.tolist() == [True, False, False]
    assert not {"lat", "lon", "geotag"} & {*examples.subjects.table.columns, *examples.subjects.posts.columns}


def test_a_user_has_their_newest_profile_and_newest_posts():
    count = MAX_POSTS + 5
    times = [datetime.fromtimestamp(1_600_000_000 + second, UTC) for second in range(count)]
    location = ["Oslo"] * (count - 2) + ["Lima", None]
    posts = pl.DataFrame({"user_id": "a", "text": map(str, range(count)), "created_at": times, "location": location})
    subjects = subjects_of(read_posts(posts.sample(fraction=1, shuffle=True, seed=0)), "user")
    assert subjects.table["location"].item() == "Lima"
    assert subjects.posts["text"].to_list() == [str(number) for number in range(count - 1, 4, -1)]


def test_taking_subjects_takes_their_posts():
    subjects = subjects_of(read_posts(pl.DataFrame({"user_id": list("abab"), "text": list("wxyz")})), "user")
    taken = subjects.take(np.array([1, 0]))
    assert taken.table["id"].to_list() == ["b", "a"]
    assert taken.posts.select("subject", "text").rows() == [(0, "z"), (0, "x"), (1, "y"), (1, "w")]
