import shutil

import numpy as np
import pytest

import fragindex
from fragindex.clustering import linking
from fragindex.clustering.cover import Edges, representatives


def edges(*triples):
    one, other, nats = np.array(triples).reshape(-1, 3).T
    return Edges(one.astype(np.int32), other.astype(np.int32), nats.astype(np.float32))


def test_the_best_connected_node_represents_and_members_take_their_strongest_link():
    graph = edges((0, 1, 9), (1, 2, 9), (3, 1, 9), (1, 4, 5), (4, 5, 8), (5, 6, 9), (6, 5, 9))
    assert representatives(graph, np.array([1, 1, 1, 1, 1, 2, 1, 1])).tolist() == [1, 1, 1, 1, 5, 5, 5, 7]


def test_every_member_is_linked_to_its_representative_and_no_two_of_those_are():
    rng = np.random.default_rng(0)
    triples, lengths = rng.integers(300, size=(500, 3)), rng.integers(50, 55, 300)
    centres = representatives(edges(*triples), lengths)
    linked = {frozenset(pair) for pair in triples[:, :2].tolist()}
    assert all(centre == node or {centre, node} in linked for node, centre in enumerate(centres.tolist()))
    assert not any(len(pair) == 2 and pair <= set(centres.tolist()) for pair in linked)
    assert (representatives(edges(*rng.permutation(triples)), lengths) == centres).all()


@pytest.mark.parametrize(("coverage", "tmscore"), [(0.8, 0), (0.5, 0.9)])
def test_members_meet_the_thresholds_in_a_search_of_all_against_all(example_index, coverage, tmscore):
    clusters = list(example_index.cluster(coverage=coverage, tmscore=tmscore, store=False, threads=1))
    hits = example_index.search(example_index.chains(), evalue=0.01, measure=bool(tmscore), store=False, threads=1)
    linked = {
        frozenset((h.query, h.target))
        for h in hits
        if min((h.qend - h.qstart + 1) / h.qlen, (h.tend - h.tstart + 1) / h.tlen) >= coverage
        and (h.alntmscore or 0) >= tmscore
    }
    assert sorted(name for some in clusters for name in some) == sorted(hits.queries)
    assert len(clusters[0]) > 3
    assert all({first, member} in linked for first, *rest in clusters for member in rest)
    assert not any(len(pair) == 2 and pair <= {some[0] for some in clusters} for pair in linked)


def test_neither_the_order_of_files_nor_threads_change_clusters(example_index, examples, tmp_path):
    other = fragindex.Index(tmp_path / "other.idx")
    files = sorted(examples.iterdir(), reverse=True)
    other.add(files[::2], threads=1)
    other.add(files[1::2], threads=1)
    assert list(other.cluster(threads=2)) == list(example_index.cluster(store=False, threads=1))


def test_tm_scores_are_measured_only_when_asked(example_index, monkeypatch):
    monkeypatch.setattr(linking, "geometry_of", None)
    assert example_index.cluster(where="length < 120", store=False, threads=1).sizes[0] > 1


def test_copies_stay_together(index, examples, tmp_path):
    index.add(shutil.copy(examples / "1ard.pdb.gz", tmp_path / "twin.pdb.gz"), threads=1)
    first, *rest = index.cluster(evalue=1e-200, where="length < 40", threads=1)
    assert [name[:4] for name in first] == ["1ard", "twin"]
    assert {len(some) for some in rest} == {1}


def test_the_command_writes_two_columns_and_records_them(cli, index, tmp_path):
    folder, table = index.layout.folder, tmp_path / "clusters.tsv"
    assert index.sql("FROM clusters").fetchall() == []
    status, _, message = cli("cluster", folder, "-o", table, "--where", "length < 120", "--threads", 1)
    rows = [tuple(line.split("\t")) for line in table.read_text().splitlines()]
    assert (status, rows[0][0]) == (0, rows[0][1])
    assert f"of {len(rows)} chains" in message
    assert cli("cluster", folder, "--where", "length < 40", "--no-store")[1].count("\n") < len(rows)
    assert index.sql("SELECT representative, member FROM clusters").fetchall() == rows
    assert "clusters.parquet" in cli("sql", folder, "--init")[1]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (("-c", 80), 2),
        (("--tmscore", "nan"), 2),
        (("-e", 0), 2),
        (("-o", "x.pdf"), 2),
        (("--where", "length < 0"), 1),
    ],
)
def test_a_bad_request_gets_one_line(cli, example_index, words, expected):
    status, out, message = cli("cluster", example_index.layout.folder, *words)
    assert (status, out, message.count("\n")) == (expected, "", 1)


def test_all_against_all_from_the_command_line(cli, example_index):
    folder, short = example_index.layout.folder, {chain.name for chain in example_index.chains("length < 40")}
    out = cli("search", folder, "--all", "--where", "length < 40", "--no-store", "--columns", "query,target")[1]
    assert {query for query, target in map(str.split, out.splitlines()) if query == target} == short
    assert cli("search", folder)[0] == cli("search", folder, "1gbt_A", "--all")[0] == 2
