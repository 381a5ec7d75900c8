"""The settings of `pooled`."""

from typing import Annotated

from msgspec import Meta

from locant.models.contract import Settings

Count = Annotated[int, Meta(ge=1)]


class PooledSettings(Settings, frozen=True, kw_only=True):
    epochs: Count = 8
    patience: Count = 8
    steps: Count = 100  # in an epoch, at most
    batch_pieces: Count = 30_000  # in a step
    learning_rate: Annotated[float, Meta(gt=0)] = 0.015
    weight_decay: Annotated[float, Meta(ge=0)] = 0.1
    letters: Annotated[int, Meta(ge=0, le=10_000)] = 200  # runs of letters taken from a subject
    runs: tuple[Count, Count] = (4, 4)  # their least and greatest length
    # Count the gazetteer's words, and skip the tokenizer. There are then no runs of letters, pairs or emoji.
    plain_words: bool = False
    coarseness: Annotated[float, Meta(ge=1, le=30)] = 1  # multiplies the least term and probability that are kept
    # How surprising a count must be to matter, for each e-fold of its piece's authors.
    surprise: Annotated[float, Meta(ge=0)] = 0.2
    lone_surprise: Annotated[float, Meta(ge=0)] = 1.5  # more for a count of one or two
    # The prior probability that a subject is not from where the training authors are, but from anywhere.
    strangers: Annotated[float, Meta(ge=0, lt=1)] = 0.01
    unlabelled: bool = True  # whether to count authors with no geotag whose profile gives a clear place


PRESETS = {
    "fast": {
        "epochs": 2,
        "steps": 60,
        "batch_pieces": 4000,
        "plain_words": True,
        "surprise": 1.0,
        "coarseness": 10,
        "strangers": 0,
    }
}
