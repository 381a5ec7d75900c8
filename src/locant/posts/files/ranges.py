"""A large file of JSON lines, divided into stretches that are decoded at once and kept as parts."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, repeat
from pathlib import Path

from locant.posts.crew import Crew
from locant.posts.files.decoding import Decoded, decode_range, decode_unchanged
from locant.posts.files.lines import RECORD_BYTES
from locant.posts.files.stamps import Stamp
from locant.posts.formats.post import JsonFormat

RANGE_BYTES = 1 << 24

Range = tuple[int, int]


def line_ranges(path: Path, crew: Crew) -> list[Range]:
    """Stretches of whole lines. There are none if they would be of no use, or may hold a record over the limit."""
    size = path.stat().st_size
    if size <= RANGE_BYTES or not (crew.helps_with(size) or crew.parts.folder):
        return []
    starts = [0]
    with path.open("rb") as file:
        while starts[-1] < size:
            file.seek(min(starts[-1] + RANGE_BYTES, size))
            if len(file.readline(RECORD_BYTES - RANGE_BYTES)) == RECORD_BYTES - RANGE_BYTES:
                return []
            starts.append(file.tell())
    return list(pairwise(starts))


def decode_ranges(path: Path, ranges: list[Range], format: JsonFormat, crew: Crew) -> Iterator[Decoded]:
    """Yield the result for each range in order."""
    stamp = Stamp.of(path)
    job = partial(decode_unchanged, stamp, format.record, format.posts)

    def make(missing: Sequence[Range]) -> Iterator[list[Decoded]]:
        helped = bool(missing) and crew.helps_with(sum(end - start for start, end in missing))
        for decoded, (start, end) in zip(crew.read(job, missing) if helped else repeat(None), missing, strict=helped):
            yield [decoded or decode_range(path, start, end, format.record, format.posts)]

    return crew.parts.resumed(ranges, make, Decoded, lambda: (stamp, format.name))
