import gzip
import json
import os
import subprocess
import sys

import polars as pl
import pytest

from locant.cli.app import app
from locant.cli.reading import show
from locant.jobs.inspect import inspect

LOCANT = [sys.executable, "-c", "from locant.cli.app import main; main()"]


def test_convert_reads_standard_input_and_refuses_in_one_line(samples, tmp_path):
    command = [*LOCANT, "convert", "-", "-o", str(tmp_path / "out.jsonl")]
    refused = subprocess.run(command, input=b"sku,price\nA,1\n", capture_output=True)
    assert (refused.returncode, len(refused.stderr.splitlines()), list(tmp_path.iterdir())) == (1, 1, [])
    subprocess.run(command, input=gzip.compress(samples["twitter-v1"].encode()), check=True)
    assert pl.read_ndjson(tmp_path / "out.jsonl")["created_at"].to_list() == ["2021-07-09T08:30:05Z"] * 3


def test_a_pipe_gets_utf8_whatever_the_code_page():
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*LOCANT, "convert", "-"], input="text\n東京\n".encode(), capture_output=True, env=legacy)
    assert "東京".encode() in done.stdout


def test_convert_takes_the_reading_options(saved, capsys):
    path = saved("words,note\nZürich,a\n".encode("cp1252"))
    app(["convert", str(path), "--column", "text=words", "--encoding", "cp1252", "--keep", "note"])
    header, row = (line.split("\t") for line in capsys.readouterr().out.splitlines())
    assert (row[header.index("text")], header[-1], row[-1]) == ("Zürich", "note", "a")


def test_inspect_counts(samples, saved, capsys):
    app(["inspect", str(saved(samples["twitter-v1"] * 2)), "--json"])
    summary = json.loads(capsys.readouterr().out)
    expected = {"posts": 3, "reposts": 1, "users": 2, "most_posts_per_user": 2, "languages": {"en": 3}}
    expected |= {"exact_geotags": 1, "box_geotags": 1, "geotagged_users": 2, "notices": 2, "duplicates": 3}
    expected |= {"mention_links": 2, "links_between_users": 1, "first_date": "2021-07-09T08:30:05Z"}
    assert {name: summary[name] for name in expected} == expected
    assert summary["filled"]["location"] == 1


@pytest.mark.parametrize(
    ("users", "lat", "words"),
    [
        (range(1000), 5.0, "pooled: locant train."),
        ([None], 5.0, "--level post"),
        ([7], 5.0, "built-in"),
        ([7], None, "no geotags"),
    ],
)
def test_inspect_says_which_model_suits(users, lat, words):
    frame = pl.DataFrame({"user_id": (list(users) * 1000)[:1000], "text": "x", "lat": lat, "lon": lat})
    assert words in inspect(frame).advice


@pytest.mark.parametrize("terminal", [True, False])
def test_show_lets_no_text_drive_the_terminal_and_cuts_nothing_from_a_pipe(terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("COLUMNS", "60")
    show(pl.DataFrame({"id": "9007199254740993", "text": ["[red]a\x1b[2J\n" + "京" * 100] * 50, "p161": 0.125}))
    out, err = capsys.readouterr()
    assert "\x1b" not in out
    assert "9007199254740993" in out
    assert "[red]a\\x1b[2J\\n" in out
    assert (len(out.splitlines()), "京" * 100 in out, "Not shown" in err) == (
        41 if terminal else 51,
        not terminal,
        terminal,
    )
