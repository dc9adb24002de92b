import io
import shutil
import sys

import numpy as np
import pytest

from fragindex import Index, InputError
from fragindex.indexing import encoding
from tests.store.made import archive, built, hits, names, protein, rows, snapshot, tables, write


@pytest.fixture
def files(tmp_path):
    return snapshot(tmp_path / "files", range(4))


@pytest.fixture
def index(tmp_path, files):
    return built(tmp_path / "i.idx", files)


def test_unchanged_files_are_not_parsed_and_nothing_is_written(index, files, monkeypatch):
    before = index.snapshot()
    monkeypatch.delattr(encoding, "read")
    summary = index.add(files)
    assert (summary.files, summary.unchanged, summary.total) == (0, 4, 4)
    assert before.is_current


def test_an_update_equals_a_new_index(index, files, tmp_path):
    write(files / "p0.pdb", protein(10, "capsid"), protein(11, chain="B"))
    write(files / "deep" / "p9.cif.gz", protein(9))
    (files / "p1.pdb").unlink()
    summary = index.add(files, prune=True)
    assert (summary.files, summary.chains, summary.unchanged, summary.pruned) == (2, 3, 2, 1)
    assert names(index) == ["p0_A", "p0_B", "p2_A", "p3_A", "p9_A"]
    fresh = built(tmp_path / "fresh.idx", files)
    assert tables(index) == tables(fresh)
    assert hits(index) == hits(fresh)
    assert index.check() == []


def test_only_pruning_drops_files_and_only_those_of_the_given_sources(index, files, tmp_path):
    sibling = snapshot(tmp_path / "files2", [5])
    index.add(sibling)
    (files / "p1.pdb").unlink()
    shutil.rmtree(sibling)
    assert index.add(files).total == 5
    index.add(files, prune=True)
    assert names(index) == ["p0_A", "p2_A", "p3_A", "p5_A"]


def test_a_file_that_breaks_keeps_its_chains_until_it_can_be_read(index, files):
    (files / "p1.pdb").write_text("<html>Not found</html>")
    summary = index.add(files, prune=True)
    assert (summary.skipped, summary.total) == (1, 4)
    assert rows(index, "SELECT source FROM skipped") == [(str(files / "p1.pdb"),)]
    write(files / "p1.pdb", protein(1, chain="Z"))
    index.add(files)
    assert names(index) == ["p0_A", "p1_Z", "p2_A", "p3_A"]
    assert rows(index, "FROM skipped") == []


def test_sources_without_chains_are_an_error(tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no structure or sequence files"):
        built(tmp_path / "i.idx", tmp_path / "empty")


def test_a_missing_source_makes_no_index(tmp_path, cli):
    status, _, message = cli("index", tmp_path / "i.idx", tmp_path / "nothing")
    assert (status, message.count("\n")) == (1, 1)
    assert not (tmp_path / "i.idx").exists()


def test_an_archive_is_updated_member_by_member(files, tmp_path):
    index = built(tmp_path / "i.idx", tar := archive(tmp_path / "a.tgz", files))
    assert (index.add(tar, prune=True).unchanged, len(index)) == (1, 4)
    write(files / "p0.pdb", protein(20, chain="B"))
    (files / "p1.pdb").unlink()
    summary = index.add(archive(tar, files), prune=True)
    assert (summary.chains, summary.unchanged, summary.pruned) == (1, 2, 1)
    assert names(index) == ["p0_B", "p2_A", "p3_A"]


def test_an_archive_cut_short_prunes_nothing(files, tmp_path):
    index = built(tmp_path / "i.idx", tar := archive(tmp_path / "a.tgz", files))
    tar.write_bytes(tar.read_bytes()[: tar.stat().st_size // 2])
    summary = index.add(tar, prune=True)
    assert (summary.skipped, summary.pruned, summary.total) == (1, 0, 4)


def test_what_comes_through_a_pipe_does_not_replace_what_came_before(tmp_path, files, monkeypatch):
    for name in ("p0.pdb", "p1.pdb", "p0.pdb"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((files / name).read_bytes())))
        index = built(tmp_path / "i.idx", "-")
    assert len(index) == 2


def test_twins_are_one_chain_and_either_can_leave(tmp_path):
    pdb, cif = (write(tmp_path / "files" / name, protein(1)) for name in ("x.pdb.gz", "x.cif.gz"))
    index = built(tmp_path / "i.idx", pdb.parent)
    assert rows(index, "SELECT name, source FROM chains") == [("x_A", str(cif))]
    assert rows(index, "SELECT sum(rows) FROM segments") == [(1,)]
    cif.unlink()
    index.add(pdb.parent, prune=True)
    assert rows(index, "SELECT name, source FROM chains") == [("x_A", str(pdb))]


@pytest.mark.parametrize("order", [1, -1])
def test_the_twin_with_the_fuller_backbone_is_kept(tmp_path, order):
    for path in [write(tmp_path / "x.cif", protein(1), atoms=["CA"]), write(tmp_path / "x.pdb", protein(1))][::order]:
        index = built(tmp_path / "i.idx", path)
    [chain] = index.chains()
    np.testing.assert_allclose(chain.backbone, protein(1).backbone, atol=1e-4)
    assert [target for _, target, _, _ in hits(index, ["x_A"])] == ["x_A"]
    assert (index.remove("x_A"), rows(index, "FROM copies")) == (1, [])


def test_colliding_stems_get_the_same_names_in_any_order(tmp_path):
    folders = [
        write(tmp_path / name / "x.pdb", protein(seed)).parent for name, seed in zip("abc", (1, 2, 1), strict=True)
    ]
    held = [
        tables(built(tmp_path / f"{n}.idx", *order)) for n, order in enumerate((folders, folders[1:] + folders[:1]))
    ]
    for folder in folders[::-1]:
        index = built(tmp_path / "steps.idx", folder)
    assert names(index) == ["a/x_A", "b/x_A"]
    assert held == [tables(index)] * 2
    index.remove("a/x_A")
    assert names(index) == ["x_A"]


@pytest.mark.parametrize("keeps_times", [True, False])
def test_a_moved_snapshot_is_updated_as_if_it_had_stayed(files, tmp_path, keeps_times):
    write(files / "twin" / "p2.pdb", protein(30))
    index = built(tmp_path / "i.idx", files)
    moved = shutil.copytree(files, tmp_path / "moved", copy_function=shutil.copy2 if keeps_times else shutil.copy)
    shutil.rmtree(files)
    write(moved / "p0.pdb", protein(10))
    (moved / "p1.pdb").unlink()
    summary = index.add(moved, prune=True)
    assert (summary.moved, summary.files, summary.pruned) == (5, 1 if keeps_times else 4, 1)
    assert tables(index) == tables(built(tmp_path / "fresh.idx", moved))


def test_a_renamed_archive_is_not_read_again(files, tmp_path):
    index = built(tmp_path / "i.idx", archive(tmp_path / "a.tgz", files))
    renamed = (tmp_path / "a.tgz").rename(tmp_path / "b.tgz")
    assert index.add(renamed).files == 0
    assert tables(index) == tables(built(tmp_path / "fresh.idx", renamed))


def test_other_chains_in_files_of_the_same_names_are_no_move(index, files, tmp_path):
    shutil.rmtree(files)
    for seed in range(4):
        write(tmp_path / "next" / f"p{seed}.pdb", protein(100 + seed))
    summary = index.add(tmp_path / "next", prune=True)
    assert (summary.moved, summary.total) == (0, 8)


def test_a_copy_of_a_snapshot_that_is_still_there_is_no_move(index, files, tmp_path):
    summary = index.add(shutil.copytree(files, tmp_path / "second"))
    assert (summary.moved, summary.total) == (0, 4)
    assert len(rows(index, "FROM files")) == 8


def test_a_run_keeps_its_meaning_after_its_targets_change(index, files):
    index.search(files / "p0.pdb", threads=1)
    before = index.results().relation("target,tseq,taln,evalue").fetchall()
    write(files / "p0.pdb", protein(10, "capsid"))
    index.add(files)
    assert index.results().relation("target,tseq,taln,evalue").fetchall() == before
    index.remove("p0_A")
    assert Index(index.layout.folder).results().relation("target,tseq,taln,evalue").fetchall() == before
    assert before[0][:2] == ("p0_A", protein(0).sequence)
