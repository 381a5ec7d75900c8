"""Ids, numbers and flags. Each reader returns its values and a mask of the cells that it could not read."""

import polars as pl

from locant.posts.cells import text_column

# How R, pandas, databases and spreadsheets write that a value is absent.
_ABSENT = ["", "NA", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "None", "N/A", "n/a", "#N/A", "\\N", "-"]
_SOUND_ID = r"^(?:[A-Za-z_]*[0-9]+|[0-9A-Za-z_:/-]{5,})$"
_EXPONENT = r"^[0-9](?:[.,][0-9]+[eE]\+?|[eE]\+)[0-9]+$"
_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "verdadeiro", "vero"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"], False),
}


def present(cells: pl.Series) -> pl.Series:
    """The cells as trimmed text, null where they say that there is no value."""
    texts = text_column(cells).str.strip_chars()
    absent = texts.is_in(_ABSENT).fill_null(False)
    return texts.set(absent, None) if absent.any() else texts


def ids(cells: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """The mask is of ids that have lost digits."""
    if cells.dtype.is_integer() or (cells.dtype == pl.String and cells.str.contains(_SOUND_ID).all()):
        return cells.cast(pl.String), None
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
        rounded = (cells.abs() >= 2.0 ** (24 if cells.dtype == pl.Float32 else 53)).fill_null(False)
        return cells.set(rounded, None).cast(pl.String).str.strip_suffix(".0"), rounded
    # ="123" and '123 keep a spreadsheet from rounding, and 123.0 is what pandas makes of a column with gaps.
    texts = present(cells).str.replace(r"""^(?:="([0-9]+)"|'([0-9]+)|([0-9]+)\.0)$""", "${1}${2}${3}")
    rounded = texts.str.contains(_EXPONENT).fill_null(False)
    return texts.set(rounded, None), rounded


def degrees(cells: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).fill_nan(None), None
    texts = text_column(cells)
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() > texts.null_count():
        texts = present(texts)
    if numbers.null_count() > texts.null_count():
        spelt = (
            texts.str.normalize("NFKC")
            .str.replace_many({",": ".", "−": "-", "–": "-", "°": "", " ": ""})
            .str.replace(r"^'?([0-9.]+)[NE]$|^'", "$1")
            .str.replace(r"^([0-9.]+)[SW]$", "-$1")
        )
        numbers = spelt.cast(pl.Float64, strict=False)
    return numbers.fill_nan(None), numbers.is_null() & texts.is_not_null()


def flags(cells: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    if cells.dtype == pl.Boolean:
        return cells, None
    texts = present(cells)
    values = texts.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    return values.fill_null(False), values.is_null() & texts.is_not_null()


def languages(cells: pl.Series) -> pl.Series:
    """The first of several, whether they are a list or the text of one."""
    texts = text_column(cells)
    if not texts.str.contains(r"[\[,;|]").any():
        return texts
    return texts.str.replace(r"""^\s*\[?['"]?([A-Za-z-]*)['"]?\s*[\],;|].*$""", "$1")
