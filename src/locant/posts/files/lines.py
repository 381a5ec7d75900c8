"""Streams of text: their encoding, and their lines."""

import codecs
import io
import re
from collections.abc import Iterator

from locant.errors import LocantError
from locant.posts.files.streams import Stream
from locant.posts.tally import Tally

RECORD_BYTES = 32 << 20
_RUN_BYTES = 1 << 21
TOO_LARGE = f"a record is larger than the limit of {RECORD_BYTES >> 20} MB"
CUT_OFF = "the last record is cut off"


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, ValueError) as error:
        raise LocantError(f"{encoding!r} is not a known encoding. Try utf-8, utf-16, cp1252 or shift_jis.") from error


def wrong_encoding(where: str, encoding: str = "UTF-8") -> LocantError:
    return LocantError(f"{where}: this is not {encoding} text. Name its encoding, as in --encoding cp1252 or utf-16.")


def as_utf8(stream: Stream, encoding: str) -> Stream:
    """The same text in UTF-8, with no byte-order mark, and with lines that end in a line feed."""

    def recoded(stream: Stream) -> Iterator[bytes]:
        try:
            yield from (text.encode() for text in codecs.iterdecode(stream, encoding))
        except UnicodeError as error:
            if getattr(error, "reason", "") in (
                "truncated data",
                "unexpected end of data",
                "incomplete multibyte sequence",
            ):
                raise EOFError from error
            raise wrong_encoding(stream.name, encoding) from error

    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        stream = stream.through(recoded)
    elif stream.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or re.match(
        rb"\0?([^\0]\0){4}", stream.head
    ):
        raise wrong_encoding(stream.name)
    stream.head = stream.head.removeprefix(codecs.BOM_UTF8)
    if re.match(rb"[^\r\n]*\r+[^\r\n]", stream.head):
        stream = stream.through(lambda old: (block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for block in old))
    return stream


def byte_lines(stream: Stream, tally: Tally) -> Iterator[tuple[int, list[bytes]]]:
    """Yield runs of whole lines, each with the number of its first. An oversized line is reported and left blank."""
    number = 1
    begun: list[bytes] = []  # of a line that has not ended yet
    size = 0
    for block in stream:
        lines = io.BytesIO(block).readlines()
        rest = b"" if block.endswith(b"\n") or not lines else lines.pop()
        if lines:
            if size + len(lines[0]) > RECORD_BYTES:
                tally.skip(TOO_LARGE, f"{stream.name}, line {number}")
                begun, lines[0] = [], b"\n"
            lines[0] = b"".join([*begun, lines[0]])
            yield number, lines
            number, begun, size = number + len(lines), [], 0
        size += len(rest)
        if size <= RECORD_BYTES:
            begun.append(rest)
        elif size > 8 * RECORD_BYTES:
            raise LocantError(f"{stream.name}, line {number}: {TOO_LARGE}. Save the file with one record on each line.")
    if size > RECORD_BYTES:
        tally.skip(TOO_LARGE, f"{stream.name}, line {number}")
    elif size and not stream.cut:
        yield number, [b"".join(begun)]


def text_lines(stream: Stream, tally: Tally) -> Iterator[tuple[int, list[str]]]:
    """The same as text, without NUL, in longer runs."""
    held: list[str] = []
    first, size = 1, 0
    for number, lines in byte_lines(stream, tally):
        block = b"".join(lines)
        try:
            text = block.decode()
        except UnicodeDecodeError as error:
            line = number + block.count(b"\n", 0, error.start)
            if error.reason != "unexpected end of data":
                raise wrong_encoding(f"{stream.name}, line {line}") from error
            tally.skip(CUT_OFF, f"{stream.name}, line {line}")
            continue
        held += io.StringIO(text.replace("\0", ""), newline="\n")
        if (size := size + len(block)) >= _RUN_BYTES:
            yield first, held
            first, held, size = first + len(held), [], 0
    if held:
        yield first, held
