"""Frames from Python's own values, which may be of any type, and of several in one column."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import polars as pl

_SURROGATE = re.compile("[\ud800-\udfff]")
_encode = msgspec.json.Encoder(enc_hook=str).encode
_SIMPLE = {str: pl.String, bool: pl.Boolean, float: pl.Float64, int: pl.Int64}


def without_surrogates(text: str) -> str:
    """Replace the halves of emoji that were cut in two, which UTF-8 cannot hold."""
    return _SURROGATE.sub("\ufffd", text)


def flattened(row: Mapping[Any, Any], prefix: str = "", depth: int = 4) -> dict[str, Any]:
    """Name nested fields with dots: `{"user": {"id": 1}}` becomes `{"user.id": 1}`."""
    flat = {}
    for key, value in row.items():
        if depth and isinstance(value, dict):
            flat.update(flattened(value, f"{prefix}{key}.", depth - 1))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def frame_of_rows(rows: Iterable[Mapping[Any, Any]], also: Iterable[str] = ()) -> pl.DataFrame:
    """One column for each field that any row has, and for each name in `also`."""
    flat = [flattened(row) if dict in map(type, row.values()) else row for row in rows]
    names = dict.fromkeys(chain(chain.from_iterable(flat), also)) or ["text"]
    return frame_of_values({str(name): [row.get(name) for row in flat] for name in names})


def frame_of_values(columns: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
    """A column of one simple type keeps it. Any other becomes text, so that no digit of an id is lost."""
    return pl.DataFrame([_column(without_surrogates(name), values) for name, values in columns.items()])


def _column(name: str, values: Sequence[Any]) -> pl.Series:
    types = set(map(type, values)) - {type(None)}
    if not types:
        return pl.Series(name, dtype=pl.String).clear(len(values))
    if len(types) == 1 and (dtype := _SIMPLE.get(types.pop())):
        with suppress(TypeError, OverflowError, UnicodeError):
            return pl.Series(name, values, dtype)
    return pl.Series(name, [as_text(value) for value in values], pl.String)


def as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return without_surrogates(value)
    if isinstance(value, (list, tuple, dict, bool)):
        try:
            return _encode(value).decode()
        except UnicodeError:
            return without_surrogates(json.dumps(value, ensure_ascii=False, default=str))
    if hasattr(value, "tolist"):
        return as_text(value.tolist())
    if value is None or (isinstance(value, float) and value != value):
        return None
    return str(value)


def text_column(column: pl.Series) -> pl.Series:
    """A column of any type as text; lists and structs as JSON."""
    if column.dtype == pl.String:
        return column
    if column.dtype.is_nested():
        wrapped = column.to_frame("v").to_struct(column.name).struct.json_encode()
        return wrapped.str.slice(len('{"v":')).str.head(-1).set(column.is_null(), None)
    try:
        return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)
    except pl.exceptions.PolarsError:
        return pl.Series(column.name, [as_text(value) for value in column], pl.String)
