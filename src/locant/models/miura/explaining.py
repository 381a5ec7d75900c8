"""What the unified network attended to."""

import numpy as np
import polars as pl

from locant.models.contract import REASONS
from locant.models.miura.encoder import Encoder
from locant.nets.unified import Output, Users
from locant.ragged import row_numbers
from locant.text.vocabulary import UNKNOWN

_LAYERS = {"user": ("timeline", "location", "description", "timezone"), "merged": ("user", "network")}
_MOST_REASONS = 8


def layer_weights(output: Output) -> pl.DataFrame:
    """The columns `attention_timeline` to `attention_network`, as far as the network has those layers."""
    return pl.DataFrame(
        {
            f"attention_{part}": output.attention[layer][:, number].numpy()
            for layer, parts in _LAYERS.items()
            if layer in output.attention
            for number, part in enumerate(parts)
        }
    )


def reasons(users: Users, weights: dict[str, np.ndarray], encoder: Encoder) -> pl.Series:
    """Each piece's share of the final vector: the product of the attention weights on its way there."""
    everyone = np.arange(len(users))
    merged = weights.get("merged", np.ones((len(users), 1)))
    of_field = weights.get("user", np.ones((len(users), 1))) * merged[:, :1]
    message = row_numbers(users.messages.starts)
    writer = row_numbers(users.timeline_starts)[message]
    of_word = weights["messages"] * weights["timeline"][message] * of_field[writer, 0]
    parts = [_pieces("text", writer, users.messages.ids, encoder.words.tokens, of_word)]
    for number, (field, texts) in enumerate(zip(("location", "description"), users.profile, strict=False), 1):
        owner = row_numbers(texts.starts)
        parts.append(_pieces(field, owner, texts.ids, encoder.words.tokens, weights[field] * of_field[owner, number]))
    if encoder.timezones and users.timezone is not None:
        parts.append(_pieces("timezone", everyone, users.timezone, encoder.timezones.tokens, of_field[:, 3]))
    if users.links is not None:
        linked = (np.diff(users.links.starts) > 0).astype(np.int32)
        parts.append(_pieces("network", everyone, linked, pl.Series(["linked users"]), merged[:, 1]))

    pieces = pl.concat(parts).group_by("subject", "kind", "piece").agg(pl.col("weight").sum().round(4))
    strongest = pieces.sort("weight", "kind", "piece", descending=True).group_by("subject")
    lists = strongest.agg(reasons=pl.struct("kind", "piece", "weight").head(_MOST_REASONS))
    found = pl.DataFrame({"subject": everyone}).join(lists, on="subject", how="left", maintain_order="left")
    return found["reasons"].cast(REASONS).fill_null(pl.lit([], REASONS))


def _pieces(kind: str, subject: np.ndarray, ids: np.ndarray, tokens: pl.Series, weight: np.ndarray) -> pl.DataFrame:
    known = ids != UNKNOWN
    columns = {"subject": subject[known], "piece": tokens.gather(ids[known] - 1), "weight": weight[known].astype(float)}
    return pl.DataFrame(columns).with_columns(kind=pl.lit(kind))
