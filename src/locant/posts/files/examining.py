"""The careful way through JSON: what one record is, or what it wraps."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from locant.posts.cells import as_text, flattened
from locant.posts.files.json_records import MALFORMED, TOO_DEEP, values_in
from locant.posts.files.lines import wrong_encoding
from locant.posts.files.origin import Origin
from locant.posts.formats.layout import score_header
from locant.posts.formats.post import JsonFormat, Post
from locant.posts.table import SCHEMA

_ENVELOPES = 4  # how many may lie one inside another
_NOTICES = {
    *("delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "event", "friends"),
    *("direct_message", "error", "errors", "info", "warn", "meta", "connection_issue", "drop", "undrop"),
    *("user_protect", "user_unprotect", "user_suspend", "user_unsuspend", "user_delete", "user_undelete"),
}
_NOT_A_POST = "JSON that is neither a post nor a profile (if it is, name its field, as in --column text=body)"


class Examiner:
    """Sorts records into posts of a known format, rows of a table, notices and broken ones.

    Attributes:
        format: That of the last post.
        posts, kept, rows: What has been found, for the caller to take. `kept` has the values at `paths` for each post.
        row_keys: The sets of fields that rows have had.
    """

    def __init__(self, origin: Origin, formats: Sequence[JsonFormat], tables: bool) -> None:
        self._origin, self._tally = origin, origin.tally
        self._formats, self._tables = formats, tables
        self.format: JsonFormat | None = None
        self.paths = [name for name in dict.fromkeys(origin.reading.keep) if name not in SCHEMA]
        self.posts: list[Post] = []
        self.kept: list[list[str | None]] = []
        self.rows: list[tuple[int, dict[str, Any]]] = []
        self.row_keys: set[tuple[str, ...]] = set()
        self._flat_keys: tuple[str, ...] = ()

    def examine(self, record: bytes, line: int) -> None:
        if self._flat_keys:
            # Rows mostly repeat the fields of the row before, and then there is nothing to find out.
            try:
                row = msgspec.json.decode(record)
            except (ValueError, RecursionError):
                row = None
            if type(row) is dict and tuple(row) == self._flat_keys:
                self.rows.append((line, row))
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
            if not self._take(value, line) and not reason:
                self._tally.skip(_NOT_A_POST, self._origin.at(line))
        if reason:
            self._tally.skip(reason, self._origin.at(line))

    def _take(self, value: Any, line: int, depth: int = 0) -> bool:
        """Say whether a parsed value was understood."""
        if isinstance(value, list) and depth <= _ENVELOPES:
            missed = sum(not self._take(item, line, depth + 1) for item in value)
            if 0 < missed < len(value):
                self._tally.skip(_NOT_A_POST, self._origin.at(line), missed)
            return missed < len(value)
        if not isinstance(value, dict):
            return False
        if format := self._format_of(value):
            self._convert(format, value, line)
            return True
        # A search result comes before a row, or its "message" or "query.text" would pass for its one post.
        lists = [part for part in value.values() if isinstance(part, list) and part and self._format_of(part[0])]
        if lists and "text" not in value and depth < _ENVELOPES:
            return any([self._take(part, line, depth + 1) for part in lists])  # noqa: C419
        is_notice = not _NOTICES.isdisjoint(value) and "text" not in value
        if self._tables and not (is_notice and len(value) < 4) and self._is_row(row := flattened(value)):
            self.rows.append((line, row))
            self._flat_keys = tuple(value) if dict not in map(type, value.values()) else ()
            return True
        if depth < _ENVELOPES and any([self._take(part, line, depth + 1) for part in self._wrapped(value)]):  # noqa: C419
            return True
        self._tally.notices += is_notice
        return is_notice

    def _format_of(self, value: Any) -> JsonFormat | None:
        return next((format for format in self._formats if isinstance(value, dict) and format.recognises(value)), None)

    def _wrapped(self, envelope: dict[str, Any]) -> list[Any]:
        """The parts of an object that may be posts: `{"posts": [...]}`, `{"_source": {...}}`, GeoJSON's features."""
        if "event" in envelope:
            # Mastodon's stream holds a status as JSON in a string. Twitter's events are about others' posts.
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                payload = envelope["payload"]
                return [payload if isinstance(payload, dict) else msgspec.json.decode(payload)]
            return []
        usual = ("data", "hits", "_source", "properties", "tweet", "post", "user")
        return [
            part
            for key, part in envelope.items()
            if key not in _NOTICES and (isinstance(part, list) or key in usual or self._format_of(part))
        ]

    def _is_row(self, row: dict[str, Any]) -> bool:
        keys = tuple(key for key, value in row.items() if not isinstance(value, list))
        if keys not in self.row_keys:
            # A post with no text may leave the field out, and is known by having no other fields than earlier ones.
            known = any(set(keys) <= set(earlier) for earlier in self.row_keys)
            if not (keys and known) and not score_header(keys, self._origin.reading):
                return False
            if len(self.row_keys) < 100:
                self.row_keys.add(keys)
        return True

    def _convert(self, format: JsonFormat, value: dict[str, Any], line: int) -> None:
        try:
            posts = format.posts(format.decode(msgspec.json.encode(value)))
        except (ValueError, RecursionError) as error:
            field = str(error).rpartition("`$")[2].strip("`.").partition("[")[0] if "`$" in str(error) else "a field"
            self._tally.skip(f"{field} is missing or has the wrong type for {format.name}", self._origin.at(line))
            return
        self.format = format
        self._tally.notices += not posts
        for post in posts:
            post.line = line
            self.posts.append(post)
            if self.paths:
                fields = flattened(_own_part(value, post))
                self._origin.offer(fields)
                self.kept.append([as_text(fields.get(path)) for path in self.paths])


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
