"""What a subject shows once: a time zone, the language its posts declare, and the one its words and script suggest."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from locant.geo.names import LANGUAGE_PREFIX, ZONE_PREFIX, Names
from locant.text.lookup import positions_of, slots_for
from locant.text.words import Words

STEPS_PER_NAT = 4
# Rough percentages of the world's posts. The other languages have 0.4.
_POSTS = {"en": 30, "ja": 15, "es": 8, "pt": 8, "id": 4, "ar": 4, "tr": 3, "fr": 2, "fil": 2, "ru": 1.5, "ko": 1.5}
_LEAST_LEAD, _HALF_SURE = 1.0, 8.0  # nats, of the likeliest language over the next
# Scripts that the cues lack. Each is mostly one language's.
_SCRIPTS = {"Armenian": "hy", "Ethiopic": "am", "Georgian": "ka", "Gujarati": "gu", "Gurmukhi": "pa", "Kannada": "kn"}
_SCRIPTS |= {"Khmer": "km", "Lao": "lo", "Malayalam": "ml", "Myanmar": "my", "Sinhala": "si", "Telugu": "te"}
_RUNS = {language: rf"\p{{{script}}}{{4}}" for script, language in _SCRIPTS.items()}  # one or two may draw a face


class Verdicts(NamedTuple):
    """For each subject that has one: a position in `values` and in `names`, and how much speaks for it, from 0 to 1."""

    subject: np.ndarray
    choice: np.ndarray
    support: np.ndarray
    values: list[str]
    names: np.ndarray


def time_zones(names: Names, zones: pl.Series) -> Verdicts:
    values, code = _coded(zones)
    return _vote(np.arange(len(code)), code, values, names.look_up(ZONE_PREFIX, values), doubt=0)


def language_tags(posts: pl.DataFrame) -> pl.Series:
    """A post that declares no language gets that of its script, if that is one of the few that tell."""
    tags, texts = posts["lang"], posts["text"]
    if tags.has_nulls() and texts.str.contains("|".join(_RUNS.values())).any():
        by_script = (pl.when(pl.col("text").str.contains(run)).then(pl.lit(tag)) for tag, run in _RUNS.items())
        return posts.select(pl.coalesce("lang", *by_script)).to_series()
    return tags


def declared_languages(names: Names, tags: pl.Series, subject: np.ndarray) -> Verdicts:
    """Tags that name no language, such as `und`, have no vote."""
    values, code = _coded(tags)
    languages, same = np.unique([re.split("[-_]", tag.lower())[0] for tag in values], return_inverse=True)
    return _vote(subject, same[code], languages.tolist(), names.look_up(LANGUAGE_PREFIX, languages.tolist()), doubt=1)


class Cues:
    """Naive Bayes over frequent words, and over the letters of unspaced scripts.

    The table has the `key` of each, and a column for each language: the logarithm of its frequency there, in steps.
    """

    def __init__(self, table: pl.DataFrame, names: Names) -> None:
        self.table = table
        self._keys = table["key"].to_numpy(writable=True)
        self._slots = slots_for(self._keys)
        self._languages = table.columns[1:]
        self._weights = table.drop("key").to_numpy(order="c", writable=True)
        shares = [_POSTS.get(code, 0.4) for code in self._languages]
        self._prior = np.round(STEPS_PER_NAT * np.log(shares)).astype(np.int32)
        self._names = names.look_up(LANGUAGE_PREFIX, self._languages)

    def languages(self, words: Words, subject_of_text: np.ndarray, subjects: int) -> Verdicts:
        cue = positions_of(words.key, self._keys, self._slots)
        scores = np.tile(self._prior, (subjects, 1))
        _add_cues(scores, subject_of_text, words.starts, cue, self._weights)
        best, ranked = scores.argmax(axis=1), np.sort(scores, axis=1)
        lead = (ranked[:, -1] - ranked[:, -2]) / STEPS_PER_NAT
        subject = np.flatnonzero(lead >= _LEAST_LEAD)
        support = lead[subject] / (lead[subject] + _HALF_SURE)
        return Verdicts(subject, best[subject], support, self._languages, self._names)


@njit(cache=True, nogil=True)
def _add_cues(scores: np.ndarray, owner: np.ndarray, starts: np.ndarray, cue: np.ndarray, weights: np.ndarray) -> None:
    for text in range(len(owner)):
        own = scores[owner[text]]
        for row in cue[starts[text] : starts[text + 1]]:
            if row >= 0:
                for language in range(len(own)):
                    own[language] += weights[row, language]


def _coded(column: pl.Series) -> tuple[list[str], np.ndarray]:
    """The distinct values in order, and each row's position among them."""
    rows = column.to_list()
    values = sorted({value or "" for value in set(rows)})
    position: dict[str | None, int] = {None: 0} | {value: at for at, value in enumerate(values)}
    return values, np.fromiter(map(position.__getitem__, rows), np.int64, len(rows))


def _vote(subject: np.ndarray, code: np.ndarray, values: list[str], names: np.ndarray, doubt: float) -> Verdicts:
    """Among equals, the first in the alphabet wins."""
    pairs, votes = np.unique((subject << 32 | code)[names[code] >= 0], return_counts=True)
    voter = pairs >> 32
    firsts = np.flatnonzero(np.diff(voter, prepend=-1))
    best = np.lexsort((-votes, voter))[firsts]
    support = votes[best] / (np.add.reduceat(votes, firsts) + doubt)
    return Verdicts(voter[best], pairs[best] & 0xFFFFFFFF, support, values, names)
