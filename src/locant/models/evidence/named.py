"""Evidence that the gazetteer can read with no training: place names, time zones and languages."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import polars as pl

from locant.geo.names import ALIAS, CODE, LANGUAGE_PREFIX, ZONE_PREFIX, Mentions, Names
from locant.geo.places import DATA, Places, shipped_places
from locant.geo.tree import Tree
from locant.models.evidence.meanings import outline_areas, tally_meanings
from locant.models.evidence.prior import no_homes, prior_of
from locant.models.evidence.terms import Terms, nothing_own, terms_of
from locant.posts.subjects import Subjects
from locant.ragged import row_numbers, starts_of_rows, take_rows
from locant.text.lookup import positions_of, slots_for
from locant.text.words import CAPITALISED, LOWER, UPPER, Words, cleaned, phrase_keys, words_of

# "wording" is the language that a subject's words and script suggest, as opposed to the one that its posts declare.
FIELDS = ("location", "description", "text", "timezone", "language", "wording")
LOCATION, DESCRIPTION, TEXT, TIMEZONE, LANGUAGE, WORDING = range(len(FIELDS))
FEATURES = (
    "size", "common", "qualified", "coverage", "lower", "upper", "alias", "code", "area", "short", "phrase",
    "located", "repeats", "rivals",
)  # fmt: skip

_LOCATING_WORDS = "in at from near en em no na de do da di à a в"
# A name in prose is not worth weighing if its use as a word outnumbers its people by more than this power of ten.
_HOPELESS = 1.5
_BAR = (1e-5, 0.0)


@dataclass(frozen=True)
class Named:
    """What was found for a batch of subjects: a use for each distinct reading in each field, in order of subject."""

    starts: np.ndarray
    field: np.ndarray
    features: np.ndarray  # (uses, FEATURES)
    row: np.ndarray  # of `terms`
    terms: Terms
    source: np.ndarray  # a row of `texts`
    span: np.ndarray  # (uses, 2): first and end character
    texts: pl.Series

    def take(self, subjects: np.ndarray) -> Self:
        starts, uses = take_rows(self.starts, subjects)
        parts = self.field[uses], self.features[uses], self.row[uses], self.terms, self.source[uses], self.span[uses]
        return type(self)(starts, *parts, self.texts)

    def wording(self) -> pl.Series:
        """Each use as it was written."""
        return self.texts.gather(self.source).str.slice(pl.Series(self.span[:, 0]), pl.Series(np.diff(self.span)[:, 0]))


class Gazetteer:
    """Places, their tree and their names. `cues` lists the keys of words that give a language away."""

    def __init__(self, places: Places, names: pl.DataFrame, cues: pl.DataFrame) -> None:
        self.tree = Tree(places)
        self.names, self.cues = Names(names, self.tree), cues
        self.prior = prior_of(self.tree)
        self._areas = outline_areas(self.tree, self.names.areas_of_places)
        self._cue_keys = cues["key"].to_numpy()
        self._cue_slots = slots_for(self._cue_keys)
        self._cue_languages = cues["language"].unique().sort()
        self._cue_language = cues["language"].rank("dense").to_numpy().astype(np.int64) - 1
        self._locating = phrase_keys(pl.Series(_LOCATING_WORDS.split()))[0]

    def read(self, subjects: Subjects) -> Named:
        count, post_subject = len(subjects), subjects.posts["subject"].to_numpy().astype(np.int64)
        texts = cleaned(pl.concat([subjects.table["location"], subjects.table["description"], subjects.posts["text"]]))
        subject = np.concatenate([np.arange(count), np.arange(count), post_subject])
        field = np.repeat([LOCATION, DESCRIPTION, TEXT], [count, count, len(post_subject)])
        words = words_of(texts)
        mentions, features = self.mentions(words, field == LOCATION)
        last = mentions.end_word - 1
        span = np.column_stack([words.first[mentions.first_word], words.first[last] + words.length[last]])

        values, others, fields, names, shares = self._settings(subjects, post_subject, words, subject)
        starts, entry = take_rows(self.names.index.starts, names)
        return self._distinct(
            count,
            np.concatenate([subject[mentions.text], others]),
            np.concatenate([field[mentions.text], fields]),
            np.vstack([features, np.outer(shares, np.array(FEATURES) == "coverage")]),
            np.concatenate([mentions.starts[:-1], mentions.starts[-1] + starts]),
            np.concatenate([mentions.entry, entry]),
            np.concatenate([mentions.text, len(texts) + np.arange(len(values))]),
            np.vstack([span, np.tile([0, 100], (len(values), 1))]),
            pl.concat([texts, values]),
        )

    def mentions(self, words: Words, is_location: np.ndarray) -> tuple[Mentions, np.ndarray]:
        """The names in these texts that could be meant as places, and their features."""
        found, index = self.names.find(words), self.names.index
        mass = np.add.reduceat(index.mass[found.entry], found.starts[:-1])
        common = np.maximum(self.names.commonness[found.name] / 10 - 2, 0)
        excess = common - (np.log10(mass) + 6)
        kept = np.flatnonzero(is_location[found.text] | (found.qualifiers > 0) | (excess < _HOPELESS))
        starts, items = take_rows(found.starts, kept)
        found = Mentions(*(column[kept] for column in found[:5]), starts, found.entry[items])  # type: ignore[call-arg]

        def share(chosen: np.ndarray) -> np.ndarray:
            return np.add.reduceat(index.mass[found.entry] * chosen, starts[:-1]) / mass[kept]

        first, last, form = found.first_word, found.end_word - 1, self.names.form[found.entry]
        cased = words.case[first] <= UPPER
        features = {
            "size": (np.log10(mass[kept]) + 4) / 2,
            "common": common[kept] / 2,
            "qualified": found.qualifiers > 0,
            "coverage": (last + 1 - first) / np.diff(words.starts)[found.text],
            "lower": words.case[first] == LOWER,
            "upper": words.case[last] == UPPER,
            "alias": share(form == ALIAS),
            "code": share(form == CODE),
            "area": share(index.meaning[found.entry] >= len(self.tree.places)),
            "short": cased & (words.first[last] + words.length[last] - words.first[first] <= 3),
            "phrase": cased & (last - first > found.qualifiers) & (words.case[last] == CAPITALISED),
            "located": np.isin(words.key[first - 1], self._locating) & (first > words.starts[found.text]),
        }
        return found, np.column_stack([features.get(name, np.zeros(len(kept))) for name in FEATURES])

    def _settings(self, subjects: Subjects, post_subject: np.ndarray, words: Words, text_subject: np.ndarray) -> tuple:
        """Time zones and languages: their values, subjects, fields, names, and how much speaks for each."""
        zones = subjects.table["timezone"]
        zoned = np.flatnonzero(zones.is_not_null().to_numpy())

        declared = subjects.posts["lang"].str.extract(r"^([A-Za-z]+)").str.to_lowercase()
        languages = declared.drop_nulls().unique()
        code = declared.replace_strict(
            languages, np.arange(len(languages)), default=-1, return_dtype=pl.Int64
        ).to_numpy()
        known = np.append(self.names.look_up(LANGUAGE_PREFIX, languages) >= 0, False)[code]
        speakers, spoken, votes, of = _commonest(post_subject[known], code[known], languages)

        cue = positions_of(words.key, self._cue_keys, self._cue_slots)
        cue_subject = text_subject[row_numbers(words.starts)[cue >= 0]]
        writers, written, cues, all_cues = _commonest(
            cue_subject, self._cue_language[cue[cue >= 0]], self._cue_languages
        )

        values = pl.concat([zones.gather(zoned), spoken, written])
        fields = np.repeat([TIMEZONE, LANGUAGE, WORDING], [len(zoned), len(spoken), len(written)])
        prefixes = pl.Series([ZONE_PREFIX, LANGUAGE_PREFIX]).gather((fields != TIMEZONE).astype(int))
        names = self.names.look_up(prefixes, values)
        others = np.concatenate([zoned, speakers, writers])
        shares = np.concatenate([np.ones(len(zoned)), votes / (of + 1), cues / (all_cues + 2)])
        found = np.flatnonzero(names >= 0)
        return values.gather(found), others[found], fields[found], names[found], shares[found]

    def _distinct(
        self,
        count: int,
        subject: np.ndarray,
        field: np.ndarray,
        features: np.ndarray,
        starts: np.ndarray,
        entry: np.ndarray,
        source: np.ndarray,
        span: np.ndarray,
        texts: pl.Series,
    ) -> Named:
        """Work out each reading's terms once, and join a subject's repeats of a reading into one use."""
        # A reading is a set of entries of one name. Sums of their powers tell such sets apart.
        wide = entry.astype(np.uint64)
        signature = np.add.reduceat(
            (wide * wide + np.uint64(1)) * (wide << np.uint64(21) | np.uint64(1)) + wide, starts[:-1]
        )
        _, examples, row = np.unique(signature, return_index=True, return_inverse=True)
        reading_starts, items = take_rows(starts, examples)
        index, readings = self.names.index, np.arange(len(examples))
        tally = tally_meanings(
            self.tree, self._areas, reading_starts, index.meaning[entry[items]], index.mass[entry[items]]
        )
        terms = terms_of(tally, readings, self.prior, nothing_own(len(readings)), no_homes(1), _BAR)

        group = subject * len(FIELDS) + field
        order = np.argsort(group * len(readings) + row, kind="stable")
        firsts = np.flatnonzero(np.diff(group[order] * len(readings) + row[order], prepend=-1))
        uses = order[firsts]
        features = np.maximum.reduceat(features[order], firsts).astype(np.float32)
        features[:, FEATURES.index("repeats")] = np.log(np.diff(firsts, append=len(order)))
        features[:, FEATURES.index("rivals")] = np.log(np.bincount(group[uses])[group[uses]])
        return Named(
            starts_of_rows(subject[uses], count),
            field[uses],
            features,
            row[uses],
            terms,
            source[uses],
            span[uses],
            texts,
        )


@cache
def shipped_gazetteer() -> Gazetteer:
    return Gazetteer(shipped_places(), pl.read_parquet(DATA / "names.parquet"), pl.read_parquet(DATA / "cues.parquet"))


def _commonest(subject: np.ndarray, code: np.ndarray, values: pl.Series) -> tuple:
    """For each subject with a vote: itself, its commonest value (the first in the alphabet among equals), that value's votes, and all its votes."""
    rank = values.rank("ordinal").to_numpy().astype(np.int64) - 1
    size = max(len(values), 1)
    pairs, votes = np.unique(subject * size + rank[code], return_counts=True)
    order = np.lexsort((-votes, pairs // size))
    firsts = np.flatnonzero(np.diff(pairs // size, prepend=-1))
    best = order[firsts]
    return pairs[best] // size, values.sort().gather(pairs[best] % size), votes[best], np.add.reduceat(votes, firsts)
