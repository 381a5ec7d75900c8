"""Whether two models differ by more than chance, by the tests of Miura et al. 2017, section 5.3."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import polars as pl
from scipy import stats

from locant.geo.distance import HIT_KM


def compare(scored: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Two-sided p-values for each pair of models, from their `id`, `error_km` and `right_city` on the same subjects.

    They are not corrected for the number of pairs.
    """
    ordered = {name: rows.sort("id") for name, rows in scored.items()}
    return pl.DataFrame(
        {"model": one, "against": other} | _p_values(ordered[one], ordered[other])
        for one, other in combinations(ordered, 2)
    )


def _p_values(one: pl.DataFrame, other: pl.DataFrame) -> dict[str, float]:
    errors = one["error_km"].to_numpy(), other["error_km"].to_numpy()
    return {
        "p_city_accuracy": fisher_pitman(one["right_city"].to_numpy(), other["right_city"].to_numpy()),
        "p_acc161": fisher_pitman(errors[0] <= HIT_KM, errors[1] <= HIT_KM),
        "p_median_km": moods_median(*errors),
        "p_mean_km": paired_t(*errors),
    }


def fisher_pitman(one: np.ndarray, other: np.ndarray) -> float:
    """The paired permutation test for right-or-wrong answers, exactly.

    A swap changes the difference only where the two disagree, so over all the permutations it is binomial.
    """
    wins, disagreements = int((one & ~other).sum()), int((one != other).sum())
    return float(stats.binomtest(wins, disagreements).pvalue) if disagreements else 1.0


def moods_median(one: np.ndarray, other: np.ndarray) -> float:
    both = np.append(one, other)
    return float(stats.median_test(one, other).pvalue) if both.max() > np.median(both) else 1.0


def paired_t(one: np.ndarray, other: np.ndarray) -> float:
    return float(stats.ttest_rel(one, other).pvalue) if len(one) > 1 and (one != other).any() else 1.0
