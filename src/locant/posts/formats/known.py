"""Every format, in the order in which they are tried."""

from locant.posts.formats import (
    bluesky,
    geotext,
    gnip,
    jetstream,
    mastodon,
    plain,
    rtweet,
    snscrape,
    twarc_csv,
    twint,
    twitter_archive,
    twitter_v1,
    twitter_v2,
)
from locant.posts.formats.contract import FileFormat, TableFormat
from locant.posts.formats.post import JsonFormat

_KNOWN: list[JsonFormat | TableFormat | FileFormat] = [
    snscrape.FORMAT,
    twitter_v1.FORMAT,
    twitter_v2.PAGES,
    twitter_v2.FLAT,
    gnip.FORMAT,
    mastodon.FORMAT,
    jetstream.FORMAT,
    bluesky.FORMAT,
    twitter_archive.FORMAT,
    geotext.FORMAT,
    plain.LINES,
    plain.OWN,
    twarc_csv.FORMAT,
    rtweet.FORMAT,
    twint.FORMAT,
    plain.TABLE,
]
FORMATS = {format.name: format for format in _KNOWN}

# These name what holds the records. They are accepted for `--format`, and the records are then recognised as usual.
CONTAINERS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")
