"""The archive that Twitter gives a person of their own account: scripts that each assign one JSON array."""

import html
import os
import re
import zlib
from collections.abc import Iterator
from typing import Any

from locant.errors import LocantError
from locant.posts.cells import flattened
from locant.posts.files.json_posts import JsonReader
from locant.posts.files.json_records import values_in
from locant.posts.files.origin import Origin
from locant.posts.files.streams import Stream
from locant.posts.formats.contract import FileFormat, Raw
from locant.posts.formats.post import JsonFormat, Post
from locant.posts.formats.twitter_v1 import Tweet, User, post_of
from locant.posts.tally import NoPosts

_NAME = "twitter-archive"
_ASSIGNMENT = re.compile(rb"\s*window\.YTD\.(\w+)\.part\d+\s*=")
_WITHOUT_ASSIGNMENT = re.compile(rb'\s*\[\s*\{\s*"tweet"\s*:\s*\{')
_OF_POSTS = (b"tweet", b"tweets", b"community_tweet", b"deleted_tweet", b"deleted_tweets")
_OPENING = 30  # characters by which a long post is matched with the tweet that shows its start


class Entry(Tweet):
    tweet: Tweet | None = None  # before 2020 the entry was the tweet itself


def _read(stream: Stream, origin: Origin) -> Iterator[Raw]:
    if (assignment := _ASSIGNMENT.match(stream.head)) and assignment[1] not in _OF_POSTS:
        raise NoPosts(f"{origin.name}: this part of a Twitter archive has no posts. Give tweets.js, or the folder.")
    user = _owner(stream)
    notes: dict[str, list[str]] = {}
    for note in _entries(stream, "note-tweet.js"):
        text = html.escape(str(note.get("noteTweet.core.text", "")), quote=False)
        notes.setdefault(text[:_OPENING], []).append(text)

    def posts(entry: Entry) -> tuple[Post]:
        tweet = entry.tweet or entry
        if tweet.full_text is None and tweet.text is None and tweet.id_str is None:
            raise ValueError("not a tweet")
        post = post_of(tweet, user)
        post.is_repost = post.is_repost or None
        if notes and (cut := re.fullmatch(r"((?:@\w+ )*)(.*)…(?: https://\S+)*", post.text or "", re.DOTALL)):
            start = cut[2].partition("https://")[0]
            whole = [text for text in notes.get(cut[2][:_OPENING], ()) if text.startswith(start)]
            post.text = cut[1] + whole[0] if len(whole) == 1 else post.text
        return (post,)

    format = JsonFormat(_NAME, lambda record: not {"tweet", "id_str", "full_text"}.isdisjoint(record), Entry, posts)
    return JsonReader(origin, [format], tables=False).read(stream)


def _owner(stream: Stream) -> User:
    known = {
        name: str(value)
        for file in ("account.js", "profile.js")
        for entry in _entries(stream, file)[:1]
        for name, value in entry.items()
        if value is not None
    }
    # The parts of one archive are one user even when nothing names them, and two archives are two.
    whole = re.sub(r"community-|s?(-part\d+)?\.js$", "", os.path.abspath(stream.name))  # noqa: PTH100
    return User(
        id_str=known.get("account.accountId") or f"archive-{zlib.crc32(os.fsencode(whole)):08x}",
        screen_name=known.get("account.username"),
        location=known.get("profile.description.location"),
        description=known.get("profile.description.bio"),
    )


def _entries(stream: Stream, name: str) -> list[dict[str, Any]]:
    try:
        array: Any = next(values_in((stream.beside(name) or b"").partition(b"=")[2]), [])
    except (ValueError, RecursionError) as error:
        raise LocantError(f"{stream.name}: {name} beside it is damaged. Fetch it again, or move it away.") from error
    return [flattened(entry) for entry in (array if isinstance(array, list) else [array]) if isinstance(entry, dict)]


def _recognises(head: bytes) -> object:
    return _ASSIGNMENT.match(head) or (_WITHOUT_ASSIGNMENT.match(head) and b'"user"' not in head)


FORMAT = FileFormat(_NAME, _recognises, _read)
