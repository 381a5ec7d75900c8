"""Counting with, and exporting, models that were really trained."""

import os

import polars as pl
import pytest

import locant


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "private"
    rare = pl.col("user_id").is_in(pl.col("user_id").unique(maintain_order=True).head(4).implode())
    posts = locant.synth(400).with_columns(text=pl.when(rare).then(pl.col("text") + " quokkaesque").otherwise("text"))
    locant.train(posts, folder, dev=locant.synth(40, seed=1), preset="fast")
    return folder


def test_a_shareable_copy_forgets_handles_and_rare_words(private, tmp_path):
    cost = locant.export(private, tmp_path / "shared", dev=locant.synth(150, seed=2))
    figures = {measure: (before, after) for measure, before, after in cost.iter_rows()}
    assert figures["pieces"][0] > figures["pieces"][1] > 0
    assert min(figures["acc161"]) > 50

    probes = [{"text": "quokkaesque"}, *({"text": f"@news{city}_0"} for city in range(5))]
    assert locant.predict(probes, private)["evidence"].str.contains("network").any()
    explained = locant.predict(probes, tmp_path / "shared", explain=True)
    assert not explained["evidence"].str.contains("network").any()
    assert "quokkaesque" not in str(explained["explanation"].to_list())

    shared = locant.load(tmp_path / "shared")
    assert shared.card.dev["acc161"] == figures["acc161"][1]
    assert (shared.calibration.weights != locant.load(private).calibration.weights).any()
    assert "**Shareable.**" in (tmp_path / "shared" / "README.md").read_text("utf-8")
    assert "**Private.**" in (private / "README.md").read_text("utf-8")
    assert os.name == "nt" or (private.stat().st_mode & 0o077) == 0


def test_an_export_that_would_lose_something_is_refused(private, tmp_path):
    with pytest.raises(locant.LocantError, match="the model itself"):
        locant.export(private, private / ".." / "private")
    with pytest.raises(locant.LocantError, match="No post in the dev input has a geotag"):
        locant.export(private, tmp_path / "shared", dev=["no geotag here"])
    assert not list(tmp_path.iterdir())


def test_a_network_is_corrected_from_its_mean_belief(tmp_path):
    locant.train(locant.synth(500), tmp_path / "model", kind="cmdn", settings={"epochs": 2, "components": 40})
    assert sum(locant.load(tmp_path / "model").card.prior.values()) == pytest.approx(1, abs=0.05)
    posts = locant.synth(300, seed=1)
    corrected, plain = (locant.count(posts, tmp_path / "model", keep_prior=keep) for keep in (False, True))
    both = corrected.join(plain, on="country", how="full").fill_null(0)
    assert (both["count"] - both["count_right"]).abs().sum() < 0.25 * len(posts)
    with pytest.raises(locant.LocantError, match="cannot be made shareable"):
        locant.export(tmp_path / "model", tmp_path / "shared")
