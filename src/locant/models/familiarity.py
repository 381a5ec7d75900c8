"""Notice an input that is plainly unlike a model's training data."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from locant.models.card import Card, listed
from locant.posts.subjects import Subjects
from locant.progress import log

_LEAST_SEEN = 10  # fewer say nothing about an input
_FAMILIAR_SHARE = 0.005  # of the training authors
_YEARS_APART = 3
_NO_LANGUAGE = r"^(und|zxx|art|q[a-t][a-z])?$"  # the codes that platforms give to links, emoji and hashtags


@dataclass(frozen=True)
class Profile:
    """The years and languages of subjects' newest posts, and the countries of those located with confidence."""

    years: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    countries: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, subjects: Subjects, rows: pl.DataFrame) -> Self:
        newest = subjects.posts.select("created_at", "lang")[subjects.post_starts[:-1]]
        return cls(
            _tally(newest["created_at"].dt.year()),
            _tally(newest["lang"].filter(~newest["lang"].str.contains(_NO_LANGUAGE))),
            _tally(rows["country"].filter((rows["p161"] >= 0.5) & (rows["evidence"] != ""))),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(self.years + other.years, self.languages + other.languages, self.countries + other.countries)

    def differences(self, card: Card) -> list[str]:
        """A sentence for each respect in which most of the input is foreign to the training data."""
        found = (
            _difference("years", self.years, card.years, lambda a, b: abs(int(a) - int(b)) < _YEARS_APART),
            _difference("languages", self.languages, card.languages, lambda a, b: _language(a) == _language(b)),
            _difference("countries", self.countries, card.countries, str.__eq__),
        )
        return [sentence for sentence in found if sentence]

    def warn_if_unlike(self, card: Card) -> None:
        for sentence in self.differences(card):
            log.warning("%s", sentence)


def _tally(values: pl.Series) -> Counter[str]:
    return Counter({str(value): count for value, count in values.drop_nulls().value_counts().iter_rows()})


def _language(tag: str) -> str:
    return tag.lower().replace("_", "-").partition("-")[0]


def _difference(what: str, seen: Counter[str], trained: dict[str, float], alike: Callable[[str, str], bool]) -> str:
    familiar = [value for value, share in trained.items() if share >= _FAMILIAR_SHARE]
    total = seen.total()
    if not familiar or total < _LEAST_SEEN:
        return ""
    if sum(count for value, count in seen.items() if any(alike(value, known) for known in familiar)) >= total / 2:
        return ""
    shares = {value: count / total for value, count in sorted(seen.items(), key=lambda item: (-item[1], item[0]))}
    return (
        f"The input's {what} ({listed(shares, 3)}) are unlike the training data's ({listed(trained, 3)}). "
        "Expect more error than the model states, and check it with `locant evaluate` on geotagged posts."
    )
