"""Words as place names are matched: without case, accents or punctuation, but remembering how they were written."""

import unicodedata
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from locant.text.keys import BASE, code_points
from locant.text.tokens import HANDLE, LINK, compatible

# What stands before a word.
TOUCHING, SPACE, APOSTROPHE, COMMA, BREAK = range(5)
# How a word is written. Scripts without spaces give a word for each character.
LOWER, CAPITALISED, UPPER, CASELESS, CHARACTER = range(5)

_SMALL, _CAPITAL, _UNCASED, _KATAKANA, _ALONE, _IGNORED, _UNSEEN = range(5, 12)  # classes, after the kinds of gap
_ALONE_RANGES = ((0x0E00, 0x0E7F), (0x3005, 0x309F), (0x3400, 0x9FFF), (0xAC00, 0xD7A3), (0x1F1E6, 0x1F1FF))
_GAPS = dict.fromkeys(" .-_‐", SPACE) | dict.fromkeys("'’‘`ʻ", APOSTROPHE) | dict.fromkeys(",،、(", COMMA)
_PLAIN = dict(zip("ıøłđßæœðþħةى", "ioldsaodthهي", strict=True))

# By code point, filled as characters are first met: doing all of Unicode would cost a second at every start.
_class = np.full(0x110000, _UNSEEN, np.uint8)
_folded = np.zeros(0x110000, np.uint32)


class Words(NamedTuple):
    """Text i has the words from `starts[i]` up to `starts[i + 1]`.

    The key of a phrase ignores its spaces, so "#NewYork" is "New York". To append a word to a phrase's key, multiply
    by the word's `shift` and add its `key`.
    """

    starts: np.ndarray
    key: np.ndarray
    shift: np.ndarray
    gap: np.ndarray
    case: np.ndarray
    first: np.ndarray  # in characters, from the start of the cleaned text
    length: np.ndarray


def cleaned(texts: pl.Series) -> pl.Series:
    """Without handles and links, and with decorative alphabets made plain."""
    return compatible(texts).str.replace_all(f"{LINK}|{HANDLE}", "|")


def words_of(clean: pl.Series) -> Words:
    characters, starts = code_points(clean)
    for point in np.unique(characters[_class[characters] == _UNSEEN]).tolist():
        _folded[point], _class[point] = _classify(chr(point))
    return Words(*_split(characters, starts, _class, _folded))


def phrase_keys(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The key of each whole text, and its number of words."""
    words = words_of(cleaned(texts))
    return _join(words.starts, words.key, words.shift), np.diff(words.starts)


def _classify(character: str) -> tuple[int, int]:
    point, category = ord(character), unicodedata.category(character)
    if character in _GAPS:
        return 0, _GAPS[character]
    if any(low <= point <= high for low, high in _ALONE_RANGES):
        return point, _ALONE
    if 0x30A1 <= point <= 0x30FC and character != "・":
        return point, _KATAKANA
    if category[0] == "M":  # an accent, except in the scripts from Devanagari on, where it is a vowel
        return point, _UNCASED if 0x900 <= point < 0x1AB0 else _IGNORED
    if category[0] not in "LN":
        return 0, BREAK
    plain = unicodedata.normalize("NFD", character.lower())[0]
    return ord(_PLAIN.get(plain, plain)), {"Lu": _CAPITAL, "Ll": _SMALL}.get(category, _UNCASED)


@njit(cache=True, nogil=True)
def _split(characters: np.ndarray, starts: np.ndarray, class_of: np.ndarray, folded: np.ndarray) -> tuple:
    most = len(characters)
    key, shift = np.empty(most, np.uint64), np.empty(most, np.uint64)
    gap, case = np.empty(most, np.uint8), np.empty(most, np.uint8)
    first, length = np.empty(most, np.int32), np.empty(most, np.int32)
    word_starts, word = np.zeros(len(starts), np.int64), -1
    for text in range(len(starts) - 1):
        pending, previous = BREAK, BREAK
        for at in range(starts[text], starts[text + 1]):
            kind = class_of[characters[at]]
            if kind == _IGNORED:
                continue
            if kind <= BREAK:
                pending, previous = max(pending, kind), kind
                continue
            other_script = kind != previous and max(kind, previous) >= _KATAKANA
            hump = kind == _CAPITAL and previous == _SMALL and length[word] >= 4  # "#VisitChicago", but not "hElLo"
            if previous <= BREAK or kind == _ALONE or other_script or hump:
                word += 1
                key[word], shift[word], gap[word], first[word] = 0, 1, pending, at - starts[text]
                case[word] = UPPER if kind == _CAPITAL else LOWER if kind == _SMALL else CASELESS + (kind == _ALONE)
                pending = TOUCHING
            elif kind == _SMALL and case[word] == UPPER:
                case[word] = CAPITALISED
            key[word] = key[word] * BASE + np.uint64(folded[characters[at]])
            shift[word] *= BASE
            length[word], previous = at - starts[text] + 1 - first[word], kind
        word_starts[text + 1] = word + 1
    count = word + 1
    return word_starts, key[:count], shift[:count], gap[:count], case[:count], first[:count], length[:count]


@njit(cache=True, nogil=True)
def _join(starts: np.ndarray, key: np.ndarray, shift: np.ndarray) -> np.ndarray:
    joined = np.zeros(len(starts) - 1, np.uint64)
    for text in range(len(joined)):
        for word in range(starts[text], starts[text + 1]):
            joined[text] = joined[text] * shift[word] + key[word]
    return joined
