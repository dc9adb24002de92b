import gzip
import shutil

import gemmi
import numpy as np
import pytest
from Bio.PDB import PDBParser

import fragindex
from fragindex.errors import InputError
from fragindex.store import run
from fragindex.store.ranking import ranked


def test_ranking_orders_targets_by_their_best_range_and_ties_by_name():
    given = {"number": [1, 0, 0, 0, 0], "digest": [7, 7, 8, 7, 9], "nats": [3.0, 2.0, 5.0, 9.0, 20.0]}
    ranges = {
        name: np.ones(5, int)
        for name in ["evalue", "odds", "cigar", "qstart", "tstart", "score", "pairs", "nident", "gapopen"]
    }
    ranges |= {name: np.array(values) for name, values in given.items()} | {
        "qend": np.full(5, 9),
        "tend": np.full(5, 9),
    }
    hits = ranked(ranges, {0: 10, 1: 11}, [("c", 7, 30), ("a", 8, 40), ("b", 7, 30)])
    assert list(zip(*(hits[name] for name in ("number", "target", "rank", "range")), strict=True)) == [
        (0, "b", 1, 1), (0, "b", 1, 2), (0, "c", 2, 1), (0, "c", 2, 2), (0, "a", 3, 1), (1, "b", 1, 1), (1, "c", 2, 1),
    ]  # fmt: skip


@pytest.mark.parametrize("options", [{}, {"max_hits": 2, "where": "length > 105"}])
def test_hits_are_the_same_from_memory_and_through_the_tables(studied, monkeypatch, options):
    chains = list(studied.chains("length < 240"))
    held = studied.search(chains, store=False, threads=1, **options)
    monkeypatch.setattr(run, "BUFFERED", 40)
    spilled = studied.search(chains, store=False, threads=1, **options)
    assert list(held) == list(spilled) != []
    assert (held.queries, len(held)) == (spilled.queries, len(spilled))


def test_results_index_and_slice_as_a_list(studied):
    hits = list(results := studied.search("1gbt_A", store=False, threads=1))
    assert (results[0], results[-1], results[5:1:-2], results[99:]) == (hits[0], hits[-1], hits[5:1:-2], [])
    assert results[1].rmsd is None
    assert results.measure()[1].rmsd > 0


def test_queries_that_share_a_name_are_told_apart(studied, examples, tmp_path):
    for folder, source in (("a", "d1cih__"), ("b", "d1kyow_"), ("c", "d1kyow_")):
        (tmp_path / folder).mkdir()
        shutil.copy(examples / f"{source}.pdb.gz", tmp_path / folder / "d1same_.pdb.gz")
    results = studied.search([tmp_path / folder for folder in "abc"], store=False, threads=1)
    assert {hit.query: hit.target for hit in results if hit.rank == 1} == {
        "a/d1same_": "d1cih__",
        "b/d1same_": "d1kyow_",
    }


def test_objects_and_arrays_are_queries(studied, examples):
    path = examples / "1A0J_A.pdb.gz"
    with gzip.open(path, "rt") as file:
        structures = [gemmi.read_structure(str(path)), PDBParser(QUIET=True).get_structure("x", file)]
    ca = np.array([atom.coord for atom in structures[1].get_atoms() if atom.id == "CA"])
    results = studied.search([*structures, ca], mode="structure", store=False, threads=1)
    assert [hit.target[:4] for hit in results if hit.rank == hit.range == 1] == ["1A0J"] * 3


def test_each_domain_is_named_and_shown_whatever_its_rank(studied, fuse):
    results = studied.search(fuse("d1cih__", "1gbt_A"), store=False, threads=1)
    assert results.domains()[0].superfamily == "1.10.760.10"
    assert [(one.query, one.superfamily) for one in results.assignments()] == [("fused", "2.40.10.10")]
    assert [sentence.split()[0] for sentence in results.verdicts(1)["fused"]] == [
        "Superfamily:",
        "Residues",
        "Residues",
    ]
    (overview,) = results.overviews(1, 1)
    assert [line.target for line in overview.lines] == ["1gbt_A", "d1cih__"]


def test_targets_of_one_sequence_fold_into_one_line(odd):
    results = odd.search("plain_A", evalue=1e-3, store=False, threads=1)
    (overview,) = results.overviews(1, 25)
    assert ([len(line.others) for line in overview.lines], overview.found, overview.hidden) == ([2, 0], 4, 0)
    assert results.assignments() == []


def test_a_notebook_shows_users_text_as_text(odd):
    html = odd.search("plain_A", store=False, threads=1)._repr_html_()
    assert "&lt;img" in html
    assert "<img" not in html


def _alpha_carbons(path):
    return np.array([r["CA"][0].pos.tolist() for r in gemmi.read_structure(str(path))[0][0]])


def test_superposed_hits_have_all_atoms_while_their_source_lasts(examples, tmp_path):
    for name in ("d1cih__", "d1kyow_", "d2pcbb_"):
        (tmp_path / "in").mkdir(exist_ok=True)
        shutil.copy(examples / f"{name}.pdb.gz", tmp_path / "in")
    loose = shutil.move(tmp_path / "in" / "d2pcbb_.pdb.gz", tmp_path)
    index = fragindex.Index(tmp_path / "x.idx")
    index.add([shutil.make_archive(tmp_path / "set", "gztar", tmp_path / "in"), loose], threads=1)
    shutil.copy(examples / "1ard.pdb.gz", loose)
    results = index.search(query := next(index.chains("name = 'd1cih__'")), store=False, threads=1)
    written = results.write_superposed(tmp_path / "top")
    assert {one.hit.target: one.all_atoms for one in written} == {"d1cih__": True, "d1kyow_": True, "d2pcbb_": False}
    for one in written:
        assert ("backbone" not in one.path.name) == (" CB " in one.path.read_text()) == one.all_atoms
        assert np.median(np.linalg.norm(_alpha_carbons(one.path)[:, None] - query.ca, axis=2).min(1)) < 1.5
    with pytest.raises(InputError, match="new or empty"):
        results.write_superposed(tmp_path / "top")


def test_superposed_files_stay_in_their_folder_whatever_the_names(odd, tmp_path):
    chain = next(odd.chains("name = 'plain_A'"))
    queries = [fragindex.Chain(name, chain.sequence, chain.backbone) for name in ("..", "../x", "..?x")]
    written = odd.search(queries, store=False, threads=1).write_superposed(tmp_path / "top", 2)
    assert {one.path.resolve().parents[1] for one in written} == {tmp_path / "top"}
    assert len(list(tmp_path.rglob("*.cif"))) == len(written) == 6
