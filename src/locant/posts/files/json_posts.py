"""JSON records turned into posts, each by the format that recognises it."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import polars as pl

from locant.posts.cells import as_text, flattened, frame_of_rows
from locant.posts.files.json_records import MALFORMED, TOO_DEEP, values_in
from locant.posts.files.lines import wrong_encoding
from locant.posts.files.origin import Origin
from locant.posts.formats.contract import CHUNK_POSTS, LINE, JsonFormat, Post, Raw, frame_of_posts, packed
from locant.posts.formats.layout import Layout, score_header
from locant.posts.table import SCHEMA, kept

_PACK_POSTS = 200
_CHUNK_BYTES = 1 << 27
_NOTICES = frozenset(
    "delete limit scrub_geo status_withheld user_withheld disconnect warning event friends direct_message "
    "error errors info warn meta connection_issue user_protect user_unprotect user_suspend user_unsuspend "
    "user_delete user_undelete drop undrop".split()
)
_COMMON_NOTICES = (b'{"delete":{', b'{"limit":{', b'{"delete": {', b'{"limit": {')  # a good part of a stream
_NOT_A_POST = "JSON that is neither a post nor a profile (if it is, name its field, as in --column text=body)"


class JsonReader:
    """Reads one file. Records go straight into the last format's structs, and only those that fail are examined."""

    def __init__(self, origin: Origin, formats: Sequence[JsonFormat], tables: bool) -> None:
        self._origin, self._tally = origin, origin.tally
        self._formats, self._tables = formats, tables
        self._format: JsonFormat | None = None
        self._posts: list[Post] = []  # few, so that they are packed while still in the processor's cache
        self._packs: list[list[bytes]] = []
        self._rows: list[tuple[int, dict[str, Any]]] = []
        self._row_keys: set[tuple[str, ...]] = set()
        self._paths = [name for name in origin.reading.keep if name not in SCHEMA]
        self._kept: list[list[str | None]] = []

    def read(self, records: Iterator[tuple[int, list[bytes]]]) -> Iterator[Raw]:
        size = posts = 0
        for first, run in records:
            self._read_run(first, run)
            size += sum(map(len, run))
            if len(self._posts) >= _PACK_POSTS:
                posts += self._pack()
            # Plain rows are held as Python objects, which take many times the room of their JSON.
            if posts + len(self._rows) >= CHUNK_POSTS or size >= _CHUNK_BYTES // (8 if self._rows else 1):
                yield from self._flush()
                size = posts = 0
        yield from self._flush()

    def _read_run(self, first: int, run: list[bytes]) -> None:
        keep = self._posts.append
        for line, record in enumerate(run, first):
            if self._format and not self._paths:
                try:
                    posts = self._format.posts(self._format.decode(record))
                except (ValueError, RecursionError):
                    pass
                else:
                    for post in posts:
                        post.line = line
                        keep(post)
                    self._tally.notices += not posts
                    continue
            self._examine(record, line)

    def _examine(self, record: bytes, line: int) -> None:
        if record.startswith(_COMMON_NOTICES) and record.count(b"{") <= 3 and record.rstrip().endswith(b"}}"):
            self._tally.notices += 1
            return
        if record.isspace() or (len(record) < 12 and record.strip().isdigit()):
            return  # a keep-alive, or the length that a stream opened with delimited=length sends before each record
        values, reason = [], None
        try:
            for value in values_in(record):
                values.append(value)
        except UnicodeDecodeError as error:
            raise wrong_encoding(self._origin.at(line)) from error
        except ValueError:
            reason = MALFORMED
        except RecursionError:
            reason = TOO_DEEP
        for value in values:
            if not self._take(value, line):
                self._tally.skip(_NOT_A_POST, self._origin.at(line))
        if reason:
            self._tally.skip(reason, self._origin.at(line))

    def _take(self, value: Any, line: int, depth: int = 0) -> bool:
        """Make posts of a parsed value, or of what it wraps, and say whether it was understood."""
        if isinstance(value, list) and depth < 5:
            missed = sum(not self._take(item, line, depth + 1) for item in value)
            if 0 < missed < len(value):
                self._tally.skip(_NOT_A_POST, self._origin.at(line), missed)
            return missed < len(value)
        if not isinstance(value, dict):
            return False
        for format in self._formats:
            if format.recognises(value):
                self._convert(format, value, line)
                return True
        # Envelopes come before rows, or a search result's "query.text" or "message" would pass for its one post.
        lists = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
        for inner in [*lists, *(item for item in value.values() if isinstance(item, dict))]:
            sample = inner[0] if isinstance(inner, list) else inner
            if "text" not in value and any(format.recognises(sample) for format in self._formats):
                return self._take(inner, line, depth + 1)
        is_notice = not _NOTICES.isdisjoint(value) and "text" not in value
        if self._tables and self._is_row(row := flattened(value)) and not (is_notice and len(value) < 4):
            self._rows.append((line, row))
            return True
        if depth < 4 and any([self._take(inner, line, depth + 1) for inner in _wrapped(value)]):  # noqa: C419
            return True
        self._tally.notices += is_notice
        return is_notice

    def _is_row(self, row: dict[str, Any]) -> bool:
        keys = tuple(key for key, value in row.items() if not isinstance(value, list))
        if keys not in self._row_keys:
            # A post with no text may leave the field out, and is known by having no other fields than earlier ones.
            known = any(set(keys) <= set(earlier) for earlier in self._row_keys)
            if not (keys and known) and not score_header(keys, self._origin.reading):
                return False
            if len(self._row_keys) < 100:
                self._row_keys.add(keys)
        return True

    def _convert(self, format: JsonFormat, value: dict[str, Any], line: int) -> None:
        try:
            posts = format.posts(format.decode(msgspec.json.encode(value)))
        except (ValueError, RecursionError) as error:
            field = str(error).rpartition("`$")[2].strip("`.").partition("[")[0] if "`$" in str(error) else "a field"
            self._tally.skip(f"{field} is missing or has the wrong type for {format.name}", self._origin.at(line))
            return
        self._format = format
        self._tally.notices += not posts
        for post in posts:
            post.line = line
            self._posts.append(post)
            if self._paths:
                fields = flattened(_own_part(value, post))
                self._origin.offer(fields)
                self._kept.append([as_text(fields.get(path)) for path in self._paths])

    def _pack(self) -> int:
        if count := len(self._posts):
            self._packs.append(packed(self._posts))
            self._posts.clear()
        return count

    def _flush(self) -> Iterator[Raw]:
        self._pack()
        if self._packs and self._format:
            frame = frame_of_posts(self._packs)
            if self._paths:
                schema = dict.fromkeys(map(kept, self._paths), pl.String)
                frame = frame.collect().hstack(pl.DataFrame(self._kept, schema, orient="row")).lazy()
            self._packs, self._kept = [], []
            yield Raw(self._format.name, frame)
        if self._rows:
            lines, rows = zip(*self._rows, strict=True)
            self._rows = []
            # Earlier rows' fields count too, so that a stretch with few fields is read like the rest.
            cells = frame_of_rows(rows, also=sorted({key for keys in self._row_keys for key in keys}))
            layout = Layout(cells.columns, self._origin, fixed=False)
            yield layout.apply(cells, pl.Series(LINE, lines))


def _wrapped(envelope: dict[str, Any]) -> list[Any]:
    """The parts of an object that may be posts: `{"posts": [...]}`, `{"_source": {...}}`, GeoJSON's features."""
    lists = [item for key, item in envelope.items() if isinstance(item, list) and key not in _NOTICES]
    objects = [envelope.get(key) for key in ("data", "hits", "_source", "properties", "tweet", "post", "user")]
    return lists + [item for item in objects if isinstance(item, dict)]


def _own_part(record: dict[str, Any], post: Post) -> dict[str, Any]:
    """The object of one post, within a page or thread of many."""
    waiting: deque[Any] = deque([record])
    while waiting:
        part = waiting.popleft()
        if isinstance(part, dict):
            if str(post.post_id) in (str(part.get(key, "")) for key in ("id_str", "id", "uri")):
                return part
            waiting.extend(part.values())
        elif isinstance(part, list):
            waiting.extend(part)
    return record
