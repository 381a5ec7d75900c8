"""Score models against an input's own geotags, or against gold labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from locant.analysis.breakdown import main_language
from locant.analysis.metrics import metrics
from locant.analysis.scoring import score
from locant.errors import LocantError
from locant.geo.cities import han_cities, nearest
from locant.geo.distance import Points, ellipsoid_km, km
from locant.geo.places import shipped_places
from locant.jobs.batches import answer, level_for, map_batches, surveyed
from locant.jobs.load import ModelSource, load
from locant.models.locator import Locator
from locant.posts.gold import Labelling, read_cities
from locant.posts.labels import Home
from locant.posts.options import DEFAULTS, Reading
from locant.posts.partition import Archive, spooled
from locant.posts.read import Source
from locant.posts.subjects import Level
from locant.posts.write import check_not_input

BUILT_IN = "built-in"  # names the built-in model among others
HAN = "han"  # names the cities that locant derives by the scheme of Han et al.


def evaluate(
    source: Source,
    model: ModelSource | Sequence[ModelSource] = None,
    *,
    level: Level | None = None,
    home: Home = "medoid",
    labels: str | Path | None = None,
    cities: str | Path | None = None,
    oracle: bool = False,
    ellipsoid: bool = False,
    report: str | Path | None = None,
    workers: int | None = None,
    reading: Reading = DEFAULTS,
) -> dict[str, Any]:
    """Accuracy and calibration on the subjects that have a label. Shares are in percent.

    Args:
        source: Posts, some of them with geotags. No model sees the geotags.
        model: One model, or a list to compare. None or "built-in" is the built-in one.
        level: Whether to score users or posts. By default, what the models were trained on.
        home: Which of a user's geotags is their label: the most central in their main city, or the first.
        labels: A table of `id`, `lat` and `lon` to use instead of the geotags.
        cities: A table of `lat` and `lon`, or "han". A city is then right if it is the nearest of these to the truth.
        oracle: Add the errors of always naming the right one of `cities`, which here default to "han".
        ellipsoid: Measure on WGS 84 instead of a sphere.
        report: An HTML file to write, with charts and the most confident errors.
        workers: How many threads locate subjects.
        reading: How to read the input.

    Returns:
        One model's figures. For several: each one's figures under `models`, the `oracle`'s, and under `significance`
        the p-values of each pair.
    """
    if report is not None:
        from locant.views.page import check_report

        check_report(Path(report))
        check_not_input(Path(report), source)
    locators = _named(model)
    if len(levels := {level_for(locator, level) for locator in locators.values()}) > 1:
        raise LocantError("Some of these models locate users and some posts. Choose one with --level.")
    labelling = Labelling.of(levels.pop(), home, labels)
    centres = None if cities is None else _centres(cities)
    scorer = _Scorer(labelling, centres, ellipsoid_km if ellipsoid else km, report is not None, workers)
    with spooled(source, reading) as archive:
        scored = {name: scorer.rows(archive, locator) for name, locator in locators.items()}

    figures = {name: {f"{labelling.level}s": len(rows)} | metrics(rows) for name, rows in scored.items()}
    first, comparison = next(iter(scored)), None
    if len(scored) > 1:
        from locant.analysis.significance import compare

        comparison = compare(scored)
    if report is not None:
        _write_report(scored, labelling.level, comparison, Path(report))
    if comparison is not None:
        return {"models": figures, "oracle": scorer.oracle(scored[first]), "significance": comparison.to_dicts()}
    best = scorer.oracle(scored[first]) if oracle else {}
    return figures[first] | {f"oracle_{name}": value for name, value in best.items()}


@dataclass(frozen=True)
class _Scorer:
    labelling: Labelling
    centres: Points | None
    distance: Callable[[Points, Points], np.ndarray]
    for_report: bool
    workers: int | None

    def rows(self, archive: Archive, locator: Locator) -> pl.DataFrame:
        locator = surveyed(archive, locator, self.labelling.level)

        def job(posts: pl.DataFrame) -> pl.DataFrame:
            batch = answer(posts, locator, self.labelling.level)
            rows = batch.rows
            if self.for_report:
                rows = rows.with_columns(lang=main_language(batch.subjects), location=batch.subjects.table["location"])
                if attention := getattr(locator.model, "attention", None):
                    rows = rows.with_columns(*attention(batch.subjects))
            return score(rows, self.labelling.points(posts, batch.subjects), locator.places, self.distance)

        scored = pl.concat(map_batches(archive, job, self.workers))
        if scored.is_empty():
            cause = "has a geotag" if self.labelling.gold is None else "has its id among the labels"
            raise LocantError(f"No {self.labelling.level} in the input {cause}, so there is nothing to score against.")
        if self.centres is None:
            return scored
        named, true = (nearest(self.centres, _points(scored, prefix)) for prefix in ("", "true_"))
        return scored.with_columns(right_city=named == true)

    def oracle(self, scored: pl.DataFrame) -> dict[str, float]:
        """Table 4 of Miura et al.: how far the truth is from the centre of its own city."""
        centres, truth = self.centres or _centres(HAN), _points(scored, "true_")
        error = self.distance(centres[nearest(centres, truth)], truth)
        return {"median_km": float(np.median(error)), "mean_km": float(error.mean()), "sd_km": float(error.std())}


def _named(model: ModelSource | Sequence[ModelSource]) -> dict[str, Locator]:
    sources = [model] if model is None or isinstance(model, Locator | str | Path) else list(model) or [None]
    locators: dict[str, Locator] = {}
    for number, source in enumerate(sources, 1):
        name = source.kind if isinstance(source, Locator) else str(source or BUILT_IN)
        is_built_in = str(source) == BUILT_IN and not Path(BUILT_IN).exists()
        locators[f"{name} ({number})" if name in locators else name] = load(None if is_built_in else source)
    return locators


def _centres(cities: str | Path) -> Points:
    if str(cities) == HAN:
        return shipped_places().points[han_cities(shipped_places())]
    return read_cities(Path(cities))


def _points(rows: pl.DataFrame, prefix: str) -> Points:
    return Points(rows[f"{prefix}lat"].to_numpy(), rows[f"{prefix}lon"].to_numpy())


def _write_report(scored: dict[str, pl.DataFrame], level: Level, comparison: pl.DataFrame | None, path: Path) -> None:
    from locant.views.attention import attention_figures
    from locant.views.confident_errors import add_confident_errors
    from locant.views.evaluation_report import evaluation_report
    from locant.views.reliability import reliability_figures

    figures = reliability_figures(scored) | attention_figures(scored)
    page = evaluation_report(scored, level, comparison=comparison, figures=figures)
    add_confident_errors(page, scored, shipped_places())
    page.save(path)
