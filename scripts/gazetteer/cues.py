"""The table of cues: how much each frequent word, or letter of an unspaced script, speaks for each language."""

import numpy as np
import polars as pl
from wordfreq import available_languages, get_frequency_dict

from locant.models.evidence.verdicts import STEPS_PER_NAT
from locant.text.words import cleaned, words_of

_FREQUENT = 3e-5  # a cue has this share of some language's words
_UNLISTED = 3e-7  # the share assumed for a word that a language's list lacks


def build_cues() -> pl.DataFrame:
    tables = []
    for language in sorted(available_languages("small")):
        frequencies = pl.DataFrame(list(get_frequency_dict(language, "small").items()), ["word", "share"], orient="row")
        frequencies = frequencies.filter(~pl.col("word").str.contains(r"\d"))
        tables.append(_shares(frequencies["word"], frequencies["share"], language))
    thai = pl.Series([chr(point) for point in range(0x0E01, 0x0E2F)])
    tables.append(_shares(thai, pl.Series([0.01] * len(thai)), "th"))
    shares = pl.concat(tables).filter(pl.col("share").max().over("key") >= _FREQUENT)
    weight = (STEPS_PER_NAT * (pl.col("share") / _UNLISTED).log()).round().cast(pl.UInt8)
    return shares.select("key", "language", weight=weight).pivot("language", index="key").fill_null(0).sort("key")


def _shares(texts: pl.Series, shares: pl.Series, language: str) -> pl.DataFrame:
    words = words_of(cleaned(texts))
    table = pl.DataFrame({"key": words.key, "share": shares.to_numpy().repeat(np.diff(words.starts))})
    return table.group_by("key").agg(pl.sum("share")).with_columns(language=pl.lit(language))
