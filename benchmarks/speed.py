"""Time locant and its alternatives side by side, on the same input and cores, and print the ratios.

    pip install -e ".[benchmarks]"
    python benchmarks/speed.py CORPORA [cmdn] [unified] [pooled] [carmen] [start]

Without a name, it runs them all. Every time is that of a whole command; close other programs first.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import ModuleType

import polars as pl
import speed_cmdn
import speed_unified
from accuracy import Row, print_table
from reading import write_stream
from speed_cmdn import COPIES, LOCANT, altered_copies

from locant.geo.distance import HIT_KM, Points, km

PEERS = [sys.executable, Path(__file__).with_name("peers.py")]


def seconds(*command: object, repeats: int = 1) -> float:
    """The best of some runs, less any seconds that the command prints as not its own."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        printed = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout
        times.append(time.perf_counter() - start - (float(printed) if printed[:1].isdigit() else 0))
    return min(times)


def networks(module: ModuleType, name: str, corpora: Path, _: Path) -> Iterator[Row]:
    for figure, ours, plain, ratio in module.measure(corpora).iter_rows():
        yield [
            f"{name}: {figure}",
            "plain PyTorch",
            f"{ours:,.1f}",
            f"{plain:,.1f}",
            f"{ratio:.1f}×" * ("/s" in figure),
        ]


def pooled(corpora: Path, work: Path) -> Iterator[Row]:
    train, dev, test = (corpora / "world2020" / f"{split}.parquet" for split in ("train", "dev", "test"))
    posts, out = pl.read_parquet(train), work / "out.parquet"
    truth = pl.read_parquet(test).unique("user_id", keep="first").select(id="user_id", y="lat", x="lon")
    for copies in COPIES:
        altered_copies(posts, copies).write_parquet(work / f"copies{copies}.parquet")

    def accuracy() -> str:
        lat, lon, y, x = pl.read_parquet(out).join(truth, on="id").select("lat", "lon", "y", "x").to_numpy().T
        return f"{100 * (km(Points(lat, lon), Points(y, x)) <= HIT_KM).mean():.1f}"

    def rate(command: list[object]) -> float:
        """Posts a second without start-up. `command` has None where the input goes."""
        inputs = [work / f"copies{copies}.parquet" for copies in COPIES]
        few, many = (seconds(*(word or source for word in command), repeats=2) for source in inputs)
        return len(posts) * (COPIES[1] - COPIES[0]) / (many - few)

    peer_training = len(posts) / seconds(*PEERS, "sklearn", train, test, out)
    peer_accuracy = accuracy()
    seconds(*PEERS, "fasttext-train", train, work / "fasttext")
    peer_rate = rate([*PEERS, "fasttext-predict", None, work / "fasttext", out])
    seconds(*PEERS, "fasttext-predict", test, work / "fasttext", out)
    peer_accuracy += f"; {accuracy()}"
    for name, preset in (("`pooled --preset fast`", ["--preset", "fast"]), ("`pooled`", [])):
        command = [*LOCANT, "train", train, "--dev", dev, *preset, "-o", work / "model"]
        training = len(posts) / seconds(*command, repeats=1 + len(preset))
        ours = rate([*LOCANT, "predict", None, "--model", work / "model", "-o", out])
        seconds(*LOCANT, "predict", test, "--model", work / "model", "-o", out)
        yield _compared(f"{name}: training, posts/s", "scikit-learn", training, peer_training)
        yield _compared(f"{name}: prediction, posts/s", "fastText", ours, peer_rate)
        yield [f"{name}: Acc@161, %", "the two above", accuracy(), peer_accuracy, ""]


def carmen(_: Path, work: Path) -> Iterator[Row]:
    posts = write_stream(stream := work / "stream.jsonl", 1000)
    ours = seconds(*LOCANT, "predict", stream, "--level", "post", "-o", work / "out.parquet", repeats=2)
    theirs = seconds(sys.executable, "-m", "carmen.cli", stream, work / "out.jsonl")
    yield _compared("Built-in, 1 GB of v1.1 JSON, posts/s", "Carmen 2.0", posts / ours, posts / theirs)


def start(_: Path, work: Path) -> Iterator[Row]:
    (work / "one.csv").write_text("text,location\nGood morning,Lisbon\n", encoding="utf-8")
    bare = seconds(sys.executable, "-c", "", repeats=10)
    for name, words in (("`--help`", ["--help"]), ("One post, built-in", ["predict", work / "one.csv"])):
        ours = seconds(*LOCANT, *words, repeats=5)
        yield [f"{name}, s", "starting Python", f"{ours:.2f}", f"{bare:.3f}", f"{ours / bare:.0f} starts"]


def _compared(path: str, peer: str, ours: float, theirs: float) -> Row:
    return [path, peer, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}×"]


PATHS = {
    "cmdn": partial(networks, speed_cmdn, "`cmdn --preset large`"),
    "unified": partial(networks, speed_unified, "`unified-text --preset twitter-us`"),
    "pooled": pooled,
    "carmen": carmen,
    "start": start,
}


def table(corpora: Path, names: list[str]) -> Iterator[Row]:
    yield ["Path", "Against", "locant", "Theirs", "Ratio"]
    for name in names:
        with tempfile.TemporaryDirectory() as work:
            yield from PATHS[name](corpora, Path(work))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("paths", nargs="*", default=list(PATHS), metavar="PATH")
    arguments = parser.parse_args()
    print_table(table(arguments.corpora, arguments.paths))
