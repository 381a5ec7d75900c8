"""Fit the built-in model's constants and calibration.

    python scripts/fit_builtin.py POSTS

POSTS should be a worldwide sample of geotagged users with profiles.
"""

import sys
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
import torch

from locant.belief.calibration import Calibration
from locant.geo.distance import km
from locant.geo.tree import DEPTH
from locant.models.builtin import dials
from locant.models.builtin.model import builtin_model
from locant.models.evidence.findings import FEATURES
from locant.models.evidence.learning import Uses, mean_loss
from locant.models.evidence.named import FIELDS, shipped_gazetteer
from locant.models.evidence.prior import no_homes
from locant.models.evidence.prose import Prose
from locant.models.evidence.terms import DIALS, LEAK
from locant.posts.labels import examples_of
from locant.posts.read import read_posts
from locant.text.keys import keys

START = {f"{dial} {field}": 0.0 for dial in ("exponent", "leak", "noise") for field in FIELDS}
START |= {f"noise {group} {feature}": 0.0 for group in ("location", "prose") for feature in FEATURES}
START |= {
    f"leak {group} {feature}": 0.0 for group in ("location", "prose") for feature in ("size", "area", "qualified")
}
START |= {"exponent prose rivals": -0.3, "exponent location rivals": 0.0, "noise language coverage": -2.0}
START |= {f"{dial} wording {feature}": 0.0 for dial in ("exponent", "noise") for feature in ("coverage", "qualified")}
START |= {"noise location": -1.0, "noise description": 2.0, "noise text": 2.0, "noise language": -2.0}
# No worldwide sample with time zones is at hand. These are judgement, checked on `midwest2017/train`.
HELD = {"exponent timezone": -0.4, "leak timezone": 0.0, "noise timezone": -1.6}
_STEPS, _BATCH = 700, 512


def _thinned(posts: pl.DataFrame) -> pl.DataFrame:
    """Many archives have no language tags, and some nothing but text. So some users are shown like that."""
    lot = pl.Series(keys(posts["user_id"]) % 6)
    return posts.with_columns(pl.when(lot > 1).then("lang"), pl.when(lot > 0).then(pl.col("location", "description")))


def main(path: str) -> None:
    examples = examples_of(_thinned(read_posts(path)), "user").labelled()
    gazetteer = shipped_gazetteer()
    named = gazetteer.read(Prose(examples.subjects))
    leaf = (gazetteer.tree.first_leaf + gazetteer.tree.places.at(examples.points)).astype(np.int32)

    start = START | HELD
    weights, leaks = (
        torch.tensor(list(start.values()), requires_grad=True),
        torch.full((DEPTH,), -3.0, requires_grad=True),
    )
    placements, plain = (
        torch.from_numpy(dials.placements(list(start))),
        torch.from_numpy(dials.offsets_of([0.0] * DEPTH)),
    )
    optimiser = torch.optim.Adam([weights, leaks], 0.15)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, _STEPS)
    random, nothing = np.random.default_rng(0), torch.zeros(0, DEPTH, DIALS)
    for _ in range(_STEPS):
        rows = random.choice(len(examples), _BATCH)
        batch = named.take(rows)
        offsets = plain + leaks[:, None] * (torch.arange(DIALS) == LEAK)
        log_dials = dials.log_dials(
            torch.from_numpy(dials.inputs_of(batch)), placements @ weights, offsets, torch.from_numpy(dials.CEILING)
        )
        uses = Uses(batch.starts, batch.terms, batch.row, log_dials)
        counted = replace(uses, starts=0 * batch.starts, rows=batch.row[:0], log_dials=nothing)
        optimiser.zero_grad()
        mean_loss(gazetteer.prior, no_homes(_BATCH), leaf[rows], uses, counted).backward()
        optimiser.step()
        schedule.step()

    fitted = {key: round(value, 2) for key, value in zip(start, weights.tolist(), strict=True)}
    constants = dials.Constants(fitted, [round(leak, 2) for leak in leaks.tolist()], [], 0.9)
    belief = builtin_model(constants).believe(examples.subjects)
    calibration = Calibration.fit(belief.mass_within_rings(), km(belief.point, examples.points))
    constants.calibration_weights = calibration.weights.round(3).tolist()
    constants.calibration_level = round(calibration.level, 4)
    dials.CONSTANTS.write_bytes(msgspec.json.format(msgspec.json.encode(constants), indent=1) + b"\n")


if __name__ == "__main__":
    main(sys.argv[1])
