"""How good predictions are, and whether their confidence can be taken at its word."""

import numpy as np
import polars as pl

from locant.belief.calibration import COVERAGE
from locant.geo.distance import HIT_KM


def metrics(scored: pl.DataFrame) -> dict[str, float]:
    """From rows with `id`, `error_km`, `right_city`, `p161` and `radius90_km`. Shares are in percent."""
    scored = scored.sort("p161", "id", descending=[True, False])
    error, p161, radius = (scored[name].to_numpy() for name in ("error_km", "p161", "radius90_km"))
    hit, inside = error <= HIT_KM, error <= radius
    fifths, halves = (np.array_split(np.arange(len(error)), min(parts, len(error))) for parts in (5, 2))
    best_single = _quantile_loss(error, np.quantile(error, COVERAGE))
    figures = {
        "city_accuracy": 100 * scored["right_city"].to_numpy().mean(),
        "acc161": 100 * hit.mean(),
        "mean_km": error.mean(),
        "median_km": np.median(error),
        "calibration_gap": 100 * np.mean([abs(p161[part].mean() - hit[part].mean()) for part in fifths]),
        "surest_fifth_acc161": 100 * hit[fifths[0]].mean(),
        "surest_fifth_median_km": np.median(error[fifths[0]]),
        "coverage90": 100 * inside.mean(),
        "half_coverage_gap": 100 * max(abs(inside[part].mean() - COVERAGE) for part in halves),
        "radius_skill": 100 - 100 * _quantile_loss(error, radius) / best_single if best_single else 0.0,
        "median_radius90_km": np.median(radius),
    }
    return {name: float(value) for name, value in figures.items()}


def _quantile_loss(error: np.ndarray, radius: np.ndarray | np.floating) -> float:
    over = np.log1p(error) - np.log1p(radius)
    return float(np.maximum(COVERAGE * over, (COVERAGE - 1) * over).mean())
