"""Small archives that count as large ones, because the limits are lowered."""

import gzip
import json

import pytest

import locant
from locant.posts import crew, partition, portions
from locant.posts.files import ranges


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(partition, "BATCH_POSTS", 100)
    monkeypatch.setattr(partition, "MEMORY_POSTS", 300)
    monkeypatch.setattr(portions, "PORTION_BYTES", 1000)
    monkeypatch.setattr(ranges, "RANGE_BYTES", 10_000)
    monkeypatch.setattr(crew, "WORTHWHILE_BYTES", 0)


@pytest.fixture(scope="session")
def posts():
    return locant.synth(200, seed=3, posts=3)


@pytest.fixture
def stream(posts, tmp_path):
    """One file of tweets, with a broken line, a notice and a duplicate."""
    lines = [
        json.dumps(
            {
                "id_str": str(1000 + number),
                "text": post["text"],
                "created_at": "Wed Oct 10 20:19:24 +0000 2018",
                "user": {"id_str": post["user_id"], "screen_name": post["handle"], "location": post["location"]},
            }
        )
        for number, post in enumerate(posts.iter_rows(named=True))
    ]
    lines[150:150] = ["{broken", '{"delete":{"status":{"id":1}}}', lines[0]]
    (path := tmp_path / "stream.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


@pytest.fixture
def folder(stream, posts, tmp_path):
    """The same tweets in compressed files, beside tables, one of them without text, and a file of something else."""
    (path := tmp_path / "dumps").mkdir()
    lines = stream.read_bytes().splitlines(keepends=True)
    for start in range(0, len(lines), 100):
        (path / f"hour{start}.jsonl.gz").write_bytes(gzip.compress(b"".join(lines[start : start + 100])))
    posts.head(50).drop("post_id", "mentions").write_csv(path / "more.csv")
    posts.tail(50).drop("post_id").write_parquet(path / "others.parquet")
    (path / "profiles.csv").write_text("user_id,location,mood\nz,Oslo,calm\n", encoding="utf-8")
    (path / "empty.jsonl").touch()
    return path


@pytest.fixture
def outcome(tmp_path, caplog):
    """Runs a verb, and gives what it wrote and its warnings. Nothing else may be left beside the output."""

    def run(verb, source, **options):
        output = tmp_path / "out" / "table.jsonl"
        caplog.clear()
        getattr(locant, verb)(source, output=output, **options)
        assert list(output.parent.iterdir()) == [output]
        warnings = [record.message for record in caplog.records if (record.name, record.levelname) == WARNING]
        return output.read_bytes(), warnings

    return run


WARNING = ("locant", "WARNING")
