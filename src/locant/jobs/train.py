"""Learn a model from geotagged posts."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from locant.analysis.metrics import metrics
from locant.belief.calibration import Calibration
from locant.errors import LocantError
from locant.geo.distance import Points, km
from locant.geo.places import Places, shipped_places
from locant.jobs.prior import with_prior
from locant.models import storage
from locant.models.author import fit_author
from locant.models.card import Card
from locant.models.contract import Model, Run, Settings
from locant.models.kinds import KINDS, model_type, settings_for
from locant.models.locator import Locator
from locant.posts.gold import Labelling, read_cities
from locant.posts.labels import Examples, Home
from locant.posts.options import DEFAULTS, Reading
from locant.posts.partition import spooled
from locant.posts.read import Source
from locant.posts.shelf import Shelf
from locant.posts.shelved import Shelved
from locant.posts.subjects import Level, subjects_of
from locant.progress import log
from locant.text.keys import keys

LEAST_AUTHORS = 20
_LEAST_GUESSED = 200  # authors
_MOST_UNLABELLED = 3_000_000  # posts, roughly; beyond that, unlabelled authors are sampled
_DEV_SHARE, _LEAST_DEV, _MOST_DEV = 0.12, 5, 10_000  # authors
_MOST_DEV_SUBJECTS = 100_000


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
    labels: str | Path | None = None,
    cities: str | Path | None = None,
    device: str = "auto",
    resume: bool = False,
    reading: Reading = DEFAULTS,
) -> Locator:
    """Train a model, calibrate it on held-out authors, and save it to the folder `output` if one is given.

    Args:
        source: Posts, some of them with geotags.
        output: The model's folder. Checkpoints go beside it until it is saved.
        dev: Posts to stop and calibrate on. Without it, some of the labelled authors in `source` are held out.
        kind: Which model.
        level: Whether it locates users or posts. By default, what the kind was made for.
        preset: A named set of settings.
        settings: Changes to the defaults or the preset.
        seed: The same seed gives the same model.
        home: Which of a user's geotags is their label: the most central in their main city, or the first.
        labels: A table of `id`, `lat` and `lon` to use instead of the geotags, for `source` and `dev` alike.
        cities: A table of `lat` and `lon`: the cities that the unified kinds choose among.
        device: Where a network trains: auto, cpu or cuda.
        resume: Go on from the checkpoint of an interrupted run.
        reading: How to read the input.
    """
    chosen = settings_for(kind, preset, settings)
    run = plan_run(kind, level, seed, device, output, resume, cities, dev is None)
    examples, held_out = training_data(source, dev, run, Labelling.of(run.level, home, labels), reading)
    locator = finish(fit(examples, held_out, chosen, run), examples, held_out)
    if output is not None:
        locator.save(output)
    if run.checkpoint and run.interrupted.is_set():
        log.warning("To go on training, repeat the command with --resume.")
    elif run.checkpoint:
        clear_checkpoint(run.checkpoint)
    return locator


def clear_checkpoint(folder: Path) -> None:
    for path in folder.glob("*.checkpoint.*"):
        path.unlink()
    with suppress(OSError):  # there is no folder, or it holds something else
        folder.rmdir()


def plan_run(
    kind: str,
    level: Level | None,
    seed: int,
    device: str,
    output: str | Path | None,
    resume: bool,
    cities: str | Path | None,
    dev_is_spare: bool,
) -> Run:
    """Refuse whatever can be refused before the input is read."""
    if level not in (None, "user", "post"):
        raise LocantError(f"{level!r} is not a level. Choose user or post.")
    if not 0 <= seed < 2**32:
        raise LocantError(f"{seed} is not a seed. Give a whole number from 0 to {2**32 - 1}.")
    if device not in ("auto", "cpu"):
        from locant.nets.devices import choose_device

        choose_device(device)
    city_list = None if cities is None else Path(cities)
    if city_list:
        if not kind.startswith("unified"):
            raise LocantError(f"The kind {kind} does not choose among cities. Leave out --cities, or train `unified`.")
        read_cities(city_list)
    checkpoint = None
    if output is not None:
        folder = Path(output).resolve()
        storage.check_target(folder)
        checkpoint = folder.with_name(f"{folder.name}.checkpoint")
    level = level or KINDS[kind].level
    return Run(kind, level, shipped_places(), seed, device, checkpoint, resume, dev_is_spare, city_list)


def training_data(
    source: Source, dev: Source | None, run: Run, labelling: Labelling, reading: Reading
) -> tuple[Examples, Examples]:
    """The training and held-out examples. No author is in both."""
    model = model_type(run.kind)
    examples = _read(source, labelling, reading, model.learns_from_unlabelled)
    if examples.labelled().subjects.authors.n_unique() < LEAST_AUTHORS:
        guessed = model.guess_labels(examples)
        if guessed and (found := guessed.subjects.authors.n_unique()) >= _LEAST_GUESSED:
            log.warning(
                "There are too few geotags, so the labels are guessed from %s authors' location fields. "
                "The held-out figures and the confidence are measured against such guesses, unless dev has geotags.",
                f"{found:,}",
            )
            examples = guessed
    authors = examples.subjects.authors
    if dev is None:
        labelled = authors.filter(examples.points.known).unique()
        _check_enough(len(labelled), LEAST_AUTHORS, "The input")
        ranked = labelled.gather(np.argsort(keys(labelled + f" {run.seed}")))
        count = int(np.clip(_DEV_SHARE * len(ranked), _LEAST_DEV, _MOST_DEV))
        held = authors.is_in(ranked[:count].implode()).to_numpy()
        rows = np.flatnonzero(held & examples.points.known)
        held_out = examples.take(rows[:: len(rows) // _MOST_DEV_SUBJECTS + 1])
    else:
        held_out = _read(dev, labelling, reading, keep_unlabelled=False)
        dev_authors = held_out.subjects.authors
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
    calibration, figures = calibrate(model, held_out, run.places)
    log.info("Held out: Acc@161 %.1f%%, median error %.0f km.", figures["acc161"], figures["median_km"])
    card = Card.of(examples, run.places, run.seed, figures)
    return Locator(run.kind, run.level, settings, model, run.places, calibration, card)


def finish(locator: Locator, examples: Examples, held_out: Examples) -> Locator:
    """Add what `count` and `predict --with-author` need to know about a model."""
    return fit_author(with_prior(locator, examples, held_out), held_out)


def _read(source: Source, labelling: Labelling, reading: Reading, keep_unlabelled: bool) -> Examples:
    """In an order that does not depend on the input's, with each author's subjects side by side."""
    parts, found, labelled, shelf = [], 0, 0, Shelf()
    with spooled(source, reading) as archive:
        for posts in archive.batches():
            subjects = subjects_of(posts, labelling.level)
            part = Examples(subjects, labelling.points(posts, subjects))
            found, labelled = found + len(part), labelled + int(part.points.known.sum())
            sampled = keys(subjects.authors) / 2.0**64 < keep_unlabelled * _MOST_UNLABELLED / archive.posts
            part = part.take(np.flatnonzero(part.points.known | sampled))
            if not archive.ordered:
                part = _by_author(part)
                part = Examples(Shelved.put(part.subjects, shelf), part.points)
            parts.append(part)
    log.info("Found %s labelled and %s unlabelled %ss.", f"{labelled:,}", f"{found - labelled:,}", labelling.level)
    examples = Examples.join(parts)
    if keep_unlabelled and len(examples) < found:
        log.info("Keeping a sample of %s of the unlabelled.", f"{len(examples) - labelled:,}")
    return _by_author(examples) if archive.ordered else examples


def _by_author(examples: Examples) -> Examples:
    return examples.take(examples.subjects.table.select(pl.arg_sort_by("author", "id")).to_series().to_numpy())


def _check_enough(authors: int, least: int, what: str) -> None:
    if authors < least:
        raise LocantError(
            f"{what} has {authors} authors with a geotag, and training needs at least {least}. "
            "Add geotagged posts, or run `locant predict` with the built-in model."
        )


def calibrate(model: Model, held_out: Examples, places: Places) -> tuple[Calibration, dict[str, float]]:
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
