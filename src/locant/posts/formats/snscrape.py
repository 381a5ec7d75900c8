"""Tweets as snscrape writes them with --jsonl, in its layouts from 2020 to 2023."""

from typing import Any

from locant.posts.formats.post import Id, JsonFormat, Post, Record, pair, scalar


class User(Record, rename="camel"):
    id: Id = None
    username: str | None = None
    location: str | None = None
    description: str | None = None
    raw_description: str | None = None


class Coordinates(Record):
    latitude: Any = None
    longitude: Any = None


class Place(Record):
    type: str | None = None


class Tweet(Record, rename="camel"):
    user: User
    date: str | None
    id: Id = None
    raw_content: str | None = None
    content: str | None = None
    lang: str | None = None
    mentioned_users: list[User] | None = None
    coordinates: Coordinates | None = None
    place: Place | None = None
    retweeted_tweet: "Original | None" = None


class Original(Record, rename="camel"):
    """It may be a bare reference, with none of these."""

    user: User | None = None
    raw_content: str | None = None
    content: str | None = None
    lang: str | None = None
    mentioned_users: list[User] | None = None


def _posts(tweet: Tweet) -> tuple[Post]:
    user, original = tweet.user, tweet.retweeted_tweet
    body = original if original and (original.raw_content or original.content) else tweet
    post = Post(
        post_id=scalar(tweet.id),
        user_id=scalar(user.id),
        handle=user.username,
        text=body.raw_content or body.content,
        created_at=tweet.date,
        lang=tweet.lang or body.lang,
        location=user.location,
        description=user.raw_description or user.description,
        is_repost=original is not None,
        mentions=[other.username for other in body.mentioned_users] if body.mentioned_users else None,
        reposted=original.user.username if original and original.user else None,
    )
    # With no exact point, snscrape gives the south-west corner of the place, and the two cannot be told apart.
    if tweet.coordinates and not (tweet.place and tweet.place.type in ("admin", "country")):
        post.lat, post.lon = pair((tweet.coordinates.latitude, tweet.coordinates.longitude))
        post.geotag = "box" if tweet.place else "point"
    return (post,)


def _recognises(record: dict[str, Any]) -> bool:
    user = record.get("user")
    return (
        isinstance(user, dict)
        and "username" in user
        and "date" in record
        and ("content" in record or "rawContent" in record)
    )


FORMAT = JsonFormat("snscrape", _recognises, Tweet, _posts)
