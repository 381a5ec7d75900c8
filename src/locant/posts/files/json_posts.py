"""One file of JSON, as chunks of posts."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from locant.posts.cells import frame_of_rows
from locant.posts.files.decoding import Decoded
from locant.posts.files.examining import Examiner
from locant.posts.files.json_records import is_json_lines, json_records
from locant.posts.files.origin import Origin
from locant.posts.files.ranges import decode_ranges, line_ranges
from locant.posts.files.streams import Stream
from locant.posts.formats.contract import CHUNK_POSTS, LINE, Raw, frame_of_posts
from locant.posts.formats.layout import Layout
from locant.posts.formats.post import JsonFormat, packed
from locant.posts.table import kept
from locant.posts.tally import Tally

_CHUNK_BYTES = 1 << 27
_ROWS_BYTES = 1 << 24  # less, because rows are held as Python's objects


class JsonReader:
    """Records are taken to be in the format of the last one, and only those that then fail are examined."""

    def __init__(self, origin: Origin, formats: Sequence[JsonFormat], tables: bool) -> None:
        """`tables` allows records of no known format to be rows of a table."""
        self._origin, self._formats = origin, formats
        self._examiner = Examiner(origin, formats, tables)

    def read(self, stream: Stream) -> Iterator[Raw]:
        if stream.file and is_json_lines(stream.head) and not self._examiner.paths:
            ranges = line_ranges(stream.file, self._origin.crew)
            if ranges and (format := self._first_format(stream.head)):
                return self._read_ranges(stream.file, ranges, format)
        return self.read_runs(json_records(stream, self._origin.tally))

    def read_runs(self, runs: Iterable[tuple[int, list[bytes]]]) -> Iterator[Raw]:
        """A run is records on consecutive lines, with the number of the first."""
        examiner, decoded, size = self._examiner, Decoded(), 0
        for first, records in runs:
            if examiner.format and not examiner.paths:
                decoded.add(examiner.format, records, first)
            else:
                decoded.rejected += enumerate(records, first)
            self._examine_rejected(decoded, 0)
            size += sum(map(len, records))
            if decoded.posts + len(examiner.rows) >= CHUNK_POSTS or size >= (
                _ROWS_BYTES if examiner.rows else _CHUNK_BYTES
            ):
                yield from self._chunks([(decoded, 0)])
                decoded, size = Decoded(), 0
        yield from self._chunks([(decoded, 0)])

    def _read_ranges(self, path: Path, ranges: list[tuple[int, int]], format: JsonFormat) -> Iterator[Raw]:
        self._examiner.format = format
        held: list[tuple[Decoded, int]] = []
        line = 1
        for decoded in decode_ranges(path, ranges, format, self._origin.crew):
            self._examine_rejected(decoded, line)
            held.append((decoded, line))
            line += decoded.lines
            if sum(part.posts for part, _ in held) >= CHUNK_POSTS or len(held) >= 8 or self._examiner.rows:
                yield from self._chunks(held)
                held = []
        yield from self._chunks(held)

    def _first_format(self, head: bytes) -> JsonFormat | None:
        trial = Examiner(Origin(self._origin.name, self._origin.reading, Tally()), self._formats, tables=False)
        for line in head.split(b"\n")[:-1]:
            trial.examine(line, 0)
            if trial.format:
                # A worker imports a format's function by name, which one made for a single file does not have.
                return None if "<locals>" in trial.format.posts.__qualname__ else trial.format
        return None

    def _examine_rejected(self, decoded: Decoded, offset: int) -> None:
        """`offset` turns the line numbers in `decoded` into the file's."""
        for line, record in decoded.rejected:
            self._examiner.examine(record, line + offset)
        decoded.rejected.clear()
        if posts := self._examiner.posts:
            for post in posts:
                post.line -= offset
            decoded.packs.append(packed(posts))
            decoded.posts += len(posts)
            posts.clear()

    def _chunks(self, parts: list[tuple[Decoded, int]]) -> Iterator[Raw]:
        examiner = self._examiner
        self._origin.tally.notices += sum(part.notices for part, _ in parts)
        frames = [
            frame_of_posts(part.packs).with_columns(pl.col(LINE) + offset) for part, offset in parts if part.packs
        ]
        if frames and examiner.format:
            frame = pl.concat(frames, parallel=False)
            if examiner.paths:
                carried = pl.DataFrame(examiner.kept, dict.fromkeys(map(kept, examiner.paths), pl.String), orient="row")
                frame, examiner.kept = frame.collect().hstack(carried).lazy(), []
            yield Raw(examiner.format.name, frame)
        if examiner.rows:
            lines, rows = zip(*examiner.rows, strict=True)
            examiner.rows = []
            # Earlier rows' fields count too, so that a stretch with few fields is read like the rest.
            cells = frame_of_rows(rows, also=sorted({key for keys in examiner.row_keys for key in keys}))
            layout = Layout(cells.columns, self._origin, fixed=False)
            cells.columns = layout.names
            yield layout.apply(cells, pl.Series(LINE, lines))
