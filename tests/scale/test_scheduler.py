import os
import socket
import sys
from concurrent.futures import Executor

import pytest

from fragindex import Index
from fragindex.cli import scheduling
from fragindex.cli.main import run
from fragindex.indexing import update
from fragindex.search import screening, sharing
from fragindex.store import segments, writer

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def sharded(cluster, examples, tmp_path_factory):
    """The examples, indexed by the workers as several segments, each of which is then a share."""
    folder = tmp_path_factory.mktemp("sharded") / "x.idx"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(update, "BATCH_BYTES", 200_000)
        patch.setattr(writer, "BUFFERED", 0)
        patch.setattr(segments, "FULL", 2000)
        patch.setattr(sharing, "SHARE", 1)
        assert run(["index", str(folder), str(examples), "--scheduler", cluster.scheduler.address]) == 0
        assert len(Index(folder).snapshot().segments) > 2
        yield Index(folder)


def test_hits_equal_the_single_index_without_a_prefilter(cli, cluster, sharded, example_index, examples):
    words = examples, "--prefilter", "none", "--no-store"
    status, out, _ = cli("search", sharded.layout.folder, *words, "--scheduler", cluster.scheduler.address)
    assert (status, out) == cli("search", example_index.layout.folder, *words, "--threads", 1)[:2]
    assert out.count("\n") > 2 * len(example_index)


def test_the_prefilter_keeps_the_significant_hits(cluster, sharded, example_index, hits_of, monkeypatch):
    cluster.run(exec, "from fragindex.search import screening; screening.KEYS = 4", {})  # or it would pass every chain
    try:
        ours = hits_of(sharded, list(sharded.chains()), evalue=0.01, executor=cluster.get_executor(pure=False))
    finally:
        cluster.run(exec, f"from fragindex.search import screening; screening.KEYS = {screening.KEYS}", {})
    monkeypatch.setattr(screening, "KEYS", 4)
    single = {hit[:2] for hit in hits_of(example_index, list(sharded.chains()), evalue=0.01)}
    assert len(single & {hit[:2] for hit in ours}) >= 0.99 * len(single) > len(sharded)


def test_clusters_equal_the_single_index(cli, cluster, sharded, example_index):
    words = "--where", "length < 250", "--tmscore", 0.8, "--no-store"
    status, out, _ = cli("cluster", sharded.layout.folder, *words, "--scheduler", cluster.scheduler.address)
    assert (status, out) == (0, cli("cluster", example_index.layout.folder, *words, "--threads", 1)[1])


class Fatal(Executor):
    """The worker that takes up the second task dies in it, once."""

    def __init__(self, executor, mark):
        self.executor, self.mark, self.count = executor, mark, 0

    def submit(self, work, *arguments):
        mark, self.count = self.mark, self.count + 1

        def dying(*arguments):
            if not mark.exists():
                mark.touch()
                os._exit(1)
            return work(*arguments)

        return self.executor.submit(dying if self.count == 2 else work, *arguments)


def test_a_killed_worker_loses_nothing(cluster, sharded, example_index, examples, hits_of, tmp_path, monkeypatch):
    monkeypatch.setattr(update, "BATCH_BYTES", 400_000)
    index, executor, queries = Index(tmp_path / "x.idx"), cluster.get_executor(pure=False), ["1gbt_A", "1ldm_A"]
    index.add(examples, executor=Fatal(executor, tmp_path / "indexing"))
    assert hits_of(index, queries) == hits_of(example_index, queries)
    assert hits_of(sharded, queries, executor=Fatal(executor, tmp_path / "searching")) == hits_of(index, queries)
    assert (tmp_path / "indexing").exists() and (tmp_path / "searching").exists()


def test_an_unreachable_scheduler_or_a_missing_extra_gets_one_line(cli, example_index, monkeypatch):
    monkeypatch.setattr(scheduling, "CONNECTING", 0.3)
    words = "search", example_index.layout.folder, "1gbt_A", "--scheduler"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        status, _, message = cli(*words, address)
        assert (status, message.count("\n"), "no Dask scheduler" in message) == (1, 1, True)
        assert cli(*words, "")[0] == 2
        monkeypatch.setitem(sys.modules, "distributed", None)
        status, _, message = cli(*words, address)
        assert (status, message.count("\n"), "fragindex[dask]" in message) == (1, 1, True)
