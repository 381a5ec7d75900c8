"""The report of `locant count`."""

from collections.abc import Sequence

import polars as pl

from locant.analysis.counts import OTHER, Counts
from locant.analysis.slices import PERIODS
from locant.geo.areas import country_names
from locant.views.count_figures import count_map, interval_chart, rate_map, timeline
from locant.views.page import Page

_MOST_BARS, _MOST_LINES, _MOST_ROWS = 25, 6, 1000
_HEADINGS = {"count": "Count", "low": "Low", "high": "High", "per_100k": "Per 100,000 inhabitants"}


def count_report(counts: Counts, model: str, warnings: Sequence[str] = ()) -> Page:
    slices, unit = counts.slices, f"{counts.slices.level.capitalize()}s"
    by = [name for name in counts.areas.names.columns if name != "geonameid"][-1]
    page = Page(f"{unit} by {by}" + (f", per {slices.per}" if slices.per else ""))
    page.paragraph(
        f"{slices.subjects:,} {unit.lower()}, located by the {model} model. A count is a sum of probabilities, and its "
        f"90% interval includes the model's own error. Places with fewer than {counts.min_count:g} people, and "
        f"everyone outside the places counted, are merged into “{OTHER}”."
    )
    page.note(
        "These are counts of the people in this input, who are not a random sample of any population. "
        "The model was fitted to people who geotag, who are not one either."
    )
    for warning in warnings:
        page.note(warning)

    rows = _labelled(counts)
    if len(named := rows.filter(pl.col("area") >= 0)):
        (_add_sliced_figures if slices.per else _add_figures)(page, counts, rows, named, unit)
    page.heading("Table")
    headings = ({"slice": slices.per} if slices.per else {}) | {"label": by.capitalize()}
    shown = rows.head(_MOST_ROWS).with_columns(pl.col("^per_100k$").round(2), pl.col("^slice$").cast(pl.String))
    page.table(shown, headings | {name: text for name, text in _HEADINGS.items() if name in rows.columns}, ",")
    if len(rows) > _MOST_ROWS:
        page.paragraph(f"These are the first {_MOST_ROWS:,} of {len(rows):,} rows. `-o` writes them all.")
    return page


def _labelled(counts: Counts) -> pl.DataFrame:
    """The table's figures with `area`, `label` and, if it is sliced, `slice`."""
    table, names = counts.table, counts.areas.names.columns
    if names == ["country"]:
        text = pl.lit(country_names(table["country"]))
    else:
        parts = [name for name in reversed(names) if name != "geonameid"]
        text = pl.concat_str(parts, separator=", ", ignore_nulls=True)
    area = pl.Series("area", counts.area)
    return table.select(
        area,
        *(name for name in _HEADINGS if name in table.columns),
        *([table.to_series(0).alias("slice")] if counts.slices.per else []),
        label=pl.when(area >= 0).then(text).otherwise(pl.lit(OTHER)),
    )


def _add_figures(page: Page, counts: Counts, rows: pl.DataFrame, named: pl.DataFrame, unit: str) -> None:
    areas = counts.areas
    page.figure(count_map(named, areas, unit), "Counts", "A circle's area is in proportion to the count.")
    page.figure(interval_chart(named.head(_MOST_BARS), unit), "The largest counts", "Lines are 90% intervals.")
    has_polygons = areas.shapes is not None or areas.names.columns == ["country"]
    if has_polygons and "per_100k" in rows.columns and len(rated := named.drop_nulls("per_100k")) > 1:
        page.figure(rate_map(rated, areas, unit), "Rates", "Blank places were merged, or their population is unknown.")


def _add_sliced_figures(page: Page, counts: Counts, rows: pl.DataFrame, named: pl.DataFrame, unit: str) -> None:
    per = counts.slices.per
    totals = named.group_by("area", "label").agg(pl.col("count").sum()).sort("count", "area", descending=True)
    caption = f"The sum of the table's rows. A user is counted once for each {per} in which they posted."
    page.figure(count_map(totals, counts.areas, unit), "Counts", caption if counts.slices.level == "user" else "")
    if per in PERIODS and len(counts.slices) > 1:
        caption = "The largest places, with 90% intervals. A gap is a count too small to show."
        page.figure(timeline(rows, totals.head(_MOST_LINES), unit), f"Counts per {per}", caption)
    else:
        largest = named.sort("count", descending=True, maintain_order=True).head(_MOST_BARS)
        labelled = largest.with_columns(label=pl.concat_str("slice", "label", separator=": ", ignore_nulls=True))
        page.figure(interval_chart(labelled, unit), "The largest counts", "Lines are 90% intervals.")
