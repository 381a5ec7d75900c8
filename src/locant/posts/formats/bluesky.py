"""Bluesky's views of posts: search results, feeds and threads."""

from collections.abc import Iterator
from typing import Any

import msgspec

from locant.posts.formats.post import JsonFormat, Post, Record, escaped


class Span(Record, rename="camel"):
    byte_start: int = 0
    byte_end: int = 0


class Feature(Record):
    did: str | None = None  # only a mention has one


class Facet(Record):
    index: Span | None = None
    features: tuple[Feature, ...] = ()


class Content(Record, rename="camel"):
    text: str | None = None
    created_at: str | None = None
    langs: list[str] | None = None
    facets: list[Facet] | None = None


class Actor(Record):
    did: str
    handle: str | None = None
    description: str | None = None

    def known_as(self) -> str | None:
        return None if self.handle == "handle.invalid" else self.handle


class Reason(Record, rename="camel"):
    by: Actor | None = None  # only a repost has one
    uri: str | None = None
    indexed_at: str | None = None


class View(Record):
    """Any of the nested shapes: a post, an item of a feed, a node of a thread, or a response that holds those."""

    uri: str | None = None
    author: Actor | None = None
    record: Content | None = None
    post: "View | None" = None
    reason: Reason | None = None
    parent: "View | None" = None
    replies: "list[View] | None" = None
    thread: "View | list[View] | None" = None
    value: "View | None" = None
    feed: "list[View] | None" = None
    posts: "list[View] | None" = None


def post_of(content: Content, uri: str | None, did: str) -> Post:
    spans = [facet.index for facet in content.facets or () if facet.index and any(f.did for f in facet.features)]
    # A mention holds a DID. The handle is the stretch of text that it covers, counted in bytes.
    covered = [(content.text or "").encode()[span.byte_start : span.byte_end].decode(errors="ignore") for span in spans]
    return Post(
        post_id=uri,
        user_id=did,
        text=escaped(content.text),
        created_at=content.created_at,
        lang=content.langs[0] if content.langs else None,
        is_repost=False,
        mentions=[words for words in covered if words.strip().startswith("@")],
    )


def _walk(view: View, reason: Reason | None = None) -> Iterator[Post]:
    if view.author and view.record:
        post = post_of(view.record, view.uri, view.author.did)
        author = view.author
        if reason and reason.by:
            author = reason.by
            repost = {"post_id": reason.uri, "user_id": author.did, "created_at": reason.indexed_at}
            post = msgspec.structs.replace(post, is_repost=True, reposted=view.author.known_as(), **repost)
        post.handle, post.description = author.known_as(), author.description
        yield post
    thread = view.thread if isinstance(view.thread, list) else [view.thread]
    for inner in (view.parent, view.post, view.value, *thread, *(view.replies or view.feed or view.posts or ())):
        if inner:
            yield from _walk(inner, view.reason)


def _posts(view: View) -> list[Post]:
    posts = list(_walk(view))
    if not posts and view.feed is None and view.posts is None and view.thread is None:
        raise ValueError("not a view of posts")
    return posts


def _recognises(record: Any, depth: int = 4) -> bool:
    if isinstance(record, list):
        return any(_recognises(item, depth - 1) for item in record[:3] if depth)
    if not isinstance(record, dict) or not depth:
        return False
    if "record" in record and isinstance(record.get("author"), dict):
        return "did" in record["author"]
    inner = [record[key] for key in ("post", "thread", "feed", "posts", "value") if key in record]
    return record.get("feed") == [] or any(_recognises(part, depth - isinstance(part, dict)) for part in inner)


FORMAT = JsonFormat("bluesky", _recognises, View, _posts)
