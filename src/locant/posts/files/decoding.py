"""The quick way through JSON: records that are all of one known format, decoded straight into its structs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from locant.posts.files.stamps import Stamp
from locant.posts.formats.post import JsonFormat, Post, Record, packed

_RUN_BYTES = 1 << 18
_COMMON_NOTICES = (b'{"delete":{', b'{"limit":{', b'{"delete": {', b'{"limit": {')  # a good part of a stream


@dataclass
class Decoded:
    lines: int = 0
    posts: int = 0
    notices: int = 0
    packs: list[list[bytes]] = field(default_factory=list)
    rejected: list[tuple[int, bytes]] = field(default_factory=list)  # by line; for the caller to examine

    def add(self, format: JsonFormat, records: Sequence[bytes], first_line: int) -> None:
        decode, convert = format.decode, format.posts
        posts: list[Post] = []
        for line, record in enumerate(records, first_line):
            try:
                made = convert(decode(record))
            except (ValueError, RecursionError):
                if record.startswith(_COMMON_NOTICES) and record.count(b"{") == record.count(b"}") <= 3:
                    self.notices += 1
                else:
                    self.rejected.append((line, record))
                continue
            if not made:
                self.notices += 1
            for post in made:
                post.line = line
                posts.append(post)
        self.lines += len(records)
        self.posts += len(posts)
        if posts:
            self.packs.append(packed(posts))


def decode_range(path: Path, start: int, end: int, record: type[Record], posts: Callable[[Any], Any]) -> Decoded:
    """Decode the lines between two offsets at which lines start. They are numbered from 0."""
    format, decoded = JsonFormat("", bool, record, posts), Decoded()
    with path.open("rb", buffering=_RUN_BYTES) as file:
        file.seek(start)
        while (left := end - file.tell()) > 0 and (lines := file.readlines(min(left, _RUN_BYTES))):
            if file.tell() > end:  # readlines goes on until its hint is passed, not reached
                lines.pop()
            decoded.add(format, lines, decoded.lines)
    return decoded


def decode_unchanged(
    stamp: Stamp | None, record: type[Record], posts: Callable[[Any], Any], stretch: tuple[int, int]
) -> Decoded | None:
    """On a worker, which may not see the file."""
    return decode_range(stamp.path, *stretch, record, posts) if stamp and stamp.holds() else None
