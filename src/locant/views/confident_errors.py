"""The answers that a model was surest of and got wrong, as in section 6.2.2 of Miura et al. 2017."""

from collections.abc import Mapping

import polars as pl

from locant.geo.distance import HIT_KM, Points
from locant.geo.places import Places
from locant.views.page import Page

_SHOWN = 10


def add_confident_errors(page: Page, scored: Mapping[str, pl.DataFrame], places: Places) -> None:
    """From scored rows that also have the subject's `location` field."""
    page.heading("The most confident errors")
    page.note("These rows quote individuals' location fields. Read them before you share the page.")
    for name, rows in scored.items():
        wrong = rows.filter(pl.col("error_km") > HIT_KM).sort("p161", "id", descending=[True, False]).head(_SHOWN)
        if wrong.is_empty():
            page.paragraph(f"{name} put every answer within {HIT_KM:.0f} km.")
            continue
        true = places.describe(places.at(Points(wrong["true_lat"].to_numpy(), wrong["true_lon"].to_numpy())))
        page.paragraph(name)
        columns: dict[str, str | pl.Expr | pl.Series] = {
            "Location field": pl.col("location").str.head(60),
            "Answer": pl.concat_str("city", "country", separator=", ", ignore_nulls=True),
            "Truth": true["city"] + ", " + true["country"],
            "p161 (%)": 100 * pl.col("p161"),
            "Error (km)": "error_km",
        }
        page.table(wrong.select(**columns))
