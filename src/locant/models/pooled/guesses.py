"""Labels for authors with no geotag, from a location field that the built-in model reads with confidence."""

import numpy as np
import polars as pl

from locant.belief.belief import Belief
from locant.belief.rings import RINGS_KM
from locant.geo.distance import Points
from locant.models.builtin.model import Builtin
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects
from locant.text.keys import keys

_NEAR_RING = int(np.searchsorted(RINGS_KM, 55))
_SURE = 0.65  # of being within that ring
_MOST_POSTS = 400_000  # read, which bounds the time and memory that unlabelled authors add


def guessed(builtin: Builtin, subjects: Subjects, drawn: bool = False) -> Examples:
    """Those of the subjects whose place is clear, with that place as their label and without the field it came from.

    Labels that must stand in for geotags are `drawn` from the belief, so that they are as often elsewhere as those are.
    """
    candidates = np.flatnonzero(pl.concat(batch.table["location"].is_not_null() for batch in subjects.batches()))
    candidates = candidates[np.argsort(keys(subjects.authors.gather(candidates)), kind="stable")]
    subjects = subjects.take(np.sort(candidates[np.diff(subjects.post_starts)[candidates].cumsum() <= _MOST_POSTS]))
    parts = [Examples(subjects.take(np.zeros(0, int)), Points(np.zeros(0), np.zeros(0)))]
    for batch in subjects.batches() if len(subjects) else ():
        belief = builtin.believe(profile_only(batch))
        sure = belief.evidence["location"] & (belief.mass_within_rings()[:, _NEAR_RING] >= _SURE)
        parts.append(Examples(batch, _draw(belief, batch) if drawn else belief.point).take(np.flatnonzero(sure)))
    clear = Examples.join(parts)
    table = clear.subjects.table.with_columns(location=pl.lit(None, pl.String))
    return Examples(Subjects(table, clear.subjects.posts), clear.points, guessed=True)


def _draw(belief: Belief, subjects: Subjects) -> Points:
    """The luck of the draw is in the author's key, so it does not depend on the order of the input."""
    luck = np.arange(len(belief)) + keys(subjects.authors + " draw") / 2.0**64
    item = np.searchsorted(np.cumsum(belief.weight, dtype=np.float64), luck)
    return belief.sites.points[belief.site[item.clip(belief.starts[:-1], belief.starts[1:] - 1)]]


def profile_only(subjects: Subjects) -> Subjects:
    """If the text helped to choose the label, the text would seem to predict it better than it does."""
    nothing = pl.lit(None, pl.String)
    return Subjects(subjects.table.with_columns(description=nothing), subjects.posts.with_columns(text=nothing))
