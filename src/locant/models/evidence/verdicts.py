"""What a subject shows once: a time zone, the language its posts declare, and the one its words and script suggest."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from locant.geo.names import LANGUAGE_PREFIX, ZONE_PREFIX, Names
from locant.ragged import row_numbers
from locant.text.lookup import positions_of, slots_for
from locant.text.words import Words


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


def declared_languages(names: Names, tags: pl.Series, subject: np.ndarray) -> Verdicts:
    """Tags that name no language, such as `und`, have no vote."""
    values, code = _coded(tags)
    languages, same = np.unique([re.split("[-_]", tag.lower())[0] for tag in values], return_inverse=True)
    return _vote(subject, same[code], languages.tolist(), names.look_up(LANGUAGE_PREFIX, languages.tolist()), doubt=1)


class Cues:
    """The table lists the `key` of each word, or letter of an unspaced script, that gives its `language` away."""

    def __init__(self, table: pl.DataFrame, names: Names) -> None:
        self.table = table
        self._keys = table["key"].to_numpy(writable=True)
        self._slots = slots_for(self._keys)
        self._languages, self._code = _coded(table["language"])
        self._names = names.look_up(LANGUAGE_PREFIX, self._languages)

    def languages(self, words: Words, subject_of_text: np.ndarray) -> Verdicts:
        cue = positions_of(words.key, self._keys, self._slots)
        subject = subject_of_text[row_numbers(words.starts)[cue >= 0]]
        return _vote(subject, self._code[cue[cue >= 0]], self._languages, self._names, doubt=2)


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
