import random

import polars as pl
import pytest

from locant.posts import partition, read
from locant.posts.partition import spooled
from locant.posts.table import AUTHOR, ROW


@pytest.fixture
def frames(monkeypatch):
    """Ten inputs that share their users and some posts. One user alone outgrows a batch."""
    monkeypatch.setattr(partition, "BATCH_POSTS", 50)
    monkeypatch.setattr(partition, "_FAN_OUT", 4)
    monkeypatch.setattr(read, "CHUNK_POSTS", 2)
    chance = random.Random(0)
    authors = [None] * 20 + ["prolific"] * 20 + [f"u{n}" for n in range(100)]
    rows = [
        {"post_id": str(chance.randrange(3000)), "user_id": chance.choice(authors), "text": "x"} for _ in range(1000)
    ]
    return list(pl.DataFrame(rows).iter_slices(100))


@pytest.mark.parametrize("memory", [10_000, 150])
def test_batches_hold_whole_authors_and_every_post_once(frames, memory, monkeypatch):
    monkeypatch.setattr(partition, "MEMORY_POSTS", memory)
    expected = pl.concat(frames).with_row_index(ROW).unique("post_id", keep="first", maintain_order=True)
    with spooled(frames) as archive:
        batches = list(archive.batches())
        assert archive.ordered == (memory > 1000)
        assert archive.posts == expected.height < 1000
        assert all(again.equals(batch) for again, batch in zip(archive.batches(), batches, strict=True))
    assert pl.concat(batches).sort(ROW).select(expected.columns).rows() == expected.rows()
    assert all(batch[ROW].is_sorted() for batch in batches)
    assert pl.concat(batch.select(AUTHOR).drop_nulls().unique() for batch in batches).is_unique().all()
    assert max(batch.height for batch in batches if "prolific" not in batch["user_id"]) <= 70


def test_a_small_input_keeps_the_order_of_first_appearance(frames):
    subject = pl.coalesce(AUTHOR, "post_id")
    with spooled(frames) as archive:
        posts = pl.concat(archive.batches())
    in_batches, in_input = (frame.select(subject.unique(maintain_order=True)) for frame in (posts, posts.sort(ROW)))
    assert in_batches.equals(in_input)
