"""Learn a model from geotagged posts."""

import shutil
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from locant.analysis.metrics import metrics
from locant.belief.calibration import Calibration
from locant.errors import LocantError
from locant.geo.distance import Points, km
from locant.geo.places import Places, shipped_places
from locant.models import storage
from locant.models.card import Card
from locant.models.contract import Model, Run, Settings
from locant.models.kinds import KINDS, model_type, settings_for
from locant.models.locator import Locator
from locant.posts.labels import Examples, Home, examples_of
from locant.posts.options import DEFAULTS, Reading
from locant.posts.partition import spooled
from locant.posts.read import Source
from locant.posts.subjects import Level
from locant.progress import log

LEAST_AUTHORS = 20
_DEV_SHARE, _LEAST_DEV, _MOST_DEV = 0.12, 5, 10_000  # authors


def train(
    source: Source,
    output: str | Path | None = None,
    *,
    dev: Source | None = None,
    kind: str = "pooled",
    level: Level | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    home: Home = "medoid",
    device: str = "auto",
    resume: bool = False,
    reading: Reading = DEFAULTS,
) -> Locator:
    """Train a model, calibrate it on held-out authors, and save it to the folder `output` if one is given.

    Without `dev`, some of the labelled authors in `source` are held out.
    """
    chosen = settings_for(kind, preset, settings)
    folder = None if output is None else Path(output).resolve()
    if folder:
        storage.check_target(folder)
    checkpoint = folder and folder.with_name(f"{folder.name}.checkpoint")
    run = Run(kind, level or KINDS[kind].level, shipped_places(), seed, device, checkpoint, resume)
    locator = fit(*training_data(source, dev, run, home, reading), chosen, run)
    if folder and checkpoint:
        locator.save(folder)
        shutil.rmtree(checkpoint, ignore_errors=True)
    return locator


def training_data(source: Source, dev: Source | None, run: Run, home: Home, reading: Reading) -> tuple[Examples, Examples]:
    """The training and held-out examples. No author is in both."""
    keep_unlabelled = model_type(run.kind).learns_from_unlabelled
    examples = _read(source, run.level, home, reading, keep_unlabelled)
    authors = examples.subjects.table["author"]
    if dev is None:
        labelled = authors.filter(examples.points.known).unique()
        _check_enough(len(labelled), LEAST_AUTHORS, "The input")
        ranked = sorted(labelled, key=lambda author: (zlib.crc32(f"{author} {run.seed}".encode()), author))
        held = authors.is_in(ranked[: int(np.clip(_DEV_SHARE * len(ranked), _LEAST_DEV, _MOST_DEV))]).to_numpy()
        held_out = examples.take(np.flatnonzero(held)).labelled()
    else:
        held_out = _read(dev, run.level, home, reading, keep_unlabelled=False)
        dev_authors = held_out.subjects.table["author"]
        _check_enough(dev_authors.n_unique(), _LEAST_DEV, "The dev input")
        # Ids made from row numbers are alike in any two files, and name no one.
        held = (authors.is_in(dev_authors.implode()) & ~authors.str.contains(r"^row-\d+$")).to_numpy()
        if held.any():
            log.warning("%s training subjects are by authors in the dev input, and are left out.", f"{held.sum():,}")
        _check_enough(authors.filter(examples.points.known & ~held).n_unique(), LEAST_AUTHORS, "The input")
    log.info("Holding out %s %ss to stop and calibrate on.", f"{len(held_out):,}", run.level)
    return examples.take(np.flatnonzero(~held)), held_out


def fit(examples: Examples, held_out: Examples, settings: Settings, run: Run) -> Locator:
    model = model_type(run.kind).fit(examples, held_out, settings, run)
    calibration, figures = _calibrate(model, held_out, run.places)
    log.info("Held out: Acc@161 %.1f%%, median error %.0f km.", figures["acc161"], figures["median_km"])
    card = Card.of(examples, run.places, run.seed, figures)
    return Locator(run.kind, run.level, settings, model, run.places, calibration, card)


def _read(source: Source, level: Level, home: Home, reading: Reading, keep_unlabelled: bool) -> Examples:
    parts, found, labelled = [], 0, 0
    with spooled(source, reading) as archive:
        for posts in archive.batches():
            part = examples_of(posts, level, home)
            found, labelled = found + len(part), labelled + int(part.points.known.sum())
            parts.append(part if keep_unlabelled else part.labelled())
    log.info("Found %s labelled and %s unlabelled %ss.", f"{labelled:,}", f"{found - labelled:,}", level)
    examples = Examples.join(parts)
    # In order of id, so that the order of the input's rows does not change the model.
    return examples.take(examples.subjects.table["id"].arg_sort().to_numpy())


def _check_enough(authors: int, least: int, what: str) -> None:
    if authors < least:
        raise LocantError(
            f"{what} has {authors} authors with a geotag, and training needs at least {least}. "
            "Add geotagged posts, or run `locant predict` with the built-in model."
        )


def _calibrate(model: Model, held_out: Examples, places: Places) -> tuple[Calibration, dict[str, float]]:
    parts = [(belief.mass_within_rings(), belief.point, truth) for belief, truth in model.held_out(held_out)]
    mass = np.concatenate([part[0] for part in parts])
    answers, truth = Points.join([part[1] for part in parts]), Points.join([part[2] for part in parts])
    error = km(answers, truth)
    calibration = Calibration.fit(mass, error)
    p161, radius = calibration.apply(mass)
    right_city = places.city_at(answers) == places.city_at(truth)
    scored = pl.DataFrame({"error_km": error, "right_city": right_city, "p161": p161, "radius90_km": radius})
    figures = metrics(scored.with_row_index("id"))
    return calibration, {name: round(figures[name], 2) for name in ("city_accuracy", "acc161", "mean_km", "median_km")}
