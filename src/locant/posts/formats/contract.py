"""What formats other than JSON supply. A format says where the fields are, and `tidy` does all the cleaning."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from locant.posts.formats.post import Post
from locant.posts.table import SCHEMA

if TYPE_CHECKING:
    from locant.posts.files.origin import Origin
    from locant.posts.files.streams import Stream

CHUNK_POSTS = 25_000
LINE = "line"


class Raw(NamedTuple):
    """A chunk on its way to `tidy`: `LINE`, and any of `Post`'s fields as columns of any type."""

    format: str
    frame: pl.DataFrame | pl.LazyFrame
    finished: bool = False  # locant wrote it, so its text has been decoded already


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


_TYPES: dict[str, Any] = {
    **SCHEMA,
    "created_at": pl.String,
    "reposted": pl.String,
    "box": pl.List(pl.Float64),
    LINE: pl.Int64,
}


def frame_of_posts(packs: Sequence[list[bytes]]) -> pl.LazyFrame:
    """Lazy, so that the work is done by the thread that takes the chunk."""
    arrays = pl.LazyFrame(dict(zip(Post.__struct_fields__, zip(*packs, strict=True), strict=True)))
    return arrays.select(
        pl.col(name).cast(pl.String).str.json_decode(pl.List(_TYPES[name])).explode() for name in Post.__struct_fields__
    )
