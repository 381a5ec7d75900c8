import csv
import json

import polars as pl
import pytest

from locant.errors import LocantError
from locant.jobs.convert import convert
from locant.posts.write import check_output, write_table

TEXTS = [
    "=1+1",
    "+44",
    "-5 outside",
    "@kofi",
    "'=x",
    "'plain",
    "-33.9",
    "&amp;lt;",
    "RT @a: RT @b: c",
    'a\r\n"b",\rc',
    "NA",
]


@pytest.mark.parametrize("ending", [".parquet", ".CSV", ".jsonl", ".geojson"])
def test_locants_own_table_reads_back_unchanged(ending, samples, saved, tmp_path):
    texts = pl.DataFrame({"text": TEXTS, "location": TEXTS, "user_id": "007"})
    sources = [texts, *(saved(samples[name], name) for name in ("twitter-v1", "bluesky", "geotext"))]
    posts = convert(sources)
    assert write_table(posts.iter_slices(4), tmp_path / f"out{ending}") == posts.height
    assert convert(tmp_path / f"out{ending}").equals(posts)


def test_csv_holds_no_formula_and_numbers_stay_numbers(tmp_path):
    frame = pl.DataFrame({"=name": [*TEXTS, "\t=1", " =1"], "lat": -33.9, "top": [[{"city": "=A", "p": 0.5}]] * 13})
    write_table([frame], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header[0] == "'=name"
    assert [row[0] for row in rows if row[0].lstrip()[0] in "=+-@"] == ["-33.9"]
    assert {row[1] for row in rows} == {"-33.9"}
    assert json.loads(rows[0][2]) == [{"city": "=A", "p": 0.5}]


def test_geojson_puts_longitude_first(tmp_path):
    frame = pl.DataFrame({"id": ["9007199254740993", "b"], "lat": [41.15, None], "lon": [-8.61, None]})
    write_table([frame.clear(), frame], tmp_path / "out.geojson")
    first, second = json.loads((tmp_path / "out.geojson").read_text())["features"]
    assert first["geometry"] == {"type": "Point", "coordinates": [-8.61, 41.15]}
    assert (first["properties"]["id"], second["geometry"]) == ("9007199254740993", None)


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_a_failure_leaves_what_was_there(name, saved, tmp_path):
    def chunks():
        yield from [pl.DataFrame({"a": [1]})] * 5
        raise LocantError("broken input")

    path = saved("earlier", name)
    with pytest.raises(LocantError, match="broken input"):
        write_table(chunks(), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "earlier")]


def test_an_output_may_not_be_an_input(saved, tmp_path):
    path = saved("text,note\nFog,mine\n", "in/a.csv")
    for source in (path, str(path), path.parent, [str(tmp_path / "*/*.csv")], [pl.DataFrame({"text": ["x"]}), path]):
        with pytest.raises(LocantError, match="also an input"):
            convert(source, tmp_path / "in/../in/a.csv")
    assert path.read_text() == "text,note\nFog,mine\n"
    check_output(path, ["Fog in Porto"])
    with pytest.raises(LocantError, match=r"\.parquet, \.csv"):
        convert(path, tmp_path / "out.xlsx")
