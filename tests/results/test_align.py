import io
import shutil

import gemmi
import numpy as np
import pytest
from Bio import AlignIO

import fragindex
from fragindex.errors import InputError


@pytest.fixture(scope="module")
def proteases(examples):
    return fragindex.align(examples / "1gbt.cif.gz", examples / "4zhl.cif.gz")


def test_the_best_pair_of_chains_aligns_as_in_a_search(proteases, example_index):
    found = example_index.search("1gbt_A", where="name = '4zhl_U'", measure=True, store=False, threads=1)
    (ours,), (theirs,) = proteases.ranges, found
    assert (ours.target, ours.cigar) == (theirs.target, theirs.cigar)
    for name in ("qstart", "bits", "prob", "evalue", "qtmscore", "lddt", "u"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), rel=1e-3, abs=0)


def test_every_copy_of_a_repeat_is_a_range(fuse):
    alignment = fragindex.align(fuse("d1cih__", "d1kyow_"), fuse("d2pcbb_"))
    assert sorted(hit.qstart > 100 for hit in alignment.ranges) == [False, True]
    assert "Range 2 of 2" in str(alignment)


def test_unrelated_chains_still_get_their_best_range(examples):
    (hit,) = fragindex.align(examples / "1ard.pdb.gz", examples / "d1cih__.pdb.gz").ranges
    assert hit.evalue > 1e-3


def test_the_text_has_author_numbers_and_fits_a_terminal(proteases):
    lines = str(proteases).splitlines()
    rows = [line.split() for line in lines[2:] if line.startswith("target")]
    assert "".join(row[2] for row in rows) == proteases.rows(hit := proteases.ranges[0])[1]
    ids = proteases.target.residue_ids
    assert (rows[0][1], rows[-1][3]) == (ids[hit.tstart - 1], ids[hit.tend - 1])
    assert max(map(len, lines)) <= 80


def test_biopython_reads_the_fasta(proteases):
    read = AlignIO.read(io.StringIO(proteases.fasta()), "fasta")
    assert tuple(str(record.seq) for record in read) == proteases.rows(proteases.ranges[0])


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_the_target_is_written_on_the_query_with_its_side_chains(proteases, tmp_path, suffix):
    proteases.write(path := tmp_path / f"moved.{suffix}")
    chain = gemmi.read_structure(str(path))[0][0]
    ca = np.array([residue["CA"][0].pos.tolist() for residue in chain])
    assert chain.count_atom_sites() > 7 * len(ca)
    assert np.median(np.linalg.norm(ca[:, None] - proteases.query.ca, axis=2).min(1)) < 1.5


def test_an_input_is_never_overwritten(proteases, examples, tmp_path):
    path = shutil.copy(examples / "4zhl.cif.gz", tmp_path / "protease.pdb")
    with pytest.raises(InputError, match="is an input"):
        fragindex.align(proteases.query, f"{path}:U:20-120").write(path)


def test_a_missing_file_or_chain_is_named(examples):
    with pytest.raises(InputError, match=r"absent\.pdb: no such file"):
        fragindex.align("absent.pdb", examples / "1ard.pdb.gz")
    with pytest.raises(InputError, match="no protein chain Z"):
        fragindex.align(examples / "1ard.pdb.gz", f"{examples}/1gbt.cif.gz:Z")


def test_sequences_align_but_have_no_superposition(proteases, tmp_path):
    alignment = fragindex.align(proteases.query.sequence, proteases.target.sequence, model="classic")
    assert (alignment.ranges[0].significant, alignment.ranges[0].motion) == (True, None)
    assert "TM-score" not in str(alignment)
    with pytest.raises(InputError, match="sequence alone"):
        alignment.write(tmp_path / "moved.pdb")
