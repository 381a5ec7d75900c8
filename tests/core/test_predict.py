import json

import pandas as pd
import polars as pl
import pytest

import locant
from locant.posts import partition

POSTS = [
    {"post_id": "1", "user_id": "007", "text": "a", "location": "Oslo", "note": None},
    {"post_id": "2", "user_id": "8", "text": "b", "location": "Lima", "note": "=1+1", "lat": 35.6812, "lon": 139.7671},
    {"post_id": "3", "user_id": "007", "text": "c", "location": "Oslo", "note": "late"},
    {"post_id": "4", "user_id": "9", "text": "…"},
]


def test_geotags_answer_only_when_asked():
    assert locant.predict(POSTS)["country"][1] == "PE"
    rows = locant.predict(POSTS, use_geotags=True, top=1)
    assert rows.select("lat", "lon", "country", "p161", "evidence", "top").row(1) == (
        35.68,
        139.77,
        "JP",
        1,
        "geotag",
        None,
    )
    assert rows["city"][0] == "Oslo"


def test_kept_columns_and_attached_posts():
    assert locant.predict(POSTS, keep=["note"])["note"].to_list() == ["late", "=1+1", None]
    rows = locant.predict(POSTS, attach=True, keep=["note", "lat"])
    assert rows.select("post_id", "id", "city", "note", "input_lat").rows() == [
        ("1", "007", "Oslo", None, None),
        ("2", "8", "Lima", "=1+1", 35.6812),
        ("3", "007", "Oslo", "late", None),
        ("4", "9", None, None, None),
    ]


def test_filters(caplog):
    caplog.set_level("INFO", "locant")
    assert locant.predict(POSTS, min_p161=0.3)["id"].to_list() == ["007", "8"]
    assert "Kept 2 of 3 rows" in caplog.text
    with pytest.raises(locant.LocantError, match="--min-p161"):
        locant.predict(POSTS, min_likelihood=1)


def test_frames_come_back_in_their_own_kind():
    rows = locant.predict(pd.DataFrame({"text": ["Greetings from Nairobi, Kenya", "…"]}))
    assert isinstance(rows, pd.DataFrame)
    assert rows["geonameid"].tolist() == [184745, pd.NA]


def test_workers_and_spilling_to_disk_change_nothing(pooled, newcomers, monkeypatch):
    expected = locant.predict(newcomers, pooled, workers=1)
    monkeypatch.setattr(partition, "BATCH_POSTS", 200)
    monkeypatch.setattr(partition, "MEMORY_POSTS", 300)
    parts = list(newcomers.iter_slices(250))
    assert locant.predict(parts, pooled, workers=2).equals(expected)


def test_the_main_job_on_the_command_line(run_locant, tmp_path):
    def run(*words):
        done = run_locant(*words, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done

    run("synth", "--users", 200, "-o", "posts.csv")
    assert "labelled" in run("train", "posts.csv", "--set", "epochs=1", "-o", "model").stderr
    assert run("predict", "posts.csv", "--model", "model", "-o", "out.jsonl").stdout == ""
    assert pl.read_ndjson(tmp_path / "out.jsonl")["id"].n_unique() == 200
    assert json.loads(run("evaluate", "posts.csv", "--model", "model", "--json").stdout)["acc161"] > 50


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("predict missing.csv -o out.csv", "missing.csv"),
        ("predict posts.csv -o out.txt", ".parquet"),
        ("predict posts.csv -o posts.csv", "input"),
        ("predict posts.csv --model nowhere -o out.csv", "nowhere"),
        ("train posts.csv -o model", "geotag"),
        ("train posts.csv --kind pooeld -o model", "'pooled'"),
        ("train posts.csv --set epoch=2 -o model", "'epochs'"),
        ("train posts.csv --set epochs=0 -o model", "epochs=0"),
        ("evaluate posts.csv", "geotag"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run_locant, tmp_path, words, cause):
    (tmp_path / "posts.csv").write_text("text\nhello\n")
    done = run_locant("--quiet", *words.split(), cwd=tmp_path)
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("posts.csv", "text\nhello\n")]
