"""Times, in the spellings that collectors and spreadsheets use."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import polars as pl

from locant.posts.table import SCHEMA
from locant.posts.tidy.values import present

_DTYPE = SCHEMA["created_at"]
# Each is tried on the cells that look like it. What they leave is read one distinct value at a time.
_COMMON = {
    r"^[A-Z][a-z]{2} [A-Z][a-z]{2} \d\d [\d:]{8} [+-]\d{4} \d{4}$": "%a %b %d %H:%M:%S %z %Y",
    r"^\d{4}-\d\d-\d\d[T ][\d:]{8}(\.\d+)?(Z|[+-]\d\d:?\d\d)$": "%+",
    r"^\d{4}-\d\d-\d\d [\d:]{8}(\.\d+)?$": "%Y-%m-%d %H:%M:%S%.f",
    r"^\d{4}-\d\d-\d\dT[\d:]{8}(\.\d+)?$": "%Y-%m-%dT%H:%M:%S%.f",
}
_MONTHS = ["january", "february", "march", "april", "may", "june"]
_MONTHS += ["july", "august", "september", "october", "november", "december"]
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = re.compile(
    r"(?<![\d:+])t?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?:utc|gmt)?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?: \([a-z ]+\)| utc)?"
    r"| ?(?P<zone>z|[a-z]{1,4}t|utc)\b)?"
)
# Hours east of Greenwich. Names with several meanings, such as CST, BST and IST, are left out.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "aest": 10, "aedt": 11}
_FILLERS = ("st", "nd", "rd", "th", "at", "of", "t")
_YEARS = (1900, 2200)
_EARLIEST, _LATEST = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) * 10**6 for year in _YEARS)
_WHOLE_SECONDS = pl.when(pl.first().is_between(_EARLIEST, _LATEST)).then(pl.first() - pl.first() % 10**6)


class Times(NamedTuple):
    day_first: pl.Series
    month_first: pl.Series | None = None  # None if no cell could be read both ways
    unreadable: pl.Series | None = None


def times(cells: pl.Series) -> Times:
    if cells.dtype in (pl.Datetime, pl.Date):
        return Times(_whole_seconds(cells.cast(_DTYPE)))
    if cells.dtype == pl.String and len(cells) and (first := cells[0]):
        parsed = _as_twitter(cells) if first[0].isalpha() else cells.str.to_datetime("%+", strict=False, cache=False)
        if parsed.null_count() == cells.null_count():
            return Times(_whole_seconds(parsed.cast(_DTYPE)))
    texts = present(cells)
    parsed = texts.clear(len(texts)).cast(_DTYPE)
    for pattern, spelling in _COMMON.items():
        if parsed.null_count() > texts.null_count() and (alike := texts.str.contains(pattern).fill_null(False)).any():
            chosen = texts if alike.all() else texts.set(~alike, None)
            parsed = parsed.fill_null(chosen.str.to_datetime(spelling, strict=False, cache=False).cast(_DTYPE))
    if parsed.null_count() == texts.null_count():
        return Times(_whole_seconds(parsed))
    others = texts.filter(parsed.is_null()).drop_nulls().unique()
    day_first, month_first = (
        _whole_seconds(parsed.fill_null(texts.replace_strict(others, pl.Series(way, dtype=_DTYPE), default=None)))
        for way in zip(*map(_both_ways, others), strict=True)
    )
    unreadable = texts.is_not_null() & day_first.is_null() & month_first.is_null()
    return Times(day_first, None if day_first.equals(month_first) else month_first, unreadable)


def _as_twitter(cells: pl.Series) -> pl.Series:
    """With no weekday or offset to parse, polars takes a path that is five times as fast."""
    return cells.str.slice(4).str.to_datetime("%b %d %H:%M:%S +0000 %Y", strict=False, cache=False)


def _whole_seconds(moments: pl.Series) -> pl.Series:
    """Years far outside social media's are placeholders, and Python's datetime cannot hold them all."""
    return moments.to_physical().to_frame().select(_WHOLE_SECONDS).to_series().cast(_DTYPE)


def _both_ways(text: str) -> tuple[datetime | None, datetime | None]:
    """The time if the day comes before the month, and if it comes after."""
    if len(text) > 80:
        return None, None
    text = _WEEKDAY.sub("", " ".join(text.lower().split()))
    if re.fullmatch(r"\d+(?:[.,]\d+)?(?:e\+?\d\d?)?", text, re.ASCII):
        moment = _from_number(text.replace(",", "."))
        return moment, moment
    clock = _CLOCK.search(text)
    rest = text[: clock.start()] + " " + text[clock.end() :] if clock else text
    parts = [part for part in re.findall(r"[0-9]+|[a-z]+", rest) if part not in _FILLERS]
    since_midnight = _since_midnight(clock) if clock else timedelta()
    if len(parts) != 3 or since_midnight is None:
        return None, None
    if any(part.isalpha() for part in parts):
        parts.sort(key=str.isalpha)
        month = next(
            (str(n) for n, name in enumerate(_MONTHS, 1) if len(parts[2]) > 2 and name.startswith(parts[2])), ""
        )
        day, year = parts[1::-1] if len(parts[0]) == 4 else parts[:2]
        orders = [(year, month, day)] * 2
    elif len(parts[0]) == 4:
        orders = [(parts[0], parts[1], parts[2])] * 2
    else:
        orders = [(parts[2], parts[1], parts[0]), (parts[2], parts[0], parts[1])]
    return _moment(*orders[0], since_midnight), _moment(*orders[1], since_midnight)


def _moment(year: str, month: str, day: str, since_midnight: timedelta) -> datetime | None:
    try:
        return datetime(int(year) + 2000 * (len(year) == 2), int(month), int(day), tzinfo=UTC) + since_midnight
    except (ValueError, OverflowError):
        return None


def _since_midnight(clock: re.Match[str]) -> timedelta | None:
    """In UTC."""
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if hour > 24 or minute > 59 or second > 60 or (clock["zone"] and clock["zone"] not in _ZONES):
        return None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    east = timedelta(hours=_ZONES.get(clock["zone"], int(clock["hours"] or 0)), minutes=int(clock["minutes"] or 0))
    return timedelta(hours=hour, minutes=minute, seconds=second) + (east if clock["sign"] == "-" else -east)


def _from_number(text: str) -> datetime | None:
    number = float(text)
    if re.fullmatch(r"20\d{6}(?:\d{6})?", text):
        hour, minute, second = (int(text[at : at + 2] or 0) for at in (8, 10, 12))
        return _moment(text[:4], text[4:6], text[6:8], timedelta(hours=hour, minutes=minute, seconds=second))
    if 30_000 < number < 70_000:  # a spreadsheet's count of days
        return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(seconds=round(number * 86_400))
    # "1.61599E+12" is what a spreadsheet leaves of an epoch, and may be weeks out.
    if "e" not in text or text.index("e") > 10:
        for per_second in (1, 1e3, 1e6, 1e9):
            if 1e8 <= number / per_second < 5e9:
                return datetime.fromtimestamp(number // per_second, UTC)
    return None
