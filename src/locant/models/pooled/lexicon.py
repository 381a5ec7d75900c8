"""What a trained `pooled` keeps of its counts: for each piece, the values of its terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numba import njit

from locant.geo.tree import DEPTH
from locant.models.evidence.posterior import Scores
from locant.models.evidence.prior import no_homes
from locant.models.evidence.terms import nothing_own, terms_of, weigh
from locant.models.pooled import weighing
from locant.models.pooled.counts import Counts
from locant.models.pooled.pieces import kind_of
from locant.ragged import row_numbers, starts_of, take_rows
from locant.text.lookup import positions_of, slots_for

_LEAST_VALUE = 0.01
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Lexicon:
    """Piece `key[i]` has row `row[i]`. Pieces of one kind that one author showed in one place share a row."""

    key: np.ndarray
    row: np.ndarray
    authors: np.ndarray  # by row
    strength: np.ndarray  # (rows, levels)
    starts: np.ndarray
    node: np.ndarray
    level: np.ndarray
    value: np.ndarray

    @classmethod
    def of(cls, counts: Counts, weights: weighing.Weights, coarseness: float) -> Self:
        seen, key = counts.sightings, counts.sightings.key
        alone = seen.leaf[seen.starts[:-1]].astype(np.int64) << 4 | kind_of(key)
        likeness = np.where(np.diff(seen.starts) == 1, -1 - alone, np.arange(len(key)))
        _, examples, row = np.unique(likeness, return_index=True, return_inverse=True)
        parts = []
        for pieces in np.array_split(examples, len(examples) // _ROWS_AT_ONCE + 1):
            terms = terms_of(counts.tally, pieces, counts.prior, nothing_own(len(pieces)), no_homes(1), counts.bar)
            dials = weighing.piece_dials(weights, weighing.piece_inputs(kind_of(key[pieces]), terms))
            starts, node, value = weigh(terms, np.arange(len(pieces)), np.exp(dials))
            kept = np.abs(value) >= _LEAST_VALUE * coarseness
            lengths = np.bincount(row_numbers(starts)[kept], minlength=len(pieces))
            parts.append(
                (terms.total, weighing.piece_strength(terms), lengths, node[kept], terms.level[kept], value[kept])
            )
        total, strength, lengths, node, level, value = (np.concatenate(column) for column in zip(*parts, strict=True))
        authors = total.round().astype(np.int32)
        return cls(
            key, row.astype(np.int32), authors, _coarse(strength), starts_of(lengths), node, level, _coarse(value)
        )

    def only(self, pieces: np.ndarray, allowed: np.ndarray) -> Self:
        """Without any trace of the other pieces, and with terms only on the nodes that are `allowed`."""
        rows, row = np.unique(self.row[pieces], return_inverse=True)
        starts, terms = take_rows(self.starts, rows)
        kept = np.flatnonzero(allowed[self.node[terms]])
        by_row = self.authors[rows], self.strength[rows], np.searchsorted(kept, starts)
        by_term = self.node[terms[kept]], self.level[terms[kept]], self.value[terms[kept]]
        return type(self)(self.key[pieces], row.astype(np.int32), *by_row, *by_term)

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the keys that are known, and their rows."""
        piece = positions_of(keys, self.key, self._slots)
        known = np.flatnonzero(piece >= 0)
        return known, self.row[piece[known]]

    def terms(self, rows: np.ndarray, gate: np.ndarray, factors: np.ndarray) -> Scores:
        """The terms of each row, times `factors[gate]`, which has a value for each level."""
        starts = starts_of(self.starts[rows + 1] - self.starts[rows])
        scores = Scores(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32))
        _gather(self.starts, self.node, self.level, self.value, rows, gate, factors, scores)
        return scores

    def tables(self) -> dict[str, pl.DataFrame]:
        strength = {f"strength_{level}": self.strength[:, level] for level in range(DEPTH)}
        return {
            "pieces": pl.DataFrame({"key": self.key, "row": self.row}),
            "rows": pl.DataFrame({"authors": self.authors, "terms": np.diff(self.starts), **strength}),
            "terms": pl.DataFrame({"node": self.node, "level": self.level, "value": self.value}),
        }

    @classmethod
    def from_tables(cls, tables: dict[str, pl.DataFrame]) -> Self:
        rows = tables["rows"]
        strength = rows.select(f"strength_{level}" for level in range(DEPTH)).to_numpy(order="c")
        pieces, terms = ([column.to_numpy(writable=True) for column in tables[name]] for name in ("pieces", "terms"))
        return cls(*pieces, rows["authors"].to_numpy(), strength, starts_of(rows["terms"].to_numpy()), *terms)  # type: ignore[call-arg]

    @cached_property
    def _slots(self) -> np.ndarray:
        return slots_for(self.key)


def _coarse(values: np.ndarray) -> np.ndarray:
    """Three significant digits, which halves the files."""
    return values.astype(np.float16).astype(np.float32)


@njit(cache=True, nogil=True)
def _gather(
    starts: np.ndarray,
    node: np.ndarray,
    level: np.ndarray,
    value: np.ndarray,
    rows: np.ndarray,
    gate: np.ndarray,
    factors: np.ndarray,
    scores: Scores,
) -> None:
    out = 0
    for use in range(len(rows)):
        for at in range(starts[rows[use]], starts[rows[use] + 1]):
            scores.node[out], scores.value[out] = node[at], value[at] * factors[gate[use], level[at]]
            out += 1
