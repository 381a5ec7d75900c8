"""However a valid file is damaged, reading gives a sound table or a one-line refusal."""

import gzip
import io
import json
import os
import random
import zipfile

import polars as pl
import pytest

from locant.errors import LocantError
from locant.posts.read import Reading, read_posts
from locant.posts.table import ROW, SCHEMA

TRIALS = int(os.environ.get("LOCANT_MUTATIONS", "25"))
NAMES = "twitter-v1 twitter-v2 twitter-v2-flat gnip snscrape twarc-csv rtweet mastodon bluesky jetstream"
NAMES += " twitter-archive geotext plain"
SCRAPS = [
    b'"',
    b"\n",
    b"\r",
    b",",
    b"\t",
    b"\0",
    b"\xff",
    b"{",
    b"]",
    b"\\",
    b"\\ud83d",
    b"&#99999999;",
    b"9" * 30,
    b"1e999",
]
VALUES = [None, True, -1, 10**30, 1e308, float("nan"), "", "x", "\ud83d", "9" * 5000, [], [[]], [None], {}, {"id": {}}]


def with_changed_bytes(data, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 1, 1, 10, 100, len(data)])
        elsewhere = chance.randrange(len(data) + 1)
        new = chance.choice([b"", chance.choice(SCRAPS), chance.randbytes(1), data[elsewhere : elsewhere + 50]])
        data = data[:start] + new + data[end:]
    return data


def with_changed_values(value, chance):
    if chance.random() < 0.04:
        return chance.choice(VALUES)
    if isinstance(value, dict):
        return {key: with_changed_values(part, chance) for key, part in value.items() if chance.random() > 0.03}
    return [with_changed_values(part, chance) for part in value] if isinstance(value, list) else value


def check(source, reading=Reading()):  # noqa: B008
    try:
        posts = read_posts(source, reading)
    except LocantError as error:
        assert "\n" not in str(error)
        return
    assert posts.select(*SCHEMA).schema == SCHEMA
    assert posts[ROW].is_sorted()
    assert posts["mentions"].null_count() == posts["is_repost"].null_count() == 0
    assert posts["lat"].null_count() == posts["lon"].null_count() == posts["geotag"].null_count()
    assert posts["lat"].is_between(-90, 90).all()
    assert posts["post_id"].drop_nulls().is_unique().all()
    assert len(posts.rows()) > 0


@pytest.mark.parametrize("name", NAMES.split())
def test_changed_bytes(name, samples, saved):
    chance = random.Random(name)
    for trial in range(TRIALS):
        check(saved(with_changed_bytes(samples[name].encode(), chance)), Reading(keep=("id",) * (trial % 9 == 0)))


@pytest.mark.parametrize("name", [name for name in NAMES.split()[:10] if name not in ("twarc-csv", "rtweet")])
def test_changed_values(name, samples, saved):
    chance, text = random.Random(name), samples[name]
    records = [json.loads(text)] if name in ("mastodon", "bluesky") else list(map(json.loads, text.splitlines()))
    for _ in range(TRIALS):
        check(saved("\n".join(json.dumps(with_changed_values(record, chance)) for record in records)))


def test_tables_of_odd_values(saved):
    chance = random.Random(0)
    names = [*SCHEMA, "time", "full_text", "coordinates", "geo.geo.bbox", "retweeted_status.id", "status_id", "tweet"]
    for _ in range(3 * TRIALS):
        columns = chance.sample(names, chance.randint(1, len(names)))
        rows = [{"text": "x"} | {name: chance.choice(VALUES) for name in columns} for _ in range(chance.randint(1, 2))]
        check(rows)
        check(saved(json.dumps(rows)))


def test_damaged_containers(samples, saved, workbook):
    chance, parquet, archive = random.Random(0), io.BytesIO(), io.BytesIO()
    pl.read_csv(samples["plain"].encode()).write_parquet(parquet)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(zipfile.ZipInfo("a.csv"), samples["plain"], zipfile.ZIP_DEFLATED)
    packed = gzip.compress(samples["twitter-v1"].encode(), mtime=0)
    for data in (parquet.getvalue(), archive.getvalue(), packed, workbook({"Posts": [["id", "text"], [1, "Fog"]]})):
        for _ in range(TRIALS):
            check(saved(with_changed_bytes(data, chance)))
