"""A real Dask cluster on this machine."""

import logging
import os
import socket
import time
from dataclasses import replace

import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import locant
from locant.jobs import cluster as cluster_module
from locant.jobs import predict
from locant.models.builtin.model import Builtin
from locant.posts import portions
from locant.posts.files import ranges
from locant.posts.files.stamps import Stamp

LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://", "threads_per_worker": 1}
LOCAL["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # it takes port 8787 even with no dashboard


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, memory_limit=0, **LOCAL) as cluster:
        yield cluster


@pytest.fixture
def address(cluster):
    return cluster.scheduler_address


def spied(model, before_each_batch, on_arrival=lambda: None):
    """The same answers, from a class that only exists here, and so travels by value."""

    class Spied(Builtin):
        def believe(self, subjects):
            before_each_batch()
            return Builtin.believe(self, subjects)

        def __setstate__(self, state):
            on_arrival()
            vars(self).update(state)

    return replace(model, model=Spied(model.model.gazetteer, model.model.matrix, model.model.offsets))


@pytest.mark.parametrize(
    ("verb", "source"), [("convert", "folder"), ("convert", "stream"), ("predict", "folder"), ("count", "stream")]
)
def test_a_cluster_writes_and_says_what_one_worker_does(verb, source, address, outcome, request, monkeypatch):
    monkeypatch.chdir(request.getfixturevalue(source).parent)
    source = request.getfixturevalue(source).name  # the workers are in another folder
    expected = outcome(verb, source, workers=1)
    monkeypatch.setattr(ranges, "decode_range", None)
    assert outcome(verb, source, scheduler=address) == expected


def test_files_that_workers_do_not_see_are_read_here(folder, address, outcome, monkeypatch):
    expected, warnings = outcome("convert", folder, workers=1)
    elsewhere = type("Elsewhere", (), {"of": lambda path: Stamp.of(path)._replace(changed_ns=0)})
    monkeypatch.setattr(portions, "Stamp", elsewhere)
    written, (first, *others) = outcome("convert", folder, scheduler=address)
    assert (written, others) == (expected, warnings)
    assert "on this machine" in first


def test_a_workers_refusal_reaches_the_user(folder, posts, address, tmp_path):
    with pytest.raises(locant.LocantError, match=r"^\S+hour100.jsonl.gz, line 51: .*skip it.$"):
        locant.convert(folder, tmp_path / "out" / "a.csv", scheduler=address, reading=locant.Reading(strict=True))
    assert list((tmp_path / "out").iterdir()) == []


def test_a_lost_worker_changes_nothing_and_each_worker_gets_the_model_once(posts, cluster, outcome, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    client, died = os.getpid(), tmp_path / "died"

    def note(word):
        with (notes / str(os.getpid())).open("a") as file:
            print(word, file=file)

    def work():
        assert os.getpid() != client
        note("batch")
        if (notes / str(os.getpid())).read_text().count("batch") == 2:
            try:
                died.mkdir()
            except FileExistsError:
                return
            os._exit(1)

    model = spied(locant.load(), work, lambda: os.getpid() == client or note("model"))
    assert outcome("predict", posts, model=model, scheduler=cluster.scheduler_address) == outcome("predict", posts)
    assert died.exists()
    assert {path.read_text().count("model") for path in notes.iterdir()} == {1}

    def parcels(dask_worker):
        return [name for name in dask_worker.plugins if name.startswith("locant")]

    with Client(cluster, set_as_default=False) as watcher:
        deadline = time.monotonic() + 30
        while any(watcher.run(parcels).values()) or any("locant" in name for name in cluster.scheduler.worker_plugins):
            assert time.monotonic() < deadline, "the model is still on the cluster"
            time.sleep(0.1)


def test_a_trained_model_travels(posts, pooled, address):
    posts, options = posts.head(60), {"top": 2, "explain": True}
    expected = locant.predict(posts, pooled, **options)
    assert_frame_equal(locant.predict(posts, pooled, scheduler=address, **options), expected, check_exact=True)


def test_the_parts_outlast_the_scheduler(posts, outcome, monkeypatch, caplog):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 2)
    trusted = predict.trusted
    with LocalCluster(n_workers=1, processes=False, **LOCAL) as doomed, monkeypatch.context() as patch:
        patch.setattr(predict, "trusted", lambda *arguments: (doomed.close(), trusted(*arguments))[1])
        with pytest.raises(ConnectionError, match="scheduler was lost"):
            outcome("predict", posts, scheduler=doomed.scheduler_address)
    caplog.set_level(logging.INFO, "locant")
    rerun = outcome("predict", posts)
    assert any(message.startswith("Reusing") for message in caplog.messages)
    assert rerun == outcome("predict", posts)


def test_no_scheduler_there(posts, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(locant.LocantError, match="no Dask scheduler answers"):
            locant.convert(posts, tmp_path / "a.csv", scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert list(tmp_path.iterdir()) == []
