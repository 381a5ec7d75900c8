"""Turn located subjects into counts, and into lessons for the networks."""

from dataclasses import dataclass

import numpy as np

from locant.geo.tree import Tree
from locant.models.builtin.model import Builtin
from locant.models.evidence.named import Named
from locant.models.evidence.terms import Bar
from locant.models.pooled.counts import Counts, Residents, Sightings
from locant.models.pooled.pieces import PLENTIFUL, counted_as, kind_of, pieces_of
from locant.models.pooled.settings import PooledSettings
from locant.posts.subjects import Subjects
from locant.ragged import row_numbers, starts_of_rows
from locant.text.lookup import positions_of, slots_for

_MOST_SPELT = 100_000  # beyond so many subjects, the plentiful kinds are counted on a sample of authors


@dataclass(frozen=True)
class Lessons:
    """Located subjects: their names, the counted pieces that they show, their authors' numbers and their leaves."""

    named: Named
    builtin_dials: np.ndarray
    starts: np.ndarray
    piece: np.ndarray
    author: np.ndarray
    leaf: np.ndarray


def author_numbers(*groups: Subjects) -> list[np.ndarray]:
    """Authors are numbered apart in each group: ids made from row numbers may be alike in two inputs."""
    numbers, taken = [], 0
    for group in groups:
        numbers.append(group.table["author"].rank("dense").to_numpy().astype(np.int32) - 1 + taken)
        taken += group.table["author"].n_unique()
    return numbers


def count(
    subjects: Subjects, author: np.ndarray, leaf: np.ndarray, labelled: np.ndarray, tree: Tree, settings: PooledSettings
) -> Counts:
    order = np.argsort(author, kind="stable")
    stride = len(subjects) // _MOST_SPELT + 1
    keys, rows, done = [], [], 0
    for batch in subjects.take(order).batches():
        pieces = pieces_of(batch, settings)
        row = order[done + row_numbers(pieces.starts)].astype(np.int32)
        kept = (author[row] % stride == 0) | ~np.isin(kind_of(pieces.key), PLENTIFUL)
        keys.append(counted_as(pieces.key[kept]))
        rows.append(row[kept])
        done += len(batch)
    key, row = np.concatenate(keys), np.concatenate(rows)
    del keys, rows
    sightings, residents = Sightings.of(key, author[row], leaf[row]), Residents.of(author, leaf)
    prior, bar = residents.prior(tree), Bar(0.01, settings.surprise, settings.lone_surprise)
    labelled_prior = prior if labelled.all() else Residents.of(author[labelled], leaf[labelled]).prior(tree)
    return Counts(sightings, residents, prior, labelled_prior, sightings.tally(prior, bar), bar)


def lessons_of(
    subjects: Subjects, author: np.ndarray, leaf: np.ndarray, counts: Counts, builtin: Builtin, settings: PooledSettings
) -> Lessons:
    seen = counts.sightings
    slots, pieces, rows, done = slots_for(seen.key), [], [], 0
    for batch in subjects.batches():
        shown = pieces_of(batch, settings)
        piece, row = positions_of(shown.key, seen.key, slots), done + row_numbers(shown.starts)
        piece, row = piece[piece >= 0], row[piece >= 0]
        # A piece that no other author showed would be unknown, had this one been left out.
        shared = (seen.author[seen.starts[piece]] != author[row]) | (
            seen.author[seen.starts[piece + 1] - 1] != author[row]
        )
        pieces.append(piece[shared].astype(np.int64))
        rows.append(row[shared])
        done += len(batch)
    named = builtin.gazetteer.read(subjects)
    starts = starts_of_rows(np.concatenate(rows), len(subjects))
    return Lessons(named, builtin.log_dials(named), starts, np.concatenate(pieces), author, leaf)
