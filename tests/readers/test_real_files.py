import csv
from pathlib import Path

import numpy as np
import pytest

from fragindex.errors import InputError
from fragindex.readers.boundaries import read_boundaries
from fragindex.readers.entries import read
from fragindex.readers.sources import walk

SHARED = Path(__file__).parents[3] / "shared"
if not (SHARED / "cases").is_dir():
    pytest.skip("the shared input files are absent", allow_module_level=True)
CASES = list(csv.DictReader((SHARED / "cases/expected.tsv").read_text().splitlines(), delimiter="\t"))


def entry_at(name, boundaries=None):
    return read(next(walk([SHARED / name])), boundaries)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_each_case_gives_what_is_expected(case):
    if case["outcome"] == "error":
        with pytest.raises(InputError):
            entry_at(f"cases/{case['file']}")
        return
    entry = entry_at(f"cases/{case['file']}")
    ids = [chain.name.partition("~")[0] if entry.format == "fasta" else chain.chain for chain in entry.chains]
    assert (",".join(ids), ",".join(chain.sequence for chain in entry.chains)) == (case["chains"], case["sequences"])
    assert entry.chains or entry.skipped


@pytest.mark.parametrize("stem", ["1a8o", "2xhe"])
def test_an_entry_is_the_same_in_both_formats(stem):
    pdb, mmcif = (entry_at(f"data/entries/{stem}.{suffix}.gz").chains for suffix in ("pdb", "cif"))
    for first, second in zip(pdb, mmcif, strict=True):
        for field in ("name", "sequence", "residue_ids", "entity", "description", "taxon", "method", "resolution"):
            assert getattr(first, field) == getattr(second, field)
        np.testing.assert_array_equal(first.backbone, second.backbone)


def test_only_alphafold_models_have_plddt():
    chains = [chain for item in walk([SHARED / "data/entries"]) for chain in read(item).chains]
    assert [chain.plddt is not None for chain in chains] == [chain.name.startswith("AF-") for chain in chains]


def test_cath_boundaries_follow_file_order():
    entry = entry_at("cases/labels/0non.pdb", read_boundaries(SHARED / "cases/labels/cath-domain-boundaries.txt"))
    assert [(chain.name, len(chain)) for chain in entry.chains] == [("0nonA01", 30), ("0nonA02", 12)]
