"""Print the tables of docs/accuracy.md: the built-in model and `pooled`, with default settings.

    python benchmarks/accuracy.py CORPORA [headline] [transfer] [keywords] [evidence] [curve] [--split dev]

CORPORA holds a folder for each corpus, with train.parquet, dev.parquet and test.parquet. Without a table's name, only
the headline table is printed. Models stay in --work, and a second run trains only those that are missing.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import psutil

import locant
from locant.geo.distance import Points, km
from locant.text.tokens import HANDLE

LEVELS = {
    "geotext": "user",
    "world2020": "user",
    "midwest2017": "user",
    "world2013": "post",
    "bcms": "post",
    "japan": "post",
}
NOTHING = pl.lit(None, pl.String)
MENTIONS_ONLY = pl.col("text").str.extract_all(HANDLE).list.join(" ")
WITHOUT = {
    "location field": {"location": NOTHING},
    "description": {"description": NOTHING},
    "words of posts": {"text": MENTIONS_ONLY},
    "mentions": {"text": pl.col("text").str.replace_all(HANDLE, ""), "handle": NOTHING},
    "time zone and language": {"timezone": NOTHING, "lang": NOTHING},
    "hour of posting": {"created_at": pl.lit(None, pl.Datetime("us", "UTC"))},
}
Row = list[object]


@dataclass
class Bench:
    corpora: Path
    work: Path
    split: str

    def posts(self, corpus: str, split: str | None = None) -> pl.DataFrame:
        return pl.read_parquet(self.corpora / corpus / f"{split or self.split}.parquet")

    def model(self, corpus: str, name: str = "", train: pl.DataFrame | None = None, *options: str) -> Path:
        """Train by the real command. With `train`, there is no dev file: the command holds authors out itself."""
        folder, data = self.work / f"{corpus}{name}", [self.corpora / corpus / "train.parquet", "--dev"]
        if not folder.exists():
            data.append(self.corpora / corpus / "dev.parquet")
            if train is not None:
                train.write_parquet(data := self.work / "posts.parquet")
            inputs = data if isinstance(data, list) else [data]
            cost = run_measured(["train", *inputs, "--level", LEVELS[corpus], *options, "-o", folder])
            folder.with_suffix(".json").write_text(json.dumps(cost), encoding="utf-8")
        return folder

    def figures(self, corpus: str, model: Path | None, posts: pl.DataFrame | None = None) -> dict[str, float]:
        posts = self.posts(corpus) if posts is None else posts
        return locant.evaluate(posts, model, level=LEVELS[corpus], home="first")

    def brief(self, corpus: str, model: Path | None, posts: pl.DataFrame | None = None) -> str:
        figures = self.figures(corpus, model, posts)
        return f"{figures['acc161']:.1f} / {figures['median_km']:,.0f}"


def run_measured(words: list[object]) -> tuple[float, float, float]:
    """Run a locant command. Return its seconds and peak gigabytes, with and without files that Linux can drop."""
    start, peak, needed = time.perf_counter(), 0, 0
    process = psutil.Popen([sys.executable, "-m", "locant", "--quiet", *map(str, words)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            parts = [part.memory_info() for part in [process, *process.children()]]
        except psutil.NoSuchProcess:
            continue
        peak = max(peak, sum(part.rss for part in parts))
        needed = max(needed, sum(part.rss - getattr(part, "shared", 0) for part in parts))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"Failed: locant {' '.join(map(str, words))}")
    return time.perf_counter() - start, peak / 1e9, needed / 1e9


def headline(bench: Bench) -> Iterator[Row]:
    names = ["acc161", "median_km", "mean_km", "city_accuracy", "surest_fifth_acc161", "calibration_gap"]
    names += ["coverage90", "half_coverage_gap", "radius_skill"]
    yield ["Model", "Corpus", "Acc@161", "Median km", "Mean km", "Right city", "Surest fifth", "Calibration gap",
           "Coverage", "Half gap", "Radius skill", "Training"]  # fmt: skip
    figures = bench.figures("world2020", None)
    yield ["built-in", "`world2020`", *(f"{figures[name]:,.1f}" for name in names), "none"]
    for corpus in LEVELS:
        figures = bench.figures(corpus, model := bench.model(corpus))
        seconds, gigabytes, _ = json.loads(model.with_suffix(".json").read_bytes())
        yield [
            "`pooled`",
            f"`{corpus}`",
            *(f"{figures[name]:,.1f}" for name in names),
            f"{seconds:.0f} s, {gigabytes:.1f} GB",
        ]


def transfer(bench: Bench) -> Iterator[Row]:
    yield ["Trained on", "Run on", "Acc@161", "Surest fifth", "Calibration gap", "Coverage"]
    pairs = [("midwest2017", "world2020"), ("geotext", "world2020"), ("world2020", "midwest2017")]
    for source, target in [*pairs, *((None, corpus) for corpus in ("midwest2017", "geotext", "world2013"))]:
        figures = bench.figures(target, source and bench.model(source))
        shown = (f"{figures[name]:.1f}" for name in ("acc161", "surest_fifth_acc161", "calibration_gap", "coverage90"))
        yield [f"`{source}`" if source else "nothing (built-in)", f"`{target}`", *shown]


def keywords(bench: Bench) -> Iterator[Row]:
    posts, models = bench.posts("world2020"), (None, bench.model("world2020"))
    searched = pl.when(pl.int_range(pl.len()) % 5 > 0).then(pl.col("text") + " Manila typhoon").otherwise("text")
    homes = posts.select(pl.col("lat", "lon").first().over("user_id"))
    local = km(Points(homes["lat"].to_numpy(), homes["lon"].to_numpy()), Points(-23.55, -46.64)) <= 161
    yield ["Input", "Built-in", "`pooled`"]
    yield ["As it is", *(bench.brief("world2020", model) for model in models)]
    yield ['" Manila typhoon" added to four posts in five',
           *(bench.brief("world2020", model, posts.with_columns(text=searched)) for model in models)]  # fmt: skip
    scored_only = posts.with_columns(pl.when(pl.Series(local)).then(pl.col("lat", "lon")))
    yield [
        "Users near São Paulo, among all the others",
        *(bench.brief("world2020", model, scored_only) for model in models),
    ]
    yield [
        "The same users as the whole input",
        *(bench.brief("world2020", model, posts.filter(local)) for model in models),
    ]


def evidence(bench: Bench) -> Iterator[Row]:
    """Each kind of evidence is hidden from the trained model when it predicts."""
    yield ["Hidden", *(f"`{corpus}`" for corpus in LEVELS)]
    yield ["nothing", *(bench.brief(corpus, bench.model(corpus)) for corpus in LEVELS)]
    for name, change in WITHOUT.items():
        cells = []
        for corpus in LEVELS:
            posts = bench.posts(corpus)
            hidden = posts.with_columns(**change)
            cells.append("" if hidden.equals(posts) else bench.brief(corpus, bench.model(corpus), hidden))
        yield [name, *cells]


def curve(bench: Bench) -> Iterator[Row]:
    yield ["Labelled users", "`geotext`", "`world2020`", "`world2020`, with the other users unlabelled"]
    yield ["0 (built-in)", bench.brief("geotext", None), bench.brief("world2020", None), ""]
    for users in (0, 100, 300, 1000, 3000, 10_000):
        cells = []
        for corpus, helped in (("geotext", False), ("world2020", False), ("world2020", True)):
            posts = bench.posts(corpus, "train")
            order = sorted(posts["user_id"].unique(), key=lambda user: zlib.crc32(user[::-1].encode()))
            chosen = pl.col("user_id").is_in(order[:users])
            train = posts.with_columns(pl.when(chosen).then(pl.col("lat", "lon"))) if helped else posts.filter(chosen)
            possible = users <= len(order) and (users or helped)
            cells.append(bench.brief(corpus, bench.model(corpus, f"-{users}-{helped}", train)) if possible else "")
        yield [f"{users:,}", *cells]


def print_table(rows: Iterator[Row]) -> None:
    for number, row in enumerate(rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
        if number == 0:
            print("|" + "---|" * len(row))
    print()


if __name__ == "__main__":
    tables = {table.__name__: table for table in (headline, transfer, keywords, evidence, curve)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("tables", nargs="*", default=["headline"], metavar="TABLE")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--work", type=Path, help="a folder for the models; by default a temporary one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (work := arguments.work or Path(temporary)).mkdir(exist_ok=True)
        for name in arguments.tables:
            print_table(tables[name](Bench(arguments.corpora, work, arguments.split)))
