"""Twitter's API v2: pages and stream messages, whose users and places come apart, and twarc2's flattened tweets."""

from typing import Any

from locant.posts.formats.post import Id, JsonFormat, Post, Record, box_around, pair, scalar
from locant.posts.formats.twitter_v1 import Shape


class User(Record):
    id: Id = None
    username: str | None = None
    location: str | None = None
    description: str | None = None


class Entities(Record):
    mentions: list[User] | None = None


class Feature(Record):
    bbox: Any = None


class Geo(Record):
    """A tweet's `geo` or an included place. Flattening merges the second into the first."""

    id: Id = None
    place_id: Id = None
    coordinates: Shape | None = None
    geo: Feature | None = None


class Note(Record):
    text: str | None = None
    entities: Entities | None = None


class Tweet(Record):
    id: Id = None
    type: str | None = None  # of a reference
    text: str | None = None
    note_tweet: Note | None = None
    entities: Entities | None = None
    created_at: str | None = None
    lang: str | None = None
    author_id: Id = None
    author: User | None = None
    geo: Geo | None = None
    referenced_tweets: "list[Tweet] | None" = None


class Listed(Tweet, kw_only=True):
    text: str


class Flat(Listed, kw_only=True):
    id: str | int


class Includes(Record):
    users: tuple[User, ...] = ()
    tweets: tuple[Tweet, ...] = ()
    places: tuple[Geo, ...] = ()


class Page(Record):
    data: list[Listed] | Listed
    includes: Includes | None = None


def _post(tweet: Tweet, users: dict[Id, User], tweets: dict[Id, Tweet], places: dict[Id, Geo]) -> Post:
    user = tweet.author or users.get(tweet.author_id) or User()
    reference = next((other for other in tweet.referenced_tweets or () if other.type == "retweeted"), None)
    original = reference and tweets.get(reference.id, reference)
    body = original if original and original.text is not None else tweet
    note = body.note_tweet if body.note_tweet and body.note_tweet.text else body
    post = Post(
        post_id=scalar(tweet.id),
        user_id=scalar(tweet.author_id or user.id),
        handle=user.username,
        text=note.text,
        created_at=tweet.created_at,
        lang=tweet.lang or body.lang,
        location=user.location,
        description=user.description,
        is_repost=reference is not None,
    )
    # Entities come only if they were asked for, so their absence does not show that there are none.
    if note.entities:
        post.mentions = [mention.username for mention in note.entities.mentions or ()]
    if original:
        author = original.author or users.get(original.author_id)
        prefix, colon, _ = (tweet.text or "").partition(":")
        typed = prefix.removeprefix("RT @") if colon and prefix.startswith("RT @") else None
        post.reposted = typed or (author.username if author else None)
    if tweet.geo:
        if tweet.geo.coordinates:
            post.lon, post.lat = pair(tweet.geo.coordinates.coordinates)
        feature = places.get(tweet.geo.place_id, tweet.geo).geo
        if feature and isinstance(feature.bbox, list):
            post.box = box_around([feature.bbox[:2], feature.bbox[2:]])
    return post


def _page_posts(page: Page) -> list[Post]:
    included = page.includes or Includes()
    users: dict[Id, User] = {user.id: user for user in included.users if user.id}
    places: dict[Id, Geo] = {place.id: place for place in included.places if place.id}
    listed = page.data if isinstance(page.data, list) else [page.data]
    tweets: dict[Id, Tweet] = {tweet.id: tweet for tweet in (*listed, *included.tweets) if tweet.id}
    return [_post(tweet, users, tweets, places) for tweet in listed]


def _flat_posts(tweet: Flat) -> tuple[Post]:
    return (_post(tweet, {}, {}, {}),)


def _is_tweet(record: Any) -> bool:
    """Whether it has v2's fields, and none that would show it to be a row of someone's own table."""
    if not (isinstance(record, dict) and "id" in record and "text" in record):
        return False
    if isinstance(author := record.get("author"), dict):
        return ("username" in author or "author_id" in record) and _OF_A_TABLE.isdisjoint(record)
    marked = not _OF_V2.isdisjoint(record) or ("author_id" in record and not {"geo", "entities"}.isdisjoint(record))
    return marked and _OF_A_TABLE.isdisjoint(record) and author is None


def _is_page(record: dict[str, Any]) -> bool:
    data = record.get("data")
    first = data[0] if isinstance(data, list) and data else data
    return _is_tweet(first) or (
        isinstance(first, dict) and "text" in first and ("includes" in record or "matching_rules" in record)
    )


_OF_V2 = frozenset(["referenced_tweets", "edit_history_tweet_ids", "__twarc", "public_metrics", "note_tweet"])
_OF_A_TABLE = {"lat", "latitude", "location", "user_location", "username", "screen_name", "handle", "user", "user_id"}

PAGES = JsonFormat("twitter-v2", _is_page, Page, _page_posts)
FLAT = JsonFormat("twitter-v2-flat", _is_tweet, Flat, _flat_posts)
