"""Models that earlier releases saved still open, and give the answers that they gave then."""

import zipfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import locant
from locant.models.kinds import KINDS

SAVED = [
    (archive, name.split("/")[0])
    for archive in sorted(Path(__file__).parent.glob("*.zip"))
    for name in zipfile.ZipFile(archive).namelist()
    if name.endswith("/config.json")
]


def test_every_kind_has_a_saved_model():
    assert {kind for _, kind in SAVED} == set(KINDS)


@pytest.mark.parametrize(("archive", "kind"), SAVED, ids=[f"{archive.stem}-{kind}" for archive, kind in SAVED])
def test_a_saved_model_answers_as_it_did(archive, kind, tmp_path):
    with zipfile.ZipFile(archive) as files:
        files.extractall(tmp_path)
    rows = locant.predict(tmp_path / "posts.parquet", tmp_path / kind)
    assert_frame_equal(rows, pl.read_parquet(tmp_path / f"{kind}.parquet"), rel_tol=1e-2, abs_tol=1e-3)
