"""Bluesky's Jetstream. Its reposts hold no text, so like the other events they are notices."""

import msgspec

from locant.posts.formats.bluesky import Content, post_of
from locant.posts.formats.post import JsonFormat, Post, Record

_POSTS = "app.bsky.feed.post"


class Commit(Record):
    collection: str | None = None
    rkey: str | None = None
    record: object = None  # its shape depends on the collection


class Event(Record):
    did: str
    time_us: int | float | None
    commit: Commit | None = None


def _posts(event: Event) -> list[Post]:
    commit = event.commit
    if not commit or commit.collection != _POSTS or commit.record is None:
        return []
    uri = f"at://{event.did}/{_POSTS}/{commit.rkey}" if commit.rkey else None
    return [post_of(msgspec.convert(commit.record, Content, strict=False), uri, event.did)]


FORMAT = JsonFormat(
    "jetstream", lambda record: "did" in record and "time_us" in record and "text" not in record, Event, _posts
)
