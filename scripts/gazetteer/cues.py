"""The table of cues: frequent words, and letters of unspaced scripts, that give a language away."""

import polars as pl
from wordfreq import available_languages, get_frequency_dict

from locant.text.words import cleaned, words_of

_EACH = 600
_SURE = 0.75  # share of a word's uses that must be in one language
# Rough shares of posts, by which a word of two languages goes to the larger. Chinese characters are left to kana.
_SIZE = {"en": 30, "es": 8, "pt": 8, "ja": 15, "id": 4, "ar": 4, "tr": 3, "fr": 2, "fil": 2, "ru": 1.5, "ko": 1.5}
_CLDR_CODES = {"sh": "sr"}


def build_cues() -> pl.DataFrame:
    tables = []
    for language in sorted(available_languages("small")):
        frequencies = pl.DataFrame(list(get_frequency_dict(language, "small").items()), ["word", "share"], orient="row")
        frequencies = frequencies.filter(~pl.col("word").str.contains(r"\d"))
        tables.append(_cues(frequencies["word"], frequencies["share"] * _SIZE.get(language, 0.4), language))
    thai = pl.Series([chr(point) for point in range(0x0E01, 0x0E2F)])
    tables.append(_cues(thai, pl.Series([0.01] * len(thai)), "th"))
    return (
        pl.concat(tables)
        .filter(pl.col("share") >= _SURE * pl.col("share").sum().over("key"))
        .sort("share", "key", descending=True)
        .filter(pl.int_range(pl.len()).over("language") < _EACH)
        .select("key", pl.col("language").replace(_CLDR_CODES))
        .sort("key")
    )


def _cues(texts: pl.Series, shares: pl.Series, language: str) -> pl.DataFrame:
    words = words_of(cleaned(texts))
    table = pl.DataFrame({"key": words.key, "share": shares.to_numpy().repeat(words.starts[1:] - words.starts[:-1])})
    return table.group_by("key").agg(pl.sum("share")).with_columns(language=pl.lit(language))
