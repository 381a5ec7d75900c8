"""Labels for authors with no geotag, from a location field that the built-in model reads with confidence."""

import numpy as np
import polars as pl

from locant.belief.rings import RINGS_KM
from locant.geo.distance import Points
from locant.models.builtin.model import Builtin
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects
from locant.text.keys import keys

_NEAR_RING = int(np.searchsorted(RINGS_KM, 55))
_SURE = 0.65  # of being within that ring
_MOST_POSTS = 400_000  # read, which bounds the time and memory that unlabelled authors add


def guessed(builtin: Builtin, subjects: Subjects) -> Examples:
    """Those of the subjects whose place is clear, with that place as their label."""
    candidates = np.flatnonzero(subjects.table["location"].is_not_null().to_numpy())
    candidates = candidates[np.argsort(keys(subjects.table["author"].gather(candidates)), kind="stable")]
    subjects = subjects.take(np.sort(candidates[np.diff(subjects.post_starts)[candidates].cumsum() <= _MOST_POSTS]))
    parts = [Examples(subjects.take(np.zeros(0, int)), Points(np.zeros(0), np.zeros(0)))]
    for batch in subjects.batches() if len(subjects) else ():
        belief = builtin.believe(_profile_only(batch))
        sure = belief.evidence["location"] & (belief.mass_within_rings()[:, _NEAR_RING] >= _SURE)
        parts.append(Examples(batch, belief.point).take(np.flatnonzero(sure)))
    return Examples.join(parts)


def without_location(examples: Examples) -> Examples:
    """A label guessed from the location field must be learnt from everything else."""
    table = examples.subjects.table.with_columns(location=pl.lit(None, pl.String))
    return Examples(Subjects(table, examples.subjects.posts), examples.points)


def _profile_only(subjects: Subjects) -> Subjects:
    """If the text helped to choose the label, the text would seem to predict it better than it does."""
    nothing = pl.lit(None, pl.String)
    return Subjects(subjects.table.with_columns(description=nothing), subjects.posts.with_columns(text=nothing))
