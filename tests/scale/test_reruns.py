"""A rerun does only what is missing, and never trusts a stale or damaged part."""

import logging
import os
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest

import locant
from locant.jobs import count, predict
from locant.posts import partition, portions
from locant.posts.files import ranges
from locant.posts.parts import Parts, digest

# The real command, which waits to be killed in the middle of its third part.
STALLING = """
import sys, time, zipfile
from locant.cli.app import main
from locant.posts import partition

partition.BATCH_POSTS, partition.MEMORY_POSTS = 100, 300
write, calls = zipfile.ZipFile.writestr, []

def stall(*arguments):
    write(*arguments)
    calls.append(None)
    if len(calls) == 3:
        print("stalled", flush=True)
        time.sleep(60)

zipfile.ZipFile.writestr = stall
main()
"""


@pytest.fixture
def interrupted(tmp_path, monkeypatch, caplog):
    """Runs a verb up to a Ctrl-C after two parts, and gives their folder."""
    caplog.set_level(logging.INFO, "locant")

    def run(verb, source, **options):
        saving = Parts._saving

        def until_two(parts, path, pieces):
            if len(list(parts.folder.glob("*.zip"))) == 2:
                raise KeyboardInterrupt
            return saving(parts, path, pieces)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Parts, "_saving", until_two)
            getattr(locant, verb)(source, output=tmp_path / "out" / "table.jsonl", **options)
        (parts,) = (tmp_path / "out").iterdir()
        return parts

    return run


def reused(caplog):
    return sum(int(message.split()[1]) for message in caplog.messages if message.startswith("Reusing"))


def test_a_killed_command_goes_on_where_it_was(stream, tmp_path, outcome, caplog):
    expected, output = outcome("predict", stream), tmp_path / "out" / "table.jsonl"
    output.write_text("earlier")
    command = [sys.executable, "-c", STALLING, "predict", stream, "-o", output, "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"stalled"
        process.kill()
    assert output.read_text() == "earlier"
    caplog.set_level(logging.INFO, "locant")
    assert outcome("predict", stream, workers=2) == expected
    assert reused(caplog) == 2


@pytest.mark.parametrize(
    ("verb", "source", "module", "step"),
    [
        ("convert", "folder", portions, "_pieces"),
        ("convert", "stream", ranges, "decode_range"),
        ("predict", "folder", predict, "answer"),
        ("count", "stream", count, "answer"),
    ],
)
def test_only_missing_parts_are_made(verb, source, module, step, outcome, interrupted, request, monkeypatch, caplog):
    source, calls, work = request.getfixturevalue(source), [], getattr(module, step)
    monkeypatch.setattr(module, step, lambda *arguments: calls.append(None) or work(*arguments))
    expected, whole = outcome(verb, source, workers=1), len(calls)
    (source.parent / "out" / "table.jsonl").unlink()
    parts = interrupted(verb, source, workers=1)
    assert os.name == "nt" or parts.stat().st_mode & 0o077 == 0
    calls.clear()
    assert outcome(verb, source, workers=1) == expected
    assert (len(calls), reused(caplog)) == (whole - 2, 2)


@pytest.mark.parametrize(("verb", "memory"), [("convert", 300), ("predict", 300), ("predict", 1000), ("count", 300)])
def test_an_edit_that_keeps_size_and_date_spoils_the_parts(
    verb, memory, stream, outcome, interrupted, monkeypatch, caplog
):
    monkeypatch.setattr(partition, "MEMORY_POSTS", memory)
    interrupted(verb, stream, workers=1)
    before = stream.stat()
    stream.write_bytes(stream.read_bytes().replace(b"2018", b"2012", 1))
    os.utime(stream, ns=(before.st_atime_ns, before.st_mtime_ns))
    outcome(verb, stream, workers=1)
    assert reused(caplog) == 0


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("convert", {"reading": locant.Reading(encoding="latin-1")}),
        ("predict", {"top": 2}),
        ("predict", {"level": "post"}),
        ("count", {"by": "region"}),
        ("count", {"keep_prior": True}),
    ],
)
def test_other_options_spoil_the_parts(verb, options, folder, outcome, interrupted, caplog):
    interrupted(verb, folder, workers=1)
    outcome(verb, folder, workers=1, **options)
    assert reused(caplog) == 0


def test_other_weights_spoil_the_parts(posts, outcome, interrupted, caplog):
    model = locant.load()
    interrupted("predict", posts, model=model)
    other = type(model.model)(model.model.gazetteer, model.model.matrix * 1.1, model.model.offsets)
    outcome("predict", posts, model=replace(model, model=other))
    assert reused(caplog) == 0


@pytest.mark.parametrize("damage", [lambda data: data[:-30], lambda data: data[:200] + b"damage" + data[206:]])
def test_a_damaged_part_is_made_again(damage, posts, outcome, interrupted, caplog):
    part = next(interrupted("predict", posts).glob("*.zip"))
    part.write_bytes(damage(part.read_bytes()))
    rerun = outcome("predict", posts)
    assert reused(caplog) == 1
    assert rerun == outcome("predict", posts)


def test_a_mistyped_rerun_loses_no_part(folder, outcome, interrupted):
    parts = interrupted("convert", folder, workers=1)
    before = set(parts.iterdir())
    with pytest.raises(locant.LocantError, match="to keep"):
        outcome("convert", folder, workers=1, reading=locant.Reading(keep=["nothing"]))
    assert set(parts.iterdir()) == before


def test_a_digest_tells_close_frames_apart_but_not_their_chunks():
    columns = [["", "a"], [None, "a"], ["a", None], [["a"], []], [[], ["a"]], [["a"], None], [["a", "b"]], [["ab"]]]
    frames = [pl.DataFrame({"x": column}) for column in columns]
    frames += [pl.DataFrame({"x": [name]}, {"x": pl.Categorical}) for name in "ab"]
    frames += [pl.DataFrame({"x": [x], "y": [y]}) for x, y in ("ab", "ba")]
    assert len(set(map(digest, frames))) == len(frames)
    assert digest(pl.concat([frames[3][:1], frames[3][1:]], rechunk=False)) == digest(frames[3])
