"""Save a small model of every kind, with its answers, for the test that later versions still open them.

    python scripts/make_saved_models.py tests/saved/NAME.zip

Run it when a format or features version is new, or a kind is added. Never replace an archive that has been released.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import polars as pl

import locant
from locant.geo import places as places_module
from locant.models.evidence import named
from locant.models.kinds import KINDS, model_type

_LEAST_POPULATION = 600_000
_SMALL = {"epochs": 2, "letters": 40, "folds": 2, "components": 4, "line_samples": 1000}
_SMALL |= dict.fromkeys(["dimensions", "filters", "rnn_units", "attention_size", "fc_units", "word_size"], 4)


def shrink_gazetteer(folder: Path) -> None:
    """Make locant read a gazetteer of only the largest cities of a few countries, because each model stores a copy."""
    places = pl.read_parquet(places_module.DATA / "places.parquet").with_row_index("meaning")
    kept = places.filter(
        pl.col("population") >= _LEAST_POPULATION,
        pl.col("city") == pl.col("meaning"),
        pl.col("country").is_in(["US", "GB", "AU", "NG", "BR", "ES", "MX", "DE"]),
    )
    rows, areas = kept["meaning"].to_numpy().astype(int), ["region_area", "country_area", "zone_area"]
    old = [*rows.tolist(), *np.unique(kept.select(areas).to_numpy()).tolist()]
    renumbered = pl.col("meaning").replace_strict(old, range(len(old)), default=None, return_dtype=pl.Int32)
    parts_at = np.minimum.reduceat(places["parts_at"].to_numpy()[: rows[-1] + 1], np.append(0, rows[:-1] + 1))
    kept.drop("meaning").with_columns(
        pl.col(areas).replace_strict(old, range(len(old)), return_dtype=pl.Int32),
        city=pl.int_range(pl.len(), dtype=pl.Int32),
        parts_at=parts_at,
    ).write_parquet(folder / "places.parquet")
    names = pl.read_parquet(places_module.DATA / "names.parquet").with_columns(renumbered).drop_nulls()
    names.filter(pl.col("weight") >= 0.9).write_parquet(folder / "names.parquet")
    pl.read_parquet(places_module.DATA / "cues.parquet").gather_every(50).write_parquet(folder / "cues.parquet")
    places_module.DATA = named.DATA = folder


def main(target: Path) -> None:
    posts, new = locant.synth(80, posts=2), locant.synth(12, seed=1, posts=2)
    with tempfile.TemporaryDirectory() as gazetteer, tempfile.TemporaryDirectory() as name:
        shrink_gazetteer(Path(gazetteer))
        places_module.shipped_places.cache_clear()
        new.write_parquet(Path(name, "posts.parquet"))
        for kind in KINDS:
            fields = model_type(kind).settings_type.__struct_fields__
            settings = {setting: value for setting, value in _SMALL.items() if setting in fields}
            model = locant.train(posts, Path(name, kind), kind=kind, settings=settings)
            locant.predict(new, model, output=Path(name, f"{kind}.parquet"))
        with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(Path(name).rglob("*.*")):
                archive.write(path, path.relative_to(name))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
