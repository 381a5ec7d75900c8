"""Twitter's API v1.1: stream captures, search results and hydrated tweets."""

from functools import lru_cache
from typing import Any

import msgspec

from locant.posts.formats.post import Box, JsonFormat, Post, Record, box_around, pair, scalar

UNSET = msgspec.Raw(b"null")


class Mention(Record):
    screen_name: str | None = None


class Entities(Record):
    user_mentions: list[Mention] | None = None


class Extended(Record):
    full_text: str | None = None
    entities: Entities | None = None


class Shape(Record):
    coordinates: Any = None


class Place(Record):
    bounding_box: msgspec.Raw = UNSET


class User(Record):
    id_str: object = None
    id: object = None
    screen_name: str | None = None
    location: str | None = None
    description: str | None = None
    time_zone: str | None = None


class Original(Record):
    text: str | None = None
    full_text: str | None = None
    extended_tweet: Extended | None = None
    entities: Entities | None = None
    lang: str | None = None
    user: Mention | None = None


class Tweet(Record):
    id_str: object = None
    id: object = None
    created_at: object = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: Extended | None = None
    entities: Entities | None = None
    lang: str | None = None
    coordinates: Shape | None = None  # lon, lat
    geo: Shape | None = None  # lat, lon
    place: Place | None = None
    retweeted_status: Original | None = None


class Status(Tweet, kw_only=True):
    user: User


def handles(entities: Entities | None) -> list[str | None] | None:
    if entities is None or entities.user_mentions is None:
        return None
    return [mention.screen_name for mention in entities.user_mentions] if entities.user_mentions else []


def box_of(polygon: bytes) -> Box | None:
    """The box of a GeoJSON polygon or point. The same places come again and again, so each is parsed once."""
    return _box_of(polygon) if len(polygon) < 1000 else _box_of.__wrapped__(polygon)


@lru_cache(maxsize=50_000)
def _box_of(polygon: bytes) -> Box | None:
    try:
        shape = msgspec.json.decode(polygon)["coordinates"]
        return box_around(shape[0] if isinstance(shape[0], list) else [shape])
    except (ValueError, TypeError, LookupError):
        return None


def post_of(tweet: Tweet, user: User) -> Post:
    original = tweet.retweeted_status
    body = original or tweet
    longer = body.extended_tweet
    post = Post(
        scalar(tweet.id_str or tweet.id),
        scalar(user.id_str or user.id),
        user.screen_name,
        (longer and longer.full_text) or body.full_text or body.text or tweet.full_text or tweet.text,
        scalar(tweet.created_at),
        tweet.lang or body.lang,
        user.location,
        user.description,
        user.time_zone,
        None,
        None,
        original is not None,
        handles(longer.entities if longer else body.entities),
    )
    if original and original.user:
        post.reposted = original.user.screen_name
    if tweet.coordinates:
        post.lon, post.lat = pair(tweet.coordinates.coordinates)
    elif tweet.geo:
        post.lat, post.lon = pair(tweet.geo.coordinates)
    if tweet.place:
        post.box = box_of(bytes(tweet.place.bounding_box))
    return post


def _posts(status: Status) -> tuple[Post]:
    if status.text is None and status.full_text is None and status.id_str is None:
        raise ValueError("not a tweet")
    return (post_of(status, status.user),)


def _recognises(record: dict[str, Any]) -> bool:
    user = record.get("user")
    return (
        isinstance(user, dict)
        and ("screen_name" in user or "id_str" in user or "id_str" in record)
        and ("text" in record or "full_text" in record or "id_str" in record)
        # Someone's own extract, with coordinates where Twitter has none, is a table.
        and not ("lat" in record or "latitude" in record)
    )


FORMAT = JsonFormat("twitter-v1", _recognises, Status, _posts)
