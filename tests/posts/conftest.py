"""Invented records in each format. Every one tells the same story, so that one table is expected of them all.

Ana, in Porto, posts from an exact point and mentions Kofi. Kofi reposts a geotagged post of Mei's, then posts from a
place that has only a box.
"""

import csv
import io
import json
from types import SimpleNamespace

import pytest

ANA = {"id": "71", "name": "Ana_Rio", "location": "Porto ", "bio": "Bridges & boats"}
KOFI = {"id": "9007199254740993", "name": "kofi", "location": "", "bio": None}
MEI = {"id": "73", "name": "Mei", "location": "Taipei", "bio": "Night markets"}
FOG, TEA, RAIN = "Fog &amp; gulls, @Kofi\nsee &lt;this&gt;", "Tea is ready at last, come on up", "Rain again"
CUT = "RT @Mei: Tea is rea…"
WEST, SOUTH, EAST, NORTH = BOX = [-0.4, 5.5, 0.0, 5.7]
RING = [[[WEST, SOUTH], [WEST, NORTH], [EAST, NORTH], [EAST, SOUTH]]]
TIME = "2021-07-09T08:30:05.000Z"


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def point(first, second):
    return {"type": "Point", "coordinates": [first, second]}


def tweet(number, text=RAIN, user=ANA, **more):
    profile = {"id_str": user["id"], "screen_name": user["name"], "location": user["location"]}
    created = "Fri Jul 09 08:30:05 +0000 2021"
    profile["description"] = user["bio"]
    return {"created_at": created, "id_str": str(number), "text": text, "user": profile, "lang": "en", **more}


def twitter_v1():
    whole = {"full_text": FOG, "entities": {"user_mentions": [{"screen_name": "Kofi"}]}}
    return lines(
        [
            {"limit": {"track": 3}},
            tweet(1, "Fog…", extended_tweet=whole, coordinates=point(-8.61, 41.15)),
            tweet(2, CUT, KOFI, retweeted_status=tweet(9, TEA, MEI, coordinates=point(121.5, 25.0))),
            tweet(3, RAIN, KOFI, place={"bounding_box": {"type": "Polygon", "coordinates": RING}}),
        ]
    )


def _v2_parts():
    def one(number, text, user, **more):
        return {"id": str(number), "text": text, "author_id": user["id"], "created_at": TIME, "lang": "en", **more}

    users = {
        user["id"]: {
            "id": user["id"],
            "username": user["name"],
            "location": user["location"],
            "description": user["bio"],
        }
        for user in (MEI, KOFI, ANA)
    }
    tweets = [
        one(1, FOG, ANA, geo={"coordinates": point(-8.61, 41.15)}, entities={"mentions": [{"username": "Kofi"}]}),
        one(2, CUT, KOFI, referenced_tweets=[{"type": "retweeted", "id": "9"}]),
        one(3, RAIN, KOFI, geo={"place_id": "p"}),
    ]
    return tweets, users, one(9, TEA, MEI, geo={"coordinates": point(121.5, 25.0)}), {"id": "p", "geo": {"bbox": BOX}}


def twitter_v2():
    tweets, users, original, place = _v2_parts()
    includes = {"users": list(users.values()), "tweets": [original], "places": [place]}
    return lines([{"data": tweets[:2], "includes": includes}, {"data": tweets[2], "includes": includes}])


def twitter_v2_flat():
    tweets, users, original, place = _v2_parts()
    tweets[1]["referenced_tweets"][0].update(original, author=users[MEI["id"]])
    tweets[2]["geo"].update(place)
    return lines({**one, "author": users[one["author_id"]]} for one in tweets)


def gnip():
    def one(number, body, user, **more):
        actor = {"id": f"id:twitter.com:{user['id']}", "preferredUsername": user["name"], "summary": user["bio"]}
        actor["location"] = {"displayName": user["location"]}
        fields = {"verb": "post", "actor": actor, "body": body, "postedTime": TIME, "twitter_lang": "en"}
        return {"id": f"tag:search.twitter.com,2005:{number}", **fields, **more}

    return lines(
        [
            one(1, "Fog…", ANA, long_object={"body": FOG}, geo=point(41.15, -8.61)),
            one(2, CUT, KOFI, verb="share", object=one(9, TEA, MEI, geo=point(25.0, 121.5))),
            {"verb": "delete", "object": {"id": "tag:search.twitter.com,2005:8"}},
            one(3, RAIN, KOFI, location={"displayName": "Accra", "geo": {"type": "Polygon", "coordinates": RING}}),
        ]
    )


def snscrape():
    def one(number, text, user, lat=None, lon=None, **more):
        profile = {"id": int(user["id"]), "username": user["name"], "location": user["location"]}
        profile["rawDescription"] = user["bio"]
        more["coordinates"] = lat and {"latitude": lat, "longitude": lon}
        return {"id": number, "date": TIME, "rawContent": text, "user": profile, "lang": "en", **more}

    return lines(
        [
            one(1, FOG, ANA, 41.15, -8.61, mentionedUsers=[{"username": "Kofi"}]),
            one(2, CUT, KOFI, retweetedTweet=one(9, TEA, MEI, 25.0, 121.5)),
            one(3, RAIN, KOFI, 5.6, -0.2, place={"type": "city"}),
        ]
    )


def twarc_csv():
    header = (
        "id referenced_tweets.retweeted.id author_id retweeted_username created_at text lang entities.mentions "
        "author.username author.location author.description geo.coordinates.coordinates geo.geo.bbox"
    )
    fog, ana = FOG.replace("\n", "\\n"), [ANA["name"], ANA["location"], ANA["bio"]]
    return table(
        [
            header.split(),
            [1, "", ANA["id"], "", TIME, fog, "en", '["@Kofi"]', *ana, "[-8.61, 41.15]", ""],
            [2, 9, KOFI["id"], "Mei", TIME, TEA, "en", "", "kofi", "", "", "", ""],
            [3, "", KOFI["id"], "", TIME, RAIN, "en", "", "kofi", "", "", "", str(BOX)],
        ]
    )


def rtweet():
    header = (
        "user_id status_id created_at screen_name text is_retweet mentions_screen_name lang retweet_text "
        "retweet_screen_name coords_coords bbox_coords location description"
    )
    kofi, box = f"x{KOFI['id']}", " ".join(map(str, [WEST, EAST, EAST, WEST, SOUTH, SOUTH, NORTH, NORTH]))
    return table(
        [
            header.split(),
            [
                "x71",
                "x1",
                TIME,
                "Ana_Rio",
                FOG,
                "FALSE",
                "Kofi",
                "en",
                "NA",
                "NA",
                "-8.61 41.15",
                "NA",
                "Porto",
                ANA["bio"],
            ],
            [kofi, "x2", TIME, "kofi", CUT, "TRUE", "Mei", "en", TEA, "Mei", "NA NA", "NA NA NA NA", "NA", "NA"],
            [kofi, "x3", TIME, "kofi", RAIN, "FALSE", "NA", "en", "NA", "NA", "NA NA", box, "", ""],
        ]
    )


def mastodon():
    def one(number, content, acct, **more):
        fields = [{"name": "Location:", "value": "Porto &amp; Gaia"}] * (acct == "Ana")
        account = {"id": acct[0], "acct": acct, "note": "<p>Boats</p>", "fields": fields}
        return {"id": str(number), "created_at": TIME, "content": content, "account": account, "mentions": [], **more}

    link = '<span class="h-card"><a href="https://b.example/@kofi">@<span>kofi</span></a></span>'
    first = one(1, f"<p>Fog {link}<br>&lt;b&gt;</p><p>Gulls</p>", "Ana", mentions=[{"acct": "Kofi@b.example"}])
    return json.dumps([first, one(2, "", "Kofi@b.example", reblog={**first, "language": "pt"})], indent=1)


def bluesky_record(text, mention=None):
    record = {"$type": "app.bsky.feed.post", "text": text, "createdAt": TIME, "langs": ["pt", "en"]}
    if mention:
        start = text.encode().index(mention.encode())
        feature = {"$type": "app.bsky.richtext.facet#mention", "did": "did:plc:k"}
        record["facets"] = [{"index": {"byteStart": start, "byteEnd": start + len(mention)}, "features": [feature]}]
    return record


def bluesky():
    author = {"did": "did:plc:a", "handle": "Ana.example"}
    post = {
        "uri": "at://a/1",
        "author": author,
        "record": bluesky_record("Névoa &amp; @Kofi.example!", "@Kofi.example"),
    }
    reason = {"by": {"did": "did:plc:k", "handle": "kofi.example"}, "indexedAt": "2021-07-10T00:00:00Z"}
    return json.dumps({"feed": [{"post": post}, {"post": post, "reason": reason}]}, indent=2)


def jetstream():
    def event(collection, record):
        commit = {"operation": "create", "collection": collection, "rkey": "r1", "record": record}
        return {"did": "did:plc:a", "time_us": 1, "kind": "commit", "commit": commit}

    return lines([event("app.bsky.feed.like", {"text": 7}), event("app.bsky.feed.post", bluesky_record("Névoa &lt;"))])


def script(name, entries, part=0):
    return f"window.YTD.{name}.part{part} = {json.dumps(entries, indent=2)}"


def twitter_archive():
    first = {"id_str": "1", "full_text": FOG, "coordinates": point("-8.61", "41.15")}
    return script("tweets", [{"tweet": first}, {"tweet": {"id_str": "2", "full_text": CUT}}])


def geotext():
    return 'U_1\t41.15\t-8.61\t"fog ||| RT @U_2: tea &amp; cake\nU_2\t5.6\t-0.2\train | more || rain\n'


def plain():
    return table(
        [
            ["post_id", "user_id", "handle", "text", "created_at", "lang", "location", "lat", "lon"],
            [1, "071", "@Ana_Rio", FOG, "2021-07-19 08:30:05", "en", "Porto, Norte", 41.15, -8.61],
            [2, "71", "kofi", 'Said "tea"; left', "2021-07-09 18:30:05", "en", "", "", ""],
        ]
    )


_WRITERS = [twitter_v1, twitter_v2, twitter_v2_flat, gnip, snscrape, twarc_csv, rtweet]
_WRITERS += [mastodon, bluesky, jetstream, twitter_archive, geotext, plain]


@pytest.fixture(scope="session")
def samples():
    return {write.__name__.replace("_", "-"): write() for write in _WRITERS}


@pytest.fixture(scope="session")
def make():
    return SimpleNamespace(tweet=tweet, lines=lines, table=table, script=script, bluesky_record=bluesky_record)


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file whose name says nothing of its format."""

    def save(content, name="input"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def workbook():
    """Build a minimal .xlsx from {sheet name: rows}. Numbers become number cells."""
    import zipfile
    from xml.sax.saxutils import escape

    def cell(value):
        text = f'<c t="inlineStr"><is><t xml:space="preserve">{escape(str(value))}</t></is></c>'
        return text if isinstance(value, str) else f"<c><v>{value}</v></c>"

    def build(sheets):
        file, numbers = io.BytesIO(), range(1, len(sheets) + 1)
        office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        with zipfile.ZipFile(file, "w") as book:
            named = (f'<sheet name="{name}" sheetId="{n}" r:id="s{n}"/>' for n, name in enumerate(sheets, 1))
            book.writestr(
                "xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{"".join(named)}</sheets></workbook>'
            )
            links = (
                f'<Relationship Id="s{n}" Type="{office}/worksheet" Target="worksheets/{n}.xml"/>' for n in numbers
            )
            book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{''.join(links)}</Relationships>")
            root = f'<Relationship Id="r" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
            book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
            for number, rows in zip(numbers, sheets.values(), strict=True):
                body = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
                book.writestr(f"xl/worksheets/{number}.xml", f"<worksheet><sheetData>{body}</sheetData></worksheet>")
        return file.getvalue()

    return build
