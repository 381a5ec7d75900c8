"""The model card: what a model learnt from, and how it did."""

import re
from typing import Self

import msgspec
import polars as pl

from locant.geo.places import Places
from locant.posts.labels import Examples

_LEAST_AUTHORS = 5  # a year, language or country with fewer would point at individuals
_GUESSED = "guessed by the built-in model from location fields, so the figures below are against guesses too"
_CODE = re.compile(r"[\w-]{1,20}")


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """Shares are of the training authors, largest first. The built-in model's card is empty."""

    labelled: int = 0
    unlabelled: int = 0
    seed: int = 0
    years: dict[str, float] = {}
    languages: dict[str, float] = {}
    countries: dict[str, float] = {}
    dev: dict[str, float] = {}  # the figures of `evaluate` on the subjects that calibration was fitted on
    shareable: bool = False
    labels_guessed: bool = False
    prior: dict[int, float] = {}  # the mean belief in each large city and rest of a region, by a geonameid within it

    @classmethod
    def of(cls, train: Examples, places: Places, seed: int, dev: dict[str, float]) -> Self:
        known = train.labelled()
        habits = pl.concat(
            batch.posts.select(
                batch.authors.gather(batch.posts["subject"]), pl.col("created_at").dt.year(), "lang"
            ).unique()
            for batch in known.subjects.batches()
        )
        return cls(
            labelled=len(known),
            unlabelled=len(train) - len(known),
            seed=seed,
            years=author_shares(habits["author"], habits["created_at"]),
            languages=author_shares(habits["author"], habits["lang"]),
            countries=author_shares(known.subjects.authors, places.table["country"].gather(places.at(known.points))),
            dev=dev,
            labels_guessed=train.guessed,
        )

    def markdown(self, kind: str, level: str) -> str:
        privacy = (
            "**Shareable.** It holds no handles, and no evidence that fewer than 5 authors showed."
            if self.shareable
            else "**Private.** Treat it like its training data. It holds no post or handle in clear, but someone "
            "who has it can test a guess at one. `locant export --shareable` writes a safer copy."
        )
        facts = {
            "Kind": kind,
            "Level": level,
            "Training subjects": f"{self.labelled:,} labelled, {self.unlabelled:,} unlabelled",
            "Labels": _GUESSED if self.labels_guessed else "the authors' geotags, or a file of labels",
            "Seed": self.seed,
            "Years": listed(self.years),
            "Languages": listed(self.languages),
            "Countries": listed(self.countries),
        } | {f"Held out: {name}": f"{value:,.1f}" for name, value in self.dev.items()}
        if not self.labelled:
            facts = {"Kind": kind, "Level": level}
        table = "\n".join(f"| {name} | {value} |" for name, value in facts.items())
        return (
            f"# locant model\n\n{privacy if self.labelled + self.unlabelled else 'It needs no training data.'}\n\n"
            f"| | |\n|---|---|\n{table}\n\n"
            "Its confidence holds for input like its training data. People who geotag are not a random sample.\n\n"
            "Places are from GeoNames (CC BY 4.0); word frequencies in `names.parquet`, if present, are from "
            "wordfreq (CC BY-SA 4.0).\n"
        )


def author_shares(authors: pl.Series, values: pl.Series) -> dict[str, float]:
    """The share of authors that show each value, among those that show any."""
    pairs = pl.DataFrame({"author": authors, "value": values.cast(pl.String)}).drop_nulls().unique()
    counts = pairs.group_by("value").len().filter(pl.col("len") >= _LEAST_AUTHORS)
    total = pairs["author"].n_unique()
    return {value: round(n / total, 4) for value, n in counts.sort("len", "value", descending=True).iter_rows()}


def listed(shares: dict[str, float], most: int | None = None) -> str:
    """Shares in words. The names come from users' files, so only those that look like codes are repeated."""
    names = [f"{name} {share:.0%}" for name, share in shares.items() if share >= 0.01 and _CODE.fullmatch(name)]
    return ", ".join(names[:most]) or "not known"
