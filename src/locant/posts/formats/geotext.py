"""GeoText and TwitterUS: tabs, no header and no quoting.

A line is a user, their latitude and longitude, and their posts joined by " ||| ". The original release of GeoText,
`full_text.txt`, has a line for each post instead: user, time, the point as text, latitude, longitude, text.
"""

import re
from collections.abc import Iterator

from locant.posts.files.lines import text_lines
from locant.posts.files.origin import Origin
from locant.posts.files.streams import Stream
from locant.posts.formats.contract import FileFormat, Post, Raw, frame_of_posts, packed

_DEGREES = r" *([-+]?\d{1,3}(?:\.\d*)?(?:[eE]-\d+)?) *"
_LINE = re.compile(rf"([^\t]+)\t(?:(\d{{4}}-[^\t]+)\t[^\t]*\t)?{_DEGREES}\t{_DEGREES}\t(.*)", re.DOTALL | re.ASCII)


def _read(stream: Stream, origin: Origin) -> Iterator[Raw]:
    for first, lines in text_lines(stream, origin.tally):
        posts = []
        for number, line in enumerate(lines, first):
            if found := _LINE.fullmatch(line):
                user, time, lat, lon, joined = found.groups()
                texts = [text for text in re.split(r"(?<!\S)\|\|\|(?!\S)", joined) if text.strip()] or [""]
                point = {"lat": float(lat), "lon": float(lon), "is_repost": False, "line": number}
                posts += [Post(None, user, user, text, time, **point) for text in texts]  # type: ignore[arg-type]
            elif line.strip():
                origin.tally.skip("a line is cut off, or is not user, latitude, longitude and text", origin.at(number))
        if posts:
            yield Raw("geotext", frame_of_posts([packed(posts)]))


FORMAT = FileFormat("geotext", lambda head: _LINE.match(head.lstrip().partition(b"\n")[0].decode("latin-1")), _read)
