"""Slips that must not cost an index its contents, or a user a file."""

import shutil
import tarfile

import numpy as np
import pytest

import fragindex
from fragindex.accuracy.lineage import lineage


@pytest.fixture
def small(examples, tmp_path):
    (source := tmp_path / "source").mkdir()
    shutil.copy(examples / "1a8o.pdb.gz", source)
    (index := fragindex.Index(tmp_path / "index")).add(source, threads=1)
    return index, source


def test_a_source_that_is_empty_is_not_pruned(small):
    index, source = small
    (source / "1a8o.pdb.gz").unlink()
    with pytest.raises(fragindex.InputError, match="nothing was pruned"):
        index.add(source, prune=True)
    assert len(index) == 1


def test_boundaries_of_other_entries_do_not_undo_the_domains(small, tmp_path):
    index, source = small
    for entry in ("1a8o", "9xyz"):
        (tmp_path / entry).write_text(f"d{entry}a1\t{entry}\tA:160-200\ta.28.3.1\t1\n")
    index.add(source, boundaries=tmp_path / "1a8o")
    with pytest.raises(fragindex.InputError, match="lists none"):
        index.add(source, boundaries=tmp_path / "9xyz")
    index.add(source)
    assert [chain.name for chain in index.chains()] == ["d1a8oa1"]


def test_hits_do_not_overwrite_the_labels(small, tmp_path, cli):
    (labels := tmp_path / "labels.tsv").write_text("1a8o_A\tcapsid\n")
    small[0].add(labels=labels)
    assert cli("search", small[0].layout.folder, "1a8o_A", "-o", labels)[0] == 1
    assert labels.read_text() == "1a8o_A\tcapsid\n"


def test_labels_of_several_words_parted_by_spaces_are_refused(small, tmp_path):
    (labels := tmp_path / "labels.txt").write_text("1a8o_A alpha beta barrel\n1qys_A alpha helix\n")
    with pytest.raises(fragindex.InputError, match="tabs or commas"):
        small[0].add(labels=labels)


def test_coordinates_in_nanometres_are_refused(small):
    (chain,) = small[0].chains()
    with pytest.raises(fragindex.InputError, match="must be in Å"):
        small[0].search(np.asarray(chain.ca) / 10)


def test_ecod_homologues_in_two_topologies_share_a_superfamily():
    assert lineage("ecod:2003.1.1.5")[1:3] == lineage("ecod:2003.1.2")[1:3] == ("ecod:2003.1", "ecod:2003")


def test_an_archive_without_a_suffix_is_not_passed_over_in_silence(small, examples):
    index, source = small
    with tarfile.open(source / "download", "w") as archive:
        archive.add(examples / "1ard.pdb.gz", "1ard.pdb.gz")
    (reason,) = index.add(source, threads=1).reasons
    assert "tar archive" in reason
