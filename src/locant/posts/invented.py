"""An invented world of users, for tests and demonstrations. Only the cities are real."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
import polars as pl

from locant.geo.places import shipped_places
from locant.posts.table import SCHEMA

_LANGUAGES = {"US": "en", "GB": "en", "AU": "en", "NG": "en", "BR": "pt", "ES": "es", "MX": "es", "DE": "de"}
_CITIES_EACH = 5
_CHUNK_USERS = 20_000
_WORDS = 10  # in a post, at most
_COMMON_WORDS, _LOCAL_WORDS, _LOCAL_ACCOUNTS = 2000, 12, 4  # to a language, a city, a city
_SYLLABLES = [consonant + vowel for consonant in "bdfgjkvxz" for vowel in ("ae", "oo", "iu", "ey", "uo")]
_JOKES = ["somewhere", "the moon", "in my head", "Earth", "Hogwarts", "she/her"]
_START = int(datetime(2024, 1, 1, tzinfo=UTC).timestamp())


def invent(users: int, seed: int, mean_posts: float, geotagged: float) -> Iterator[pl.DataFrame]:
    """Yield the posts table in chunks."""
    cities = (
        shipped_places()
        .table.with_row_index()
        .filter(pl.col("country").is_in(list(_LANGUAGES)), pl.col("index") == pl.col("city"))
        .sort("population", "geonameid", descending=True)
        .filter(pl.int_range(pl.len()).over("country") < _CITIES_EACH)
        .with_columns(lang=pl.col("country").replace(_LANGUAGES))
    )
    for first in range(0, users, _CHUNK_USERS):
        random = np.random.default_rng([seed, first])
        people = _people(cities, np.arange(first, min(first + _CHUNK_USERS, users)), seed, random)
        yield _posts(people, cities, mean_posts, geotagged, random)


def _people(cities: pl.DataFrame, numbers: np.ndarray, seed: int, random: np.random.Generator) -> pl.DataFrame:
    count, size = len(numbers), np.sqrt(cities["population"].to_numpy())
    home = random.choice(len(cities), count, p=size / size.sum())
    style, other = pl.lit(random.random(count)), pl.lit(random.random(count))
    location = (
        pl.when(style < 0.25)
        .then("name")
        .when(style < 0.45)
        .then(pl.concat_str("name", "region", separator=", ", ignore_nulls=True))
        .when(style < 0.52)
        .then("region")
        .when(style < 0.57)
        .then(cities["name"].gather(random.integers(len(cities), size=count)))  # moved away
        .when(style < 0.75)
        .then(pl.Series(_JOKES).gather(random.integers(len(_JOKES), size=count)))
    )
    return cities[home].select(
        "lang",
        home=home,
        user_id=pl.format(f"{seed + 1}0{{}}", pl.lit(numbers).cast(pl.String).str.zfill(8)),
        handle=pl.format(f"user{seed}_{{}}", pl.lit(numbers)),
        location=location,
        description=pl.when(other < 0.15).then(pl.format("born in {}", "name")).when(other < 0.7).then(pl.lit("hi")),
        timezone=pl.when(pl.lit(random.random(count)) < 0.4).then("timezone"),
        lat=pl.col("lat") + random.normal(0, 0.05, count),
        lon=pl.col("lon") + random.normal(0, 0.05, count),
    )


def _posts(
    people: pl.DataFrame, cities: pl.DataFrame, mean_posts: float, geotagged: float, random: np.random.Generator
) -> pl.DataFrame:
    posts = people[np.repeat(np.arange(len(people)), random.geometric(1 / mean_posts, len(people)))]
    count, home = len(posts), posts["home"].to_numpy()
    # Mostly one's own city, now and then another.
    topic = np.where(random.random(count) < 0.85, home, random.integers(len(cities), size=count))
    language = cities["lang"].rank("dense").to_numpy().astype(np.int64)[home]

    common = np.exp(random.random((_WORDS, count)) * np.log(_COMMON_WORDS)).astype(int)  # Zipf's law
    local = topic * _LOCAL_WORDS + random.integers(_LOCAL_WORDS, size=(_WORDS, count))
    words = np.where(random.random((_WORDS, count)) < 0.04, local, language * _COMMON_WORDS + common)
    syllables = pl.Series(_SYLLABLES)
    number, base = np.arange(words.max() + 1), len(_SYLLABLES)
    lexicon = syllables[number % base] + syllables[number // base % base] + syllables[number // base**2]
    length = pl.lit(random.integers(3, _WORDS + 1, count))
    spoken = [pl.when(length > position).then(lexicon.gather(words[position])) for position in range(_WORDS)]

    mention = _mentions(people, topic, random)
    named = pl.when(pl.lit(random.random(count)) < 0.04).then(pl.format("in {}", cities["name"].gather(topic)))
    tagged = pl.lit(random.random(count) < geotagged)
    return posts.with_columns(
        post_id=pl.concat_str("user_id", pl.int_range(pl.len()).over("user_id").cast(pl.String).str.zfill(5)),
        text=pl.concat_str(pl.format("@{}", mention), *spoken, named, separator=" ", ignore_nulls=True),
        created_at=pl.lit((_START + random.integers(365 * 86400, size=count)) * 10**6).cast(SCHEMA["created_at"]),
        lat=pl.when(tagged).then((pl.col("lat") + random.normal(0, 0.01, count)).round(2)),
        lon=pl.when(tagged).then((pl.col("lon") + random.normal(0, 0.01, count)).round(2)),
        is_repost=pl.lit(False),
        mentions=pl.concat_list(mention).list.drop_nulls(),
        geotag=pl.when(tagged).then(pl.lit("point")),
    ).select(SCHEMA.names())


def _mentions(people: pl.DataFrame, city: np.ndarray, random: np.random.Generator) -> pl.Expr:
    """For some posts, a resident or an institution of the post's city, or a celebrity."""
    residents = people.sort("home", maintain_order=True)
    first, end = (np.searchsorted(residents["home"].to_numpy(), city, side) for side in ("left", "right"))
    resident = np.minimum(first + (random.random(len(city)) * (end - first)).astype(int), len(people) - 1)
    account = pl.lit(random.integers(_LOCAL_ACCOUNTS, size=len(city)))
    draw = pl.lit(random.random(len(city)))
    return (
        pl.when(draw < 0.15)
        .then(residents["handle"].gather(resident))
        .when(draw < 0.22)
        .then(pl.format("news{}_{}", pl.lit(city), account))
        .when(draw < 0.3)
        .then(pl.format("star{}", account))
    )
