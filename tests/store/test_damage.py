import json
import os
import shutil

import duckdb
import pytest

from fragindex import FragindexError, Index
from fragindex.store.history import History
from tests.store.made import built, hits, overwrite, rows, segments, snapshot

BLOCK = 3 * 4096 + 100  # within the first block of a DuckDB file


def cache_of(index):
    return next(index.layout.cache.glob("*/*/stamp.json")).parent


def change(path, statement):
    with duckdb.connect(path) as connection:
        connection.execute(statement)


def assert_refused(result, words):
    status, output, message = result
    assert (status, output, message.count("\n")) == (1, "", 1), message
    assert words in message


CACHE_FAULTS = {
    "deleted": lambda folder: shutil.rmtree(folder.parents[1]),
    "one file deleted": lambda folder: (folder / "keys").unlink(),
    "cut short": lambda folder: os.truncate(folder / "codes", 100),
    "overwritten": lambda folder: overwrite(folder / "ca", 0, bytes(3000)),
    "stamp garbled": lambda folder: (folder / "stamp.json").write_bytes(b"\xff{"),
    "stamp of another kind": lambda folder: (folder / "stamp.json").write_text(json.dumps([1])),
}


@pytest.mark.parametrize("fault", CACHE_FAULTS)
def test_a_spoilt_cache_is_made_again(small, expected, fault):
    CACHE_FAULTS[fault](cache_of(small))
    assert hits(small) == expected


def test_a_stale_cache_is_made_again(small, expected, tmp_path):
    other, folder = built(tmp_path / "other.idx", snapshot(tmp_path / "files", range(20, 28))), cache_of(small)
    shutil.rmtree(folder)
    shutil.copytree(cache_of(other), folder)
    assert hits(small) == expected


def test_check_mends_a_cache_that_rotted_without_a_trace(small, expected):
    status = (path := cache_of(small) / "codes").stat()
    overwrite(path, 0, bytes(3000))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert small.check() == []
    assert hits(Index(small.layout.folder)) == expected


def test_questions_leave_no_files_behind(small, cli):
    before = set(small.layout.folder.iterdir())
    assert cli("check", small.layout.folder) == (0, "", "The index is sound.\n")
    assert (small.info().runs, small.sql("FROM hits").fetchall()) == (0, [])
    assert set(small.layout.folder.iterdir()) == before


FAULTS = {
    "segment is damaged": lambda index: overwrite(segments(index)[0], BLOCK),
    "segment is missing": lambda index: segments(index)[0].unlink(),
    "index.duckdb": lambda index: os.truncate(index.layout.catalogue, BLOCK),
    "hecksum": lambda index: overwrite(index.layout.catalogue, BLOCK),
    "model is damaged": lambda index: (index.layout.model / "stc.npz").write_text("nothing"),
}


@pytest.mark.parametrize("words", FAULTS)
def test_damage_is_one_line_from_check_and_from_a_search(small, cli, words):
    FAULTS[words](small)
    shutil.rmtree(small.layout.cache)
    assert_refused(cli("check", small.layout.folder), words)
    assert_refused(
        cli("search", small.layout.folder, next(snapshot(small.layout.folder.parent / "q", [0]).iterdir())), words
    )


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("DELETE FROM places WHERE row = 0", "1 chains have no vectors"),
        ("UPDATE copies SET name = 'same'", "given twice"),
        ("DELETE FROM files", "no listed file"),
        ("DELETE FROM copies WHERE name = 'p0_A'", "miscounted"),
    ],
)
def test_check_finds_a_catalogue_at_odds_with_itself(small, statement, words):
    change(small.layout.catalogue, statement)
    assert any(words in fault for fault in small.check())


def test_damaged_results_do_not_cost_a_search_its_hits(small, cli):
    (results := small.layout.folder / "results.duckdb").write_text("no database" * 1000)
    status, output, message = cli("search", small.layout.folder, "p0_A")
    assert (status, "p0_A\tp4_A" in output, "This run waits" in message) == (0, True, True)
    assert_refused(cli("check", small.layout.folder), "results.duckdb")
    results.unlink()
    assert small.sql("SELECT run, query FROM queries").fetchall() == [(1, "p0_A")]


def test_a_run_that_cannot_be_written_is_still_delivered(small, cli, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(History, "_enqueue", full)
    status, output, message = cli("search", small.layout.folder, "p0_A")
    assert (status, "p0_A\tp4_A" in output) == (0, True)
    assert "This run was not recorded" in message


def test_duckdb_errors_in_a_search_are_ours(small, monkeypatch):
    def fail(*_):
        raise duckdb.OutOfMemoryException("Out of Memory Error: failed to pin a block\n\nPossible solutions: ...")

    monkeypatch.setattr("fragindex.store.run.Run.finish", fail)
    with pytest.raises(FragindexError, match=r"failed to pin a block$"):
        hits(small)


@pytest.mark.parametrize("words", [["search", "p0_A"], ["remove", "p0_A"], ["info"], ["check"], ["evaluate"]])
def test_a_newer_format_is_refused_by_name(small, cli, words):
    change(small.layout.catalogue, "UPDATE facts SET format = 99; DROP TABLE segments")
    assert_refused(cli(words[0], small.layout.folder, *words[1:]), "format 99")


def test_newer_results_are_refused_by_name(small, cli):
    small.search("p0_A", threads=1)
    change(small.layout.folder / "results.duckdb", "UPDATE results_format SET format = 99")
    assert_refused(cli("runs", small.layout.folder), "format 99")


@pytest.mark.parametrize("kind", ["folder", "file", "other database"])
def test_what_is_no_index_is_left_alone(original, tmp_path, cli, kind):
    files = snapshot(tmp_path / "files", [0])
    if kind == "other database":
        change(files / "index.duckdb", "CREATE TABLE mine (a INTEGER)")
    path, before = files / "p0.pdb" if kind == "file" else files, {p: p.read_bytes() for p in files.iterdir()}
    for words in (
        ["index", files],
        ["merge", original.layout.folder],
        ["remove", "p0_A"],
        ["search", "p0_A"],
        ["check"],
    ):
        assert_refused(cli(words[0], path, *words[1:]), "not a")
    assert {p: p.read_bytes() for p in files.iterdir()} == before


def test_segments_without_their_catalogue_are_not_swept_away(small, tmp_path):
    small.layout.catalogue.unlink()
    with pytest.raises(FragindexError, match="this is missing"):
        small.add(snapshot(tmp_path / "files", [0]))
    assert len(segments(small)) == 1


def test_an_indexed_file_is_not_overwritten_by_output_but_earlier_output_is(tmp_path, cli):
    files = snapshot(tmp_path / "files", [0, 1])
    (source := (files / "p1.pdb").rename(files / "p1.tsv")).touch()
    (files / "hits.tsv").write_text("query\ttarget\n")
    index = built(tmp_path / "i.idx", source, files)
    assert rows(index, "SELECT count(*) FROM chains") == [(2,)]
    assert_refused(cli("search", index.layout.folder, "p0_A", "-o", source), "this is an input")
    assert cli("search", index.layout.folder, "p0_A", "-o", files / "hits.tsv")[0] == 0
