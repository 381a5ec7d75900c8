"""An input of any size, read once and then served in batches that hold whole authors."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

import polars as pl

from locant.posts.crew import Crew
from locant.posts.options import DEFAULTS, Reading
from locant.posts.read import Source, read_chunks
from locant.posts.shelf import Shelf, Slot
from locant.posts.table import AUTHOR, ROW
from locant.posts.tally import Tally

BATCH_POSTS = 40_000
MEMORY_POSTS = 400_000
MEMORY_BYTES = 200_000_000
_SPILL_SHARE = 0.25  # of those two limits, held at a time once an input is known not to fit
_FAN_OUT = 64


class Archive:
    """Posts that can be gone through any number of times.

    Attributes:
        posts: How many there are.
        ordered: Whether they fitted in memory. If so, batches come in the order of their authors' first posts.
    """

    def __init__(self, chunks: Iterable[pl.DataFrame], shelf: Shelf) -> None:
        self._shelf = shelf
        groups = _gather(chunks, share=1)
        self._held: list[pl.DataFrame] = []
        self.ordered = False
        self._spilled = hashlib.sha256()  # taken on the way, since reading the shelf again would cost ten times more

        def spilled() -> Iterator[pl.DataFrame]:
            for number, (group, more) in enumerate(groups):
                if number == 0 and not more and group.height <= MEMORY_POSTS and group.estimated_size() <= MEMORY_BYTES:
                    self._held, self.ordered = _in_order(group), True
                else:
                    if number == 0:
                        self._spilled.update(str(group.schema).encode())
                    self._spilled.update(group.hash_rows().to_numpy().data)
                    yield group

        self._shelved = list(_join_small(self._scatter(spilled(), depth=0)))
        self.posts = sum(map(len, self._held)) + sum(map(_rows, self._shelved))

    def __len__(self) -> int:
        return len(self._held or self._shelved)

    def batch(self, number: int) -> pl.DataFrame:
        return self._held[number] if self._held else pl.concat(map(self._shelf.get, self._shelved[number])).sort(ROW)

    def batches(self) -> Iterator[pl.DataFrame]:
        """Yield frames of about `BATCH_POSTS` posts, each sorted by `ROW`. An author's posts are all in one.

        They depend only on the posts, not on the chunks that those came in.
        """
        return map(self.batch, range(len(self)))

    def essence(self) -> object:
        """What `locant.posts.parts.digest` needs to tell this archive's batches from any other's."""
        return self._held, self._spilled.digest(), list(map(_rows, self._shelved))

    def _scatter(self, groups: Iterable[pl.DataFrame], depth: int, ways: int = _FAN_OUT) -> Iterator[list[Slot]]:
        """Deal posts into buckets by author, and deal again each bucket that outgrows a batch."""
        owner = pl.coalesce(AUTHOR, "post_id")
        bucket = pl.when(owner.is_null()).then(pl.col(ROW).hash(depth)).otherwise(owner.hash(depth)) % ways
        buckets: dict[tuple[int, ...], list[Slot]] = {}
        for group in groups:
            parts = group.with_columns(_bucket=bucket).partition_by("_bucket", as_dict=True, include_key=False)
            for key in list(parts):
                buckets.setdefault(key, []).append(self._shelf.put(parts.pop(key)))
        for _, slots in sorted(buckets.items()):
            # A bucket that would not divide is one prolific author, and dealing it again would never end.
            if _rows(slots) <= 1.25 * BATCH_POSTS or (depth > 0 and len(buckets) == 1):
                yield slots
            else:
                regrouped = (group for group, _ in _gather(map(self._shelf.get, slots), _SPILL_SHARE))
                yield from self._scatter(regrouped, depth + 1, min(_FAN_OUT, 8 * _rows(slots) // BATCH_POSTS))


@contextmanager
def spooled(
    source: Source, reading: Reading = DEFAULTS, tally: Tally | None = None, crew: Crew | None = None
) -> Iterator[Archive]:
    """Read `source` once, into memory if it is small and otherwise into a temporary file."""
    with closing(Shelf()) as shelf:
        yield Archive(read_chunks(source, reading, tally, crew and crew.without_parts()), shelf)


def _rows(slots: list[Slot]) -> int:
    return sum(slot.rows for slot in slots)


def _gather(chunks: Iterable[pl.DataFrame], share: float) -> Iterator[tuple[pl.DataFrame, bool]]:
    """Join chunks into frames, the first of which may take `share` of the memory. Say with each if more follow."""
    held: list[pl.DataFrame] = []
    rows = size = 0.0
    for chunk in chunks:
        if rows >= share * MEMORY_POSTS or size >= share * MEMORY_BYTES:
            yield pl.concat(held), True
            held, rows, size, share = [], 0, 0, _SPILL_SHARE
        held.append(chunk)
        rows += chunk.height
        size += chunk.estimated_size()
    yield pl.concat(held), False


def _in_order(posts: pl.DataFrame) -> list[pl.DataFrame]:
    if posts.height <= 1.25 * BATCH_POSTS:
        return [posts]
    first_row = pl.when(AUTHOR.is_null()).then(ROW).otherwise(pl.col(ROW).min().over(AUTHOR))
    posts_before = first_row.rank("min") - 1
    parts = posts.with_columns(_batch=posts_before // BATCH_POSTS).partition_by(
        "_batch", as_dict=True, include_key=False
    )
    return [parts[key] for key in sorted(parts)]


def _join_small(buckets: Iterable[list[Slot]]) -> Iterator[list[Slot]]:
    batch: list[Slot] = []
    for slots in buckets:
        if batch and _rows(batch) + _rows(slots) > 1.25 * BATCH_POSTS:
            yield batch
            batch = []
        batch += slots
    if batch:
        yield batch
