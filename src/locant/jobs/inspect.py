"""Describe an input before a model is trained on it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from locant.posts.duplicates import is_among
from locant.posts.options import DEFAULTS, Reading
from locant.posts.partition import Archive, spooled
from locant.posts.read import Source
from locant.posts.table import AUTHOR, SCHEMA
from locant.posts.tally import Tally, counted, printable

# Rules of thumb, in geotagged users or posts.
POOLED_FROM = 1_000
NETWORKS_FROM = 100_000

_LANGUAGES_SHOWN = 6
_FIELDS = [name for name in SCHEMA if name not in ("lon", "is_repost", "mentions", "geotag")]


@dataclass(frozen=True, repr=False)
class Summary:
    """What an input holds. Counts are of posts, unless their names say otherwise. It prints as a short report."""

    files: int
    formats: dict[str, int]  # before duplicates are dropped
    posts: int
    reposts: int
    users: int
    posts_without_user: int
    median_posts_per_user: int
    most_posts_per_user: int
    first_date: datetime | None
    last_date: datetime | None
    languages: dict[str, int]  # commonest first
    filled: dict[str, int]  # for each field, the posts that have it
    exact_geotags: int
    box_geotags: int
    geotagged_users: int
    users_who_mention: int
    mention_links: int  # distinct pairs of a user and a handle
    links_between_users: int  # of those, the ones whose handle is another user of this input
    notices: int
    duplicates: int
    skipped: dict[str, int]  # broken records, by reason
    warnings: list[str]  # all that was skipped or left empty, with files and lines
    advice: str

    def __repr__(self) -> str:
        languages = list(self.languages.items())[:_LANGUAGES_SHOWN]
        per_user = f"; posts each: median {self.median_posts_per_user:,}, at most {self.most_posts_per_user:,}"
        anonymous = f"; {counted(self.posts_without_user, 'post')} with no user"
        lines = {
            "Input": f"{counted(self.files, 'file')}: {', '.join(self.formats)}",
            "Posts": f"{self.posts:,}, with {counted(self.reposts, 'repost')}",
            "Users": f"{self.users:,}{per_user * bool(self.users)}{anonymous * bool(self.posts_without_user)}",
            "Dates": f"{self.first_date:%Y-%m-%d} to {self.last_date:%Y-%m-%d}" if self.first_date else "none",
            "Languages": self._shares(languages) or "not given",
            "Filled": self._shares([(name, count) for name, count in self.filled.items() if count]),
            "Empty": ", ".join(name for name, count in self.filled.items() if not count) or "no field",
            "Geotags": f"{counted(self.exact_geotags, 'exact point')} and {counted(self.box_geotags, 'box centre')}, "
            f"from {counted(self.geotagged_users, 'user')}",
            "Mentions": f"{counted(self.mention_links, 'link')} from {counted(self.users_who_mention, 'user')}; "
            f"{self.links_between_users:,} to other users of this input",
            "Skipped": f"{counted(sum(self.skipped.values()), 'broken record')}, "
            f"{counted(self.duplicates, 'duplicate')}, {counted(self.notices, 'notice')}",
        }
        rows = [*lines.items(), *(("", warning) for warning in self.warnings), ("Model", self.advice)]
        return "\n".join(f"{label:<10} {printable(text)}" for label, text in rows)

    def _shares(self, counts: list[tuple[str, int]]) -> str:
        def percent(count: int) -> str:
            share = count / self.posts
            return "<1%" if share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"

        return ", ".join(f"{name} {percent(count)}" for name, count in counts)


def inspect(source: Source, *, reading: Reading = DEFAULTS) -> Summary:
    """Count the users, posts, languages, geotags and mentions of an input of any size, and say which model suits it.

    Args:
        source: Paths, folders or patterns; a polars or pandas frame; or a list of rows or of texts.
        reading: The format, columns and encoding, where they are not recognised.
    """
    tally = Tally()
    counts: Counter[str] = Counter()
    languages: Counter[str] = Counter()
    sizes: Counter[int] = Counter()  # users, by their number of posts
    dates: list[datetime] = []
    with spooled(source, reading, tally) as archive:
        handles = _handles(archive)
        for posts in archive.batches():
            counts.update(_counts(posts, handles))
            languages.update(dict(posts["lang"].drop_nulls().str.head(35).value_counts().iter_rows()))
            sizes.update(posts.filter(AUTHOR.is_not_null()).group_by(AUTHOR).len()["len"])
            dates += filter(None, posts.select(first=pl.min("created_at"), last=pl.max("created_at")).row(0))
    return Summary(
        files=tally.files,
        formats=dict(+tally.formats),
        posts=archive.posts,
        users=sizes.total(),
        median_posts_per_user=_median(sizes),
        most_posts_per_user=max(sizes, default=0),
        first_date=min(dates, default=None),
        last_date=max(dates, default=None),
        languages=dict(sorted(languages.items(), key=lambda item: (-item[1], item[0]))),
        filled={name: counts[name] for name in _FIELDS},
        notices=tally.notices,
        duplicates=tally.duplicates,
        skipped=tally.skips(),
        warnings=tally.warnings(),
        advice=_advice(counts, archive.posts),
        **{name: count for name, count in counts.items() if name not in _FIELDS},
    )


def _handles(archive: Archive) -> pl.Series:
    """Hashed, so that millions take little room."""
    return pl.concat(posts["handle"].drop_nulls().hash().unique() for posts in archive.batches()).unique().sort()


def _counts(posts: pl.DataFrame, handles: pl.Series) -> dict[str, int]:
    of_posts = posts.select(
        pl.col(_FIELDS).count(),
        reposts=pl.sum("is_repost"),
        posts_without_user=AUTHOR.null_count(),
        exact_geotags=(pl.col("geotag") == "point").sum(),
        box_geotags=(pl.col("geotag") == "box").sum(),
        geotagged_users=AUTHOR.filter(pl.col("lat").is_not_null()).drop_nulls().n_unique(),
    )
    links = (
        posts.select("handle", "mentions", author=AUTHOR)
        .explode("mentions")
        .filter(pl.col("mentions").ne_missing(pl.col("handle")))
        .drop_nulls(["author", "mentions"])
        .unique(["author", "mentions"])
    )
    return of_posts.row(0, named=True) | {
        "users_who_mention": links["author"].n_unique(),
        "mention_links": links.height,
        "links_between_users": int(is_among(links["mentions"].hash(), handles).sum()),
    }


def _median(sizes: Counter[int]) -> int:
    left = sizes.total() / 2
    for size in sorted(sizes):
        if (left := left - sizes[size]) <= 0:
            return size
    return 0


def _advice(counts: Counter[str], posts: int) -> str:
    # A few prolific users are no training set, however many posts they have.
    by_user = counts["geotagged_users"] > 0 and counts["posts_without_user"] < posts / 2
    level, labelled = ("user", counts["geotagged_users"]) if by_user else ("post", counts["lat"])
    have = f"With {counted(labelled, f'geotagged {level}')}"
    if labelled >= POOLED_FROM:
        networks = f" There are enough to try --kind {'unified' if by_user else 'cmdn'} too." * (
            labelled >= NETWORKS_FROM
        )
        return f"{have}, train the default kind, pooled: locant train{'' if by_user else ' --level post'}.{networks}"
    thin = " Few posts have a profile location, its best evidence, so expect low confidence." * (
        counts["location"] < posts / 10
    )
    if not labelled:
        return f"With no geotags to train on, use the built-in model: locant predict.{thin}"
    return f"{have}, there is little to train on. Use the built-in model, and score it with locant evaluate.{thin}"
