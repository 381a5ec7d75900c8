"""A locator: a model with its calibration and its card. It is what users train, save, load and predict with."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from locant.belief.belief import Belief
from locant.belief.calibration import Calibration
from locant.geo.places import Places
from locant.models.card import Card
from locant.models.contract import Model, Settings
from locant.posts.subjects import Level, Subjects


@dataclass(frozen=True)
class AuthorFit:
    """How much a post's author counts, from 0 to 1, and the calibration of beliefs that were combined so."""

    weight: float
    calibration: Calibration


@dataclass(frozen=True, repr=False)
class Locator:
    kind: str
    level: Level
    settings: Settings
    model: Model
    places: Places
    calibration: Calibration
    card: Card
    author: AuthorFit | None = None

    def __repr__(self) -> str:
        return f"<locant model: {self.kind}, {self.level} level>"

    def _repr_markdown_(self) -> str:
        return self.card.markdown(self.kind, self.level)

    def save(self, folder: str | Path) -> None:
        """Write the model as a folder that only its owner can read."""
        from locant.models.storage import save

        save(self, Path(folder))

    def survey(self, batches: Iterable[Subjects]) -> Self:
        """This locator after the model's first pass over a whole input."""
        return replace(self, model=self.model.survey(batches))

    def rows(self, subjects: Subjects, belief: Belief) -> pl.DataFrame:
        """The prediction row of each subject."""
        p161, radius = self.calibration.apply(belief.mass_within_rings())
        evidence = _evidence_names(belief)
        names = self.places.describe(belief.place)
        if (unfounded := evidence == "").any():
            names = names.with_columns(pl.when(~unfounded).then(pl.col("city", "region", "geonameid")))
        return pl.DataFrame(
            {
                "id": subjects.table["id"],
                "lat": belief.point.lat,
                "lon": belief.point.lon,
                **names.to_dict(),
                "p161": p161.round(4),
                "radius90_km": np.ceil(radius * 10) / 10,
                "evidence": evidence,
                **belief.columns,
            }
        )


def _evidence_names(belief: Belief) -> pl.Series:
    """The kinds found for each subject, joined by commas."""
    kinds = list(belief.evidence)
    code = np.zeros(len(belief), np.int64)
    for bit, kind in enumerate(kinds):
        code += belief.evidence[kind].astype(np.int64) << bit
    codes, row = np.unique(code, return_inverse=True)
    names = [",".join(kind for bit, kind in enumerate(kinds) if n >> bit & 1) for n in codes.tolist()]
    return pl.Series(names, dtype=pl.String)[row]
