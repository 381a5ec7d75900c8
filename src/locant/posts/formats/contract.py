"""What a format supplies. It says where the fields are; `locant.posts.tidy` does all the cleaning."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import polars as pl

from locant.posts.table import SCHEMA

if TYPE_CHECKING:
    from locant.posts.files.origin import Origin
    from locant.posts.files.streams import Stream

CHUNK_POSTS = 25_000
LINE = "line"

Id = str | int | float | None
Box = tuple[float, float, float, float]  # west, south, east, north; west > east crosses the antimeridian


class Record(msgspec.Struct, gc=False):
    """The base of a format's structs. They declare only the fields in use, and the decoder skips the rest."""


class Post(msgspec.Struct, gc=False):
    """A post as its source spells it. Fields are those of the table, with these differences."""

    post_id: Id = None
    user_id: Id = None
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


class Raw(NamedTuple):
    """A chunk on its way to `tidy`: `LINE`, and any of `Post`'s fields as columns of any type."""

    format: str
    frame: pl.DataFrame | pl.LazyFrame
    finished: bool = False  # locant wrote it, so its text has been decoded already


@dataclass(frozen=True)
class JsonFormat:
    name: str
    recognises: Callable[[dict[str, Any]], object]
    record: type[Record]  # its required fields must be enough to reject the records of other formats
    posts: Callable[[Any], Sequence[Post]]  # none for a notice

    @cached_property
    def decode(self) -> Callable[[bytes], Record]:
        return msgspec.json.Decoder(self.record, strict=False).decode


@dataclass(frozen=True)
class TableFormat:
    name: str
    recognises: Callable[[set[str]], bool]  # given the header's names, as `columns.key` spells them
    columns: Mapping[str, str] = field(default_factory=dict)  # where it departs from `columns.SYNONYMS`
    mend: Callable[[pl.DataFrame], pl.DataFrame] = lambda cells: cells  # given columns named after their fields


@dataclass(frozen=True)
class FileFormat:
    """A format that is neither JSON records nor a table with a header."""

    name: str
    recognises: Callable[[bytes], object]  # given the first bytes
    read: Callable[["Stream", "Origin"], Iterator[Raw]]


_TYPES = {**SCHEMA, "created_at": pl.String, "reposted": pl.String, "box": pl.List(pl.Float64), LINE: pl.Int64}


def packed(posts: Sequence[Post]) -> list[bytes]:
    """Each field of a few hundred posts as a JSON array. No way from Python's objects to polars is quicker."""
    return list(map(msgspec.json.encode, zip(*map(msgspec.structs.astuple, posts), strict=True)))


def frame_of_posts(packs: Sequence[list[bytes]]) -> pl.LazyFrame:
    """Lazy, so that the work is done by the thread that takes the chunk."""
    arrays = pl.LazyFrame(dict(zip(Post.__struct_fields__, zip(*packs, strict=True), strict=True)))
    return arrays.select(
        pl.col(name).cast(pl.String).str.json_decode(pl.List(_TYPES[name])).explode() for name in Post.__struct_fields__
    )


def escaped(text: str | None) -> str | None:
    """For a source that escapes nothing: text that comes out as it is once its entities are decoded."""
    return text and text.replace("&", "&amp;")


def exact_id(value: Id) -> Id:
    """Spell a float as Python does, with the exponent that shows when digits were lost."""
    return repr(value) if isinstance(value, float) else value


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
