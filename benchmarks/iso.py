"""Train Iso's ten models with default settings, and print the tables of docs/iso.md.

    python benchmarks/iso.py CORPORA WORK_FOLDER [--only bcms/cmdn ...]

CORPORA holds a folder for each corpus, with train.parquet, dev.parquet and test.parquet. Models and scored rows stay
in WORK_FOLDER, and a second run does only what is missing. The figures are drawn there too.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import locant
from locant.analysis.metrics import metrics
from locant.analysis.scoring import score
from locant.belief.shapes import Grid
from locant.models.author import rows_with_author
from locant.posts.labels import Examples, examples_of
from locant.posts.read import read_posts
from locant.views.figures import save_figure
from locant.views.reliability import error_by_threshold, error_distributions, errors_above_thresholds

CORPORA = ("bcms", "world2013", "japan")
KINDS = ("cmdn", "cnn-l1", "cnn-l2", "mdn", "mlp-l1", "mlp-l2", "enet", "mean", "median", "cmdn-sphere")
RUNS = (*(f"{corpus}/{kind}" for corpus in CORPORA for kind in KINDS), "world2020/cmdn-sphere")
WITH_AUTHOR = ("world2013/cmdn", "world2013/cmdn-sphere", "world2020/cmdn-sphere")
SHARES = (1, 0.8, 0.6, 0.4, 0.2, 0.1)
REGIONS = 300  # test posts whose 90% region is checked

Results = dict[str, dict]


def run(name: str, corpora: Path, work: Path) -> dict:
    corpus, kind = name.split("/")
    folder, result_file = corpora / corpus, work / f"{name}.json"
    if result_file.exists():
        return json.loads(result_file.read_text(encoding="utf-8"))
    start = time.process_time()
    model = locant.train(folder / "train.parquet", work / name, dev=folder / "dev.parquet", kind=kind, level="post")
    seconds = time.process_time() - start
    test = examples_of(read_posts(folder / "test.parquet"), "post")
    scored = score(locant.predict(folder / "test.parquet", model), test.points, model.places)
    assert scored["id"].equals(test.subjects.table["id"])
    scored.write_parquet(work / f"{name}.parquet")
    result = metrics(scored) | {"cpu_seconds": seconds, "floor_km": model.model.state().facts.get("floor_km")}
    if kind == "cmdn":
        result |= {by: _medians_kept(scored, by) for by in ("p161", "likelihood")} | {"region": _held(model, test)}
    if name in WITH_AUTHOR:
        result["author"] = _with_author(model, test)
    result_file.write_text(json.dumps(result), encoding="utf-8")
    return result


def _medians_kept(scored: pl.DataFrame, by: str) -> list[float]:
    error = scored.sort(by, "id", descending=[True, False])["error_km"].to_numpy()
    return [float(np.median(error[: round(share * len(error))])) for share in SHARES]


def _held(model: locant.Locator, test: Examples) -> float:
    """The percentage of true points that lie in the smallest 90% region."""
    some = test.take(np.random.default_rng(0).permutation(len(test))[:REGIONS])
    belief, held = model.model.believe(some.subjects), 0
    for subject, (lat, lon) in enumerate(zip(some.points.lat, some.points.lon, strict=True)):
        grid = Grid.of(belief, subject)
        cell = np.searchsorted(grid.lat_edges, lat) - 1, np.searchsorted(grid.lon_edges, lon) - 1
        held += int(grid.density[cell] >= grid.threshold(0.9))
    return 100 * held / len(some)


def _with_author(model: locant.Locator, test: Examples) -> dict:
    several = test.take(np.flatnonzero(test.subjects.table["author"].is_duplicated()))
    belief = model.model.believe(several.subjects)
    # Combining also rounds the components. A weight of nearly 0 shows what that does by itself.
    control = replace(model, author=replace(model.author, weight=1e-9))
    rows = {
        "alone": model.rows(several.subjects, belief),
        "control": rows_with_author(control, several.subjects, belief),
        "combined": rows_with_author(model, several.subjects, belief),
    }
    figures = {name: metrics(score(part, several.points, model.places)) for name, part in rows.items()}
    return figures | {"posts": len(several), "weight": model.author.weight}


def print_tables(results: Results) -> None:
    def cell(figures: dict | None) -> str:
        return "" if figures is None else "{acc161:.1f} / {mean_km:,.0f} / {median_km:,.0f}".format(**figures)

    corpora = [*CORPORA, "world2020"]
    accuracy = [[kind, *(cell(results.get(f"{corpus}/{kind}")) for corpus in corpora)] for kind in KINDS]
    _table(["Acc@161 / mean / median", *corpora], accuracy)
    cmdn = {name: result for name, result in results.items() if name.endswith("/cmdn")}
    curves = [[name, by, *(f"{km:,.0f}" for km in cmdn[name][by])] for name in cmdn for by in ("likelihood", "p161")]
    _table(["Median km", "Ranked by", *(f"{share:.0%}" for share in SHARES)], curves)
    columns = ["coverage90", "calibration_gap", "region", "floor_km", "cpu_seconds"]
    rows = [[name, *(f"{part[c]:.1f}" if part.get(c) else "" for c in columns)] for name, part in results.items()]
    _table(["Run", *columns], rows)
    authors = {name: result["author"] for name, result in results.items() if "author" in result}
    ways = ["alone", "control", "combined"]
    rows = [
        [name, part["posts"], part["weight"], *(cell(part[way]) for way in ways), f"{part[ways[2]]['coverage90']:.1f}"]
        for name, part in authors.items()
    ]
    _table(["Run", "Posts", "Weight", *ways, "coverage90"], rows)


def draw(work: Path) -> None:
    for corpus in CORPORA:
        files = {kind: work / corpus / f"{kind}.parquet" for kind in KINDS[:3]}
        scored = {kind: pl.read_parquet(file) for kind, file in files.items() if file.exists()}
        if "cmdn" in scored:
            save_figure(error_by_threshold(scored["cmdn"], "likelihood"), work / f"{corpus}-figure3.png")
            save_figure(errors_above_thresholds(scored["cmdn"], "likelihood"), work / f"{corpus}-figure4.png")
            save_figure(error_distributions(scored), work / f"{corpus}-figure5.png")


def _table(header: list, rows: list[list]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", default=RUNS, metavar="CORPUS/KIND")
    arguments = parser.parse_args()
    print_tables({name: run(name, arguments.corpora, arguments.work) for name in arguments.only})
    draw(arguments.work)
