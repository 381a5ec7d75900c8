"""One file's raw chunks, brought to the table's columns."""

from collections.abc import Iterable, Iterator
from contextlib import closing

import polars as pl

from locant.errors import LocantError
from locant.posts.cells import text_column
from locant.posts.files.origin import Origin
from locant.posts.formats.contract import LINE, Raw
from locant.posts.shelf import Shelf, Slot
from locant.posts.table import SCHEMA, kept
from locant.posts.tidy import texts, values
from locant.posts.tidy.dates import times
from locant.posts.tidy.geotags import geotags

_MONTH_FIRST = "month_first"
_NULLS = pl.DataFrame(schema=SCHEMA).clear(1).to_dict()
_PLAIN = ("handle", "text", "lang", "location", "description", "timezone")
_CLEANED = {name: texts.trimmed(pl.col(name)) for name in (*_PLAIN, "reposted")}
_CLEANED["handle"] = texts.trimmed(texts.as_handle(pl.col("handle")))
_READERS = {
    "post_id": values.ids,
    "user_id": values.ids,
    "lat": values.degrees,
    "lon": values.degrees,
    "is_repost": values.flags,
}
_ROUNDED = "id was rounded by a spreadsheet or a float, as in 1.23457E+18, and counts as absent"
_UNREAD = {
    "post_id": f"the post {_ROUNDED}",
    "user_id": f"the user {_ROUNDED}",
    "created_at": "the date is unreadable and was left empty",
    "lat": "the latitude is invalid, so the point was left empty",
    "lon": "the longitude is invalid, so the point was left empty",
    "is_repost": "the repost flag is neither true nor false, and counts as false",
}


class Tidier:
    """Holds what only a whole file can tell: whether days come before months, and whether its points are swapped."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._orders: set[str] = set()  # those of "created_at" and _MONTH_FIRST that some date has demanded
        self._rows = self._points = self._impossible = 0

    def chunks(self, raws: Iterable[Raw]) -> Iterator[pl.DataFrame]:
        """Yield the columns of `SCHEMA`, then the kept ones."""
        waiting: list[Slot] = []
        with closing(Shelf()) as shelf:
            for raw in raws:
                frame = self._tidy(raw)
                self._origin.tally.formats[raw.format] += frame.height
                # In a file sorted by time, the first day above 12 can be a long way down.
                if not self._orders and (waiting or _MONTH_FIRST in frame.columns):
                    waiting.append(shelf.put(frame))
                    continue
                yield from (self._dated(shelf.get(slot)) for slot in waiting)
                waiting.clear()
                yield self._dated(frame)
            yield from (self._dated(shelf.get(slot)) for slot in waiting)
        if 2 * self._impossible > self._points and (self._impossible > 1 or self._rows == 1):
            raise LocantError(
                f"{self._origin.name}: {self._impossible:,} of {self._points:,} points are out of range, so latitude "
                "and longitude look swapped. Name each column, as in --column lat=lon --column lon=lat."
            )

    def one(self, raw: Raw, drop_shifted: bool) -> pl.DataFrame:
        return self._dated(self._tidy(raw, drop_shifted))

    def _tidy(self, raw: Raw, drop_shifted: bool = True) -> pl.DataFrame:
        frame = raw.frame.collect() if isinstance(raw.frame, pl.LazyFrame) else raw.frame
        if not frame[LINE].is_sorted():  # records that needed mending are packed after their neighbours
            frame = frame.sort(LINE, maintain_order=True)
        rows = frame.height
        # locant never leaves mentions null, so a table that does is someone else's, with the same columns.
        finished = raw.finished and "mentions" in frame.columns and not frame["mentions"].has_nulls()
        if finished and _is_sound(frame):
            self._rows += rows
            return frame.select(*SCHEMA, *self._kept(frame))
        given = {column.name: column for column in frame if column.null_count() < rows}
        columns: dict[str, pl.Series] = {}
        unread: dict[str, pl.Series] = {}
        for name in given.keys() & _READERS:
            columns[name], mask = _READERS[name](given[name])
            if mask is not None and mask.any():
                unread[name] = mask
        if "created_at" in given:
            columns["created_at"], month_first, mask = times(given["created_at"])
            if month_first is not None:
                columns[_MONTH_FIRST] = month_first
            if mask is not None and mask.any():
                unread["created_at"] = mask
        columns |= _texts(given, finished, columns.get("is_repost"), rows)
        if unread and drop_shifted and (shifted := _shifted(unread, columns, rows)).any():
            where = self._origin.at(frame[LINE].filter(shifted)[0])
            self._origin.tally.skip("a row's values have shifted into the wrong columns", where, int(shifted.sum()))
            return self._tidy(raw._replace(frame=frame.filter(~shifted)), drop_shifted=False)
        self._note_unread(unread, columns, frame[LINE])
        if given.keys() & {"lat", "lon", "box"}:
            for axis, other in (("lat", "lon"), ("lon", "lat")):
                if axis in unread and other in columns:
                    columns[other] = columns[other].set(unread[axis], None)
            columns |= self._located(columns, given, frame[LINE])
        self._rows += rows
        table = [
            columns[name].alias(name) if name in columns else null.new_from_index(0, rows)
            for name, null in _NULLS.items()
        ]
        table += self._kept(frame)
        if _MONTH_FIRST in columns:
            table += [columns[_MONTH_FIRST].alias(_MONTH_FIRST), frame[LINE]]
            for order, other in (("created_at", _MONTH_FIRST), (_MONTH_FIRST, "created_at")):
                if (columns[order].is_not_null() & columns[other].is_null()).any():
                    self._orders.add(order)
        return pl.DataFrame(table)

    def _kept(self, frame: pl.DataFrame) -> list[pl.Series]:
        return [frame[name] for name in dict.fromkeys(map(kept, self._origin.reading.keep)) if name in frame.columns]

    def _note_unread(self, unread: dict[str, pl.Series], columns: dict[str, pl.Series], lines: pl.Series) -> None:
        if "user_id" in unread:
            nameless = unread["user_id"] & columns["handle"].is_null() if "handle" in columns else unread["user_id"]
            if nameless.any():
                raise LocantError(
                    f"{self._origin.at(lines.filter(nameless)[0])}: the user id was rounded by a spreadsheet or a "
                    "float, as in 1.23457E+18, and no handle tells users apart. Export again with ids as text."
                )
        for name in sorted(unread):
            self._doubt(_UNREAD[name], unread[name], lines)

    def _located(
        self, columns: dict[str, pl.Series], given: dict[str, pl.Series], lines: pl.Series
    ) -> dict[str, pl.Series]:
        nothing = lines.clear(len(lines))
        lat, lon = (columns.get(axis, nothing).cast(pl.Float64) for axis in ("lat", "lon"))
        found = geotags(lat, lon, text_column(given.get("geotag", nothing)), given.get("box"))
        self._points += found.given
        self._impossible += self._doubt(
            "the point is out of range, perhaps swapped, and was left empty", found.impossible, lines
        )
        self._doubt("the point is invalid with only one of its coordinates, and was left empty", found.halved, lines)
        return found.columns

    def _dated(self, frame: pl.DataFrame) -> pl.DataFrame:
        if _MONTH_FIRST not in frame.columns:
            return frame
        day_first, month_first = frame["created_at"], frame[_MONTH_FIRST]
        if len(self._orders) == 1:
            settled = frame[next(iter(self._orders))].fill_null(day_first).fill_null(month_first)
        else:
            ambiguous = (day_first != month_first).fill_null(False)
            reason = (
                "the date is ambiguous between day first and month first, and was left empty; write it as 2021-04-03"
            )
            self._doubt(reason, ambiguous, frame[LINE])
            settled = day_first.fill_null(month_first).scatter(ambiguous.arg_true(), None)
        return frame.with_columns(created_at=settled).drop(_MONTH_FIRST, LINE)

    def _doubt(self, reason: str, mask: pl.Series, lines: pl.Series) -> int:
        if count := int(mask.sum()):
            self._origin.tally.doubt(reason, self._origin.at(lines.filter(mask)[0]), count)
        return count


def _is_sound(frame: pl.DataFrame) -> bool:
    """Whether locant's own table still has its types, and nothing that an edit since could have broken."""
    if any(frame.schema.get(name) != dtype for name, dtype in SCHEMA.items()):
        return False
    lat, lon, untagged = pl.col("lat"), pl.col("lon"), pl.col("geotag").is_null()
    broken = pl.any_horizontal(
        pl.col("is_repost").is_null(),
        pl.col("post_id", "user_id", "handle") == "",
        (lat.is_null() != untagged) | (lon.is_null() != untagged),
        ~(lat.abs() <= 90) | ~(lon.abs() <= 180) | ((lat == 0) & (lon == 0)),
    )
    return not frame.select(broken.any()).item()


def _texts(given: dict[str, pl.Series], finished: bool, flag: pl.Series | None, rows: int) -> dict[str, pl.Series]:
    plain = {name: text_column(given[name]) for name in (*_PLAIN, "reposted") if name in given}
    if "lang" in plain:
        plain["lang"] = values.languages(plain["lang"])
    if "text" in plain and not finished:
        plain["text"] = texts.decoded(plain["text"])
    columns = pl.DataFrame(plain).select(map(_CLEANED.__getitem__, plain)).to_dict()
    columns["is_repost"] = pl.repeat(False, rows, eager=True) if flag is None else flag.fill_null(False)
    if "text" in columns and not finished:
        columns |= texts.split_reposts(columns["text"], flag, columns.get("reposted"))
    listed = texts.listed_handles(given["mentions"]) if "mentions" in given else None
    return columns | {"mentions": texts.mentions(listed, columns, rows)}


def _shifted(unread: dict[str, pl.Series], columns: dict[str, pl.Series], rows: int) -> pl.Series:
    """Rows with two signs that their values sit in the wrong columns. One sign alone may be just a bad value."""
    never = pl.repeat(False, rows, eager=True)
    signs = [
        unread.get("created_at", never),
        unread.get("lat", never) | unread.get("lon", never),
        unread.get("is_repost", never),
    ]
    misplaced = never
    for name in columns.keys() & {"post_id", "user_id", *_PLAIN}:
        pattern = r"^(?:\d{4}-\d\d-\d\d[T ]\d\d:\S+|\w{3} \w{3} \d\d [\d:]{8} \S+ \d{4}|-?\d{1,3}\.\d{3,})$"
        pattern += {"post_id": r"|\s", "lang": r"|\S+ \S+ \S"}.get(name, "")
        misplaced = misplaced | columns[name].str.contains(pattern).fill_null(False)
    # A column that fails nearly everywhere has a spelling of its own, and says nothing about any one row.
    telling = [sign for sign in signs if sign.sum() < max(3, 0.9 * rows)]
    return sum((sign.cast(pl.Int8) for sign in telling), misplaced.cast(pl.Int8)) >= 2
