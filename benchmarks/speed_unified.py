"""Time `unified-text --preset twitter-us` against plain PyTorch: training, and prediction from file to file.

    python benchmarks/speed_unified.py CORPORA

CORPORA holds geotext/train.parquet, dev.parquet and test.parquet. Both sides run as whole commands at two sizes
(1 and 4 epochs; 1 and 6 altered copies of the posts), and the difference leaves start-up out. Pre-training would
cancel too, so it is skipped.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from plain_unified import BATCH
from speed_cmdn import COPIES, EPOCHS, LOCANT, Clock, altered_copies, children_cpu_seconds

from locant.geo.distance import HIT_KM, Points, km

PLAIN = [sys.executable, Path(__file__).with_name("plain_unified.py")]
KIND = ["--kind", "unified-text", "--preset", "twitter-us", "--set", f"batch={BATCH}", "--set", "word_epochs=0"]


def measure(corpora: Path, share: float = 1.0, clock: Clock = time.perf_counter) -> pl.DataFrame:
    """A row for each figure, with `locant`, `plain` and their `ratio`. `share` cuts the corpus for a quick trial."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for split in ("test", "dev", "train"):
            posts = pl.read_parquet(corpora / "geotext" / f"{split}.parquet")
            posts = posts.filter(pl.col("user_id").rank("dense") <= share * posts["user_id"].n_unique())
            posts.write_parquet(folder / f"{split}.parquet")
        for copies in COPIES:
            altered_copies(posts, copies).write_parquet(folder / f"copies{copies}.parquet")
        figures = {}
        for side in ("locant", "plain"):
            epoch, copy, accuracy = _side(side, folder, clock)
            figures[side] = [len(posts) / epoch, len(posts) / copy, accuracy]
    table = pl.DataFrame({"figure": ["training, posts/s", "prediction, posts/s", "Acc@161, %"]} | figures)
    return table.with_columns(ratio=pl.col("locant") / pl.col("plain"))


def _side(side: str, folder: Path, clock: Clock) -> tuple[float, float, float]:
    """The seconds for an epoch and for a copy, and the accuracy on test."""
    source, dev, model, out = folder / "train.parquet", folder / "dev.parquet", folder / side, folder / "out.parquet"

    def seconds(ours: list[object], plain: list[object]) -> float:
        start = clock()
        subprocess.run(list(map(str, [*PLAIN, *plain] if side == "plain" else [*LOCANT, *ours])), check=True)
        return clock() - start

    def train(epochs: int) -> float:
        settings = [*KIND, "--set", f"epochs={epochs}", "--set", f"patience={epochs}", "--device", "cpu"]
        return seconds(["train", source, "--dev", dev, *settings, "-o", model], ["train", source, dev, epochs, model])

    def predict(posts: Path) -> float:
        return seconds(["predict", posts, "--model", model, "-o", out], ["predict", posts, model, out])

    if side == "locant":
        train(1)  # the first run of an installation compiles its loops
    short, long = map(train, EPOCHS)
    predict(folder / "test.parquet")
    truth = pl.read_parquet(folder / "test.parquet").group_by(id="user_id").agg(y=pl.first("lat"), x=pl.first("lon"))
    lat, lon, y, x = pl.read_parquet(out).join(truth, on="id").select("lat", "lon", "y", "x").to_numpy().T
    few, many = (predict(folder / f"copies{copies}.parquet") for copies in COPIES)
    accuracy = 100 * float((km(Points(lat, lon), Points(y, x)) <= HIT_KM).mean())
    return (long - short) / (EPOCHS[1] - EPOCHS[0]), (many - few) / (COPIES[1] - COPIES[0]), accuracy


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--share", type=float, default=1.0, help="of the users to keep")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU seconds, for a busy machine")
    given = parser.parse_args()
    print(measure(given.corpora, given.share, children_cpu_seconds if given.cpu_time else time.perf_counter))
