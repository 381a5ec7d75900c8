import csv
import io
import json
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest

from locant.errors import LocantError
from locant.jobs.convert import convert
from locant.posts.files import grid
from locant.posts.read import Reading, as_table, read_posts
from locant.posts.table import ROW, SCHEMA, kept

TIME = datetime(2021, 7, 19, 20, 30, 5, tzinfo=UTC)


def test_a_table_reads_the_same_however_it_was_saved(samples, saved, make, workbook, tmp_path):
    clean = read_posts(saved(samples["plain"]))
    assert clean.select("user_id", "handle", "lon", "mentions").rows() == [
        ("071", "ana_rio", -8.61, ["kofi"]),
        ("71", "kofi", None, []),
    ]
    header, *rows = csv.reader(io.StringIO(samples["plain"]))
    records = [dict(zip(header, row, strict=True)) for row in rows]
    commas = [[*row[:-2], *(cell.replace(".", ",") for cell in row[-2:])] for row in rows]
    pl.DataFrame(records).write_parquet(tmp_path / "typed")
    ways = [
        make.table([header, *commas], delimiter=";"),
        make.table([header, *rows], delimiter="\t", quoting=csv.QUOTE_ALL),
        make.table([header, *rows], delimiter="|", lineterminator="\r", quoting=csv.QUOTE_ALL),
        make.table([header, *rows], lineterminator="\n").replace("\n", "\r\n"),
        "\ufeff" + make.table([[name.upper().replace("_", " ") for name in header], *rows]),
        make.table([["Posts: text and location"], ["Location", "Porto"], [], header, rows[0], [], [" ", ""], rows[1]]),
        make.table([[*reversed(row), mark] for row, mark in zip([header, *rows], ["", "0", "1"], strict=True)]),
        make.table([header, rows[0], header, rows[1], ["Total", *[""] * 6, "41.15", "-8.61"]]),
        make.table([header, rows[0], header[::-1], rows[1][::-1]]),
        make.lines(records),
        json.dumps({"status": "ok", "posts": records}, indent=1),
        workbook({"Notes": [["About this file"]], "Posts": [["Title"], header, *rows]}),
        (tmp_path / "typed").read_bytes(),
    ]
    for way in ways:
        assert read_posts(saved(way)).equals(clean), way
    for frame in (records, pl.DataFrame(records), pl.LazyFrame(records), pd.DataFrame(records).set_index("post_id")):
        assert read_posts(frame).equals(clean)
    assert as_table(pl.DataFrame(records)).equals(clean)


def test_dates_in_many_spellings(make, saved, caplog):
    spellings = [
        "Mon Jul 19 22:30:05 +0200 2021",
        "2021-07-19T20:30:05.987654Z",
        "2021-07-19T20:30:05",
        "2021-07-19 15:30:05-05",
        "2021-07-20 02:00:05 +05:30",
        "2021-07-19T22:30:05+02",
        "2021-07-19 20:30:05 +0000 UTC",
        "2021/07/19 20:30:05 UTC",
        "Mon, 19 Jul 2021 16:30:05 EDT",
        "July 19th, 2021 8:30:05 PM",
        "19.07.2021 20:30:05",
        "19/7/21 8:30:05 p.m.",
        "20210719203005",
        "1626726605",
        "1626726605123.0",
        "44396.85422454",
    ]
    unreadable = ["last spring", "2021-02-30", "2021-07-19 20:30:05 CST", "1.62673E+12", "0001-01-01T00:00:00Z"]
    path = saved(make.table([["date", "text"], *([when, "x"] for when in spellings + unreadable)]))
    assert read_posts(path)["created_at"].to_list() == [TIME] * len(spellings) + [None] * len(unreadable)
    assert "In 5 posts: the date is unreadable" in caplog.text
    assert read_posts(saved("date,time,text\n2021-07-19,20:30:05,x\n"))["created_at"][0] == TIME


def test_a_date_far_down_settles_the_order_for_the_whole_file(saved, monkeypatch, caplog):
    monkeypatch.setattr(grid, "CHUNK_POSTS", 2)
    top = "date,text\n" + "".join(f"03/04/2021,{n}\n" for n in range(5))
    for last, month in (("25/04/2021", 4), ("04/25/2021", 3)):
        posts = read_posts(saved(f"{top}{last},5\n"))
        assert posts["created_at"].dt.month().to_list() == [month] * 5 + [4]
        assert posts["text"].to_list() == list("012345")
    assert not caplog.text
    assert read_posts(saved(top))["created_at"].null_count() == 5
    assert "ambiguous" in caplog.text


def test_rounded_ids_merge_nobody(saved, workbook, caplog):
    posts = read_posts(
        saved("id,user_id,screen_name,text\n1.4E+18,1.23457E+18,a,x\n1.4E+18,1.23457E+18,b,y\n7.0,NA,c,z\n")
    )
    assert posts.select("post_id", "user_id").rows() == [(None, None), (None, None), ("7", None)]
    assert "rounded" in caplog.text
    sheet = workbook({"Posts": [["user_id", "text"], ["1234570000000000000", "x"], [132, "y"]]})
    assert read_posts(saved(sheet))["user_id"].to_list() == ["1234570000000000000", "132"]
    for nameless in (
        saved("user_id,text\n1.23457E+18,x\n", "a"),
        saved(workbook({"Posts": [["user_id", "text"], ["7", "x"], [1234570000000000000, "y"]]}), "b"),
        pd.DataFrame({"user_id": [1234567890123456789, None], "text": ["x", "y"]}),
    ):
        with pytest.raises(LocantError, match="rounded"):
            read_posts(nameless)


def test_bad_points_are_dropped_and_swapped_ones_refused(saved, caplog):
    rows = "text,lat,lon\na,35.0,135.7\nb,135.7,35.0\nc,0,0\nd,0,9\ne,12,\nf,33.9° S,−70.6\n"
    assert read_posts(saved(rows))["lat"].to_list() == [35.0, None, None, 0.0, None, -33.9]
    assert "out of range" in caplog.text
    swapped = saved("text,lat,lon\na,135.7,35.0\nb,151.2,-33.9\nc,2.3,48.8\n")
    with pytest.raises(LocantError, match="swapped"):
        read_posts(swapped)
    assert read_posts(swapped, Reading(columns={"lat": "lon", "lon": "lat"}))["lat"].to_list() == [35.0, -33.9, 48.8]


@pytest.mark.parametrize(
    "broken",
    [
        "2,2021-07-19,Fog, and gulls,Porto,41.1,-8.6",
        "2,2021-07-19,Fog",
        '2,2021-07-19,"Fog,Porto,41.1,-8.6',
        "2,Fog,Porto,41.1523,-8.6,",
    ],
)
def test_a_shifted_row_costs_only_itself(broken, saved, caplog):
    good = '{},2021-07-19,"Rain,\nagain",Accra,5.6,-0.2\n'
    path = saved(
        "user_id,date,text,location,lat,lon\n" + good.format(1) + broken + "\n" + good.format(3) + good.format(4)
    )
    assert read_posts(path).select("user_id", "text").rows() == [(user, "Rain,\nagain") for user in "134"]
    assert "Skipped 1 record" in caplog.text
    assert "input, line 4" in caplog.text
    with pytest.raises(LocantError, match="input, line 4"):
        read_posts(path, Reading(strict=True))


def test_quotes_written_by_other_rules(saved):
    unquoted = 'user\ttext\na\t"open\nb\tplain\nc\tsix feet 2"\nd\t"Hi" she said\n'
    assert read_posts(saved(unquoted))["text"].to_list() == ['"open', "plain", 'six feet 2"', '"Hi" she said']
    assert read_posts(saved('user,text\na,"said \\"hi\\", left"\n'))["text"][0] == 'said "hi", left'
    assert read_posts(saved("text\nFog, gulls\n"))["text"][0] == "Fog, gulls"


def test_a_quoted_cell_may_span_any_number_of_blocks(saved, make):
    long = "line of a long post\n" * 150_000
    assert read_posts(saved(make.table([["id", "text"], [1, long], [2, "x"]])))["text"].to_list() == [long.strip(), "x"]


def test_an_appended_export_brings_its_own_header(saved):
    path = saved("user_id,text\n1,Fog\nUser ID,Text\n2,post\nlocation,user_id,text\nAccra,3,Rain\n")
    assert read_posts(path).select("user_id", "location").rows() == [("1", None), ("2", None), ("3", "Accra")]


def test_rs_bare_na_is_absent_and_its_quoted_one_a_word(saved):
    assert read_posts(saved('"text","location"\n"a",NA\n"b","NA"\n'))["location"].to_list() == [None, "NA"]


def test_an_edited_table_of_locants_is_checked_again():
    edited = read_posts(["Fog at noon", "Rain at @Kofi's"]).with_columns(lat=pl.Series([5.0, 0.0]), lon=0.0)
    assert read_posts(edited).select("lat", "geotag").rows() == [(5.0, "point"), (None, None)]


def test_a_screen_name_beats_a_display_name(saved):
    assert read_posts(saved("username,screen_name,text\nAna Ribeiro,Ana_Rio,x\n"))["handle"][0] == "ana_rio"


def test_a_column_named_twice_must_agree_or_be_chosen(saved):
    assert read_posts(saved("text,location,location\nx,Porto,Porto\ny,,Accra\n"))["location"].to_list() == [
        "Porto",
        "Accra",
    ]
    path = saved("text,location,location\nx,Porto,Accra\n")
    with pytest.raises(LocantError, match=r"location=location\.2"):
        read_posts(path)
    assert read_posts(path, Reading(columns={"location": "location.2"}))["location"][0] == "Accra"


def test_columns_can_be_named_dropped_and_kept(saved):
    path = saved("id,words,text,row\n1,Fog,no,a\n1,Rain,no,\n")
    posts = read_posts(path, Reading(columns={"text": "Words", "user_id": "id"}, keep=("row", "text")))
    assert posts.columns == [*SCHEMA, ROW, kept("row"), kept("text")]
    assert posts.select("post_id", "user_id", "text", kept("row")).rows() == [
        (None, "1", "Fog", "a"),
        (None, "1", "Rain", None),
    ]
    assert read_posts(path, Reading(columns={"post_id": ""})).height == 2
    for reading in (Reading(columns={"text": "word"}), Reading(keep=("word",))):
        with pytest.raises(LocantError, match="Did you mean 'words'"):
            read_posts(path, reading)
    with pytest.raises(LocantError, match="Did you mean 'text'"):
        read_posts(path, Reading(columns={"txt": "words"}))


def test_nested_columns_and_late_fields_are_found(saved, make):
    frame = pl.DataFrame([{"id": 1, "text": "Fog", "user": {"screen_name": "Ana", "location": "Porto"}}])
    assert read_posts(frame).select("handle", "location").row(0) == ("ana", "Porto")
    rows = [
        {"id": 1, "author_id": "7", "text": "Fog"},
        {"id": "b", "author_id": "7", "text": "Rain", "lat": 5, "lon": 1.5},
    ]
    assert read_posts(saved(make.lines(rows))).select("post_id", "lat").rows() == [("1", None), ("b", 5.0)]


@pytest.mark.parametrize(
    ("text", "cleaned", "mentions"),
    [
        ("a&amp;lt;b &eacute;&#x263A; ?x=1&region=2&copy;&copyx;", "a&lt;b é☺ ?x=1&region=2©&copyx;", []),
        ("RT @Mei: tea with @ana, @MEI", "tea with @ana, @MEI", ["mei", "ana"]),
        ("mail a@b.example, https://c.example/@d", None, []),
        ("@ana.Thanks 京都@kofi @x.bsky.social. @y@b.example", None, ["ana", "kofi", "x.bsky.social", "y@b.example"]),
        (" a\0b\ud83d ", "ab\ufffd", []),
    ],
)
def test_text_is_cleaned_and_searched_for_mentions(text, cleaned, mentions):
    for copies in (1, 100):
        assert (
            read_posts([{"text": text}] * copies).select("text", "mentions").rows()
            == [(cleaned or text, mentions)] * copies
        )


def test_a_bluesky_user_mentions_domains():
    rows = [{"handle": handle, "text": "Hi @kofi.example"} for handle in ("ana.example", "ana", None)]
    assert read_posts(rows)["mentions"].to_list() == [["kofi.example"], ["kofi"], ["kofi"]]


def test_pandas_in_gives_pandas_out():
    assert convert(pd.DataFrame({"tweet": ["Fog &amp; gulls"]})).loc[0, "text"] == "Fog & gulls"


def test_as_table_takes_any_subset_and_drops_no_row():
    for frame in (pl.DataFrame({"lang": ["en", None]}), pl.DataFrame({"post_id": [1, 1]}), pl.DataFrame({"text": []})):
        posts = as_table(frame)
        assert posts.drop(ROW).schema == SCHEMA
        assert posts[ROW].to_list() == list(range(frame.height))
        assert posts["mentions"].null_count() == posts["is_repost"].null_count() == 0
