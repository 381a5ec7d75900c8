"""The report of `locant evaluate`."""

from collections.abc import Mapping

import polars as pl
from matplotlib.figure import Figure

from locant.analysis.breakdown import breakdown
from locant.analysis.metrics import metrics
from locant.geo.areas import country_names
from locant.views.evaluation_figures import Scored, accuracy_curves, accuracy_map, breakdown_chart, reliability_curves
from locant.views.page import Page

_MEASURES = {
    "acc161": "Within 161 km (Acc@161, %)",
    "city_accuracy": "Right city (%)",
    "median_km": "Median error (km)",
    "mean_km": "Mean error (km)",
    "surest_fifth_acc161": "Acc@161 of the surest fifth (%)",
    "calibration_gap": "Gap between stated p161 and the truth (points)",
    "coverage90": "Inside the 90% radius (%)",
    "median_radius90_km": "Median 90% radius (km)",
}
_GROUP_FIGURES = {
    "acc161": "Acc@161 (%)",
    "promised": "Stated p161 (%)",
    "median_km": "Median error (km)",
    "coverage90": "Inside the radius (%)",
}


def evaluation_report(
    scored: Scored, level: str, *, comparison: pl.DataFrame | None = None, figures: Mapping[str, Figure] | None = None
) -> Page:
    """A page on one or more models, from each one's rows of `locant.analysis.scoring.score`.

    Rows that have a column `lang` are broken down by it too. `comparison` and `figures` are shown as they are.
    """
    page = Page("Evaluation")
    page.paragraph(f"{len(next(iter(scored.values()))):,} {level}s with a known place.")
    page.note("People who geotag are not a random sample. Accuracy on everyone else may be lower.")
    measured = {name: metrics(rows) for name, rows in scored.items()}
    page.table(
        pl.DataFrame(
            {"": _MEASURES.values()} | {name: [found[key] for key in _MEASURES] for name, found in measured.items()}
        )
    )
    if comparison is not None:
        page.heading("Differences between the models")
        page.paragraph("Each p-value is the chance of so large a difference between two equally good models.")
        page.table(comparison, numbers=".3g")

    page.heading("Error and confidence")
    page.figure(
        accuracy_curves(scored),
        "Accuracy",
        f"Left: the share of {level}s placed within each distance. Right: what is gained by keeping only the surest.",
    )
    page.figure(
        reliability_curves(scored),
        "Reliability",
        "Each point is a group of equal size. Below the dashed line, the model is surer than it should be.",
    )
    for title, figure in (figures or {}).items():
        page.figure(figure, title)
    for name, rows in scored.items():
        page.heading("Whom the model serves" if len(scored) == 1 else f"Whom {name} serves")
        _add_breakdowns(page, rows, level)
    return page


def _add_breakdowns(page: Page, rows: pl.DataFrame, level: str) -> None:
    caption = f"A circle is the {level}s who really are in one grid cell. Cells with fewer than 5 are left out."
    page.figure(accuracy_map(rows, f"{level.capitalize()}s"), "Accuracy by place", caption)
    groupings = {"Country": country_names(rows["true_country"])}
    if "lang" in rows.columns:
        groupings["Language"] = rows["lang"].fill_null("not given")
    groupings["Evidence"] = rows["evidence"].replace("", "none").str.replace_all(",", ", ")
    for name, groups in groupings.items():
        table = breakdown(rows, groups)
        if len(table) > 1:
            page.figure(breakdown_chart(table), f"Accuracy by {name.lower()}", f"In brackets: the number of {level}s.")
        page.table(table, {"group": name, "subjects": f"{level.capitalize()}s"} | _GROUP_FIGURES)
