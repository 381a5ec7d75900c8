"""Several cores give what one does."""

import sys

import pytest
from polars.testing import assert_frame_equal

import locant
from locant.posts import portions


@pytest.mark.parametrize(
    ("verb", "source"), [("convert", "folder"), ("convert", "stream"), ("predict", "stream"), ("count", "folder")]
)
def test_two_workers_write_and_say_what_one_does(verb, source, outcome, request):
    source = request.getfixturevalue(source)
    one = outcome(verb, source, workers=1)
    assert any("line 51" in warning or "line 151" in warning for warning in one[1])
    assert outcome(verb, source, workers=2) == one


def test_portions_read_by_workers_come_to_the_plain_reading(folder, caplog, monkeypatch):
    plain = locant.convert(folder, workers=1), caplog.messages
    caplog.clear()
    read_here, tidy_chunks = [], portions.tidy_chunks

    def noted(file, *others):
        read_here.append(file.path.name)
        return tidy_chunks(file, *others)

    monkeypatch.setattr(portions, "tidy_chunks", noted)
    assert_frame_equal(locant.convert(folder, workers=2), plain[0])
    assert caplog.messages == plain[1]
    assert read_here == ["others.parquet"]


def test_bad_input_in_a_worker_is_one_line_and_leaves_nothing(folder, tmp_path):
    with pytest.raises(locant.LocantError, match=r"hour100.jsonl.gz, line 51: .*--strict"):
        locant.convert(folder, tmp_path / "out" / "posts.csv", workers=2, reading=locant.Reading(strict=True))
    assert list((tmp_path / "out").iterdir()) == []


def test_shuffled_rows_change_no_answer(posts):
    shuffled = posts.sample(fraction=1, shuffle=True, seed=0)
    assert_frame_equal(locant.predict(shuffled, workers=2).sort("id"), locant.predict(posts, workers=1).sort("id"))
    assert_frame_equal(locant.count(shuffled, workers=2), locant.count(posts, workers=1))


@pytest.mark.parametrize("verb", ["convert", "predict", "count"])
def test_refusals(verb, posts, monkeypatch):
    with pytest.raises(locant.LocantError, match="0 is not a number of workers"):
        getattr(locant, verb)(posts, workers=0)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(locant.LocantError, match=r'pip install "\.\[dask\]"'):
        getattr(locant, verb)(posts, scheduler="")
