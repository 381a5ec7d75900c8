import json
from datetime import UTC, datetime

import pytest

from locant.errors import LocantError
from locant.jobs.inspect import inspect
from locant.posts.read import Reading, read_posts
from locant.posts.table import ROW, SCHEMA, kept

TWITTER = ["twitter-v1", "twitter-v2", "twitter-v2-flat", "gnip", "snscrape", "twarc-csv", "rtweet"]
TIME = datetime(2021, 7, 9, 8, 30, 5, tzinfo=UTC)
STORY = {
    "post_id": ["1", "2", "3"],
    "user_id": ["71", "9007199254740993", "9007199254740993"],
    "handle": ["ana_rio", "kofi", "kofi"],
    "text": ["Fog & gulls, @Kofi\nsee <this>", "Tea is ready at last, come on up", "Rain again"],
    "created_at": [TIME] * 3,
    "lang": ["en"] * 3,
    "location": ["Porto", None, None],
    "description": ["Bridges & boats", None, None],
    "timezone": [None] * 3,
    "lat": [41.15, None, 5.6],
    "lon": [-8.61, None, -0.2],
    "is_repost": [False, True, False],
    "mentions": [["kofi"], ["mei"], []],
    "geotag": ["point", None, "box"],
    "row": [0, 1, 2],
}


@pytest.mark.parametrize("name", TWITTER)
def test_every_twitter_format_gives_the_same_table(name, samples, saved):
    path = saved(samples[name])
    posts = read_posts(path)
    assert posts.to_dict(as_series=False) == STORY
    assert posts.drop(ROW).schema == SCHEMA
    assert inspect(path).formats == {name: 3}
    assert read_posts(path, Reading(format=name)).equals(posts)


@pytest.mark.parametrize("name", TWITTER[:5])
def test_json_may_be_an_array_indented_or_a_list_in_memory(name, samples, saved):
    records = [json.loads(line) for line in samples[name].splitlines()]
    indented = "\n".join(json.dumps(record, indent=2) for record in records)
    for text in (json.dumps(records), json.dumps(records, indent=4), indented, "".join(map(json.dumps, records))):
        assert read_posts(saved(text)).to_dict(as_series=False) == STORY
    assert read_posts(records).to_dict(as_series=False) == STORY


def test_formats_may_be_mixed_in_one_file(samples, saved):
    posts = read_posts(saved(samples["gnip"] + samples["jetstream"] + samples["twitter-v1"].replace('"3"', '"4"')))
    assert posts["post_id"].to_list() == ["1", "2", "3", "at://did:plc:a/app.bsky.feed.post/r1", "4"]


def test_envelopes_are_opened(make, saved):
    search = {"statuses": [make.tweet(1)], "more": [make.tweet(2)], "message": "ok"}
    indexed = {"_index": "t", "_source": make.tweet(3)}
    favourite = {"event": "favorite", "target_object": make.tweet(4)}
    assert read_posts(saved(make.lines([search, indexed, favourite])))["post_id"].to_list() == ["1", "2", "3"]


def test_a_mongodb_export_keeps_its_ids_and_dates(make, saved):
    tweet = make.tweet(1, id_str=None, id={"$numberLong": "9007199254740995"}, created_at={"$date": 1625819405000})
    assert read_posts(saved(make.lines([tweet]))).select("post_id", "created_at").row(0) == ("9007199254740995", TIME)


@pytest.mark.parametrize(
    ("west", "south", "east", "north", "centre"),
    [
        (179.9, -17.0, -179.7, -16.8, (-16.9, -179.9)),
        (10.0, 50.0, 10.0, 50.0, (50.0, 10.0)),
        (10.0, 50.0, 10.0, 51.4, (50.7, 10.0)),
        (10.0, 50.0, 10.0, 51.5, (None, None)),
        (-179.9, 50.0, 179.9, 50.1, (None, None)),
        (10.0, 95.0, 10.0, 95.0, (None, None)),
        (10.0, "?", 10.0, 50.0, (None, None)),
    ],
)
def test_only_a_small_box_gives_a_point(west, south, east, north, centre, make):
    box = {"coordinates": [[[west, south], [west, north], [east, north], [east, south]]]}
    tweet = make.tweet(1, coordinates={"coordinates": [0, 0]}, place={"bounding_box": box})
    assert read_posts([tweet]).select("lat", "lon").row(0) == centre


def test_a_place_may_be_a_point(make):
    tweet = make.tweet(1, place={"bounding_box": {"type": "Point", "coordinates": [-8.6, 41.1]}})
    assert read_posts([tweet]).select("lat", "lon", "geotag").row(0) == (41.1, -8.6, "box")


def test_snscrapes_corner_of_a_state_is_no_geotag(samples, saved):
    assert read_posts(saved(samples["snscrape"].replace('"city"', '"admin"')))["lat"].to_list() == [41.15, None, None]


def test_a_typed_prefix_is_no_repost_where_the_format_marks_them(make):
    typed = make.tweet(1, "RT @mei: tea")
    posts = read_posts([typed, make.tweet(2, "RT @Ana_Rio: RT @mei: tea", retweeted_status=typed)])
    assert posts.select("text", "is_repost").rows() == [("RT @mei: tea", False), ("RT @mei: tea", True)]


def test_mastodon(samples, saved):
    text = "Fog @kofi\n<b>\n\nGulls"
    assert read_posts(saved(samples["mastodon"])).select(
        "handle", "text", "lang", "location", "description", "is_repost", "mentions"
    ).rows() == [
        ("ana", text, None, "Porto & Gaia", "Boats", False, ["kofi@b.example"]),
        ("kofi@b.example", text, "pt", None, "Boats", True, ["ana", "kofi@b.example"]),
    ]


def test_mastodons_stream(samples, saved, make):
    events = [{"event": "update", "payload": json.dumps(status)} for status in json.loads(samples["mastodon"])]
    summary = inspect(saved(make.lines([*events, {"event": "delete", "payload": "1"}])))
    assert (summary.posts, summary.notices, summary.skipped) == (2, 1, {})


def test_a_bluesky_repost_is_the_reposters_and_mentions_are_handles(samples, saved):
    text = "Névoa &amp; @Kofi.example!"
    assert read_posts(saved(samples["bluesky"])).select("post_id", "user_id", "handle", "text", "mentions").rows() == [
        ("at://a/1", "did:plc:a", "ana.example", text, ["kofi.example"]),
        (None, "did:plc:k", "kofi.example", text, ["ana.example", "kofi.example"]),
    ]


def test_a_bluesky_thread_gives_parent_post_and_replies(make):
    def node(text, **more):
        return {"post": {"uri": text, "author": {"did": "did:plc:a"}, "record": make.bluesky_record(text)}, **more}

    thread = node("b", parent=node("a"), replies=[node("c", replies=[node("d")]), {"uri": "e", "notFound": True}])
    assert read_posts([{"thread": thread}])["text"].to_list() == ["a", "b", "c", "d"]


def test_jetstream_has_rows_only_for_posts(samples, saved):
    posts = read_posts(saved(samples["jetstream"]))
    assert posts.select("user_id", "text", "lang").rows() == [("did:plc:a", "Névoa &lt;", "pt")]


def test_geotext(samples, saved):
    assert read_posts(saved(samples["geotext"])).select("user_id", "text", "lat", "is_repost", "mentions").rows() == [
        ("U_1", '"fog', 41.15, False, []),
        ("U_1", "RT @U_2: tea & cake", 41.15, False, ["u_2"]),
        ("U_2", "rain | more || rain", 5.6, False, []),
    ]
    original = read_posts(saved("U_1\t2021-07-09T08:30:05\tÜT: 41.1,-8.6\t41.15\t-8.61\tfog\n"))
    assert original.select("created_at", "lon", "text").rows() == [(TIME, -8.61, "fog")]
    assert inspect(saved("user\tlat\tlon\ttext\n" + samples["geotext"])).formats == {"table": 2}


@pytest.mark.parametrize(
    "line",
    [
        '"U_1"\t"41.15"\t"-8.61"\t"a ""fog"" ||| tea"',
        '"U_1"\t41.15\t-8.61\t"a \\"fog\\" ||| tea"',
        '"U_1"\t"2021-07-09T08:30:05"\t"here"\t41.15\t-8.61\t"a ""fog"" ||| tea"',
    ],
)
def test_geotext_that_was_saved_with_quotes(line, saved):
    rows = read_posts(saved(line + "\r\n")).select("user_id", "text", "lon").rows()
    assert rows == [("U_1", 'a "fog"', -8.61), ("U_1", "tea", -8.61)]


def test_a_twitter_archive_is_read_in_all_its_parts_and_no_others(samples, saved, make, tmp_path):
    long = "A long note on the six bridges of this town & their many, many steps"
    more = [
        {"tweet": {"id_str": "3", "full_text": "@kofi A long note on the six bridges of this… https://t.example/x"}}
    ]
    saved(samples["twitter-archive"], "me/data/tweets.js")
    saved(make.script("tweets", more, part=1), "me/data/tweets-part1.js")
    saved(make.script("note_tweet", [{"noteTweet": {"core": {"text": long}}}]), "me/data/note-tweet.js")
    saved(make.script("direct_messages", [{"text": "private"}]), "me/data/direct-messages.js")
    saved("<html>", "me/Your archive.html")
    unnamed = read_posts(tmp_path / "me").sort("post_id")
    assert unnamed.select("text", "is_repost", "lat").rows()[1:] == [
        ("Tea is rea…", True, None),
        (f"@kofi {long}", False, None),
    ]
    assert unnamed["user_id"].n_unique() == 1
    assert read_posts(saved(samples["twitter-archive"], "you/tweets.js"))["user_id"][0] != unnamed["user_id"][0]

    saved(make.script("account", [{"account": {"accountId": "71", "username": "Ana"}}]), "me/data/account.js")
    saved(make.script("profile", [{"profile": {"description": {"location": "Porto"}}}]), "me/data/profile.js")
    for source in (tmp_path / "me", str(tmp_path / "me/data/*.js")):
        assert read_posts(source).select("user_id", "handle", "location").rows() == [("71", "ana", "Porto")] * 3


def test_twints_time_zone_sets_the_time_and_is_not_the_users(saved):
    text = (
        "id,conversation_id,created_at,date,time,timezone,user_id,username,name,tweet,mentions,retweet,geo\n"
        "1,1,2021-07-09 14:00:05 IST,2021-07-09,14:00:05,+0530,71,ana,Ana R,Fog,\"[{'screen_name': 'Kofi'}]\",False,\n"
        "2,2,1625819405000,2021-07-09,10:30:05,CEST,71,ana,Ana R,Rain,['mei'],False,\"41.1,-8.6,5km\"\n"
    )
    assert read_posts(saved(text)).select("created_at", "timezone", "handle", "mentions", "lat").rows() == [
        (TIME, None, "ana", ["kofi"], None),
        (TIME, None, "ana", ["mei"], None),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "id,screen_name,location,created_at\n71,Ana,Porto,2012-01-01\n",
        '{"id_str": "71", "screen_name": "Ana", "location": "Porto", "status": {"id_str": "1", "text": "Fog"}}\n',
        '{"data": [{"id": "71", "username": "Ana", "location": "Porto"}], "meta": {"result_count": 1}}\n',
    ],
)
def test_a_profile_is_a_row_with_no_text(text, saved):
    posts = read_posts(saved(text)).select("post_id", "user_id", "handle", "text", "created_at", "location")
    assert posts.rows() == [(None, "71", "ana", None, None, "Porto")]


def test_bare_lines_are_read_only_when_asked_for(saved):
    path = saved("Fog in Porto\n\nRain, again\n")
    with pytest.raises(LocantError, match="--format lines"):
        read_posts(path)
    assert read_posts(path, Reading(format="lines"))["text"].to_list() == ["Fog in Porto", "Rain, again"]


def test_fields_of_json_can_be_kept_even_from_a_page(samples, saved):
    posts = read_posts(saved(samples["twitter-v2"]), Reading(keep=("geo.place_id", "lang")))
    assert posts.select(kept("geo.place_id"), kept("lang")).rows() == [(None, "en"), (None, "en"), ("p", "en")]
    with pytest.raises(LocantError, match=r"Did you mean 'geo\.place_id'"):
        read_posts(saved(samples["twitter-v2"]), Reading(keep=("geo.placeid",)))
