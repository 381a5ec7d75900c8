"""`pooled`: the built-in model's evidence and counted evidence, each weighed by how it is shaped."""

from collections.abc import Iterator
from copy import copy
from typing import Any, Self

import numpy as np
import polars as pl

from locant.belief.belief import Belief
from locant.belief.sites import Sites
from locant.geo.distance import Points
from locant.geo.places import Places
from locant.geo.tree import DEPTH
from locant.models.builtin.model import Builtin
from locant.models.contract import Run, State
from locant.models.evidence.judgement import EVIDENCE, Judgement, Weighed, weigh_named
from locant.models.evidence.named import Named
from locant.models.evidence.posterior import Scores, log_likelihoods, no_scores, spread_out
from locant.models.evidence.prior import Homes, no_homes, prior_of, sites_of
from locant.models.evidence.terms import EXPONENT
from locant.models.pooled import weighing
from locant.models.pooled.lexicon import Lexicon
from locant.models.pooled.pieces import KINDS, MENTION, kind_of, pieces_of
from locant.models.pooled.settings import PRESETS, PooledSettings
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects
from locant.ragged import row_numbers

_EVIDENCE_OF_KIND = np.array([EVIDENCE.index(evidence) for evidence in KINDS.values()])
_LEAST_STRANGENESS = 0.02  # below this, the built-in belief is not worth working out
_SHAREABLE_AUTHORS = 5


class Pooled(Builtin):
    settings_type = PooledSettings
    learns_from_unlabelled = True

    def __init__(
        self,
        builtin: Builtin,
        settings: PooledSettings,
        weights: dict[str, np.ndarray],
        lexicon: Lexicon,
        authors: np.ndarray,
        strength: np.ndarray,
        centres: pl.DataFrame,
    ) -> None:
        """`authors` are counts by place, and `centres` moves some places' points to the middle of their geotags."""
        super().__init__(builtin.gazetteer, builtin.matrix, builtin.offsets)
        self.settings, self.lexicon, self.centres = settings, lexicon, centres
        self.weights = {name: array.astype(np.float64) for name, array in weights.items()}
        self.prior = prior_of(self.gazetteer.tree, authors, strength)
        self.strangers = settings.strangers
        self.rehearsals: list[tuple[Belief, Points]] = []

    @classmethod
    def presets(cls, kind: str) -> dict[str, dict[str, Any]]:
        return PRESETS

    @classmethod
    def grid(cls, kind: str) -> dict[str, list[Any]]:
        return {"letters": [0, 300], "surprise": [0.2, 0.4, 0.8]}

    @classmethod
    def fit(cls, train: Examples, dev: Examples, settings: PooledSettings, run: Run) -> Self:
        from locant.models.pooled.fitting import fit

        return fit(cls, train, dev, settings, run)

    def held_out(self, dev: Examples) -> Iterator[tuple[Belief, Points]]:
        """Just after training, these are beliefs with each subject's own author left out of the counts."""
        rehearsals, self.rehearsals = self.rehearsals, []
        return iter(rehearsals) if rehearsals else super().held_out(dev)

    def state(self) -> State:
        state = super().state()
        state.arrays |= {f"weights.{name}": array.astype(np.float32) for name, array in self.weights.items()}
        state.arrays["prior_strength"] = self.prior.strength
        authors = pl.DataFrame({"authors": self.prior.authors[self.gazetteer.tree.first_leaf :]})
        state.tables |= self.lexicon.tables() | {"prior": authors, "centres": self.centres}
        return state

    @classmethod
    def restore(cls, state: State, kind: str, settings: PooledSettings, places: Places) -> Self:
        arrays, tables = state.arrays, state.tables
        weights = {name.removeprefix("weights."): arrays[name] for name in arrays if name.startswith("weights.")}
        builtin, authors = Builtin.restore(state, kind, settings, places), tables["prior"]["authors"].to_numpy()
        return cls(
            builtin,
            settings,
            weights,
            Lexicon.from_tables(tables),
            authors,
            arrays["prior_strength"],
            tables["centres"],
        )

    def shareable(self) -> Self:
        shared, lexicon, tree = copy(self), self.lexicon, self.gazetteer.tree
        common = (kind_of(lexicon.key) < MENTION) & (lexicon.authors[lexicon.row] >= _SHAREABLE_AUTHORS)
        shared.lexicon = lexicon.only(np.flatnonzero(common))
        return shared

    def with_strangers(
        self, names: Scores, pieces: Scores, named: Named, builtin_dials: np.ndarray, homes: Homes
    ) -> Scores:
        """The belief, mixed with the built-in one by the chance that the subject is unlike the training authors.

        Training cannot teach this: in an archive from Iowa, everyone who writes "Lagos" is in Iowa.
        """
        count, plain = len(named.starts) - 1, weigh_named(named, builtin_dials).scores
        odds = self.strangers / (1 - self.strangers) * self._strangeness(plain, homes)
        chance = odds / (1 + odds)
        chance[chance < _LEAST_STRANGENESS] = 0
        familiar = spread_out(self.prior, names, pieces, homes, (1 - chance) * (chance < 1 - 1e-3))
        strange = spread_out(self.gazetteer.prior, plain, no_scores(count), no_homes(count), chance)
        at = np.repeat(familiar.starts[1:], np.diff(strange.starts))
        return Scores(
            familiar.starts + strange.starts,
            np.insert(familiar.node, at, strange.node),
            np.insert(familiar.value, at, strange.value),
        )

    def _strangeness(self, plain: Scores, homes: Homes) -> np.ndarray:
        """How much likelier the built-in model finds the evidence in the whole world than among the training authors."""
        anywhere = log_likelihoods(self.gazetteer.prior, plain, no_homes(len(plain.starts) - 1))
        return np.exp(np.minimum(anywhere - log_likelihoods(self.prior, plain, homes), 50))

    def _make_sites(self) -> Sites:
        tree = self.gazetteer.tree
        lat, lon, moved = tree.places.points.lat.copy(), tree.places.points.lon.copy(), self.centres["place"].to_numpy()
        lat[moved], lon[moved] = self.centres["lat"].to_numpy(), self.centres["lon"].to_numpy()
        return sites_of(tree, self.prior, Points(lat, lon))

    def _judge(self, subjects: Subjects) -> Judgement:
        pieces = pieces_of(subjects, self.settings.letters, self.settings.pairs)
        known, rows = self.lexicon.find(pieces.key)
        starts, kind = np.searchsorted(known, pieces.starts), kind_of(pieces.key[known])
        named = self.gazetteer.read(subjects)
        builtin_dials = self.log_dials(named)
        context = weighing.context_of(named, builtin_dials, starts, kind, self.lexicon.strength[rows])
        gates = weighing.gates(self.weights, context).transpose(0, 2, 1).reshape(-1, DEPTH)

        dials = builtin_dials + weighing.name_corrections(self.weights, weighing.name_inputs(named, builtin_dials))
        dials[:, :, EXPONENT] += gates[row_numbers(named.starts) * weighing.SOURCES + len(KINDS) + named.field]
        names = weigh_named(named, dials.astype(np.float32))
        terms = self.lexicon.terms(
            rows, row_numbers(starts) * weighing.SOURCES + kind, np.exp(gates.astype(np.float32))
        )
        counted = Weighed(starts, _EVIDENCE_OF_KIND[kind], terms, lambda: pieces.wording(known))
        weights = self.with_strangers(names.scores, counted.scores, named, builtin_dials, no_homes(len(subjects)))
        return Judgement([names, counted], weights)
