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
    FEATURES,
    Findings,
    coordinate_findings,
    name_findings,
    verdict_findings,
)
from locant.models.evidence.meanings import outline_areas, tally_meanings
from locant.models.evidence.prior import no_homes, prior_of
from locant.models.evidence.prose import Prose
from locant.models.evidence.terms import Bar, Terms, nothing_own, terms_of
from locant.models.evidence.verdicts import Cues, declared_languages, language_tags, time_zones
from locant.ragged import joined_starts, starts_of_rows, take_rows
from locant.text.keys import scramble

# "wording" is the language that a subject's words and script suggest, as opposed to the one that its posts declare.
FIELDS = ("location", "description", "text", "timezone", "language", "wording")
LOCATION, DESCRIPTION, TEXT, TIMEZONE, LANGUAGE, WORDING = range(len(FIELDS))

_LEAST_SURPRISE = 1e-5
_BY_USE = ("field", "features", "row", "text", "span")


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
        by_use = {name: getattr(self, name)[uses] for name in _BY_USE}
        return replace(self, starts=starts, **by_use)

    def unworded(self) -> Self:
        """Without the texts, which take up most of the memory."""
        return replace(self, texts=self.texts.clear())

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """Of parts that are `unworded`."""
        by_use = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_USE}
        before = np.cumsum([0] + [len(part.terms.total) for part in parts[:-1]])
        by_use["row"] += np.repeat(before, [len(part.row) for part in parts])
        term_starts, *columns = zip(*(part.terms for part in parts), strict=True)
        terms = Terms(joined_starts(term_starts), *map(np.concatenate, columns))
        return cls(joined_starts(part.starts for part in parts), **by_use, terms=terms, texts=parts[0].texts)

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

    def read(self, prose: Prose, coarseness: float = 1) -> Named:
        """A `coarseness` above 1 leaves out a finding's least likely meanings."""
        table, posts, names, count = prose.subjects.table, prose.subjects.posts, self.names, len(prose.subjects)
        texts, words, owner, field = prose.texts, prose.words, prose.owner, prose.field
        found = [coordinate_findings(self.tree.places, table["location"])] if prose.has_coordinates else []
        found.append(name_findings(names, words, field == LOCATION, len(self.tree.places)))
        owners, fields = [owner[part.text] for part in found], [field[part.text] for part in found]

        values: list[str] = []
        declared = declared_languages(names, language_tags(posts), owner[field == TEXT])
        for which, verdicts in (
            (TIMEZONE, time_zones(names, table["timezone"])),
            (LANGUAGE, declared),
            (WORDING, self.cues.languages(words, owner, count)),
        ):
            if len(verdicts.subject):
                qualified = declared.subject if which == WORDING else declared.subject[:0]
                found.append(verdict_findings(names, verdicts, len(texts) + len(values), qualified))
                owners.append(verdicts.subject)
                fields.append(np.full(len(verdicts.subject), which))
                values += verdicts.values
        texts = pl.concat([texts, pl.Series(values, dtype=pl.String)])
        bar = Bar(_LEAST_SURPRISE * coarseness**2.5)
        return self._uses(Findings.join(found), np.concatenate(owners), np.concatenate(fields), texts, count, bar)

    def _uses(
        self, findings: Findings, subject: np.ndarray, field: np.ndarray, texts: pl.Series, count: int, bar: Bar
    ) -> Named:
        """Work out the terms of each distinct reading once, and join a subject's repeats of it."""
        marks = findings.mass.view(np.uint64) + findings.meaning.astype(np.uint64)
        signature = np.add.reduceat(scramble.py_func(marks), findings.starts[:-1])
        _, examples, distinct = np.unique(signature, return_index=True, return_inverse=True)
        row = distinct[findings.reading]
        starts, items = take_rows(findings.starts, examples)
        tally = tally_meanings(self.tree, self._areas, starts, findings.meaning[items], findings.mass[items])
        terms = terms_of(tally, np.arange(len(examples)), self.prior, nothing_own(len(examples)), no_homes(1), bar)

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
