"""Count users or posts by place."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from locant.analysis.counts import Counts, tabulate
from locant.analysis.shift import Factors, Strata, fitted_shares
from locant.analysis.slices import Slices, reading_for
from locant.analysis.sums import Summing, Sums
from locant.errors import LocantError
from locant.geo.areas import Areas, By, gazetteer_areas
from locant.jobs.batches import answer, level_for, map_batches, resume_batches, surveyed
from locant.jobs.frames import like_source
from locant.jobs.hiring import hired
from locant.jobs.load import ModelSource, load
from locant.jobs.prior import prior_of
from locant.models.familiarity import Profile
from locant.models.locator import Locator
from locant.posts.options import DEFAULTS, Reading
from locant.posts.partition import Archive, spooled
from locant.posts.read import Source
from locant.posts.subjects import Level, subject_id, subjects_of
from locant.posts.write import check_not_input, check_output, write_table
from locant.progress import log
from locant.views.page import check_report

_SAMPLE = 12_000  # subjects whose beliefs are held in memory to fit the prior
_LEAST_FOR_OWN_PRIOR = 30  # sampled subjects of a slice


def count(
    source: Source,
    model: ModelSource = None,
    *,
    by: By | None = None,
    areas: str | Path | None = None,
    area_name: str | None = None,
    per: str | None = None,
    min_count: float = 5,
    keep_prior: bool = False,
    output: str | Path | None = None,
    report: str | Path | None = None,
    level: Level | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    reading: Reading = DEFAULTS,
) -> Any:
    """How many users or posts are in each place: `count`, and a 90% interval from `low` to `high`.

    Args:
        source: Files, a frame, or a list of texts.
        model: A model or its folder. Without one, the built-in model.
        by: `country` (the default), `region` or `city`.
        areas: A GeoJSON file of polygons to count in instead.
        area_name: The property that names each polygon. Polygons with one name are counted as one.
        per: `day`, `week`, `month` (in UTC), or a column of the input, to count each of its values apart.
        min_count: Places with fewer people are merged into "other".
        keep_prior: Do not correct for a population that lives elsewhere than the model's training users.
        output: A file to write the table to as well.
        report: An HTML file to write, with a map.
        level: Whether to count users or posts. By default, what the model was trained on.
        workers: How many cores to use. By default all, up to 4.
        scheduler: The address of a Dask scheduler, to do the work on its cluster.
        reading: How to read the input.

    Returns:
        The table, as a pandas frame if `source` is one and otherwise as a polars frame.
    """
    if not min_count >= 0:
        raise LocantError(f"{min_count} is not a least count. Give 0 or more.")
    if output is not None:
        check_output(Path(output), source)
        check_not_input(output, [Path(areas)] if areas else [])
    if report is not None:
        check_report(Path(report))
        check_not_input(report, source)
    locator = load(model)
    level = level_for(locator, level)
    chosen = _areas(locator, by, areas, area_name)

    with hired(workers, scheduler, output or report) as crew:
        with spooled(source, reading_for(per, reading), crew=crew) as archive:
            slices = Slices.of(archive.batches(), level, per)
            locator = surveyed(archive, locator, level)
            strata = Strata(locator.places)
            ratios = [np.ones(len(strata))] * len(slices)
            if not keep_prior:
                ratios = _ratios(archive, locator, slices, strata, workers)
            parts = resume_batches(archive, crew, _sums, locator, slices, Summing(chosen, strata, slices, ratios))
            sums, profile = next(parts)
            for more, seen in parts:
                sums, profile = sums + more, profile + seen
        profile.warn_if_unlike(locator.card)
        counts = tabulate(sums, chosen, slices, min_count)

        if output is not None:
            _write(counts, Path(output))
        if report is not None:
            from locant.views.count_report import count_report

            count_report(counts, locator.kind, profile.differences(locator.card)).save(Path(report))
    return like_source(counts.table, source)


def _areas(locator: Locator, by: By | None, file: str | Path | None, name: str | None) -> Areas:
    if file is None:
        if name is not None:
            raise LocantError("--area-name names a property of the polygons in --areas. Give that file too.")
        return gazetteer_areas(locator.places, by or "country")
    if by is not None:
        raise LocantError("--by and --areas both say what to count in. Give one of them.")
    from locant.geo.polygons import read_areas

    return read_areas(Path(file), locator.places, name)


def _ratios(
    archive: Archive, locator: Locator, slices: Slices, strata: Strata, workers: int | None
) -> list[np.ndarray]:
    """For each slice, its fitted prior over the model's. A slice is pulled towards the whole input.

    The sample does not grow with the input, so it stays on this machine and is not kept in parts.
    """
    if (prior := prior_of(locator, strata)) is None:
        log.warning("This model's card does not record its prior, so the counts are not corrected for the input's.")
        return [np.ones(len(strata))] * len(slices)
    sampled = subject_id(slices.level).hash() % slices.subjects < _SAMPLE

    def job(posts: pl.DataFrame) -> tuple[Factors, pl.DataFrame] | None:
        if (posts := posts.filter(sampled)).is_empty():
            return None
        subjects = subjects_of(posts, slices.level)
        return Factors.of(locator.model.believe(subjects), strata.grouping), slices.entries(posts, subjects)

    parts, entries, size = [], [], 0
    for factors, rows in filter(None, map_batches(archive, job, workers)):
        parts.append(factors)
        entries.append(rows.with_columns(pl.col("subject") + size))
        size += factors.weights.shape[0]
    sample = Factors.join(parts)
    overall = fitted_shares(sample, strata, prior, prior)
    ratios = [overall / prior] * len(slices)
    for (number,), rows in pl.concat(entries).partition_by("slice", as_dict=True).items():
        if len(slices) > 1 and len(rows) >= _LEAST_FOR_OWN_PRIOR:
            ratios[number] = fitted_shares(sample.take(rows["subject"].to_numpy()), strata, prior, overall) / prior
    return ratios


def _sums(posts: pl.DataFrame, locator: Locator, slices: Slices, summing: Summing) -> tuple[Sums, Profile]:
    batch = answer(posts, locator, slices.level)
    return summing.sums(batch.belief, slices.entries(posts, batch.subjects)), Profile.of(batch.subjects, batch.rows)


def _write(counts: Counts, path: Path) -> None:
    if path.suffix.lower() == ".geojson":
        from locant.views.count_layer import write_layer

        write_layer(counts, path)
    else:
        write_table([counts.table], path)
    log.info("Wrote %s %s to %s.", f"{len(counts.table):,}", "row" if len(counts.table) == 1 else "rows", path)
