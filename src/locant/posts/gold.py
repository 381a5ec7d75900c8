"""The user's own tables of positions: gold labels, and lists of cities."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from locant.errors import LocantError
from locant.geo.distance import Points
from locant.posts.formats.columns import SYNONYMS, key
from locant.posts.labels import Home, geotag_labels, points_for
from locant.posts.subjects import Level, Subjects

_HAN_COLUMNS = ["name", "timezone", "lat", "lon", "population"]


@dataclass(frozen=True)
class Labelling:
    """Where true points come from: the `gold` table if there is one, and otherwise the geotags."""

    level: Level
    home: Home
    gold: pl.DataFrame | None

    @classmethod
    def of(cls, level: Level, home: Home, labels: str | Path | None) -> Self:
        if home not in ("medoid", "first"):
            raise LocantError(f"{home!r} is not a way to choose a home. Choose medoid or first.")
        return cls(level, home, None if labels is None else read_labels(Path(labels), level))

    def points(self, posts: pl.DataFrame, subjects: Subjects) -> Points:
        """The true points of the subjects that these posts make up. A user's gold label is under their id or handle."""
        if self.gold is None:
            return points_for(subjects, geotag_labels(posts, self.level, self.home))
        by_id = points_for(subjects, self.gold)
        if self.level == "post" or by_id.known.all():
            return by_id
        named = Subjects(subjects.table.with_columns(id="handle"), subjects.posts)
        handles = self.gold.with_columns(pl.col("id").str.strip_prefix("@").str.to_lowercase())
        by_handle = points_for(named, handles.unique("id", keep="none"))
        return Points(np.where(by_id.known, by_id.lat, by_handle.lat), np.where(by_id.known, by_id.lon, by_handle.lon))


def read_labels(path: Path, level: Level) -> pl.DataFrame:
    """`id`, `lat` and `lon`, from a table with a row for each user or post. A row with no position is left out."""
    table = _read(path)
    names = ["id", *SYNONYMS[f"{level}_id"].split(), *(SYNONYMS["handle"].split() if level == "user" else [])]
    ids = _column(path, table, [f"{level}_id", *names])
    if ids.dtype.is_float():
        raise LocantError(f"{path}: the ids are stored as decimal numbers, which lose digits. Save them as text.")
    labels = _positions(path, table).with_columns(id=ids.cast(pl.String).str.strip_chars()).drop_nulls().unique()
    if len(twice := labels.filter(pl.col("id").is_duplicated())):
        raise LocantError(f"{path}: {twice['id'].min()!r} has several positions. Give each {level} one.")
    return labels.select("id", "lat", "lon")


def read_cities(path: Path) -> Points:
    """The centres in a table with `lat` and `lon`, or in the headless list of Han et al. that W-NUT uses."""
    centres = _positions(path, _read(path)).drop_nulls()
    if len(centres) < 2:
        raise LocantError(f"{path}: a list of cities needs at least 2, each with lat and lon.")
    return Points(centres["lat"].to_numpy(), centres["lon"].to_numpy())


def _read(path: Path) -> pl.DataFrame:
    if not path.is_file():
        raise LocantError(f"{path}: there is no such file.")
    try:
        if path.suffix.lower() == ".parquet":
            return pl.read_parquet(path, glob=False)
        if path.suffix.lower() == ".jsonl":
            return pl.read_ndjson(path.read_bytes(), infer_schema_length=None)
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            top = file.readline()
        mark = max("\t,;", key=top.count)
        cells = next(csv.reader([top], delimiter=mark), [])
        headless = mark == "\t" and len(cells) == len(_HAN_COLUMNS) and cells[-1].strip().isdigit()
        layout = {"has_header": False, "new_columns": _HAN_COLUMNS, "quote_char": None} if headless else {}
        return pl.read_csv(path, separator=mark, infer_schema=False, encoding="utf8-lossy", glob=False, **layout)  # type: ignore[arg-type]
    except (pl.exceptions.PolarsError, csv.Error) as error:
        cause = str(error).splitlines()[0]
        raise LocantError(f"{path}: not a table ({cause}). Give a CSV, TSV, JSON Lines or Parquet file.") from error


def _column(path: Path, table: pl.DataFrame, names: list[str]) -> pl.Series:
    present = {key(name): name for name in table.columns}
    for name in names:
        if key(name) in present:
            return table[present[key(name)]]
    raise LocantError(f"{path}: it has no column {names[0]!r}. Name the columns in its first row.")


def _positions(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    columns = {}
    for name, limit in (("lat", 90), ("lon", 180)):
        cells = _column(path, table, SYNONYMS[name].split()).cast(pl.String, strict=False).str.strip_chars()
        columns[name] = cells.str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
        given = ~cells.fill_null("").str.to_lowercase().is_in(["", "na", "nan"])
        if len(wrong := cells.filter(given & (columns[name].abs() > limit).fill_null(True))):
            raise LocantError(f"{path}: {wrong[0][:40]!r} is not a {name}. Give degrees from -{limit} to {limit}.")
    return pl.DataFrame(columns)
