"""Statuses from Mastodon's API, and from servers that imitate it."""

import re
from typing import Any

from locant.posts.formats.post import Id, JsonFormat, Post, Record, scalar
from locant.posts.tidy.texts import decode_entities

_LINE_BREAK = re.compile(r"<br\b[^<>]*>\n?|</li>\s*(?=<li)", re.I)
_PARAGRAPH = re.compile(r"(?:</?(?:p|div|blockquote|pre|ul|ol|h[1-6])\b[^<>]*>\s*)+", re.I)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


class Field(Record):
    name: str | None = None
    value: str | None = None


class Account(Record):
    acct: str
    id: Id = None
    note: str | None = None
    fields: list[Field] | None = None


class Status(Record):
    account: Account
    content: str | None
    id: Id = None
    created_at: str | None = None
    language: str | None = None
    mentions: list[Account] | None = None
    reblog: "Status | None" = None


def _posts(status: Status) -> tuple[Post]:
    account, body = status.account, status.reblog or status
    places = (field.value for field in account.fields or () if (field.name or "").strip(" :").lower() == "location")
    post = Post(
        post_id=scalar(status.id),
        user_id=scalar(account.id),
        handle=account.acct,
        text=_without_tags(body.content),
        created_at=status.created_at,
        lang=status.language or body.language,
        location=decode_entities(_without_tags(next(places, None))),
        description=decode_entities(_without_tags(account.note)),
        is_repost=status.reblog is not None,
        mentions=None if body.mentions is None else [other.acct for other in body.mentions],
        reposted=status.reblog.account.acct if status.reblog else None,
    )
    return (post,)


def _without_tags(html: str | None) -> str:
    return _TAG.sub("", _PARAGRAPH.sub("\n\n", _LINE_BREAK.sub("\n", html or "")))


def _recognises(record: dict[str, Any]) -> bool:
    return "content" in record and isinstance(record.get("account"), dict) and "acct" in record["account"]


FORMAT = JsonFormat("mastodon", _recognises, Status, _posts)
