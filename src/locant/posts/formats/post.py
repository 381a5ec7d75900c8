"""What a JSON format is made of. Nothing here imports polars, so that the processes that decode start at once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

Id = str | int | float | None
Box = tuple[float, float, float, float]  # west, south, east, north; west > east crosses the antimeridian


class Record(msgspec.Struct, gc=False):
    """The base of a format's structs. They declare only the fields in use, and the decoder skips the rest."""


class Post(msgspec.Struct, gc=False):
    """A post as its source spells it. Fields are those of the table, with these differences."""

    post_id: str | None = None
    user_id: str | None = None
    handle: str | None = None
    text: str | None = None  # with HTML entities
    created_at: str | None = None
    lang: str | None = None
    location: str | None = None
    description: str | None = None
    timezone: str | None = None
    lat: float | None = None
    lon: float | None = None
    is_repost: bool | None = None  # None lets a prefix "RT @name: " decide
    mentions: Sequence[str | None] | None = None  # None has them looked for in the text
    geotag: str | None = None
    reposted: str | None = None  # the handle of the reposted author
    box: Box | None = None
    line: int = 0


@dataclass(frozen=True)
class JsonFormat:
    name: str
    recognises: Callable[[dict[str, Any]], object]
    record: type[Record]  # its required fields must be enough to reject the records of other formats
    posts: Callable[[Any], Sequence[Post]]  # none for a notice

    @cached_property
    def decode(self) -> Callable[[bytes], Record]:
        return msgspec.json.Decoder(self.record, strict=False).decode


def packed(posts: Sequence[Post]) -> list[bytes]:
    """Each field of a few hundred posts as a JSON array. No way from Python's objects to polars is quicker."""
    return list(map(msgspec.json.encode, zip(*map(msgspec.structs.astuple, posts), strict=True)))


def escaped(text: str | None) -> str | None:
    """For a source that escapes nothing: text that comes out as it is once its entities are decoded."""
    return text and text.replace("&", "&amp;")


def scalar(value: object) -> str | None:
    """An id or a time as text. A float keeps the exponent that shows when digits were lost."""
    if type(value) is str:
        return value
    while isinstance(value, dict):  # MongoDB exports {"$numberLong": "12"} and {"$date": ...}
        value = next(iter(value.values()), None)
    return None if value is None else str(value)


def pair(values: Any) -> tuple[float, float] | tuple[None, None]:
    """Two coordinates. If they are unreadable the post is still worth having."""
    try:
        return float(values[0]), float(values[1])
    except (TypeError, ValueError, LookupError, OverflowError):
        return None, None


def box_around(corners: Iterable[Any]) -> Box | None:
    """The box of a ring of (lon, lat) corners, which starts in the west."""
    try:
        lons, lats = zip(*[(float(lon), float(lat)) for lon, lat in corners], strict=True)
    except (TypeError, ValueError, OverflowError):
        return None
    west, east = min(lons), max(lons)
    if lons[0] == east and east - west > 180:
        west, east = east, west
    return west, min(lats), east, max(lats)
