"""Find place names in text, and list what each could mean."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from locant.geo.tree import Tree
from locant.text.lookup import passes, position_of, positions_of, sieve_for, slots_for
from locant.text.words import APOSTROPHE, BREAK, CHARACTER, COMMA, SPACE, TOUCHING, Words, phrase_keys

PRIMARY, ALIAS, CODE = range(3)  # forms of a name; a code is "TX" or "GRU"
# Languages and time zones are looked up like names, under keys that no text would give.
LANGUAGE_PREFIX, ZONE_PREFIX = "0language0", "0zone0"

_MOST_WORDS, _MOST_CHARACTERS = 6, 24  # in a name
_MOST_SETTING = 60  # characters
_METRO_DEPTH = 6  # "Harlem, NYC": a place qualifies those in the same node of this depth


class Index(NamedTuple):
    """Name i could be `meaning[starts[i]:starts[i + 1]]`: rows of the places or, beyond those, areas."""

    key: np.ndarray
    slots: np.ndarray
    sieve: np.ndarray
    starts: np.ndarray
    words: np.ndarray  # by name
    meaning: np.ndarray
    mass: np.ndarray  # how many would call this meaning home by this name, as a share of all users
    region: np.ndarray  # by place or area: the region, country and metropolis that it lies in, or -1
    country: np.ndarray
    metro: np.ndarray


class Mentions(NamedTuple):
    """Names found in texts. "Portland, ME, USA" is one mention, with only those meanings that fit all of it."""

    text: np.ndarray
    name: np.ndarray
    first_word: np.ndarray
    end_word: np.ndarray
    qualifiers: np.ndarray  # how many names beside it narrowed it down
    starts: np.ndarray
    entry: np.ndarray  # its meanings, as positions in `Index.meaning`


class Names:
    """The table has a row for each meaning of each name, sorted by `key`.

    Its other columns are `meaning`, `weight` (how readily those who live there use this name), `form`, `words`, and
    `commonness` (ten times the name's Zipf frequency in ordinary writing).
    """

    def __init__(self, table: pl.DataFrame, tree: Tree) -> None:
        self.table = table
        key, meaning = table["key"].to_numpy(), table["meaning"].to_numpy()
        starts = np.flatnonzero(np.concatenate([[True], key[1:] != key[:-1], [True]]))
        self.form = table["form"].to_numpy()
        self.commonness = table["commonness"].to_numpy()[starts[:-1]]

        places = tree.places.table
        self.areas_of_places = places.select("region_area", "country_area", "zone_area").to_numpy().T
        regions, countries, _ = self.areas_of_places
        place_users = tree.users[tree.first_leaf :]
        users = np.bincount(self.areas_of_places.ravel(), np.tile(place_users, 3))
        users[: len(places)] = place_users
        region, country, metro = np.full((3, len(users)), -1, np.int32)
        region[: len(places)], country[: len(places)], country[regions] = regions, countries, countries
        metro[: len(places)] = np.cumsum(places["parts_at"].to_numpy() <= _METRO_DEPTH)

        distinct, words = key[starts[:-1]], table["words"].to_numpy()[starts[:-1]]
        mass = table["weight"].to_numpy() * users[meaning]
        tables = slots_for(distinct), sieve_for(distinct)
        self.index = Index(distinct, *tables, starts, words, meaning.copy(), mass, region, country, metro)

    def find(self, words: Words) -> Mentions:
        """Read left to right, taking the longest name at each word."""
        found = _longest_names(words, self.index)
        room = np.empty((self.index.starts[found[1] + 1] - self.index.starts[found[1]]).sum(), np.int64)
        (text, name, first, end, qualifiers), starts, entry = _qualify(found, words.gap, self.index, room)
        return Mentions(text, name, first, end, qualifiers, starts, entry)

    def look_up(self, prefix: str, values: list[str]) -> np.ndarray:
        """The name that each language code or time zone is, or -1."""
        keys = _setting_keys(prefix, tuple(value[:_MOST_SETTING] for value in values))
        return positions_of(keys, self.index.key, self.index.slots)


@lru_cache(512)  # a service is asked about the same few again and again
def _setting_keys(prefix: str, values: tuple[str, ...]) -> np.ndarray:
    return phrase_keys(pl.Series([prefix + value for value in values], dtype=pl.String))[0]


@njit(cache=True, nogil=True)
def _longest_names(words: Words, index: Index) -> np.ndarray:
    """Four rows: the text, the name, and its first and end word."""
    found, count = np.empty((4, len(words.key)), np.int64), 0
    for text in range(len(words.starts) - 1):
        first, last = words.starts[text], words.starts[text + 1]
        while first < last:
            reach = _MOST_CHARACTERS if words.case[first] == CHARACTER else _MOST_WORDS
            key, initials, name, end = np.uint64(0), True, -1, first + 1
            for word in range(first, min(first + reach, last)):
                if word > first and words.gap[word] >= COMMA:
                    break
                key = key * words.shift[word] + words.key[word]
                initials = initials and words.length[word] == 1 and (word == first or words.gap[word] == SPACE)
                if not passes(key, index.sieve):
                    continue
                candidate = position_of(key, index.key, index.slots)
                # Keys ignore spaces, but "to me" is not Tome. Only initials may be split further than the name is.
                if candidate >= 0 and (word - first < index.words[candidate] or initials):
                    name, end = candidate, word + 1
            if name >= 0 and not (words.gap[first] == APOSTROPHE and words.length[first] <= 2):
                found[0, count], found[1, count], found[2, count], found[3, count] = text, name, first, end
                count += 1
            first = end
    return found[:, :count].copy()


@njit(cache=True, inline="always")
def _keep_inside(entry: np.ndarray, first: int, end: int, outer: int, index: Index) -> int:
    """Move to the front the entries that lie inside some meaning of the name `outer`, and return where they end."""
    for at in range(first, end):
        inner = index.meaning[entry[at]]
        for other in range(index.starts[outer], index.starts[outer + 1]):
            area = index.meaning[other]
            if area == index.region[inner] or area == index.country[inner]:
                break
            nearby = index.metro[area] >= 0 and index.metro[area] == index.metro[inner]
            if nearby and index.mass[other] > 3 * index.mass[entry[at]]:
                break
        else:
            continue
        entry[first], entry[at] = entry[at], entry[first]
        first += 1
    return first


@njit(cache=True, nogil=True)
def _qualify(found: np.ndarray, gap: np.ndarray, index: Index, entry: np.ndarray) -> tuple:
    """Join each name with the neighbours that contain it: those after it or, as in Japanese, the one before."""
    text, name, first, end = found[0], found[1], found[2], found[3]
    joined, starts = np.empty((5, len(name)), np.int64), np.zeros(len(name) + 1, np.int64)
    count = at = 0
    while at < len(name):
        head, last, begin = at, at, starts[count]
        stop = begin
        if at + 1 < len(name) and first[at + 1] == end[at] and gap[end[at]] == TOUCHING:
            stop = _keep_inside(entry, begin, _list_meanings(entry, begin, name[at + 1], index), name[at], index)
        if stop > begin:
            head = last = at + 1
        else:
            stop = _list_meanings(entry, begin, name[at], index)
        while last + 1 < len(name) and text[last + 1] == text[at] and first[last + 1] == end[last]:
            kept = _keep_inside(entry, begin, stop, name[last + 1], index)
            inside = outside = 0.0
            for position in range(begin, stop):
                inside += index.mass[entry[position]] * (position < kept)
                outside += index.mass[entry[position]] * (position >= kept)
            # "Madrid / México" is two places, not the village of Madrid in Mexico.
            if kept == begin or (gap[end[last]] == BREAK and inside < 0.01 * outside):
                break
            last, stop = last + 1, kept
        joined[0, count], joined[1, count], joined[2, count] = text[at], name[head], first[at]
        joined[3, count], joined[4, count] = end[last], last - at
        count, at = count + 1, last + 1
        starts[count] = stop
    return joined[:, :count], starts[: count + 1], entry[: starts[count]]


@njit(cache=True, inline="always")
def _list_meanings(entry: np.ndarray, begin: int, name: int, index: Index) -> int:
    for offset in range(index.starts[name + 1] - index.starts[name]):
        entry[begin + offset] = index.starts[name] + offset
    return begin + index.starts[name + 1] - index.starts[name]
