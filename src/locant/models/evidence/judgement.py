"""From weighed evidence to a belief, and to the reasons for it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from locant.belief.belief import Belief
from locant.belief.sites import Sites
from locant.geo.tree import Tree
from locant.models.contract import REASONS
from locant.models.evidence.named import FIELDS, Named
from locant.models.evidence.posterior import Scores
from locant.models.evidence.terms import weigh
from locant.ragged import joined_starts, row_numbers

EVIDENCE = ("location", "description", "text", "timezone", "language", "time", "network")
_EVIDENCE_OF_FIELD = np.array([EVIDENCE.index("language" if field == "wording" else field) for field in FIELDS])
_REASONS = 5


@dataclass(frozen=True)
class Weighed:
    """Uses of evidence, with their terms. Subject i has the uses from `starts[i]` up to `starts[i + 1]`."""

    starts: np.ndarray
    evidence: np.ndarray  # by use: a position in EVIDENCE
    terms: Scores  # by use
    wording: Callable[[], pl.Series]

    @property
    def scores(self) -> Scores:
        return self.terms._replace(starts=self.terms.starts[self.starts])


@dataclass(frozen=True)
class Judgement:
    """The evidence about some subjects, and the weights on nodes that follow from it."""

    evidence: list[Weighed]
    weights: Scores


def weigh_named(named: Named, log_dials: np.ndarray) -> Weighed:
    terms = Scores(*weigh(named.terms, named.row, np.exp(log_dials)))
    return Weighed(named.starts, _EVIDENCE_OF_FIELD[named.field], terms, named.wording)


def belief_from(sites: Sites, judgements: Iterable[Judgement]) -> Belief:
    weights, found = [], []
    for judgement in judgements:
        weights.append(judgement.weights)
        found.append(np.zeros((len(EVIDENCE), len(judgement.weights.starts) - 1), bool))
        for part in judgement.evidence:
            found[-1][part.evidence, row_numbers(part.starts)] = True
        # The hour alone is too little to name a city on.
        found[-1][EVIDENCE.index("time")] &= found[-1].sum(axis=0) > 1
    return Belief(
        sites=sites,
        starts=joined_starts(part.starts for part in weights),
        site=np.concatenate([part.node for part in weights]),
        weight=np.concatenate([part.value for part in weights]),
        evidence=dict(zip(EVIDENCE, np.hstack(found), strict=True)),
    )


def reasons_for(judgement: Judgement, sites: Sites, tree: Tree) -> pl.Series:
    """A piece's weight is the logarithm of how much likelier it makes the answer's place."""
    place, tables = belief_from(sites, [judgement]).place, []
    for part in judgement.evidence:
        subject, use, node = row_numbers(part.starts), row_numbers(part.terms.starts), part.terms.node
        answer = place[subject[use]]
        on_path = (tree.first_place[node] <= answer) & (answer < tree.end_place[node])
        weight = np.bincount(use, part.terms.value * on_path, len(subject)).astype(float)
        kind = pl.Series(EVIDENCE).gather(part.evidence)
        tables.append(pl.DataFrame({"subject": subject, "kind": kind, "piece": part.wording(), "weight": weight}))
    reasons = (
        pl.concat(tables)
        .group_by("subject", "kind", pl.col("piece").str.to_lowercase())
        .agg(pl.sum("weight").round(2))
        .filter(pl.col("weight") != 0)
        .sort(pl.col("weight").abs(), "kind", "piece", descending=True)
        .group_by("subject")
        .agg(reasons=pl.struct("kind", "piece", "weight").head(_REASONS))
    )
    everyone = pl.DataFrame({"subject": np.arange(len(place))})
    return everyone.join(reasons, "subject", "left", maintain_order="left")["reasons"].fill_null([]).cast(REASONS)
