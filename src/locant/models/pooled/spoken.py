"""A batch's texts as the tokens that `pooled` counts: the tokenizer's, or the gazetteer's words, which cost nothing."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from locant.models.evidence.prose import Prose
from locant.ragged import row_numbers
from locant.text.keys import BASE, code_points, keys, keys_of, scramble
from locant.text.tokens import HANDLE_TOKEN, LINK_TOKEN, tokenize
from locant.text.words import CHARACTER, TOUCHING


class Spoken(NamedTuple):
    lengths: np.ndarray  # by text
    key: np.ndarray  # by token; 0 for one that is not counted
    characters: np.ndarray  # of the tokens, from their `starts`, if runs of letters can be taken
    starts: np.ndarray
    wording: Callable[[], pl.Series]


def keys_or_zero(characters: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return keys_of(characters, starts) * (starts[1:] > starts[:-1])


def tokens(prose: Prose) -> tuple[Spoken, pl.Series]:
    """With each location field as one value."""
    table = prose.subjects.table
    lists = tokenize(pl.concat([table["location"], table["description"], prose.subjects.posts["text"]]))
    flat = lists.explode(empty_as_null=False)
    characters, starts = code_points(flat)
    key = keys_or_zero(characters, starts)
    for ignored in _ignored_keys():
        key[key == ignored] = 0
    spoken = Spoken(lists.list.len().to_numpy(), key, characters, starts, lambda: flat)
    return spoken, lists[: len(table)].list.join(" ")


def plain_words(prose: Prose) -> tuple[Spoken, pl.Series]:
    """In a script without spaces, a character is counted together with the one after it."""
    words = prose.words
    key, length = words.key.copy(), words.length.copy()
    joined = np.flatnonzero((words.case[:-1] == CHARACTER) & (words.gap[1:] == TOUCHING))
    key[joined] = key[joined] * BASE + words.key[joined + 1]
    length[joined] += words.length[joined + 1]

    def wording() -> pl.Series:
        return prose.texts.gather(row_numbers(words.starts)).str.slice(pl.Series(words.first), pl.Series(length))

    spoken = Spoken(np.diff(words.starts), scramble.py_func(key), *code_points(prose.texts.clear()), wording)
    return spoken, prose.texts[: len(prose.subjects)].str.to_lowercase()


@cache
def _ignored_keys() -> np.ndarray:
    return keys(pl.Series([HANDLE_TOKEN, LINK_TOKEN]))
