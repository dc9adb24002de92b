import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import duckdb
import pytest

from fragindex import FragindexError, Index
from fragindex.kernels.jit import CACHE_FOLDER
from tests.store.made import built, hits, names, protein, segments, snapshot, start

HOLDING = """
import duckdb, sys
held = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
print(flush=True)
input()
"""

# Eight processes wait for a line, and then each records two searches. Forking saves importing again.
SEARCHING = """
import os, sys
import fragindex.models.context, fragindex.search.batch, fragindex.store.history
from fragindex import Index
from fragindex.cli.main import run

print(flush=True)
input()
for n in range(8):
    if not os.fork():
        words = ["search", sys.argv[1], "p4_A", "--threads", "1", "-o", f"{sys.argv[2]}/{n}.m8"]
        os._exit(run(words) + run(words))
print(*(os.wait()[1] for _ in range(8)))
"""

COMMANDS = """
import sys
from fragindex.cli.main import run

for words in (["search", "p0_A"], ["sql", "SELECT count(*) AS runs FROM runs"], ["check"], ["remove", "p0_A"]):
    print("status", run([words[0], sys.argv[1], *words[1:]]), flush=True)
"""


@contextmanager
def held(index, read_only=False):
    process = start("-c", HOLDING, index.layout.folder / "results.duckdb", read_only)
    process.stdout.readline()
    try:
        yield
    finally:
        process.communicate("\n")


def search(index, query="p0_A", **options):
    return index.search(query, threads=1, **options).run


def recorded(index):
    return index.sql("SELECT run, query FROM runs JOIN queries USING (run) ORDER BY run").fetchall()


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_eight_searches_beside_updates_see_whole_indexes_and_are_recorded(small, tmp_path):
    """Updates make and delete segments, and leave either six chains or twelve."""
    small.remove(["p0_A", "p1_A"])
    extra, process = (
        snapshot(tmp_path / "extra", range(100, 124, 4)),
        start("-c", SEARCHING, small.layout.folder, tmp_path),
    )
    process.stdout.readline()
    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(process.communicate, "\n")
        for _ in iter(ended.done, True):
            small.add(extra, threads=1)
            small.remove(where="name LIKE 'p1__\\_A' ESCAPE '\\'")
    output, messages = ended.result()
    assert output.split() == ["0"] * 8, messages
    runs = small.sql(
        "SELECT run, sequences, count(*) FROM runs JOIN hits USING (run) WHERE hits.evalue < 1e-3 GROUP BY ALL"
    )
    assert sorted(run for run, *_ in runs.fetchall()) == list(range(1, 17))
    assert {tuple(state) for _, *state in runs.fetchall()} <= {(6, 1), (12, 7)}
    assert small.check() == []


def test_threads_can_share_one_index(small):
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda n: search(small, f"p{n}_A"), range(4))) == [1, 2, 3, 4]
    assert sorted(query for _, query in recorded(small)) == names(small)[:4]


def test_a_search_by_an_iterator_outlasts_the_deletion_of_its_segments(small):
    before, old = hits(small, ["p0_A", "p1_A"]), segments(small)

    def queries():
        Index(small.layout.folder).remove(where="name > 'p0_A'")
        assert not old[0].exists()
        yield from ("p0_A", "p1_A")

    assert hits(Index(small.layout.folder), queries()) == before


def test_stored_chains_can_be_read_on_after_their_segments_are_deleted(small):
    chains = small.chains()
    small.remove(where="true")
    assert [chain.name for chain in chains] == [f"p{n}_A" for n in range(8)]


def test_an_iterator_may_mix_kinds_of_query(small):
    queries = [*small.chains("name = 'p0_A'"), "p1_A", replace(protein(5), name="new")]
    assert hits(small, iter(queries)) == hits(small, queries)


@pytest.mark.parametrize("read_only", [True, False])
def test_runs_wait_while_another_program_holds_the_results(small, cli, read_only):
    search(small)
    with held(small, read_only):
        assert [search(small, "p1_A"), search(small, "p2_A")] == [2, 3]
        assert small.sql("SELECT count(*) FROM chains").fetchall() == [(8,)]
        assert small.check() == []
        status, output, message = cli("sql", small.layout.folder, "SELECT max(run) FROM hits")
        assert output.endswith("\n3\n") if read_only else status == 1 and "another program has this open" in message
    assert recorded(small) == [(1, "p0_A"), (2, "p1_A"), (3, "p2_A")]
    with duckdb.connect(small.layout.folder / "results.duckdb") as own:
        assert search(small) == 4
        assert own.sql("SELECT count(*) FROM runs").fetchall() == [(3,)]


def test_a_waiting_run_is_kept_though_its_number_was_taken(small):
    search(small)
    shutil.rmtree(small.layout.folder / "pending")
    with duckdb.connect(small.layout.folder / "results.duckdb"):
        search(small, "p1_A")
    assert recorded(small) == [(1, "p0_A"), (2, "p1_A")]


def test_a_run_that_was_folded_in_before_a_crash_is_not_doubled(small, tmp_path):
    search(small)
    with duckdb.connect(small.layout.folder / "results.duckdb"):
        search(small, "p1_A")
    shutil.copytree(waiting := small.layout.folder / "pending" / "run-2", tmp_path / "saved")
    before = recorded(small)
    (tmp_path / "saved").rename(waiting)
    assert recorded(small) == before


def test_a_number_is_never_given_twice(small):
    small.delete_run(search(small, name="first"))
    assert search(small) == 2
    with pytest.raises(FragindexError, match="no run first"):
        small.results("first")


@pytest.mark.skipif(os.name != "posix", reason="needs permissions")
def test_a_read_only_index_is_searched_and_says_where_results_go(small, tmp_path):
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    if prefix and (not shutil.which("setpriv") or subprocess.run([*prefix, "true"], check=False).returncode):
        pytest.skip("root may write anywhere")
    shutil.rmtree(small.layout.cache)
    paths = sorted(small.layout.folder.rglob("*"))
    for path in (*paths, small.layout.folder):
        path.chmod(0o555)
    home = {
        "HOME": tmp_path / "home",
        "XDG_DATA_HOME": tmp_path / "home" / "data",
        "XDG_CACHE_HOME": tmp_path / "cache",
    }
    home["NUMBA_CACHE_DIR"] = CACHE_FOLDER  # or the kernels would be compiled again
    output, messages = start("-c", COMMANDS, small.layout.folder, prefix=prefix, environment=home).communicate()
    for path in (*paths, small.layout.folder):
        path.chmod(0o755)
    assert "p0_A\tp4_A" in output, messages
    assert output.endswith("status 0\nruns\n1\nstatus 0\nstatus 0\nstatus 1\n"), messages
    assert f"this run is recorded in {tmp_path / 'home'}" in messages
    assert "this index is read-only" in messages
    assert sorted(small.layout.folder.rglob("*")) == paths


@pytest.mark.parametrize("name", ['it\'s a "name"; --', "run=7 [ab]* {é} 50%"])
def test_an_index_can_be_moved_under_an_odd_name(small, expected, tmp_path, name):
    search(small)
    with duckdb.connect(small.layout.folder / "results.duckdb"):
        search(small, "p1_A")
    moved = Index(small.layout.folder.rename(tmp_path / name))
    assert hits(moved) == expected
    assert recorded(moved) == [(1, "p0_A"), (2, "p1_A")]
    assert moved.add(snapshot(tmp_path / "more", [8])).total == 9
    assert moved.check() == []


@pytest.mark.skipif(os.name != "posix", reason="no such names")
@pytest.mark.parametrize("name", ["what?", "back\\slash", "caf\udce9"])
def test_a_path_that_duckdb_would_misread_is_refused(tmp_path, name):
    with pytest.raises(FragindexError, match="Rename that folder"):
        built(tmp_path / name, snapshot(tmp_path / "files", [0]))
    assert [path.name for path in tmp_path.iterdir()] == ["files"]


def test_a_copy_with_new_times_keeps_its_cache_and_stands_alone(original, expected, tmp_path, monkeypatch):
    copy = Index(shutil.copytree(original.layout.folder, tmp_path / "copy.idx", copy_function=shutil.copy))
    with monkeypatch.context() as patch:
        patch.delattr("fragindex.store.segments._write_arrays")
        assert hits(copy) == expected
    copy.remove(where="true")
    assert hits(original) == expected
