"""Turn located subjects into counts, and into lessons for the networks."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import polars as pl

from locant.disk import rows_on_disk
from locant.geo.tree import Tree
from locant.models.builtin.model import Builtin
from locant.models.evidence.named import Named
from locant.models.evidence.prose import Prose
from locant.models.evidence.terms import Bar
from locant.models.pooled.counts import Counts, Residents, Sightings
from locant.models.pooled.pieces import PLENTIFUL, counted_as, kind_of, pieces_of
from locant.models.pooled.settings import PooledSettings
from locant.posts.shelf import Shelf, Slot
from locant.posts.subjects import Subjects
from locant.ragged import row_numbers, starts_of_rows
from locant.text.lookup import positions_of, slots_for

_MOST_SPELT = 100_000  # beyond so many subjects, the plentiful kinds are counted on a sample of authors
_POSTS_PER_RANGE = 500_000  # bounds the keys that are sorted at once


@dataclass(frozen=True)
class Lessons:
    """Located subjects: their names, the counted pieces that they show, their authors' numbers and their leaves."""

    named: Named
    builtin_dials: np.ndarray
    starts: np.ndarray
    piece: np.ndarray
    author: np.ndarray
    leaf: np.ndarray


def author_numbers(*groups: pl.Series) -> np.ndarray:
    """In order of first appearance, and apart in each group: ids made from row numbers may be alike in two inputs."""
    numbers, taken = [], 0
    for authors in groups:
        first = authors.to_frame("author").with_row_index().select(pl.min("index").over("author")).to_series()
        numbers.append(first.rank("dense").to_numpy().astype(np.int32) - 1 + taken)
        taken += authors.n_unique()
    return np.concatenate(numbers)


def count(
    subjects: Subjects, author: np.ndarray, leaf: np.ndarray, labelled: np.ndarray, tree: Tree, settings: PooledSettings
) -> Counts:
    shown = _shown(subjects, author, settings)
    sightings = Sightings.join(Sightings.of(key, author[row], leaf[row]) for key, row in shown)
    residents = Residents.of(author, leaf)
    prior, bar = residents.prior(tree), Bar(0.01, settings.surprise, settings.lone_surprise)
    labelled_prior = prior if labelled.all() else Residents.of(author[labelled], leaf[labelled]).prior(tree)
    return Counts(sightings, residents, prior, labelled_prior, sightings.tally(prior, bar), bar)


def _shown(subjects: Subjects, author: np.ndarray, settings: PooledSettings) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each key that a subject adds to, with its row, in order of author. One range of keys at a time, lowest first."""
    order, stride, done = np.argsort(author, kind="stable"), len(subjects) // _MOST_SPELT + 1, 0
    ranges: list[list[Slot]] = [[] for _ in range(subjects.post_starts[-1] // _POSTS_PER_RANGE + 1)]
    with closing(Shelf()) as shelf:
        for batch in subjects.take(order).batches():
            pieces = pieces_of(Prose(batch), settings)
            row = order[done + row_numbers(pieces.starts)].astype(np.int32)
            kept = (author[row] % stride == 0) | ~np.isin(kind_of(pieces.key), PLENTIFUL)
            key = counted_as(pieces.key[kept])
            table = pl.DataFrame({"key": key, "row": row[kept], "range": (key >> 32) * len(ranges) >> 32})
            for (number,), part in table.partition_by("range", as_dict=True, include_key=False).items():
                ranges[number].append(shelf.put(part))
            done += len(batch)
        for slots in ranges:
            found = pl.concat([table.drop("range").clear(), *map(shelf.get, slots)])
            yield found["key"].to_numpy(), found["row"].to_numpy()


def lessons_of(
    subjects: Subjects, author: np.ndarray, leaf: np.ndarray, counts: Counts, builtin: Builtin, settings: PooledSettings
) -> Lessons:
    seen, names = counts.sightings, []
    slots = slots_for(seen.key)

    def counted_pieces() -> Iterator[list[tuple[np.ndarray, np.ndarray]]]:
        done = 0
        for prose in map(Prose, subjects.batches()):
            shown = pieces_of(prose, settings)
            piece, row = positions_of(shown.key, seen.key, slots), row_numbers(shown.starts)
            piece, row = piece[piece >= 0], row[piece >= 0]
            # A piece that no other author showed would be unknown, had this one been left out.
            own = author[done + row]
            shared = (seen.author[seen.starts[piece]] != own) | (seen.author[seen.starts[piece + 1] - 1] != own)
            names.append(builtin.gazetteer.read(prose, settings.coarseness).unworded())
            yield [(piece[shared].astype(np.int64), starts_of_rows(row[shared], len(prose.subjects)))]
            done += len(prose.subjects)

    [(piece, starts)] = rows_on_disk(counted_pieces())
    dials = np.concatenate([builtin.log_dials(named) for named in names])
    return Lessons(Named.join(names), dials, starts, piece, author, leaf)
