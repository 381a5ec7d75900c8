"""Train the eight models of Miura et al. 2017 with their defaults, and print the tables of docs/miura.md.

    python benchmarks/miura.py CORPORA MODELS [--corpus NAME]...

CORPORA has a folder for each corpus, with train.parquet, dev.parquet and test.parquet. The models are saved under
MODELS, and one that is already there is not trained again.
"""

import argparse
import time
from pathlib import Path

import locant

CORPORA = ["geotext", "world2020", "midwest2017"]
# The paper tests each network against the baseline that has the same inputs.
BASELINES = {"unified-text": "lr", "unified-net": "madcel-lr", "unified-meta": "lr-stack", "unified": "madcel-lr-stack"}
KINDS = [*BASELINES.values(), *BASELINES]
FIGURES = {"city_accuracy": ".1f", "acc161": ".1f", "median_km": ".0f", "mean_km": ".0f"}


def training_seconds(corpus: Path, kind: str, folder: Path) -> int:
    record = folder.with_name(f"{folder.name}.seconds")
    if not record.exists():
        start = time.process_time()
        locant.train(corpus / "train.parquet", folder, dev=corpus / "dev.parquet", kind=kind)
        record.write_text(f"{time.process_time() - start:.0f}", encoding="utf-8")
    return int(record.read_text(encoding="utf-8"))


def table(corpus: Path, models: Path) -> str:
    seconds = {kind: training_seconds(corpus, kind, models / kind) for kind in KINDS}
    result = locant.evaluate(corpus / "test.parquet", [locant.load(models / kind) for kind in KINDS], cities="han")
    pairs = {(row["model"], row["against"]): row for row in result["significance"]}
    lines = ["| Model | Accuracy | Acc@161 | Median km | Mean km | Calibration gap | 90% radius holds | CPU s |"]
    lines.append("|---" * 8 + "|")
    for kind, figures in result["models"].items():
        tested = pairs.get((BASELINES.get(kind), kind), {})
        cells = [f"{figures[name]:{form}}{_stars(tested.get(f'p_{name}', 1))}" for name, form in FIGURES.items()]
        cells += [f"{figures['calibration_gap']:.1f}", f"{figures['coverage90']:.1f}", str(seconds[kind])]
        lines.append(f"| `{kind}` | {' | '.join(cells)} |")
    oracle = result["oracle"]
    lines.append(f"| Oracle | 100 | | {oracle['median_km']:.0f} | {oracle['mean_km']:.0f} | | | |")
    return "\n".join(lines)


def _stars(p: float) -> str:
    return "‡" if p < 0.01 else "†" if p < 0.05 else ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--corpus", action="append", help="only this one; may be repeated")
    arguments = parser.parse_args()
    for name in arguments.corpus or CORPORA:
        print(f"### {name}\n\n{table(arguments.corpora / name, arguments.models / name)}\n", flush=True)
