"""The settings of Iso's networks, and the parts that each kind is made of."""

from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta

from locant.models.contract import Settings
from locant.models.iso.fields import EVERYTHING, TEXT

Count = Annotated[int, Meta(ge=1)]
Size = Annotated[int, Meta(ge=1, le=4096)]


class Parts(NamedTuple):
    encoder: Literal["convolution", "bag"]
    head: Literal["plane", "sphere", "l1", "l2"]
    fields: tuple[str, ...] = TEXT


PARTS = {
    "cmdn": Parts("convolution", "plane"),
    "cmdn-sphere": Parts("convolution", "sphere", EVERYTHING),
    "mdn": Parts("bag", "plane"),
    "cnn-l1": Parts("convolution", "l1"),
    "cnn-l2": Parts("convolution", "l2"),
    "mlp-l1": Parts("bag", "l1"),
    "mlp-l2": Parts("bag", "l2"),
}


class NetworkSettings(Settings, frozen=True, kw_only=True):
    dimensions: Size = 64  # of an embedding, and of the bag's hidden layer
    windows: Annotated[tuple[Annotated[int, Meta(ge=1, le=16)], ...], Meta(min_length=1)] = (1, 2, 3)
    filters: Size = 64  # for each window
    components: Size = 100  # at most one for each distinct point
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.5
    word_dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    vocabulary: Count = 200_000  # tokens, at most
    batch: Count = 256  # posts; fewer where an epoch would have under 50 steps
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.003
    embedding_rate: Annotated[float, Meta(gt=0, le=100)] = 3.0
    floor_km: Annotated[float, Meta(ge=0, le=20_000)] | None = None  # None: chosen on dev
    epochs: Count = 30
    patience: Count = 3


LARGE: dict[str, Any] = {"dimensions": 300, "windows": (3, 4, 5), "filters": 128, "components": 50, "batch": 500}
