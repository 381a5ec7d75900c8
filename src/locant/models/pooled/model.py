"""`pooled`: the built-in model's evidence and counted evidence, each weighed by how it is shaped."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

import msgspec
import numpy as np

from locant.belief.belief import Belief
from locant.belief.sites import Sites
from locant.geo.distance import Points
from locant.geo.places import Places
from locant.models.builtin.model import Builtin, builtin_model
from locant.models.contract import Run, State
from locant.models.evidence.judgement import EVIDENCE, Judgement, Weighed, belief_from, weigh_named
from locant.models.evidence.prior import no_homes, prior_of, sites_of
from locant.models.evidence.prose import Prose
from locant.models.evidence.terms import EXPONENT
from locant.models.evidence.topics import without_topics
from locant.models.pooled import strangers, weighing
from locant.models.pooled.guesses import guessed
from locant.models.pooled.parts import Parts
from locant.models.pooled.pieces import KINDS, kind_of, pieces_of
from locant.models.pooled.settings import PRESETS, PooledSettings
from locant.models.pooled.sharing import shareable_authors, shareable_lexicon
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects
from locant.progress import log

_EVIDENCE_OF_KIND = np.array([EVIDENCE.index(evidence) for evidence in KINDS.values()])


class Pooled(Builtin):
    settings_type = PooledSettings
    learns_from_unlabelled = True

    def __init__(self, builtin: Builtin, settings: PooledSettings, parts: Parts) -> None:
        super().__init__(builtin.gazetteer, builtin.matrix, builtin.offsets)
        self.settings, self.parts = settings, parts
        self.prior = prior_of(self.gazetteer.tree, parts.authors, parts.strength)
        self._weights = {name: array.astype(np.float64) for name, array in parts.weights.items()}
        self._rehearsal: tuple[Belief, Points] | None = None

    @classmethod
    def presets(cls, kind: str) -> dict[str, dict[str, Any]]:
        return PRESETS

    @classmethod
    def grid(cls, kind: str) -> dict[str, list[Any]]:
        return {"letters": [0, 300], "surprise": [0.2, 0.4, 0.8]}

    @classmethod
    def guess_labels(cls, unlabelled: Examples) -> Examples:
        return guessed(builtin_model(), unlabelled.subjects, drawn=True)

    @classmethod
    def fit(cls, train: Examples, dev: Examples, settings: PooledSettings, run: Run) -> Self:
        from locant.models.pooled.fitting import fit  # only training needs torch

        fitted = fit(train, dev, settings, run)
        model = cls(fitted.builtin, settings, fitted.parts)
        model._rehearsal = belief_from(model.sites, fitted.rehearsals), fitted.truth
        return model

    def held_out(self, dev: Examples) -> Iterator[tuple[Belief, Points]]:
        """Just after training: subjects that the networks never learnt from, each judged without its own author."""
        rehearsal, self._rehearsal = self._rehearsal, None
        return iter([rehearsal]) if rehearsal else super().held_out(dev)

    def survey(self, batches: Iterable[Subjects]) -> Self:
        sample: list[Subjects] = []
        surveyed = super().survey(strangers.sampling(batches, sample))
        for subjects in sample if self.settings.strangers else ():
            named = self.gazetteer.read(Prose(without_topics(subjects, surveyed.topics)))
            plain = weigh_named(named, self.log_dials(named)).scores
            ratio = strangers.strangeness(self.gazetteer.prior, self.prior, plain, no_homes(len(subjects)))
            if share := strangers.share_of_strangers(ratio):
                surveyed.settings = msgspec.structs.replace(self.settings, strangers=share)
                log.warning(
                    "About %.0f%% of the input seems to be from elsewhere than the training authors, "
                    "so the answers lean on the built-in model.",
                    100 * share,
                )
        return surveyed

    def state(self) -> State:
        return self.parts.add_to(super().state())

    @classmethod
    def restore(cls, state: State, kind: str, settings: PooledSettings, places: Places) -> Self:
        return cls(Builtin.restore(state, kind, settings, places), settings, Parts.of(state))

    def shareable(self) -> Self:
        lexicon = shareable_lexicon(self.parts.lexicon, self.prior.authors)
        authors = shareable_authors(self.gazetteer.tree, self.parts.authors)
        return type(self)(self, self.settings, replace(self.parts, lexicon=lexicon, authors=authors))

    def _make_sites(self) -> Sites:
        tree, centres = self.gazetteer.tree, self.parts.centres
        lat, lon, moved = tree.places.points.lat.copy(), tree.places.points.lon.copy(), centres["place"].to_numpy()
        lat[moved], lon[moved] = centres["lat"].to_numpy(), centres["lon"].to_numpy()
        return sites_of(tree, self.prior, Points(lat, lon))

    def _judge(self, subjects: Subjects) -> Judgement:
        prose = Prose(subjects)
        lexicon, pieces = self.parts.lexicon, pieces_of(prose, self.settings)
        known, rows = lexicon.find(pieces.key)
        starts, kind = np.searchsorted(known, pieces.starts), kind_of(pieces.key[known])
        named = self.gazetteer.read(prose, self.settings.coarseness)
        builtin_dials = self.log_dials(named)
        context = weighing.context_of(named, builtin_dials, starts, kind, lexicon.strength.take(rows, axis=0))
        gates = weighing.gates(self._weights, context)

        dials = builtin_dials + weighing.name_corrections(self._weights, weighing.name_inputs(named, builtin_dials))
        dials[:, :, EXPONENT] += gates[weighing.gate_rows(named.starts, len(KINDS) + named.field)]
        names = weigh_named(named, dials.astype(np.float32))
        terms = lexicon.terms(rows, weighing.gate_rows(starts, kind), np.exp(gates.astype(np.float32)))
        counted = Weighed(starts, _EVIDENCE_OF_KIND[pieces.reported_kind(known)], terms, lambda: pieces.wording(known))

        learnt, homes = (names.scores, counted.scores), no_homes(len(subjects))
        weights = strangers.mixed(
            self.gazetteer.prior, self.prior, (named, builtin_dials), learnt, homes, self.settings
        )
        return Judgement([names, counted], weights)
