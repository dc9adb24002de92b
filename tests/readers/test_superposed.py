import gemmi
import numpy as np
import pytest

from fragindex.errors import InputError, UsageError
from fragindex.readers.entries import read
from fragindex.readers.selection import cut
from fragindex.readers.sources import item_at
from fragindex.readers.superposed import write_superposed
from tests.readers.made import as_mmcif, entry_of, helix, item_of

TEXT = helix(chain="B", shift=20) + helix(numbers=[1, 2, "2A", *range(3, 12)])
CHAIN = cut(entry_of(TEXT).chains[1], "1-3,7-10")
MOTION = np.array([[0, -1, 0, 5], [1, 0, 0, 6], [0, 0, 1, 7]], np.float32)


@pytest.mark.parametrize("name", ["out.pdb", "out.cif.gz"])
@pytest.mark.parametrize(
    ("source", "complete"),
    [(TEXT, True), (as_mmcif(TEXT), True), (helix(shift=1), False), ("broken", False), (None, False)],
    ids=["pdb", "mmcif", "changed", "broken", "gone"],
)
def test_the_chain_is_moved_with_all_atoms_only_if_the_source_still_holds_it(tmp_path, name, source, complete):
    out = tmp_path / name
    assert write_superposed(CHAIN, source and item_of(source), MOTION, out) == complete
    (moved,) = read(item_at(str(out), "")).chains
    assert (moved.sequence, moved.residue_ids, moved.chain) == (CHAIN.sequence, CHAIN.residue_ids, "A")
    np.testing.assert_allclose(moved.backbone, CHAIN.backbone @ MOTION[:, :3].T + MOTION[:, 3], atol=2e-3)
    assert gemmi.read_structure(str(out))[0].count_atom_sites() == len(CHAIN) * (4 if complete else 3)


def test_a_sequence_or_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"\.pdb or \.cif"):
        write_superposed(CHAIN, None, MOTION, tmp_path / "out.txt")
    with pytest.raises(InputError, match="no coordinates"):
        write_superposed(entry_of(">a\nMKVLAHGD").chains[0], None, MOTION, tmp_path / "out.pdb")
