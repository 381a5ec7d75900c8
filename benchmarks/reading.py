"""Time `locant convert` on invented Twitter v1.1 JSON against a bare `json.loads` loop over the same file.

    python benchmarks/reading.py --megabytes 1000

Both run as whole commands. Other benchmarks can import `write_stream`.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

TOWNS = [
    ("Chicago, IL", 41.88, -87.63),
    ("Leeds, England", 53.80, -1.55),
    ("São Paulo, Brasil", -23.55, -46.63),
    ("京都", 35.01, 135.77),
    ("Nairobi", -1.29, 36.82),
    ("Melbourne, Victoria", -37.81, 144.96),
    ("İstanbul", 41.01, 28.98),
]
YARDSTICK = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
START = datetime(2019, 3, 1, tzinfo=UTC)


def write_stream(path: Path, megabytes: float, users: int = 200_000, seed: int = 0) -> int:
    """Write a capture of the sample stream with every field that Twitter sent, and return its number of tweets.

    Two tweets in five are retweets, one in ten is extended, one in fifty has a place, and one line in twenty is a
    notice. Each user's tweets are spread over the whole file.
    """
    chance = random.Random(seed)
    letters = "etaoinshrdlucmfwypé"
    words = ["".join(chance.choices(letters, k=chance.randint(2, 9))) for _ in range(30_000)] + ["🌧️", "今朝は雨"] * 400
    tweets = size = 0
    with path.open("w", encoding="ascii", newline="") as file:
        while size < megabytes * 1e6:
            if chance.random() < 0.05:
                record = {"delete": {"status": {"id": size, "id_str": str(size)}, "timestamp_ms": "1551398400000"}}
            else:
                tweets += 1
                record = _tweet(chance, words, users, tweets)
                if chance.random() < 0.4:
                    original = record["retweeted_status"] = _tweet(chance, words, users, chance.randrange(tweets))
                    record["text"] = f"RT @{original['user']['screen_name']}: {original['text']}"[:140]
            size += file.write(json.dumps(record, separators=(",", ":")) + "\r\n")
    return tweets


def _tweet(chance: random.Random, words: list[str], users: int, number: int) -> dict[str, Any]:
    post_id, author = 1_101_000_000_000_000_000 + number * 4099, chance.randrange(users)
    named = [chance.randrange(users) for _ in range(chance.choice([0, 0, 0, 1, 1, 2]))]
    text = " ".join([*(f"@user_{other}" for other in named), *chance.choices(words, k=chance.randint(4, 20))])
    text += " &amp; more" * (chance.random() < 0.04)
    mentions = [
        {"screen_name": f"user_{n}", "name": f"User {n}", "id": n, "id_str": str(n), "indices": [0, 12]} for n in named
    ]
    link = {"url": "https://example.com/Zx81Kq", "expanded_url": f"https://example.com/{post_id}", "indices": [9, 32]}
    entities = {"hashtags": [], "urls": [link] * (chance.random() < 0.3), "user_mentions": mentions, "symbols": []}
    tweet = {
        "created_at": f"{START + timedelta(seconds=number // 40):%a %b %d %H:%M:%S +0000 %Y}",
        "id": post_id,
        "id_str": str(post_id),
        "text": text,
        "source": '<a href="https://example.com/download/phone" rel="nofollow">Twitter for Phone</a>',
        "truncated": False,
        **dict.fromkeys(f"in_reply_to_{what}_id{kind}" for what in ("status", "user") for kind in ("", "_str")),
        "in_reply_to_screen_name": None,
        "user": _user(author, words),
        **dict.fromkeys(["geo", "coordinates", "place", "contributors"]),
        "is_quote_status": False,
        **{f"{what}_count": chance.randrange(50) for what in ("quote", "reply", "retweet", "favorite")},
        "entities": entities,
        **dict.fromkeys(["favorited", "retweeted"], False),
        "filter_level": "low",
        "lang": chance.choice(["en", "en", "ja", "pt", "tr"]),
        "timestamp_ms": str(1_551_398_400_000 + number * 25),
    }
    if chance.random() < 0.1:
        longer = " ".join([text, *chance.choices(words, k=20)])
        tweet["extended_tweet"] = {"full_text": longer, "display_text_range": [0, len(longer)], "entities": entities}
    if chance.random() < 0.02:
        name, lat, lon = TOWNS[author % len(TOWNS)]
        ring = [[lon + east, lat + north] for east, north in ((-0.2, -0.2), (-0.2, 0.2), (0.2, 0.2), (0.2, -0.2))]
        box = {"type": "Polygon", "coordinates": [ring]}
        tweet["place"] = {"id": "1d9a5370a355ab0c", "place_type": "city", "full_name": name, "bounding_box": box}
    return tweet


def _user(number: int, words: list[str]) -> dict[str, Any]:
    pictures = ("background_image_url", "background_image_url_https", "image_url", "image_url_https", "banner_url")
    colours = ("background", "link", "sidebar_border", "sidebar_fill", "text")
    switches = "protected verified geo_enabled contributors_enabled is_translator default_profile default_profile_image"
    first_word = number * 31 % 29_000
    return {
        "id": 10_000_000 + number,
        "id_str": str(10_000_000 + number),
        "name": f"User {number}",
        "screen_name": f"User_{number}",
        "location": TOWNS[number % len(TOWNS)][0] if number % 10 < 6 else None,
        "description": " ".join(words[first_word : first_word + number % 22]) or None,
        "translator_type": "none",
        **dict.fromkeys([*switches.split(), "profile_background_tile", "profile_use_background_image"], False),
        **{f"{what}_count": number % 9973 for what in ("followers", "friends", "listed", "favourites", "statuses")},
        "created_at": "Tue Mar 06 09:12:40 +0000 2012",
        **dict.fromkeys(
            ["url", "utc_offset", "time_zone", "lang", "following", "follow_request_sent", "notifications"]
        ),
        **{f"profile_{part}_color": "C0DEED" for part in colours},
        **{
            f"profile_{part}": f"https://img.example.com/profile_images/{number}/aB3dE5_normal.jpg" for part in pictures
        },
    }


def _seconds(command: list[str]) -> tuple[float, float]:
    """Wall and processor time. Windows does not report the second."""
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, check=True)
    wall, after = time.perf_counter() - start, os.times()
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--file", type=Path, help="where the input is kept; it is made only if it is not there")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        stream = options.file or Path(folder, "stream.jsonl")
        if not stream.exists():
            write_stream(stream, options.megabytes)
        locant = [sys.executable, "-c", "from locant.cli.app import main; main()"]
        commands = {
            "json.loads loop": [sys.executable, "-c", YARDSTICK, str(stream)],
            "locant convert": [*locant, "--quiet", "convert", str(stream), "-o", str(Path(folder, "posts.parquet"))],
        }
        runs = [[_seconds(command) for command in commands.values()] for _ in range(options.repeats)]
        print(f"{stream.stat().st_size / 1e6:,.0f} MB, best of {options.repeats}")
    best = [[min(times) for times in zip(*timings, strict=True)] for timings in zip(*runs, strict=True)]
    for name, (wall, processor) in zip(commands, best, strict=True):
        print(f"{name:16} {wall:6.2f} s wall {processor:6.2f} s processor")
    print(f"{'ratio':16} {best[0][0] / best[1][0]:6.2f}        {best[0][1] / (best[1][1] or 1):6.2f}")


if __name__ == "__main__":
    main()
