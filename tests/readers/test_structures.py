import bz2
import gzip
import lzma

import numpy as np
import pytest

from fragindex.errors import InputError
from tests.readers.made import SEQUENCE, as_mmcif, entry_of, helix, residue, sequences_of

TER = "TER\n"
BOTH_FORMATS = pytest.mark.parametrize("written", [str, as_mmcif])


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: b"\n\n# \xc5ngstr\xf6m\n" + data.rstrip(),
    ],
)
@BOTH_FORMATS
def test_a_structure_reads_the_same_however_it_was_saved(saved, written):
    assert sequences_of(saved(written(helix()).encode()), "x") == {"x_A": SEQUENCE}


def test_no_break_spaces_in_pasted_atoms_do_not_shift_the_columns():
    assert sequences_of(helix().replace("  CA", "\u00a0 CA")) == {"x_A": SEQUENCE}


def test_pdb_and_mmcif_give_the_same_chain():
    text = helix(numbers=[-2, -1, 0, 1, "1A", "1B", 1001, 1002, 2, 3, 4, 5])
    (first,), (second,) = entry_of(text).chains, entry_of(as_mmcif(text)).chains
    assert first.residue_ids == second.residue_ids == "-2 -1 0 1 1A 1B 1001 1002 2 3 4 5".split()  # noqa: SIM905
    assert first.backbone.dtype == np.float32
    np.testing.assert_array_equal(first.backbone, second.backbone)


def test_padded_and_trimmed_lines_give_the_same_long_chain():
    text = helix(SEQUENCE * 20)
    (padded,), (trimmed,) = entry_of(text).chains, entry_of(text.replace("  \n", "\n")).chains
    assert padded.sequence == SEQUENCE * 20
    np.testing.assert_array_equal(padded.backbone, trimmed.backbone)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("pdb1abc.ent.gz", "1abc_A"),
        ("1abc.pdb1", "1abc-assembly1_A"),
        ("1abcA01", "1abcA01"),
        ("d1abca_.ent", "d1abca_"),
        ("e1abcA1.pdb", "e1abcA1"),
        ("AF-P05067-F1-model_v4.cif.gz", "AF-P05067-F1-model_v4"),
        ("my model\tv1.2.PDB", "my_model_v1.2_A"),
        ("caf\udce9.pdb", "caf\\xe9_A"),
    ],
)
def test_chains_are_named_after_the_file(file, name):
    assert list(sequences_of(helix(), file)) == [name]


@BOTH_FORMATS
def test_the_best_occupied_conformer_is_taken_whole(written):
    minor, major = residue("SER", 7, 6, alt="A", occupancy=0.3), residue("ALA", 7, 6, alt="B", occupancy=0.7, shift=0.2)
    text = helix("MKVLAH") + minor + major + helix("DE", first=8, place=7)
    (chain,) = entry_of(written(text)).chains
    assert chain.sequence == "MKVLAHADE"
    np.testing.assert_allclose(chain.backbone[6], entry_of(helix(shift=0.2)).chains[0].backbone[6], atol=1e-3)


@BOTH_FORMATS
@pytest.mark.parametrize("name", ["GLU", "SAM", "CA"])
@pytest.mark.parametrize("ter", [TER, ""])
def test_ligands_with_a_ca_atom_are_not_residues(name, ter, written):
    entry = entry_of(written(helix() + ter + residue(name, 301, 40, record="HETATM")))
    assert ([chain.sequence for chain in entry.chains], entry.skipped) == ([SEQUENCE], [])


def test_unknown_residues_in_a_chain_read_as_their_parent_or_x():
    text = "MODRES 1ABC ZZ1 A    3  TYR  MODIFIED\n" + helix(["A", "MSE", "ZZ1", "ZZ2", "A", "A", "A"])
    assert sequences_of(text) == {"x_A": "AMYXAAA"}


@pytest.mark.parametrize("chain", ["A", " "])
def test_force_field_names_are_read_and_caps_and_water_are_not(chain):
    names = ["ACE", "NALA", "HISD", "LYSH", "CYX", "HSP", "ASH", "CGLY", "NME"]
    water = residue("TIP3", 10, 30, chain=chain).replace(" CA ", " H1 ")
    assert list(sequences_of(helix(names, chain=chain) + water).values()) == ["AHKCHDG"]


@pytest.mark.parametrize(
    ("first", "between", "second", "names"),
    [
        ({"chain": " "}, TER, {"chain": " ", "first": 13}, ["x", "x~2"]),
        ({"chain": " "}, "", {"chain": " "}, ["x", "x~2"]),
        ({}, TER, {}, ["x_A", "x_A~2"]),
        ({}, "", {}, ["x_A", "x_A~2"]),
        ({}, "END\n", {"chain": "B"}, ["x_A", "x_B"]),
        ({"chain": " ", "segment": "PROA"}, "", {"chain": " ", "segment": "PROB"}, ["x_PROA", "x_PROB"]),
        ({"chain": "P", "segment": "P1"}, "", {"chain": "P", "segment": "P2", "first": 13}, ["x_P1", "x_P2"]),
    ],
)
def test_molecules_that_share_a_chain_id_are_separate_chains(first, between, second, names):
    text = helix(**first) + between + helix(shift=30, **second)
    assert sequences_of(text) == dict.fromkeys(names, SEQUENCE)


def test_ter_at_a_missing_loop_does_not_split_a_named_chain():
    assert sequences_of(helix() + TER + helix(first=20, place=20)) == {"x_A": SEQUENCE * 2}


@BOTH_FORMATS
def test_bonded_residues_that_reuse_a_number_are_all_kept(written):
    assert sequences_of(written(helix(numbers=[1, 2, 3, 3, 4, 5, 1, 2, 6, 7, 8, 9]))) == {"x_A": SEQUENCE}


def test_numbers_that_wrap_around_do_not_fold_a_chain():
    assert sequences_of(helix() + helix(place=12)) == {"x_A": SEQUENCE * 2}


@pytest.mark.parametrize("frame", ["MODEL        1\n{}ENDMDL\n", "{}END\n", "MODEL        1\n{}TER\n"])
def test_only_the_first_frame_is_read(frame):
    (chain,) = entry_of(frame.format(helix()) + frame.format(helix(shift=9))).chains
    np.testing.assert_array_equal(chain.ca, entry_of(helix()).chains[0].ca)


@pytest.mark.parametrize("serial", ["ATOM  *****", "ATOM 100000", "ATOM  A0000", "ATOM  186a0", "ATOM  100000"])
def test_big_serial_numbers_are_read(serial):
    assert sequences_of(helix().replace("ATOM      1", serial)) == {"x_A": SEQUENCE}


def test_long_chain_ids_are_kept_whole():
    text = as_mmcif(helix(chain="Q")).replace(" Q 1\n", " heavy_chain 1\n").replace("Qxp", "heavy_chain")
    assert sequences_of(text) == {"x_heavy_chain": SEQUENCE}


def test_short_chains_and_further_data_blocks_are_reported():
    entry = entry_of(as_mmcif(helix() + helix("AAA", chain="B", shift=20)) + as_mmcif(helix()))
    assert [chain.name for chain in entry.chains] == ["x_A"]
    assert [reason.split()[1] for _, reason in entry.skipped] == ["short:", "the"]


def test_a_missing_n_or_c_is_nan():
    text = "".join(line for line in helix().splitlines(keepends=True) if " N   LYS" not in line)
    assert np.argwhere(np.isnan(entry_of(text).chains[0].backbone[..., 0])).tolist() == [[1, 0]]


def test_the_pdb_header_describes_each_chain():
    header = (
        "COMPND    MOL_ID: 1;\nCOMPND   2 MOLECULE: LONG BETA-\nCOMPND   3 BARREL; SHORT FORM;\n"
        "COMPND   4 CHAIN: B, A\n"
        "SOURCE    MOL_ID: 1;\nSOURCE   2 ORGANISM_SCIENTIFIC: BOS TAURUS;\nSOURCE   3 ORGANISM_TAXID: 9913\n"
        "EXPDTA    X-RAY DIFFRACTION\nREMARK   2\nREMARK   2 RESOLUTION.    1.70 ANGSTROMS.\n"
    )
    (chain,) = entry_of(header + helix()).chains
    assert (chain.entity, chain.description) == ("1", "LONG BETA-BARREL; SHORT FORM")
    assert (chain.organism, chain.taxon, chain.method, chain.resolution) == (
        "BOS TAURUS",
        9913,
        "X-RAY DIFFRACTION",
        1.7,
    )


@pytest.mark.parametrize(
    ("name", "header", "b", "plddt"),
    [
        ("AF-P12345-F1-model_v4.pdb", "", 90, 90),
        ("job_unrelaxed_rank_001_alphafold2_ptm_model_3_seed_000.pdb", "", 90, 90),
        ("ranked_0.pdb", "", 90, 90),
        ("x.pdb", "TITLE     ESMFOLD V1 PREDICTION FOR INPUT\n", 0.9, 90),
        ("x.pdb", "PARENT N/A\n", 90, 90),
        ("x.pdb", "", 90, None),
        ("boltzmann_chain1.pdb", "", 90, None),
        ("ranked_0.pdb", "", 0, None),
        ("ranked_0.pdb", "", 120, None),
        ("x.pdb", "TITLE     PHASED WITH ALPHAFOLD\nEXPDTA    X-RAY DIFFRACTION\n", 90, None),
        ("ranked_0.pdb", "CRYST1   50.000   60.000   70.000  90.00  90.00  90.00 P 1\n", 90, None),
    ],
)
def test_plddt_is_set_only_for_recognisable_predictions(name, header, b, plddt):
    (chain,) = entry_of(header + helix(b=b), name).chains
    assert (None if chain.plddt is None else round(float(chain.plddt.mean()))) == plddt


def test_modelcif_with_a_plddt_metric_is_a_prediction():
    (chain,) = entry_of(as_mmcif(helix(b=77)) + "\n_ma_qa_metric.id 1\n_ma_qa_metric.type pLDDT\n").chains
    assert chain.plddt.tolist() == [77] * len(SEQUENCE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b"<!DOCTYPE html><html>", "not a structure file"),
        (b"PK\x03\x04", "zip"),
        (helix().encode("utf-16"), "UTF-16"),
        (gzip.compress(helix().encode())[:-20], "cut short"),
        (gzip.compress(helix().encode())[:-8] + bytes(8), "damaged"),
        (helix().encode()[:-40], "cut short"),
        (as_mmcif(helix()).encode()[:-20], "cut short"),
        (helix().replace("LYS", "LÝS").encode(), "not ASCII"),
        (b"FCMP" + b"\1" * 90, "Foldcomp data are cut short"),
        (b"HEADER    NOTHING\n", "no atoms"),
        (b"data_x\n_cell.length_a 1\n", "no atoms"),
        (helix(shift=float("nan")).encode(), "nan"),
        (helix().replace("   2.300", "********").encode(), "not numbers"),
        (gzip.compress(b"A" * (1 << 23), 1), "line that is too long"),
        (gzip.compress(b"\n" * (1 << 20)) * 80, "bomb"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_structure_file_is_refused_with_its_cause_on_one_line(content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        entry_of(content, explicit=False)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("README", "> quoted\nwords\n"),
        ("MD5SUMS", "d41d8cd9  1abc.pdb\n"),
        ("._1abc.pdb", "\0\5\26\7"),
        ("notes.txt", "ATOM records are described elsewhere\n"),
        ("msa.a3m", f">a\n{SEQUENCE}\n"),
        (".keep", ""),
    ],
)
def test_other_files_in_a_folder_are_passed_over_quietly(name, content):
    entry = entry_of(content, name, explicit=False)
    assert (entry.format, entry.chains, entry.skipped) == ("", [], [])


@pytest.mark.parametrize("content", [helix(), as_mmcif(helix()), f">a\n{SEQUENCE}\n"], ids=["pdb", "mmcif", "fasta"])
def test_files_without_a_suffix_are_known_by_their_content(content):
    assert [chain.sequence for chain in entry_of(content, "x", explicit=False).chains] == [SEQUENCE]
