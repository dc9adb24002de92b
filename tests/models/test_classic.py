import re
import shutil
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np
import pytest

import fragindex
from fragindex.alphabet import letters_of
from fragindex.kernels.codes import pack, unpack
from fragindex.models.classic import ENCODINGS, class_vectors
from fragindex.models.loading import load_model, model_folder
from fragindex.models.mixture import backbone_torsions
from fragindex.readers.entries import read
from fragindex.readers.sources import walk


@pytest.fixture(scope="module")
def model():
    return load_model(model_folder("classic"))


@pytest.fixture(scope="module")
def chain(examples):
    return read(next(walk([examples / "1ldm_A.pdb.gz"]))).chains[0]


@pytest.fixture(scope="module")
def classic(examples, tmp_path_factory):
    index = fragindex.Index(tmp_path_factory.mktemp("classic") / "classic.idx")
    index.add(examples, model="classic", threads=1)
    return index


def vectors_of(model, encoding, chain):
    return class_vectors(model.mixtures[encoding], chain, letters_of(chain.sequence))


def test_torsions_are_gemmis_in_the_papers_periods(chain):
    atoms = [gemmi.Position(*atom) for atom in chain.backbone.reshape(-1, 3).tolist()]
    starts = [(3 * i - 1, 3 * i) for i in range(1, len(chain) - 1)]
    expected = np.array([[gemmi.calculate_dihedral(*atoms[a : a + 4]) for a in pair] for pair in starts])
    found = backbone_torsions(chain.backbone)
    assert np.exp(1j * found[1:-1]) == pytest.approx(np.exp(1j * expected), abs=1e-3)
    assert np.array_equal(np.argwhere(np.isnan(found)), [[0, 0], [len(chain) - 1, 1]])
    assert (np.abs(found[1:-1] - (np.pi, np.pi / 2)) <= np.pi).all()


def test_unit_vectors_lie_at_middle_residues_and_none_spans_a_break(model, chain):
    lengths = np.linalg.norm(vectors_of(model, "structure", chain.take(np.r_[:20, 30:50], "broken")), axis=1)
    assert np.flatnonzero(lengths == 0).tolist() == [0, 1, 17, 18, 19, 20, 21, 37, 38, 39]
    assert lengths[lengths > 0] == pytest.approx(127, abs=2)


def test_each_encoding_sees_only_what_it_should(model, chain):
    others = (
        replace(chain, sequence=chain.sequence[::-1]),
        replace(chain, backbone=chain.backbone * np.float32([1, 1, -1])),
    )
    changes = {
        name: [not np.array_equal(vectors_of(model, name, chain), vectors_of(model, name, other)) for other in others]
        for name in ENCODINGS
    }
    assert changes == {"combined": [True, True], "structure": [False, True], "sequence": [True, False]}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_packing_keeps_nearly_all_of_a_vector(model, chain, encoding):
    vectors, packing = vectors_of(model, encoding, chain), model.stored(True)[encoding]
    back = unpack(pack(vectors, packing.coding, packing.kept), packing.coding, vectors.shape[1])
    assert np.square(back, dtype=float).sum() > 0.99 * np.square(vectors, dtype=float).sum()


@pytest.mark.parametrize("mode", ENCODINGS)
def test_a_relative_is_found_in_every_mode(classic, chain, mode):
    hits = classic.search(chain, mode=mode, evalue=0.01, store=False, threads=1)
    found = {hit.target[:4] for hit in hits}
    assert "1i10" in found
    assert not found & {"1gbt", "d1ci", "1ard"}


def test_a_chain_of_c_alphas_is_listed_as_skipped(examples, tmp_path):
    structure = gemmi.read_structure(str(examples / "1ldm_A.pdb.gz"))
    gemmi.Selection("//*/*/CA").copy_structure_selection(structure).write_pdb(str(tmp_path / "trace.pdb"))
    index = fragindex.Index(tmp_path / "some.idx")
    index.add([tmp_path / "trace.pdb", examples / "1ard.pdb.gz"], model="classic", threads=1)
    assert len(index) == 1
    assert "no N and C atoms" in index.sql("SELECT reason FROM skipped").fetchall()[0][0]


def test_sequences_and_structures_meet_except_in_structure_mode(examples, chain, tmp_path):
    (tmp_path / "one.fa").write_text(f">bare\n{chain.sequence}\n")
    index = fragindex.Index(tmp_path / "mixed.idx")
    index.add([tmp_path / "one.fa", examples / "1ldm_A.pdb.gz"], model="classic", threads=1)

    def found(query, mode):
        return {hit.target for hit in index.search(query, mode=mode, evalue=1e-3, store=False, threads=1)}

    assert found(chain, "combined") == found(chain.sequence, "combined") == {"bare", chain.name}
    assert found(chain, "structure") == {chain.name}


def test_the_documented_query_finds_pairs_on_which_two_runs_disagree(classic, examples, tmp_path):
    index = fragindex.Index(shutil.copytree(classic.layout.folder, tmp_path / "copy.idx"))
    runs = [index.search(examples, mode=mode, name=mode, threads=1) for mode in ("structure", "combined")]
    by_shape, by_both = ({(h.query, h.target): h.evalue for h in run if h.range == 1} for run in runs)
    evalues = {pair: sorted(run.get(pair, np.inf) for run in (by_shape, by_both)) for pair in by_shape | by_both}
    expected = {pair for pair, (best, worst) in evalues.items() if best < 0.01 and worst > 0.1}
    page = (Path(__file__).parents[2] / "docs" / "classic.md").read_text("utf-8")
    rows = index.sql(re.search(r"```sql\n(.*?)```", page, re.DOTALL)[1]).fetchall()
    assert expected
    assert {row[:2] for row in rows} == expected


def test_the_shipped_model_is_shown_with_a_helix_first(cli):
    status, output, _ = cli("model", "--mode", "structure", "--top", 1)
    angles = np.array(re.findall(r"φ +(-?\d+) .*ψ +(-?\d+) ±", output), float)
    assert status == 0
    assert "D_KL" in output
    assert angles == pytest.approx(np.tile((-63, -42), (6, 1)), abs=8)
    assert cli("model", "context")[0] == 1
