import re
import shutil
import sys
from itertools import combinations
from xml.etree import ElementTree

import duckdb
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fragindex import Index
from fragindex.accuracy.lineage import Lineages
from fragindex.accuracy.profiles import profile_superfamilies
from fragindex.accuracy.recall import recalls
from tests.store.made import EXAMPLES, built, protein, rows, snapshot

LABELS = ("1.10.1.1", "2.20.2.2", "3.30.3.3", "<i>it's</i>")  # by fold
STC_FIGURES = "SELECT superfamily, members, tested, integrity, acc1, acc3 FROM superfamilies ORDER BY ALL"


def label(folder, seeds):
    (folder / "labels.tsv").write_text("".join(f"p{seed}_A\t{LABELS[seed % 4]}\n" for seed in seeds))
    return folder / "labels.tsv"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Three superfamilies of 25, and one of 24."""
    folder = tmp_path_factory.mktemp("labelled")
    (folder / "names.txt").write_text("1.10.1.1    1ardD00    :Fingers & <thumbs>\n")
    labels = [label(folder, range(99)), folder / "names.txt"]
    return built(folder / "i.idx", snapshot(folder / "files", range(99)), labels=labels)


@pytest.fixture
def index(original, tmp_path):
    return Index(shutil.copytree(original.layout.folder, tmp_path / "i.idx"))


@pytest.fixture(scope="module")
def evaluation(original):
    return original.evaluate(queries=20, min_members=2, store=False, threads=1)


def assignments(index, run, columns):
    return index.sql(f"SELECT {columns} FROM assignments WHERE run = {run}").fetchall()


def test_recall_counts_relatives_within_each_number_of_candidates():
    lineages = Lineages(["1.1.1.1", "1.1.1.1", "1.1.1.1", "1.1.1.2", "2.2.2.2", "1.1.1.1"])
    found = recalls(np.array([0, 1, 4, 2, 3, -1]), 0, lineages, [1, 3, 5])
    assert found.tolist() == [[0, 0], [1 / 2, 2 / 3], [1, 1]]
    assert np.isnan(recalls(np.arange(6), 4, lineages, [3])).all()


def test_the_stc_auc_is_that_of_the_stored_profiles(original, evaluation):
    pairs = list(combinations(rows(original, "SELECT label, stc FROM labels JOIN chains USING (name)"), 2))
    closeness = [-np.linalg.norm(np.subtract(a[1], b[1])) for a, b in pairs]
    areas = dict(evaluation.table().project("method", "auc_superfamily").fetchall())
    assert list(areas) == ["composition", "stc", "profile", "search"]
    assert areas["stc"] == pytest.approx(roc_auc_score([a[0] == b[0] for a, b in pairs], closeness), abs=1e-4)


def test_close_relatives_are_all_found(evaluation):
    found = evaluation.table().filter("method = 'search'")
    assert found.project("auc_fold, acc1, sensitivity_superfamily, sensitivity_family").fetchall() == [(1, 1, 1, None)]
    assert evaluation.table("superfamily_accuracy").filter("method = 'search'").sum("tested").fetchall() == [(20,)]
    # Twenty candidates hold the query and 19 of its 23 or 24 relatives.
    [(recall,)] = (
        evaluation.table("prefilter_recall").filter("prefilter = 'profile' AND share = 0.2")["fold"].fetchall()
    )
    assert 19 / 24 - 1e-6 <= recall <= 19 / 23


def test_the_report_is_one_page_with_curves_and_escaped_text(evaluation, tmp_path):
    evaluation.write(tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    charts = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", html)]
    assert len(charts) == 4
    assert {"stc", "composition", "profile", "search"} <= set(charts[0].itertext())
    assert "Fingers &amp; &lt;thumbs&gt;" in html
    assert "&lt;i&gt;it" in html


def test_the_command_prints_and_stores_its_tables(index, cli, monkeypatch):
    status, output, message = cli("evaluate", index.layout.folder, "--queries", 0)
    assert (status, message) == (0, "Evaluated 99 labelled chains. This is evaluation 1.\n")
    assert "\nmethod\tauc_fold\tauc_superfamily\tpercentile\tacc1\tacc3\ncomposition\t" in output
    with duckdb.connect(index.layout.folder / "results.duckdb"):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        assert "─" in cli("evaluate", index.layout.folder, "--queries", 2)[1]
    stored = index.sql(
        "SELECT evaluation, queries, count(*) FROM evaluations JOIN accuracy USING (evaluation) GROUP BY ALL"
    )
    assert sorted(stored.fetchall()) == [(1, 0, 3), (2, 2, 4)]


def test_unlabelled_chains_take_no_part(index, evaluation):
    index.add(EXAMPLES / "d1cih__.pdb.gz")
    again = index.evaluate(queries=20, min_members=2, store=False, threads=1)
    for table in ("accuracy", "calibration", "prefilter_recall"):
        assert again.table(table).fetchall() == evaluation.table(table).fetchall()


def test_the_classic_model_has_no_learned_profile(tmp_path):
    files = snapshot(tmp_path / "files", range(8))
    index = built(tmp_path / "i.idx", files, labels=label(tmp_path, range(8)), model="classic")
    evaluation = index.evaluate(mode="sequence", threads=1)
    assert evaluation.table()["method"].fetchall() == [("composition",), ("stc",), ("search",)]
    assert set(evaluation.table("prefilter_recall")["prefilter"].fetchall()) == {("stc",)}


def test_without_labels_it_says_how_to_add_them(example_index, cli):
    status, _, message = cli("evaluate", example_index.layout.folder)
    assert status == 1
    assert "--labels FILE" in message
    assert example_index.search("1gbt_A", store=False).assignments() == []


@pytest.mark.parametrize("words", [["--queries", "-1"], ["--min-members", "1"], ["--mode", "fast"], ["-o", "a.txt"]])
def test_bad_options_are_refused(original, cli, words):
    status, output, message = cli("evaluate", original.layout.folder, *words)
    assert (status, output, message.count("\n")) == (2, "", 1)


def test_superfamilies_are_rated_as_labels_load_and_as_chains_change(index):
    def worked_out():
        labels, profiles = zip(*rows(index, "SELECT label, stc FROM labels JOIN chains USING (name)"), strict=True)
        rated = profile_superfamilies(np.array(profiles), Lineages(labels))
        return [(name, *(round(figure, 4) for figure in vars(one).values())) for name, one in rated.items()]

    assert rows(index, STC_FIGURES) == [*worked_out(), (LABELS[3], 24, None, None, None, None)]
    index.remove("p2_A")
    assert rows(index, STC_FIGURES)[:3] == [*worked_out(), (LABELS[2], 24, None, None, None, None)]


def test_a_large_index_is_rated_on_a_sample(index, monkeypatch):
    monkeypatch.setattr("fragindex.store.superfamilies.COMPARED", 30)
    index.remove("p3_A")
    assert [row[1:3] for row in rows(index, STC_FIGURES)] == [(25, 10)] * 3 + [(23, None)]


def test_each_query_gets_its_likeliest_superfamily_or_none(index):
    queries = [protein(500), EXAMPLES / "1gbt.cif.gz"]
    columns = "superfamily, description, integrity, acc1, acc3, search_acc1"
    finger, none = ("1.10.1.1", "Fingers & <thumbs>", *rows(index, STC_FIGURES)[0][3:]), ("none", *[None] * 5)
    assert assignments(index, index.search(queries, threads=1).run, columns) == [(*finger, None), none]
    index.evaluate(queries=20, threads=1)
    index.evaluate(queries=0)
    assert assignments(index, 1, columns) == [(*finger, 1), none]
    assert index.search(queries, store=False, threads=1).assignments()[0].search_acc1 == 1
