"""The names that tables give to the fields of a post."""

import re
import unicodedata
from functools import lru_cache

# For each field, the names that may hold it, best first. So a `screen_name` wins over a `username`, which beside it
# is the display name. Dotted names are those of JSON that was flattened.
SYNONYMS = {
    "post_id": "post_id tweet_id status_id tweet.id_str message_id id_str id uri",
    "user_id": "user_id_str user_id author_id account_id from_user_id author.did user_did uid did",
    "handle": "handle screen_name user.screen_name author.username author.handle user_handle author.screen_name "
    "account.acct acct user.username from_user from_user_name username user author",
    "text": "text tweet tweet_text post_text record.text raw_content content tweet_content body message post "
    "original_tweet toot caption comment",
    "created_at": "created_at tweet_created_at record.created_at created_at_utc created_utc timestamp_utc datetime "
    "timestamp timestamp_ms created tweet_created creation_date posted_at posted_time tweet_date post_date "
    "tweet_time date time",
    "lang": "lang language tweet_lang tweet_language langs record.langs",
    "location": "user_location author.location profile_location user_reported_location account_location location",
    "description": "user_description author.description profile_description user_profile_description user_bio "
    "user.raw_description bio raw_description description",
    "timezone": "user_timezone timezone",
    "lat": "lat latitude geo_lat tweet_lat coordinates.latitude geo.latitude",
    "lon": "lon lng longitude long geo_lon geo_lng geo_long tweet_lon coordinates.longitude geo.longitude",
    "is_repost": "is_repost is_retweet is_rt",
    "mentions": "mentions user_mentions entities.user_mentions entities.mentions mentioned_users",
    "geotag": "",
    # The rest only help to fill the fields above.
    "full_text": "extended_tweet.full_text full_text",
    "clock": "time",
    "reposted": "retweeted_status.user.screen_name retweeted_tweet.user.username",
    "reposted_id": "retweeted_status.id_str retweeted_status.id retweeted_tweet.id",
    "reposted_text": "retweeted_status.full_text retweeted_status.text retweeted_tweet.raw_content",
    "reposted_full_text": "retweeted_status.extended_tweet.full_text",
    "lon_lat": "coordinates.coordinates geo.coordinates.coordinates",
    "lat_lon": "",
    "geojson": "coordinates",
    "ring": "place.bounding_box.coordinates geo.geo.bbox",
}


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold())
