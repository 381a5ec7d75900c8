"""In an archive collected by keyword, a place name can be what people talk about and not where they are."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from locant.models.evidence.findings import plausible_mentions, spans_of
from locant.models.evidence.named import Gazetteer
from locant.posts.subjects import Subjects
from locant.progress import log
from locant.text.words import cleaned, words_of

_LEAST_AUTHORS = 200
_TOO_COMMON = 0.06  # of the average author's posts; no name in an ordinary archive comes near


def find_topics(gazetteer: Gazetteer, batches: Iterable[Subjects]) -> tuple[str, ...]:
    """The spellings of the names that are far too common in the posts. An author's posts must share a batch."""
    authors, shares = 0, pl.DataFrame(schema={"name": pl.Int64, "spelling": pl.String, "share": pl.Float64})
    for subjects in batches:
        writer = subjects.authors.gather(subjects.posts["subject"])
        authors += writer.n_unique()
        texts = cleaned(subjects.posts["text"])
        words = words_of(texts)
        found = plausible_mentions(gazetteer.names, words, np.zeros(len(texts), bool))
        first, length = map(pl.Series, spans_of(found, words).T)
        spelling = texts.gather(found.text).str.slice(first, length)
        posts = writer.to_frame().select(pl.len().over("author")).to_series()
        seen = pl.DataFrame(
            {"name": found.name, "spelling": spelling.str.to_lowercase(), "share": 1 / posts.gather(found.text)}
        )
        shares = pl.concat([shares, seen]).group_by("name", "spelling").agg(pl.sum("share"))
    if authors < _LEAST_AUTHORS:
        return ()
    topics = shares.filter(pl.col("share").sum().over("name") >= _TOO_COMMON * authors).sort(
        "share", "spelling", descending=True
    )
    if len(topics):
        names = ", ".join(map(repr, topics.unique("name", keep="first", maintain_order=True)["spelling"]))
        log.warning("So many posts name %s that it counts as the input's topic, and not as evidence in posts.", names)
    return tuple(sorted(topics["spelling"].unique(), key=lambda spelling: (-len(spelling), spelling)))


def without_topics(subjects: Subjects, topics: tuple[str, ...]) -> Subjects:
    if not topics:
        return subjects
    pattern = "|".join(rf"\b{_literal(topic)}\b" if topic.isascii() else _literal(topic) for topic in topics)
    text = pl.col("text").str.normalize("NFKC").str.replace_all(f"(?i)#?(?:{pattern})", " ")
    return subjects.rewritten(lambda part: Subjects(part.table, part.posts.with_columns(text)))


def _literal(text: str) -> str:
    return re.sub(r"[^\w]", lambda character: f"\\x{{{ord(character[0]):x}}}", text)
