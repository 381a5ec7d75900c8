"""Time `cmdn --preset large` against plain PyTorch: training, and prediction from file to file.

    python benchmarks/speed_cmdn.py CORPORA

CORPORA holds world2013/train.parquet, dev.parquet and test.parquet. Both sides run as whole commands at two sizes
(1 and 4 epochs; 1 and 6 altered copies of the posts), and the difference leaves start-up out.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from locant.geo.distance import Points, km

EPOCHS, COPIES = (1, 4), (1, 6)
LOCANT = [sys.executable, "-c", "from locant.cli.app import main; main()", "--quiet"]
PLAIN = [sys.executable, Path(__file__).with_name("plain_cmdn.py")]

Clock = Callable[[], float]


def measure(corpora: Path, share: float = 1.0, clock: Clock = time.perf_counter) -> pl.DataFrame:
    """A row for each figure, with `locant`, `plain` and their `ratio`. `share` cuts the corpus for a quick trial."""
    with tempfile.TemporaryDirectory() as name:
        folder, parts = Path(name), {}
        for split in ("train", "dev", "test"):
            parts[split] = pl.read_parquet(corpora / "world2013" / f"{split}.parquet").sample(fraction=share, seed=0)
            parts[split].write_parquet(folder / f"{split}.parquet")
        for copies in COPIES:
            altered_copies(parts["train"], copies).write_parquet(folder / f"copies{copies}.parquet")
        figures = {side: _side(side, folder, len(parts["train"]), clock) for side in ("locant", "plain")}
    table = pl.DataFrame({"figure": ["training, posts/s", "prediction, posts/s", "median error, km"]} | figures)
    return table.with_columns(ratio=pl.col("locant") / pl.col("plain"))


def altered_copies(posts: pl.DataFrame, copies: int) -> pl.DataFrame:
    """No two copies share an id, an author or a text, so nothing is gained by remembering answers."""
    names = pl.col("post_id", "user_id", "handle")
    return pl.concat(posts.with_columns(names + f"_{copy}", pl.col("text") + f" {copy}") for copy in range(copies))


def children_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def _side(side: str, folder: Path, posts: int, clock: Clock) -> list[float]:
    model, out = folder / side, folder / "out.parquet"

    def seconds(command: list[object]) -> float:
        start = clock()
        subprocess.run(list(map(str, command)), check=True)
        return clock() - start

    def train(epochs: int) -> float:
        source, dev = folder / "train.parquet", folder / "dev.parquet"
        if side == "plain":
            return seconds([*PLAIN, "train", source, dev, epochs, model])
        settings = ["--kind", "cmdn", "--preset", "large", "--set", f"epochs={epochs}", "--set", f"patience={epochs}"]
        return seconds([*LOCANT, "train", source, "--dev", dev, *settings, "--device", "cpu", "-o", model])

    def predict(name: str) -> float:
        source = folder / f"{name}.parquet"
        if side == "plain":
            return seconds([*PLAIN, "predict", source, model, out])
        return seconds([*LOCANT, "predict", source, "--model", model, "-o", out])

    if side == "locant":
        train(1)  # the first run of an installation compiles its loops
    short, long = map(train, EPOCHS)
    predict("test")
    rows = pl.read_parquet(out).join(pl.read_parquet(folder / "test.parquet"), left_on="id", right_on="post_id")
    answers, truth = (Points(rows[f"lat{end}"].to_numpy(), rows[f"lon{end}"].to_numpy()) for end in ("", "_right"))
    few, many = (predict(f"copies{copies}") for copies in COPIES)
    return [
        posts * (EPOCHS[1] - EPOCHS[0]) / (long - short),
        posts * (COPIES[1] - COPIES[0]) / (many - few),
        float(np.median(km(answers, truth))),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--share", type=float, default=1.0, help="of the corpus to use")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU seconds, for a busy machine")
    arguments = parser.parse_args()
    timer = children_cpu_seconds if arguments.cpu_time else time.perf_counter
    for figure, ours, plain, ratio in measure(arguments.corpora, arguments.share, timer).iter_rows():
        print(f"{figure:20} locant {ours:9,.0f}   plain PyTorch {plain:7,.0f}   ratio {ratio:.2f}")
