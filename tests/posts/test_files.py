import bz2
import gzip
import io
import json
import lzma
import os
import tarfile
import zipfile

import pytest
import zstandard

from locant.errors import LocantError
from locant.jobs.inspect import inspect
from locant.posts import crew, processes
from locant.posts.files import json_records, lines, ranges
from locant.posts.read import Reading, read_posts


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(content):
    file, entry = io.BytesIO(), tarfile.TarInfo("01/00.json")
    entry.size = len(content)
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


STREAMED = [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]


@pytest.mark.parametrize(
    "pack", [*STREAMED, lambda data: zipped({"a/b": data}), lambda data: gzip.compress(tarred(data))]
)
def test_packing_is_recognised_from_the_content(pack, samples, saved):
    for name in ("twitter-v1", "plain"):
        assert read_posts(saved(pack(samples[name].encode()))).equals(read_posts(saved(samples[name])))


@pytest.mark.parametrize("pack", STREAMED)
def test_a_cut_stream_gives_its_whole_records_and_a_warning(pack, saved, caplog):
    whole, more = pack(b"id,text\n1,Fog\n") + pack(b"2,Rain\n3,Half of th"), pack(os.urandom(500).hex().encode())
    assert read_posts(saved(whole + more[:100]))["text"].to_list() == ["Fog", "Rain"]
    assert "cut off" in caplog.text


def test_a_cut_zip_gives_what_it_has(make, saved, caplog):
    first, second = (make.lines(make.tweet(n, os.urandom(50).hex()) for n in range(at, at + 200)) for at in (0, 200))
    whole = zipped({"a.jsonl": first, "b.jsonl": second})
    ids = read_posts(saved(whole[: len(whole) * 3 // 4]))["post_id"].cast(int).to_list()
    assert 250 < len(ids) < 350
    assert ids == list(range(len(ids)))
    assert "cut off" in caplog.text


def test_a_zipped_twitter_archive_finds_its_account(samples, saved, make):
    account = make.script("account", [{"account": {"accountId": "71"}}])
    files = {"data/tweets.js": samples["twitter-archive"], "data/account.js": account, "assets/x.json": "[1]"}
    assert read_posts(saved(zipped(files)), Reading(strict=True))["user_id"].to_list() == ["71", "71"]


def test_folders_and_patterns(saved, tmp_path, caplog):
    for name in ("day10.csv", "day2.csv", "sub/[3].csv", ".hidden.csv", "README.txt"):
        saved(f"id,text\n{name},x\nshared,y\n", f"in/{name}")
    empty, stock = saved("", "in/empty.json"), saved("sku,price\nA,1\n", "in/stock.csv")
    assert read_posts(tmp_path / "in")["post_id"].to_list() == ["day2.csv", "shared", "day10.csv", "sub/[3].csv"]
    assert "empty.json" in caplog.text
    assert "stock.csv" in caplog.text
    assert read_posts([str(tmp_path / "in/day*.csv"), empty]).height == 3
    assert read_posts(tmp_path / "in/sub/[3].csv").height == 2
    with pytest.raises(LocantError, match=r"stock\.csv: no column of text"):
        read_posts([tmp_path / "in/day2.csv", stock])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("user_id,text\n", "no posts"),
        ("[]", "no posts"),
        ('{"limit": {}}', "no posts"),
        ("PAR1", "Parquet"),
    ],
)
def test_a_file_with_no_posts_is_refused(content, words, saved):
    with pytest.raises(LocantError, match=words):
        read_posts(saved(content))


def test_texts_and_paths_are_never_taken_for_each_other(saved, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    saved("text\nfrom the file\n", "data/a.csv")
    texts = ["Fog in Porto", "and/or", "data", "https://a.example/b.csv", "東京", None]
    assert read_posts(texts)["text"].to_list() == texts
    assert read_posts(["data/a.csv"])["text"].to_list() == read_posts("data")["text"].to_list() == ["from the file"]
    for mistyped in ("Fog in Porto", ["data/b.csv"], ["my posts.jsonl"], ["posts.cvs"], ["data/a.csv", "dumps/2020"]):
        with pytest.raises(LocantError, match="no such file"):
            read_posts(mistyped)
    for either in (["data"], ["data/a.csv", "Fog in Porto"]):
        with pytest.raises(LocantError, match="Cannot tell"):
            read_posts(either)
    assert not caplog.text
    read_posts(["dumps"])
    assert "as a post's text" in caplog.text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("text", ["text\nZürich\n", '{"text": "Zürich"}\n', '[\n {"text": "Zürich"}\n]'])
def test_another_encoding_must_be_named(text, encoding, saved):
    path = saved(text.encode(encoding))
    with pytest.raises(LocantError, match="--encoding"):
        read_posts(path)
    assert read_posts(path, Reading(encoding=encoding))["text"].to_list() == ["Zürich"]


def test_broken_lines_are_counted_with_their_place(make, saved):
    first, second, third = (json.dumps(make.tweet(n, "half \ud83d" if n == 2 else "x")) for n in (1, 2, 3))
    rows = [first[40:], first, "[" * 5000, second, third, json.dumps(make.tweet(4, [])), '{"a": 1}', first[:50]]
    path = saved("\n".join(rows))
    assert read_posts(path)["text"].to_list() == ["x", "half \ufffd", "x"]
    summary = inspect(path)
    assert sum(summary.skipped.values()) == 5
    assert all(f"input, line {line}" in str(summary) for line in (1, 3, 6, 7, 8))
    with pytest.raises(LocantError, match="input, line 1: malformed"):
        read_posts(path, Reading(strict=True))


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_goes_on_after_a_broken_record(indent, make, saved, caplog):
    tweets = [make.tweet(n, f"post {n}", quoted_status=make.tweet(9)) for n in range(5)]
    text = json.dumps(tweets, indent=indent).replace('"post 1"', "post 1")
    assert read_posts(saved(text[:-90]))["post_id"].to_list() == ["0", "2", "3"]
    assert "malformed" in caplog.text
    assert "cut off" in caplog.text


def test_records_over_the_limit(make, saved, monkeypatch, caplog):
    for module in (lines, json_records):
        monkeypatch.setattr(module, "RECORD_BYTES", 300_000)
    tweets = [make.tweet(1), make.tweet(2, "x" * 900_000), make.tweet(3)]
    assert read_posts(saved(make.lines(tweets)))["post_id"].to_list() == ["1", "3"]
    assert "larger than the limit" in caplog.text
    for endless in ("text\n" + "x" * 4_000_000, '[{"text": "' + "x" * 4_000_000):
        with pytest.raises(LocantError, match="larger than the limit"):
            read_posts(saved(endless))


@pytest.mark.parametrize("program", [processes._PROGRAM, "raise SystemExit"])
def test_several_processes_read_what_one_does_even_if_they_die(program, make, saved, samples, monkeypatch):
    rows = [json.dumps(make.tweet(n % 90, "half \ud83d" if n % 7 == 0 else f"post {n}")) for n in range(100)]
    rows[40:40] = ["{broken", "", '{"delete":{"status":{"id":1}}}', *samples["jetstream"].splitlines()]
    path = saved("\n".join(rows))
    alone, summary = read_posts(path), inspect(path)
    monkeypatch.setattr(crew, "WORTHWHILE_BYTES", 0)
    monkeypatch.setattr(ranges, "RANGE_BYTES", 1000)
    monkeypatch.setattr(processes, "cores", lambda: 2)
    monkeypatch.setattr(processes, "_PROGRAM", program)
    if "serve" in program:
        monkeypatch.setattr(ranges, "decode_range", None)
    assert len(ranges.line_ranges(path, crew.Crew())) > 10
    assert read_posts(path).equals(alone)
    assert (inspect(path).warnings, summary.notices, summary.duplicates) == (summary.warnings, 2, 10)
