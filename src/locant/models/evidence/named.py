"""Evidence that the gazetteer can read with no training: place names, time zones and languages."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
import polars as pl

from locant.geo.names import Names
from locant.geo.places import DATA, Places, shipped_places
from locant.geo.tree import Tree
from locant.models.evidence.findings import (
    DEGREES,
    FEATURES,
    Findings,
    coordinate_findings,
    name_findings,
    verdict_findings,
)
from locant.models.evidence.meanings import outline_areas, tally_meanings
from locant.models.evidence.prior import no_homes, prior_of
from locant.models.evidence.terms import Bar, Terms, nothing_own, terms_of
from locant.models.evidence.verdicts import Cues, declared_languages, time_zones
from locant.posts.subjects import Subjects
from locant.ragged import starts_of_rows, take_rows
from locant.text.keys import scramble
from locant.text.words import cleaned, words_of

# "wording" is the language that a subject's words and script suggest, as opposed to the one that its posts declare.
FIELDS = ("location", "description", "text", "timezone", "language", "wording")
LOCATION, DESCRIPTION, TEXT, TIMEZONE, LANGUAGE, WORDING = range(len(FIELDS))

_BAR = Bar(1e-5)


@dataclass(frozen=True)
class Named:
    """For a batch of subjects, a use for each distinct finding in each field, in order of subject."""

    starts: np.ndarray
    field: np.ndarray
    features: np.ndarray  # (uses, FEATURES)
    row: np.ndarray  # of `terms`
    text: np.ndarray  # a row of `texts`
    span: np.ndarray
    terms: Terms
    texts: pl.Series

    def take(self, subjects: np.ndarray) -> Self:
        starts, uses = take_rows(self.starts, subjects)
        by_use = {name: getattr(self, name)[uses] for name in ("field", "features", "row", "text", "span")}
        return replace(self, starts=starts, **by_use)

    def wording(self) -> pl.Series:
        """Each use as it was written."""
        written = self.texts.gather(self.text).str.slice(pl.Series(self.span[:, 0]), pl.Series(self.span[:, 1]))
        return written.replace("", "(coordinates)")


class Gazetteer:
    """Places, their tree, their names, and the cues to languages."""

    def __init__(self, places: Places, names: pl.DataFrame, cues: pl.DataFrame) -> None:
        self.tree = Tree(places)
        self.names = Names(names, self.tree)
        self.cues = Cues(cues, self.names)
        self.prior = prior_of(self.tree)
        self._areas = outline_areas(self.tree, self.names.areas_of_places)

    def read(self, subjects: Subjects) -> Named:
        table, posts, names, count = subjects.table, subjects.posts, self.names, len(subjects)
        of_post = posts["subject"].to_numpy().astype(np.int64)
        # By text: its subject and its field.
        owner = np.concatenate([np.arange(count), np.arange(count), of_post])
        field = np.repeat([LOCATION, DESCRIPTION, TEXT], [count, count, len(posts)])
        locations, found = table["location"], []
        if locations.str.contains(DEGREES).any():
            found.append(coordinate_findings(self.tree.places, locations))
            locations = locations.str.replace(f".*{DEGREES}", "")
        texts = cleaned(pl.concat([locations, table["description"], posts["text"]]))
        words = words_of(texts)
        found.append(name_findings(names, words, field == LOCATION, len(self.tree.places)))
        owners, fields = [owner[part.text] for part in found], [field[part.text] for part in found]

        values: list[str] = []
        for which, verdicts in (
            (TIMEZONE, time_zones(names, table["timezone"])),
            (LANGUAGE, declared_languages(names, posts["lang"], of_post)),
            (WORDING, self.cues.languages(words, owner)),
        ):
            if len(verdicts.subject):
                found.append(verdict_findings(names, verdicts, len(texts) + len(values)))
                owners.append(verdicts.subject)
                fields.append(np.full(len(verdicts.subject), which))
                values += verdicts.values
        texts = texts.append(pl.Series(values, dtype=pl.String))
        return self._uses(Findings.join(found), np.concatenate(owners), np.concatenate(fields), texts, count)

    def _uses(self, findings: Findings, subject: np.ndarray, field: np.ndarray, texts: pl.Series, count: int) -> Named:
        """Work out the terms of each distinct reading once, and join a subject's repeats of it."""
        marks = findings.mass.view(np.uint64) + findings.meaning.astype(np.uint64)
        signature = np.add.reduceat(scramble.py_func(marks), findings.starts[:-1])
        _, examples, distinct = np.unique(signature, return_index=True, return_inverse=True)
        row = distinct[findings.reading]
        starts, items = take_rows(findings.starts, examples)
        tally = tally_meanings(self.tree, self._areas, starts, findings.meaning[items], findings.mass[items])
        terms = terms_of(tally, np.arange(len(examples)), self.prior, nothing_own(len(examples)), no_homes(1), _BAR)

        group = subject * len(FIELDS) + field
        order = np.argsort(group * len(examples) + row, kind="stable")
        firsts = np.flatnonzero(np.diff(group[order] * len(examples) + row[order], prepend=-1))
        uses, features = order[firsts], np.maximum.reduceat(findings.features[order], firsts)
        features[:, FEATURES.index("repeats")] = np.log(np.diff(firsts, append=len(order)))
        features[:, FEATURES.index("rivals")] = np.log(np.bincount(group[uses])[group[uses]])
        starts = starts_of_rows(subject[uses], count)
        return Named(starts, field[uses], features, row[uses], findings.text[uses], findings.span[uses], terms, texts)


@cache
def shipped_gazetteer() -> Gazetteer:
    return Gazetteer(shipped_places(), pl.read_parquet(DATA / "names.parquet"), pl.read_parquet(DATA / "cues.parquet"))
