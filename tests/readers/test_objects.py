import io

import gemmi
import numpy as np
import pytest
from Bio.PDB import PDBParser
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from fragindex.errors import InputError
from fragindex.readers.objects import chains_of
from tests.readers.made import SEQUENCE, entry_of, helix, residue

TEXT = helix() + residue("GLU", 301, 40, record="HETATM")
(CHAIN,) = entry_of(TEXT).chains


@pytest.mark.parametrize(
    "parse", [gemmi.read_pdb_string, lambda text: PDBParser().get_structure("x", io.StringIO(text))]
)
def test_structures_models_and_chains_read_as_their_file_does(parse):
    structure = parse(TEXT)
    for value in (structure, structure[0], structure[0]["A"], structure):
        (chain,) = chains_of(value, "x")
        assert (chain.name, chain.sequence) == ("x_A", SEQUENCE)
        np.testing.assert_array_equal(chain.backbone, CHAIN.backbone)


@pytest.mark.parametrize("array", [CHAIN.ca, CHAIN.backbone.astype(float)])
def test_an_array_is_a_structure_of_unknown_sequence(array):
    (chain,) = chains_of(array, "x")
    assert chain.sequence == "X" * len(SEQUENCE)
    np.testing.assert_array_equal(chain.ca, CHAIN.ca)


@pytest.mark.parametrize(
    ("value", "name"),
    [
        (SEQUENCE.lower() + "\n", "x"),
        (f"\n  >a\n  {SEQUENCE}", "a"),
        (Seq(SEQUENCE), "x"),
        (SeqRecord(Seq(SEQUENCE)), "x"),
        (SeqRecord(Seq(SEQUENCE), id="a"), "a"),
    ],
)
def test_sequences_read_as_fasta_does(value, name):
    assert [(chain.name, chain.sequence, chain.description) for chain in chains_of(value, "x")] == [
        (name, SEQUENCE, None)
    ]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.zeros((9, 2)), "shape"),
        (np.zeros((9, 3)), "coincide"),
        (np.full((9, 3), np.inf), "not numbers"),
        ("ACGT" * 9, "DNA"),
        ("MKV", "short"),
        ("missing.pdb", "not a sequence"),
        (gemmi.Structure(), "no atoms"),
        (7, "int"),
    ],
)
def test_a_value_without_a_usable_chain_is_refused(value, cause):
    with pytest.raises(InputError, match=f"^x: .*{cause}"):
        chains_of(value, "x")
