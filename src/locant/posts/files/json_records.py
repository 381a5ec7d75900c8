"""JSON split into its records, whether it is lines, an array, or indented objects one after another."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from locant.errors import LocantError
from locant.posts.cells import without_surrogates
from locant.posts.files.lines import CUT_OFF, RECORD_BYTES, TOO_LARGE, byte_lines
from locant.posts.files.streams import Stream
from locant.posts.tally import Tally

MALFORMED = "malformed or incomplete JSON"
TOO_DEEP = "JSON nested deeper than the limit of about 1,000 levels"

_COMMENTS = re.compile(rb"\A(?:\s*(?://|```|#)[^\n]*\n)*")
_SCRIPT = rb"(?:(?:var\s+)?[\w.$]+\s*=)?"
_OPENS = re.compile(rb"\s*" + _SCRIPT + rb'\s*(?:\[\s*)*(?:\{\s*["}]|\]\s*$)')
_WHOLE_LINE = re.compile(rb'^\{ ?"[^"\n]+" ?:.*\}[ \t\r]*$', re.MULTILINE)
_BETWEEN = re.compile(r"[\s,;\[\]\0\ufeff]*")
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda name: None)


def is_json(head: bytes) -> bool:
    # A capture that was split by size starts in the middle of a record, and a collector may log a line first.
    return bool(_OPENS.match(_COMMENTS.sub(b"", head)) or _WHOLE_LINE.search(b"\n".join(head.split(b"\n", 8)[:8])))


def is_json_lines(head: bytes) -> bool:
    start = head.lstrip()
    if b"\n" not in start.rstrip():
        return start.startswith(b"{")
    opens_something = re.match(rb"\s*" + _SCRIPT + rb"\s*\[\s*\{|[^\n]*[\[{]\s*\n", _COMMENTS.sub(b"", start))
    return bool(_WHOLE_LINE.search(start)) and not opens_something


def json_records(stream: Stream, tally: Tally) -> Iterator[tuple[int, list[bytes]]]:
    """Yield runs of records on consecutive lines, each with the number of its first."""
    return byte_lines(stream, tally) if is_json_lines(stream.head) else _Scanner(stream, tally).records()


def values_in(record: bytes) -> Iterator[Any]:
    """Parse what the fast decoder rejects: NaN, half an emoji, raw control characters, records run together.

    Raises:
        ValueError: At the first thing that is not JSON.
        UnicodeDecodeError: If it is JSON, but not in UTF-8.
    """
    try:
        yield msgspec.json.decode(record)
        return
    except (msgspec.DecodeError, UnicodeDecodeError):
        text = record.decode(errors="replace")
    position = _skip(text, 0)
    while position < len(text):
        value, position = _LENIENT.raw_decode(text, position)
        position = _skip(text, position)
        if position == len(text):
            record.decode()
        yield json.loads(without_surrogates(json.dumps(value, ensure_ascii=False)), parse_constant=lambda name: None)


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


class _Scanner:
    """Finds where each record ends by parsing it, with no more than a few records in memory."""

    def __init__(self, stream: Stream, tally: Tally) -> None:
        self._name, self._tally = stream.name, tally
        script = re.match(rb"\s*" + _SCRIPT, stream.head)
        # Bytes that are not UTF-8 pass through as they are, to be judged with their record.
        self._blocks = codecs.iterdecode(stream, "utf-8", "surrogateescape")
        self._text, self._at, self._line = "", 0, 1
        self._read()
        self._move(script.end() if script else 0)

    def records(self) -> Iterator[tuple[int, list[bytes]]]:
        opening = None
        while self._reach_record():
            opening = opening or self._opening()
            try:
                _, end = _LENIENT.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                ran_out = isinstance(error, json.JSONDecodeError) and (
                    error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                )
                if ran_out and len(self._text) - self._at > RECORD_BYTES:
                    raise LocantError(
                        f"{self._name}, line {self._line}: {TOO_LARGE}. Save the file with one record on each line."
                    ) from error
                if ran_out and self._read():
                    continue
                reason = TOO_DEEP if isinstance(error, RecursionError) else CUT_OFF if ran_out else MALFORMED
                self._tally.skip(reason, f"{self._name}, line {self._line}")
                self._resume(opening)
            else:
                yield self._line, [self._text[self._at : end].encode(errors="surrogateescape")]
                self._move(end)

    def _reach_record(self) -> bool:
        while True:
            self._move(_skip(self._text, self._at))
            if self._at < len(self._text):
                return True
            if not self._read():
                return False

    def _opening(self) -> re.Pattern[str] | None:
        """How the record at hand starts, by which the next can be found after a broken one."""
        first_key = re.compile(r'\{(\s*)("[^"]{0,80}"?)').match(self._text, self._at)
        if not first_key:
            return None
        space, key = map(re.escape, first_key.groups())
        # Indented records are told from the objects within them by depth, and others by their first key.
        return re.compile(rf'[,\n]\s{{0,16}}(\{{){space}"' if "\n" in space else rf"[,\n] {{0,16}}(\{{){space}{key}")

    def _resume(self, opening: re.Pattern[str] | None) -> None:
        pattern = opening or re.compile(r"\n[\s\[]{0,16}(\{)")
        while not (found := pattern.search(self._text, self._at)):
            self._move(max(self._at, len(self._text) - 200))
            if not self._read():
                self._move(len(self._text))
                return
        self._move(found.start(1))

    def _move(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _read(self) -> bool:
        """Double what is left to parse, so that a large record is not parsed again for every block."""
        parts = [self._text[self._at :]]
        size = 0
        while size <= len(parts[0]) and (block := next(self._blocks, None)) is not None:
            parts.append(block)
            size += len(block)
        self._text, self._at = "".join(parts), 0
        return size > 0
