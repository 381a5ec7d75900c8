"""A model whose beliefs are exact, so that counts can be checked; a running service; and a browser."""

import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from locant.belief.belief import Belief
from locant.belief.calibration import Calibration
from locant.belief.sites import Sites
from locant.geo.places import Places, shipped_places
from locant.models.card import Card
from locant.models.contract import Model, Settings
from locant.models.locator import Locator

PRIOR = {
    ("Chicago", "US"): 0.35,
    ("Houston", "US"): 0.2,
    ("São Paulo", "BR"): 0.2,
    ("Tokyo", "JP"): 0.1,
    ("Madrid", "ES"): 0.08,
    ("Lagos", "NG"): 0.04,
    ("Lisbon", "PT"): 0.02,
    ("Suva", "FJ"): 0.01,
}
CITIES = [city for city, _ in PRIOR]


@dataclass
class Hearsay(Model):
    """A subject's newest post is its city's name with probability `truthful`, and otherwise any city's."""

    sites: Sites
    truthful: float
    own_sites: bool  # as a mixture model has

    def believe(self, subjects):
        said = subjects.posts["text"].gather(subjects.post_starts[:-1]).fill_null("").to_numpy()
        named = said[:, None] == np.array(CITIES)
        joint = np.array(list(PRIOR.values())) * (self.truthful * named + (1 - self.truthful) / len(CITIES) + 1e-12)
        belief = Belief.from_dense(joint / joint.sum(1, keepdims=True), self.sites, evidence={"text": named.any(1)})
        if not self.own_sites:
            return belief
        sites = Sites(self.sites.points[belief.site], self.sites.spread_km[belief.site], self.sites.places)
        site = np.arange(len(belief.site), dtype=np.int32)
        return Belief(sites=sites, starts=belief.starts, site=site, weight=belief.weight, evidence=belief.evidence)

    fit = state = restore = None


@pytest.fixture(scope="session")
def places():
    """The larger towns of a few countries, which keeps every test quick."""
    table = shipped_places().table.with_row_index().filter(pl.col("index") == pl.col("city"))
    table = table.filter(pl.col("country").is_in([country for _, country in PRIOR]), pl.col("population") > 50_000)
    return Places(table.drop("index").with_columns(city=pl.int_range(pl.len())))


@pytest.fixture(scope="session")
def hearsay(places):
    largest_first = places.table.sort("population", descending=True)
    rows = np.array([largest_first.filter(name=city, country=country)["city"][0] for city, country in PRIOR])
    sites = Sites(places.points[rows], np.full(len(rows), 5.0), places, place=rows)
    prior = dict(zip(places.table["geonameid"].gather(rows), PRIOR.values(), strict=True))

    def locator(truthful=1.0, own_sites=False, **trained_on):
        model, card = Hearsay(sites, truthful, own_sites), Card(**{"prior": prior} | trained_on)
        return Locator("hearsay", "user", Settings(), model, places, Calibration.identity(), card)

    return locator


@pytest.fixture(scope="session")
def residents():
    def posts(numbers, truthful=1.0, seed=0, **columns):
        """One post by each of so many residents of each city."""
        random = np.random.default_rng(seed)
        home = np.repeat(list(numbers), list(numbers.values()))
        text = np.where(random.random(len(home)) < truthful, home, random.choice(CITIES, len(home)))
        frame = pl.DataFrame({"user_id": [f"u{seed}-{number}" for number in range(len(home))], "text": text})
        return frame.with_columns(**{name: pl.lit(value) for name, value in columns.items()})

    return posts


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """The real command, with the built-in model. Yields its address and the file that takes its output."""
    log = tmp_path_factory.mktemp("service") / "log"
    command = [sys.executable, "-c", "from locant.cli.app import main; main()", "serve", "--port", "0"]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 300  # a first run compiles
            while not (address := re.search(r"(http://127\.0\.0\.1:\d+) ", log.read_text("utf-8"))):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
                time.sleep(0.1)
            yield address[1], log
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No Chromium on PATH. Install it to test the pages.")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=quiet)


@pytest.fixture
def page(browser):
    """A tab that records, in `page.requested` and `page.faults`, what it asks for and what goes wrong."""
    page = browser.new_page()
    page.set_default_timeout(120_000)
    page.requested, page.faults = [], []
    page.on("request", lambda request: page.requested.append(request.url))
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("dialog", lambda dialog: (page.faults.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
