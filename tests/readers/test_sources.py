import io
import os
import pickle
import sys
import tarfile

import pytest

from fragindex.errors import InputError
from fragindex.readers import foldcomp
from fragindex.readers.entries import read
from fragindex.readers.sources import item_at, read_list, walk
from tests.readers.made import SEQUENCE, helix, write_tar

PDB = helix().encode()


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(PDB)


def test_folders_are_walked_in_order_without_loops_pipes_or_indexes(tmp_path):
    make(
        tmp_path, "in/b.pdb", "in/a/z.pdb", "in/old/index.duckdb", "in/old/segments/x.pdb", "beside/y.pdb", "other.pdb"
    )
    for name, target in (("a/loop", "in"), ("up", "."), ("link", "beside"), ("twice", "beside")):
        (tmp_path / "in" / name).symlink_to(tmp_path / target)
    os.mkfifo(tmp_path / "in/pipe.pdb")
    items = list(walk([tmp_path / "in"]))
    assert [item.relative for item in items] == ["in/a/z.pdb", "in/b.pdb", "in/link/y.pdb"]
    assert pickle.loads(pickle.dumps(items)) == items


def test_a_missing_source_is_refused_before_anything_is_yielded(tmp_path):
    make(tmp_path, "a.pdb")
    with pytest.raises(InputError, match=r"gone\.pdb: no such"):
        walk([tmp_path / "a.pdb", tmp_path / "gone.pdb"])


def test_a_dangling_link_is_an_error_when_read(tmp_path):
    (tmp_path / "a.pdb").symlink_to("gone")
    (item,) = walk([tmp_path])
    with pytest.raises(InputError, match="link to nothing"):
        read(item)


@pytest.mark.parametrize(("name", "mode"), [("a.tar", "w"), ("a.tgz", "w:gz"), ("a.tar.xz", "w:xz")])
def test_an_archive_follows_its_wanted_members(tmp_path, name, mode):
    write_tar(tmp_path / name, {"./dom/1abcA01": PDB, "old.pdb": PDB, "../out.pdb": PDB}, mode)
    asked = []
    items = list(walk([tmp_path], lambda item: asked.append((item.member, item.data)) or item.member != "old.pdb"))
    assert asked == [("", None), ("dom/1abcA01", None), ("old.pdb", None), ("../out.pdb", None)]
    assert [(item.member, item.is_container) for item in items] == [
        ("dom/1abcA01", False),
        ("../out.pdb", False),
        ("", True),
    ]
    assert read(items[0]).chains[0].name == "1abcA01"
    assert os.listdir(tmp_path) == [name]  # noqa: PTH208


def test_an_archive_that_is_not_wanted_is_not_opened(tmp_path):
    (tmp_path / "a.tar").write_bytes(b"damaged")
    assert list(walk([tmp_path], lambda item: bool(item.member))) == []


@pytest.mark.parametrize(
    ("mode", "kept"), [("w", 0), ("w", 4608), ("w", 4700), ("w", 6000), ("w:gz", -4), ("w:gz", 500)]
)
def test_an_archive_that_is_cut_short_ends_in_a_problem(tmp_path, mode, kept):
    path = write_tar(tmp_path / "a.tar", {"a.pdb": PDB, "b.pdb": PDB}, mode)
    path.write_bytes(path.read_bytes()[:kept])
    *members, last = walk([path])
    assert all(member.data == PDB for member in members)
    assert not last.is_container
    with pytest.raises(InputError, match="cut short"):
        read(last)


def test_a_member_that_claims_to_be_huge_stops_the_archive(tmp_path):
    header = tarfile.TarInfo("a.pdb")
    header.size = 1 << 40
    (tmp_path / "a.tar").write_bytes(header.tobuf() + bytes(1024))
    assert ["bomb" in item.problem for item in walk([tmp_path])] == [True]


def test_items_are_found_again(tmp_path):
    make(tmp_path, "a.pdb")
    archive = str(write_tar(tmp_path / "a.tar", {"x.pdb": b"other", "y.pdb": PDB}))
    assert item_at(archive, "y.pdb").data == PDB
    assert read(item_at(str(tmp_path / "a.pdb"), "")).stem == "a"
    assert [item_at(archive, "z.pdb"), item_at(str(tmp_path / "b.pdb"), ""), item_at("-", "")] == [None] * 3


def test_standard_input_and_named_pipes_are_read(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PDB)))
    out, into = os.pipe()
    os.write(into, f">a\n{SEQUENCE}\n".encode())
    os.close(into)
    names = [read(item).chains[0].name for item in walk(["-", f"/dev/fd/{out}"])]
    os.close(out)
    assert names == ["stdin_A", "a"]


def test_empty_standard_input_is_an_error(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    with pytest.raises(InputError, match="empty"):
        read(next(walk(["-"])))


def test_listed_paths_start_at_the_working_directory_else_at_the_list(tmp_path, monkeypatch):
    make(tmp_path, "a b.pdb", "lists/a b.pdb", "lists/c.pdb")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lists/l.txt").write_bytes(b'\xef\xbb\xbf# mine\r\n"a b.pdb" \r\n\r\nc.pdb,\r\ngone.pdb')
    assert [str(path) for path in read_list("lists/l.txt")] == ["a b.pdb", "lists/c.pdb", "gone.pdb"]


def write_database(path, entries):
    offsets = [sum(map(len, list(entries.values())[:key])) for key in range(len(entries))]
    path.write_bytes(b"".join(entries.values()))
    path.with_suffix(".index").write_text(
        "".join(f"{key}\t{offsets[key]}\t{len(data)}\n" for key, data in enumerate(entries.values()))
    )
    path.with_suffix(".lookup").write_text("".join(f"{key}\t{name}\t0\n" for key, name in enumerate(entries)))


def test_a_foldcomp_database_without_the_package_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(foldcomp, "find_spec", lambda name: None)
    write_database(tmp_path / "db", {"a": b"FCMP"})
    with pytest.raises(InputError, match="pip install"):
        read(next(walk([tmp_path / "db"])))


def test_a_foldcomp_database_gives_its_entries(tmp_path):
    data = pytest.importorskip("foldcomp").compress("a", helix()) + b"\0"
    write_database(tmp_path / "db", {"d1abca_": data, "second.pdb": data})
    chains = [chain for item in walk([tmp_path]) for chain in read(item).chains]
    assert [(chain.name, chain.sequence) for chain in chains] == [("d1abca_", SEQUENCE), ("second_A", SEQUENCE)]
