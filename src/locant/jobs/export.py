"""Write a copy of a model that is safer to share."""

from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl

from locant.errors import LocantError
from locant.jobs.load import ModelSource, load
from locant.jobs.train import calibrate
from locant.models import storage
from locant.models.author import fit_author
from locant.models.locator import Locator
from locant.posts.labels import Home, examples_of
from locant.posts.options import DEFAULTS, Reading
from locant.posts.read import Source, read_posts
from locant.progress import log

_LEAST_TO_CALIBRATE = 100  # subjects; fewer would give a worse calibration than the one the model has


def export(
    model: ModelSource,
    output: str | Path,
    *,
    shareable: bool = True,
    dev: Source | None = None,
    home: Home = "medoid",
    reading: Reading = DEFAULTS,
) -> pl.DataFrame:
    """Save a copy without handles or any evidence that fewer than 5 authors showed, and say what that costs.

    Args:
        model: A trained model or its folder.
        output: The folder to write.
        shareable: The kind of copy. There is no other.
        dev: Geotagged posts by authors that the model has not learnt from, to score both models and recalibrate.
        home: Which of a user's geotags is their label.
        reading: How to read `dev`.

    Returns:
        A row for each `measure`, with its value for the `private` and for the `shareable` model.
    """
    if not shareable:
        raise LocantError("Add --shareable, the one kind of export. For a plain copy, copy the model's folder.")
    folder = Path(output)
    private = load(model)
    if model is None:
        raise LocantError("The built-in model holds no one's data, and comes with locant. Export a trained one.")
    if isinstance(model, str | Path) and folder.exists() and folder.samefile(model):
        raise LocantError(f"{folder}: this is the model itself, and the copy would destroy it. Choose another folder.")
    storage.check_target(folder)

    card = msgspec.structs.replace(private.card, shareable=True, dev={})
    shared = replace(private, model=private.model.shareable(), card=card)
    before, after = ({"pieces": float(len(each.model.state().tables["pieces"]))} for each in (private, shared))
    log.info(
        "Dropped %s of %s pieces of evidence.", f"{before['pieces'] - after['pieces']:,.0f}", f"{before['pieces']:,.0f}"
    )
    if dev is None:
        log.warning(
            "The copy keeps the private model's calibration. Give --dev to recalibrate it and measure the cost."
        )
    else:
        figures, shared = _measure(private, shared, dev, home, reading)
        before, after = before | figures, after | shared.card.dev
    shared.save(folder)
    return pl.DataFrame({"measure": list(before), "private": before.values(), "shareable": after.values()})


def _measure(
    private: Locator, shared: Locator, dev: Source, home: Home, reading: Reading
) -> tuple[dict[str, float], Locator]:
    """The private model's figures, and the shareable one recalibrated, with its own figures on its card."""
    held_out = examples_of(read_posts(dev, reading), private.level, home).labelled()
    if not len(held_out):
        raise LocantError("No post in the dev input has a geotag. Give geotagged posts, or leave out --dev.")
    calibration, figures = calibrate(shared.model, held_out, shared.places)
    shared = replace(shared, card=msgspec.structs.replace(shared.card, dev=figures))
    if len(held_out) >= _LEAST_TO_CALIBRATE:
        shared = fit_author(replace(shared, calibration=calibration), held_out)
    else:
        log.warning("The copy keeps the private model's calibration: a new one needs %s subjects.", _LEAST_TO_CALIBRATE)
    return calibrate(private.model, held_out, private.places)[1], shared
