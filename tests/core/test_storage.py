import json
import os
import shutil

import polars as pl
import pytest

import locant


@pytest.fixture(scope="module")
def saved(pooled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    pooled.save(folder)
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "model")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permission bits")
def test_only_the_owner_can_read_a_model(saved):
    assert {path.stat().st_mode & 0o077 for path in [saved, *saved.iterdir()]} == {0}


def test_saving_replaces_a_model_and_nothing_else(pooled, folder, tmp_path):
    pooled.save(folder)
    (folder / "notes.txt").write_text("mine")
    (tmp_path / "config.json").write_text("{}")
    for target, cause in ((folder, "notes.txt"), (tmp_path, "not a locant model"), (folder / "notes.txt", "not a")):
        with pytest.raises(locant.LocantError, match=cause):
            pooled.save(target)
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_model_whole(pooled, folder, monkeypatch, failure):
    def fail(*_, **__):
        raise failure

    before = contents(folder)
    monkeypatch.setattr(pl.DataFrame, "write_parquet", fail)
    with pytest.raises((type(failure), locant.LocantError)):
        pooled.save(folder)
    assert contents(folder) == before
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("name", ["config.json", "terms.parquet", "arrays.safetensors"])
def test_a_damaged_model_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(locant.LocantError, match=f"damaged .*{name}"):
        locant.load(folder)


@pytest.mark.parametrize("change", [{"locant_format": 99}, {"features": 99}, {"tokenizer": 99}, {"kind": "future"}])
def test_a_model_from_a_newer_version_is_refused(folder, change):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_bytes()) | change))
    with pytest.raises(locant.LocantError, match="newer version"):
        locant.load(folder)
