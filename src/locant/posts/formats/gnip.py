"""Gnip's Activity Streams, in which Twitter sold its archive."""

import msgspec

from locant.posts.formats.post import JsonFormat, Post, Record, pair
from locant.posts.formats.twitter_v1 import UNSET, Entities, Shape, box_of, handles


class Named(Record, rename="camel"):
    display_name: str | None = None


class Actor(Record, rename="camel"):
    id: str | int | None = None
    preferred_username: str | None = None
    summary: str | None = None
    location: Named | None = None
    twitter_time_zone: str | None = None


class Place(Record):
    geo: msgspec.Raw = UNSET


class Body(Record):
    body: str | None = None
    twitter_entities: Entities | None = None
    twitter_lang: str | None = None
    long_object: "Body | None" = None
    actor: Actor | None = None


class Activity(Body, kw_only=True, rename={"posted_time": "postedTime"}):
    verb: str
    id: str | int | None = None
    posted_time: str | None = None
    object: Body | None = None
    geo: Shape | None = None  # lat, lon
    location: Place | None = None  # of the post, in lon, lat


def _posts(activity: Activity) -> list[Post]:
    if activity.verb not in ("post", "share"):
        return []
    actor = activity.actor or Actor()
    shared = activity.object if activity.verb == "share" else None
    source = shared if shared and shared.body is not None else activity
    body = source.long_object or source
    post = Post(
        post_id=_bare(activity.id),
        user_id=_bare(actor.id),
        handle=actor.preferred_username,
        text=body.body,
        created_at=activity.posted_time,
        lang=activity.twitter_lang or source.twitter_lang,
        location=actor.location.display_name if actor.location else None,
        description=actor.summary,
        timezone=actor.twitter_time_zone,
        is_repost=activity.verb == "share",
        mentions=handles(body.twitter_entities),
        reposted=shared.actor.preferred_username if shared and shared.actor else None,
    )
    if activity.geo:
        post.lat, post.lon = pair(activity.geo.coordinates)
    if activity.location:
        post.box = box_of(bytes(activity.location.geo))
    return [post]


def _bare(tagged: str | int | None) -> str:
    return str(tagged or "").rpartition(":")[2]


FORMAT = JsonFormat(
    "gnip", lambda record: "verb" in record and ("actor" in record or "object" in record), Activity, _posts
)
