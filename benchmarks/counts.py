"""Measure `locant count` against the geotags of a test set, and against counting best guesses.

    python benchmarks/counts.py world2020/test.parquet --model my-model --thin US BR

It prints the rows of the table in docs/counts.md. Error is the sum of absolute errors over places whose true or
estimated count is 10 or more. Intervals are judged on places that truly have 20 or more; one merged into "other"
is a miss.
"""

import argparse
import zlib
from pathlib import Path

import polars as pl

import locant
from locant.posts.labels import geotag_labels, points_for
from locant.posts.read import read_posts
from locant.posts.subjects import subject_id, subjects_of

COLUMNS = {"country": ["country"], "region": ["country", "region"], "city": ["geonameid"]}


def true_places(posts: pl.DataFrame, model: locant.Locator, level: str) -> pl.DataFrame:
    subjects = subjects_of(posts, level)
    points = points_for(subjects, geotag_labels(posts, level))
    places = model.places.describe(model.places.at(points[points.known]))
    return places.with_columns(subjects.table["id"].filter(points.known))


def beside_truth(estimates: pl.DataFrame, truth: pl.DataFrame, by: str) -> pl.DataFrame:
    true = truth.group_by(COLUMNS[by]).len("true")
    both = true.join(estimates.select(*COLUMNS[by], "^(count|low|high)$"), COLUMNS[by], "full", nulls_equal=True)
    return both.with_columns(pl.col("true", "count").fill_null(0))


def total_error(both: pl.DataFrame) -> float:
    large = both.filter(pl.max_horizontal("true", "count") >= 10)
    return (large["count"].cast(pl.Float64) - large["true"]).abs().sum()


def measure(posts: pl.DataFrame, truth: pl.DataFrame, model: locant.Locator, level: str, by: str) -> str:
    posts = posts.filter(subject_id(level).is_in(truth["id"].implode()))
    guesses = locant.predict(posts, model, level=level).drop_nulls(COLUMNS[by]).group_by(COLUMNS[by]).len("count")
    counted = beside_truth(
        locant.count(posts, model, level=level, by=by).filter(pl.col("country") != "other"), truth, by
    )
    large = counted.filter(pl.col("true") >= 20)
    held = large["true"].is_between(large["low"], large["high"]).fill_null(False)
    width = ((large["high"] - large["low"]) / large["true"]).median()
    return (
        f"{by} | {len(truth):,} | {total_error(beside_truth(guesses, truth, by)):,.0f} | {total_error(counted):,.0f} | "
        f"{held.sum()} of {len(held)} ({held.mean():.0%}) | {width:.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--level", choices=["user", "post"], default="user")
    parser.add_argument("--by", nargs="+", choices=list(COLUMNS), default=["country"])
    parser.add_argument("--thin", nargs="+", default=[], help="also measure with 7 in 8 of these countries removed")
    parser.add_argument("--only", help="also measure with this country alone")
    options = parser.parse_args()

    model, posts = locant.load(options.model), read_posts(options.test)
    truth = true_places(posts, model, options.level)
    inputs = {"all": truth}
    if options.thin:
        spared = pl.Series([zlib.crc32(name.encode()) % 8 == 0 for name in truth["id"]])
        inputs[f"⅛ of {', '.join(options.thin)}"] = truth.filter(~pl.col("country").is_in(options.thin) | spared)
    if options.only:
        inputs[f"only {options.only}"] = truth.filter(country=options.only)
    for by in options.by:
        for name, part in inputs.items():
            figures = measure(posts, part, model, options.level, by)
            print(f"| {model.kind} | {options.test.parent.name}, {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
