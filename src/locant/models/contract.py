"""What every model supplies. Points, names, confidence, counts and maps all derive from its belief."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any, ClassVar, Self

import msgspec
import numpy as np
import polars as pl

from locant.belief.belief import Belief
from locant.errors import LocantError
from locant.geo.distance import Points
from locant.geo.places import Places
from locant.posts.labels import Examples
from locant.posts.subjects import Level, Subjects

# What `Model.explain` gives for each subject, strongest first.
REASONS = pl.List(pl.Struct({"kind": pl.String, "piece": pl.String, "weight": pl.Float64}))


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Subclass with a field and a default for each setting, and bounds as `Annotated[int, msgspec.Meta(ge=1)]`."""


@dataclass(frozen=True)
class Run:
    """What a training needs besides its data and settings."""

    kind: str
    level: Level
    places: Places
    seed: int = 0
    device: str = "auto"
    checkpoint: Path | None = None  # a private folder, made by whoever first writes to it
    resume: bool = False
    dev_is_spare: bool = False  # `dev` was split off the training input, so no one will evaluate on it
    cities: Path | None = None  # the user's own list of cities
    interrupted: Event = field(default_factory=Event)  # set when Ctrl-C ended a training early


@dataclass
class State:
    """All that a fitted model stores. It holds no post and no handle in clear."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)  # JSON


class Model(ABC):
    """Write `fit`, `believe`, `state` and `restore`, and add a line to `locant.models.kinds`."""

    settings_type: ClassVar[type[Settings]] = Settings
    # Raise it when the same input would give other features. `restore` must go on reading the earlier ones.
    features_version: ClassVar[int] = 1
    # Whether `fit` has a use for subjects with no label. If not, they are never loaded.
    learns_from_unlabelled: ClassVar[bool] = False
    # If a sample tells `survey` enough: of how many authors.
    survey_authors: ClassVar[int | None] = None

    @classmethod
    def presets(cls, kind: str) -> dict[str, dict[str, Any]]:
        """Named sets of settings."""
        return {}

    @classmethod
    def grid(cls, kind: str) -> dict[str, list[Any]]:
        """The values that `tune` tries by default."""
        return {}

    @classmethod
    def guess_labels(cls, unlabelled: Examples) -> Examples | None:
        """For an input with no geotags: examples that the model can label by itself, if it can."""
        return None

    @classmethod
    @abstractmethod
    def fit(cls, train: Examples, dev: Examples, settings: Any, run: Run) -> Self:
        """Learn from `train`. All of `dev` is labelled, and its authors are not in `train`.

        The subjects may be on disk. To learn from more than fits in memory, read them through `batches`.
        """

    @abstractmethod
    def believe(self, subjects: Subjects) -> Belief:
        """A subject's belief must not depend on the others in its batch."""

    @abstractmethod
    def state(self) -> State: ...

    @classmethod
    @abstractmethod
    def restore(cls, state: State, kind: str, settings: Any, places: Places) -> Self: ...

    def survey(self, batches: Iterable[Subjects]) -> Self:
        """The first pass: this model, told what it needs to know about the whole input. `self` is left as it is."""
        return self

    def held_out(self, dev: Examples) -> Iterator[tuple[Belief, Points]]:
        """Beliefs about subjects that the model has not learnt from, and the truth. Calibration is fitted on them."""
        surveyed, done = self.survey(dev.subjects.batches()), 0
        for batch in dev.subjects.batches():
            yield surveyed.believe(batch), dev.points[done : done + len(batch)]
            done += len(batch)

    def explain(self, subjects: Subjects) -> pl.Series:
        """What moved each answer most, with the type `REASONS`."""
        raise LocantError("This kind of model cannot explain its answers. Use the built-in, pooled or unified kinds.")

    def shareable(self) -> Self:
        """A copy without handles, and without any evidence shown by fewer than 5 authors."""
        raise LocantError("This kind of model cannot be made shareable: its weights mix all authors. Train `pooled`.")
