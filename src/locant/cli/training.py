"""The options that `train` and `tune` share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from locant.errors import LocantError


@Parameter(name="*", group="Training")
@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """
    Args:
        dev: Posts to stop and calibrate on. Without it, some of the input's authors are held out.
        kind: pooled; unified, unified-text, unified-meta, unified-net; lr, lr-stack, madcel-lr, madcel-lr-stack;
            cmdn, cmdn-sphere, mdn, cnn-l1, cnn-l2, mlp-l1, mlp-l2, enet, mean or median.
        level: Whether the model locates users or posts. By default, what the kind was made for.
        preset: A named set of settings, such as twitter-us.
        set: Change a setting, as in epochs=5. May be repeated.
        seed: The same seed gives the same model.
        home: Which of a user's geotags is their label: the most central in their main city, or the first.
        labels: A table of id, lat and lon to use instead of the geotags.
        cities: A table of lat and lon: the cities that the unified kinds choose among.
        device: Where a network trains: auto, cpu or cuda.
        resume: Go on from where an interrupted run stopped.
    """

    dev: Path | None = None
    kind: str = "pooled"
    level: Literal["user", "post"] | None = None
    preset: str | None = None
    set: Annotated[tuple[str, ...], Parameter(show_default=False)] = ()
    seed: int = 0
    home: Literal["medoid", "first"] = "medoid"
    labels: Path | None = None
    cities: Path | None = None
    device: str = "auto"
    resume: Annotated[bool, Parameter(show_default=False)] = False

    def arguments(self) -> dict[str, Any]:
        """The keywords of the Python API."""
        same = {name: value for name, value in vars(self).items() if name != "set"}
        return same | {"settings": assignments("--set", self.set, "epochs=5")}


DEFAULT_TRAINING = TrainingOptions()


def assignments(option: str, pairs: Iterable[str], example: str) -> dict[str, str]:
    values = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise LocantError(f"{option} {pair}: write NAME=VALUE, as in {option} {example}.")
        values[name.strip().replace("-", "_")] = value.strip()
    return values
