"""The settings of Miura's models. One that is None follows the size of the training data."""

from typing import Annotated

from msgspec import Meta

from locant.models.contract import Settings

Count = Annotated[int, Meta(ge=1)]
Size = Annotated[int, Meta(ge=1, le=4096)]
Penalty = Annotated[float, Meta(ge=0, le=1000)]
Share = Annotated[float, Meta(ge=0, lt=1)]


class RegressionSettings(Settings, frozen=True, kw_only=True):
    """`alpha` and `bucket` are the paper's α and c. A stack's classifiers follow them, unless given their own."""

    alpha: Penalty | None = None
    bucket: Count | None = None
    alpha_location: Penalty | None = None
    alpha_description: Penalty | None = None
    alpha_timezone: Penalty | None = None
    alpha_second: Penalty | None = None
    bucket_location: Count | None = None
    bucket_description: Count | None = None
    bucket_timezone: Count | None = None
    bucket_second: Count | None = None
    folds: Annotated[int, Meta(ge=2)] = 10
    epochs: Count = 5
    least_authors: Count = 2
    vocabulary: Count = 200_000

    def alpha_for(self, classifier: str, subjects: int) -> float:
        choices = (getattr(self, f"alpha_{classifier}", None), self.alpha, 0.2 / subjects)
        return next(alpha for alpha in choices if alpha is not None)

    def bucket_for(self, classifier: str, subjects: int) -> int:
        # About 50 subjects a region, but at least 20 regions and at most about 1,000.
        usual = max(min(50, subjects // 20 + 1), subjects // 500)
        return getattr(self, f"bucket_{classifier}", None) or self.bucket or usual

    def final_bucket(self, kind: str, subjects: int) -> int:
        """The bucket size of the regions that the model answers with."""
        return self.bucket_for("second" if kind.endswith("stack") else "text", subjects)


class MadcelSettings(RegressionSettings, frozen=True, kw_only=True):
    mu1: Annotated[float, Meta(gt=0, le=1000)] = 1.0  # keeps seeds at their labels
    mu2: Annotated[float, Meta(gt=0, le=1000)] = 0.1  # keeps neighbours alike
    mu3: Penalty = 0.1  # pulls towards no label
    celebrity: Count = 3  # t: a handle that more users mention does not link them


class UnifiedSettings(Settings, frozen=True, kw_only=True):
    """Time zone embeddings are twice `rnn_units` wide, and city and user embeddings `fc_units`, as in Table 5."""

    rnn_units: Size = 64
    attention_size: Size = 64
    fc_units: Size = 128
    word_size: Size = 64
    max_posts: Count = 200  # of a user, the newest
    max_tokens: Count = 64  # of a text
    least_authors: Count = 2
    vocabulary: Count = 500_000
    least_mentions: Count = 5  # for a handle with no known city to stay in the network

    word_epochs: Annotated[int, Meta(ge=0)] = 5  # of fastText; 0 starts from random vectors
    line_samples: Annotated[int, Meta(ge=0)] | None = None  # 0 starts from random vectors

    alpha: Penalty = 1e-6
    dropout: Share = 0.3
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.008
    embedding_rate: Annotated[float, Meta(gt=0, le=1)] = 0.1
    rate_decay: Annotated[float, Meta(gt=0, le=1)] = 0.75  # multiplies both rates after each epoch
    batch: Count | None = None  # subjects
    epochs: Count = 10
    patience: Count = 3
    bfloat16: bool = True  # for training, on a CPU that has it
    bfloat16_prediction: bool = False  # quicker, but answers then differ a little between processors
