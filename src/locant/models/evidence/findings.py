"""Findings: names, coordinates, time zones and languages seen in a batch, each with what it could mean."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import polars as pl

from locant.geo.distance import Points
from locant.geo.names import ALIAS, CODE, Mentions, Names
from locant.geo.places import Places
from locant.models.evidence.verdicts import Verdicts
from locant.ragged import joined_starts, take_rows
from locant.text.words import CAPITALISED, LOWER, UPPER, Words, phrase_keys

FEATURES = (
    "size",  # how many live there
    "common",  # how frequent the name is in ordinary writing
    "everyday",  # how much more frequent than its size explains
    "qualified",  # by a region or country; for the language of the wording, by a declared one
    "coverage",  # the share of the text that it takes up; for a language, how much speaks for it
    "lower",
    "upper",
    "alias",
    "code",
    "area",  # the share of its meanings that are regions or countries
    "short",
    "phrase",  # of several capitalised words
    "located",  # after "in", "at" or the like
    "repeats",  # by the same subject in the same field
    "rivals",  # other names there
)

_LOCATING_WORDS = "in at from near en em no na de do da di à в"
# A name that is more everyday than this is not worth weighing.
_LOCATION_LIMIT, _LIMIT, _LOWER_CASE_LIMIT = 3.0, 1.6, 0.05
DEGREES = r"(-?\d{1,2}\.\d{2,})°?\s*[,;]\s*(-?\d{1,3}\.\d{2,})"


@dataclass(frozen=True)
class Findings:
    """Finding i is `span[i]` of the text numbered `text[i]`, and has a `reading`: a list of meanings with masses."""

    text: np.ndarray
    span: np.ndarray  # (findings, 2): first character and length
    features: np.ndarray  # (findings, FEATURES)
    reading: np.ndarray
    starts: np.ndarray  # of the readings
    meaning: np.ndarray
    mass: np.ndarray

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in cls.__dataclass_fields__}
        before = np.cumsum([0] + [len(part.starts) - 1 for part in parts[:-1]])
        columns["reading"] += np.repeat(before, [len(part.text) for part in parts])
        return cls(**columns | {"starts": joined_starts(part.starts for part in parts)})


def plausible_mentions(names: Names, words: Words, is_location: np.ndarray) -> Mentions:
    """Leave out the names in prose that are far more often plain words."""
    found = names.find(words)
    case = words.case[found.end_word - 1]
    limit = np.where(case == LOWER, _LOWER_CASE_LIMIT, np.where(found.qualifiers > 0, np.inf, _LIMIT))
    limit = np.where(is_location[found.text], np.where(found.qualifiers > 0, np.inf, _LOCATION_LIMIT), limit)
    kept = np.flatnonzero(_everyday(names, found) < limit)
    starts, items = take_rows(found.starts, kept)
    text, name, first_word, end_word, qualifiers = (column[kept] for column in found[:5])
    return Mentions(text, name, first_word, end_word, qualifiers, starts, found.entry[items])


def spans_of(found: Mentions, words: Words) -> np.ndarray:
    first, last = words.first[found.first_word], found.end_word - 1
    return np.column_stack([first, words.first[last] + words.length[last] - first])


def name_findings(names: Names, words: Words, is_location: np.ndarray, places: int) -> Findings:
    found = plausible_mentions(names, words, is_location)
    meaning, mass, form = names.index.meaning[found.entry], names.index.mass[found.entry], names.form[found.entry]
    total, span = np.add.reduceat(mass, found.starts[:-1]), spans_of(found, words)

    def share(chosen: np.ndarray) -> np.ndarray:
        return np.add.reduceat(mass * chosen, found.starts[:-1]) / total

    first, last = found.first_word, found.end_word - 1
    cased = words.case[first] <= UPPER
    features = _features(
        len(first),
        size=(np.log10(total) + 4) / 2,
        common=np.maximum(names.commonness[found.name] / 20 - 1, 0),
        everyday=np.maximum(_everyday(names, found), 0) * (found.qualifiers == 0),
        qualified=found.qualifiers > 0,
        coverage=(last + 1 - first) / np.diff(words.starts)[found.text],
        lower=words.case[first] == LOWER,
        upper=words.case[last] == UPPER,
        alias=share(form == ALIAS),
        code=share(form == CODE),
        area=share(meaning >= places),
        short=cased & (span[:, 1] <= 3),
        phrase=cased & (last - first > found.qualifiers) & (words.case[last] == CAPITALISED),
        located=np.isin(words.key[first - 1], _locating_keys()) & (first > words.starts[found.text]),
    )
    return Findings(found.text, span, features, np.arange(len(first)), found.starts, meaning, mass)


def verdict_findings(names: Names, verdicts: Verdicts, first_text: int, qualified: np.ndarray) -> Findings:
    """`verdicts.values` are the texts from `first_text` on. `qualified` lists subjects."""
    chosen, reading = np.unique(verdicts.choice, return_inverse=True)
    starts, entry = take_rows(names.index.starts, verdicts.names[chosen])
    features = _features(len(reading), coverage=verdicts.support, qualified=np.isin(verdicts.subject, qualified))
    whole = np.tile([0, 100], (len(reading), 1))
    meaning, mass = names.index.meaning[entry], names.index.mass[entry]
    return Findings(first_text + verdicts.choice, whole, features, reading, starts, meaning, mass)


def coordinate_findings(places: Places, locations: pl.Series) -> Findings:
    """Early phone apps wrote a position into the location field, as in "iPhone: 40.71,-74.00"."""
    lat, lon = (
        part.cast(pl.Float64, strict=False).to_numpy() for part in locations.str.extract_groups(DEGREES).struct.unnest()
    )
    text = np.flatnonzero((np.abs(lat) <= 90) & (np.abs(lon) <= 180) & (np.abs(lat) + np.abs(lon) > 0))
    meaning = places.at(Points(lat[text], lon[text]))
    # An empty span, so that no explanation repeats a position finer than locant may give.
    span, features = np.zeros((len(text), 2), int), _features(len(text), qualified=1, coverage=1)
    return Findings(text, span, features, np.arange(len(text)), np.arange(len(text) + 1), meaning, np.ones(len(text)))


def _everyday(names: Names, found: Mentions) -> np.ndarray:
    """By how many powers of ten a name is more frequent than a town of its size would be. Below 0 for most towns."""
    mass = np.add.reduceat(names.index.mass[found.entry], found.starts[:-1])
    return np.maximum(names.commonness[found.name] / 10, 1.5) - 0.8 * np.log10(mass) - 7.2


def _features(count: int, **given: np.ndarray | float) -> np.ndarray:
    features = np.zeros((count, len(FEATURES)), np.float32)
    for name, values in given.items():
        features[:, FEATURES.index(name)] = values
    return features


@cache
def _locating_keys() -> np.ndarray:
    return phrase_keys(pl.Series(_LOCATING_WORDS.split()))[0]
