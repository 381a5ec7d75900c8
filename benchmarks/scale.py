"""How time and memory grow with the input, on invented data.

    python benchmarks/scale.py [width] [predict] [train] [--work FOLDER]

`width` times each feature through each interface on 1, 1,000 and 1,000,000 posts. `predict` reads 1 GB and 10 GB of
v1.1 JSON. `train` fits `pooled` and `cmdn` on 100,000 and 1,000,000 users. Inputs stay in --work, which needs 12 GB.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import polars as pl
from accuracy import Row, print_table, run_measured
from reading import write_stream

import locant

SIZES = (1, 1000, 1_000_000)


def width(work: Path) -> Iterator[Row]:
    model, out, posts = work / "model", work / "out.parquet", locant.synth(SIZES[-1] // 7, seed=9, geotagged=1)
    trained = locant.train(locant.synth(5000), model)
    for size in SIZES:
        posts.head(size).write_parquet(work / f"{size}.parquet")
    commands = {
        "`convert`": ["convert", "-o", out],
        "`inspect`": ["inspect"],
        "`predict`, built-in": ["predict", "-o", out],
        "`predict`, `pooled`": ["predict", "--model", model, "-o", out],
        "`predict --level post`, `pooled`": ["predict", "--level", "post", "--model", model, "-o", out],
        "`predict --top 3 --explain`, `pooled`": ["predict", "--top", 3, "--explain", "--model", model, "-o", out],
        "`evaluate`, `pooled`": ["evaluate", "--model", model],
        "`count --by region`, `pooled`": ["count", "--by", "region", "--model", model, "-o", out],
    }
    calls = {
        "`locant.predict`, built-in": locant.predict,
        "`locant.predict`, `pooled`": partial(locant.predict, model=trained),
        "`locant.count`, `pooled`": partial(locant.count, model=trained, by="region"),
    }
    yield ["Seconds", *(f"{size:,} posts" for size in SIZES)]
    for name, (verb, *options) in commands.items():
        yield [name, *(f"{run_measured([verb, work / f'{size}.parquet', *options])[0]:.1f}" for size in SIZES)]
    for name, call in calls.items():
        call(posts.head(2))
        times = [time.perf_counter()] + [(call(posts.head(size)), time.perf_counter())[1] for size in SIZES]
        yield [name, *(f"{lapse:.3g}" for lapse in pl.Series(times).diff()[1:])]


def predict(work: Path) -> Iterator[Row]:
    """The other nine gigabytes are the first with other post ids, so every user's posts are spread over all files."""
    files = [work / f"stream{number}.jsonl" for number in range(10)]
    if not files[-1].exists():
        write_stream(files[0], 1000)
        for number, file in enumerate(files[1:], 2):
            file.write_bytes(files[0].read_bytes().replace(b"1101000", b"11%02d000" % number))
    yield ["`predict`, built-in", "Seconds", "Peak GB"]
    for inputs in (files[:1], files):
        seconds, gigabytes, _ = run_measured(["predict", *inputs, "-o", work / "out.parquet"])
        yield [f"{len(inputs)} GB of JSON", f"{seconds:.1f}", f"{gigabytes:.2f}"]


def train(work: Path) -> Iterator[Row]:
    yield ["`train`, users with 10 posts each", "Seconds", "Peak GB", "Without mapped files"]
    for users, options in product((100_000, 1_000_000), ([], ["--kind", "cmdn", "--set", "epochs=1"])):
        if not (posts := work / f"users{users}.parquet").exists():
            locant.synth(users, posts, posts=10, geotagged=1)
        seconds, *gigabytes = run_measured(["train", posts, *options, "--level", "user", "-o", work / "large"])
        name = "one epoch of `cmdn`" if options else "`pooled`"
        yield [f"{users:,}, {name}", f"{seconds:.0f}", *(f"{size:.1f}" for size in gigabytes)]


if __name__ == "__main__":
    tables = {table.__name__: table for table in (width, predict, train)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", default=list(tables), metavar="TABLE")
    parser.add_argument("--work", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (work := arguments.work or Path(temporary)).mkdir(exist_ok=True)
        for name in arguments.tables:
            print_table(tables[name](work))
