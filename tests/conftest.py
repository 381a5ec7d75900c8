"""An invented world that many tests share, and the command line."""

import subprocess
import sys

import pytest

import locant


@pytest.fixture(scope="session")
def invented():
    return locant.synth(600, seed=1, posts=5)


@pytest.fixture(scope="session")
def newcomers():
    """Other users of the same world, with every post geotagged."""
    return locant.synth(300, seed=2, posts=5, geotagged=1)


@pytest.fixture(scope="session")
def pooled(invented):
    return locant.train(invented)


@pytest.fixture(scope="session")
def run_locant():
    def run(*words, **options):
        command = [sys.executable, "-m", "locant", *map(str, words)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)

    return run
