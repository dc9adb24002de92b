import shutil

import pytest

from fragindex import FragindexError, Index, InputError
from fragindex.store import segments as segment_files
from fragindex.store import writer
from tests.store.made import built, hits, names, protein, rows, segments, snapshot, tables, write


def sources(index):
    return [source for (source,) in rows(index, "SELECT source FROM chains ORDER BY name")]


def test_removing_equals_never_having_indexed(small, tmp_path):
    assert small.remove("p0_A", where="length > 100") == 3
    assert names(small) == ["p2_A", "p3_A", "p4_A", "p6_A", "p7_A"]
    assert hits(small) == hits(built(tmp_path / "fresh.idx", *sources(small)))


def test_a_removed_chain_comes_back_with_its_file(small, expected):
    files = sources(small)
    small.remove(where="true")
    assert segments(small) == []
    with pytest.raises(InputError, match="holds no chains"):
        hits(small)
    small.add(files)
    assert hits(small) == expected


@pytest.mark.parametrize(
    "words", [["p0_A", "p99_A"], ["--where", "lenght > 3"], ["--where", "true; DROP TABLE copies"], ["' OR 1=1 --"]]
)
def test_a_mistaken_removal_removes_nothing(small, cli, words):
    assert cli("remove", small.layout.folder, *words)[0] == 1
    assert len(small) == 8


def test_a_condition_searches_as_an_index_of_those_chains_would(small, tmp_path):
    (tmp_path / "labels.csv").write_text("p0_A,x\np1_A,x\np2_A,y\n")
    small.add(labels=tmp_path / "labels.csv")
    chosen = hits(small, where="label = 'x' OR name = 'p6_A' -- a remark")
    assert chosen == hits(built(tmp_path / "part.idx", *(sources(small)[n] for n in (0, 1, 6))))
    with pytest.raises(InputError, match="has no chain where"):
        hits(small, where="length > 1000")


def test_merged_parts_equal_one_index(tmp_path, cli):
    folders = snapshot(tmp_path / "a", range(4)), snapshot(tmp_path / "b", range(3, 7))
    write(folders[1] / "p0.pdb", protein(40))
    (folders[1] / "bad.pdb").write_text("<html>")
    (labels := tmp_path / "labels.csv").write_text("p1_A,x\np5_A,x\n")
    parts = [built(folder.with_suffix(".idx"), folder, labels=labels).layout.folder for folder in folders]
    whole, merged = built(tmp_path / "whole.idx", *folders, labels=labels), Index(tmp_path / "merged.idx")
    for _ in range(2):
        assert cli("merge", merged.layout.folder, *parts) == (0, "", "The index holds 8 chains.\n")
        assert tables(merged) == tables(whole)
    assert hits(merged) == hits(whole)
    assert merged.check() == []


def test_a_merge_tells_of_files_that_it_replaces(tmp_path, cli):
    for seed in (1, 2):
        built(tmp_path / f"{seed}.idx", write(tmp_path / "x.pdb", protein(seed)))
    assert "replaces with other versions: 1." in cli("merge", tmp_path / "1.idx", tmp_path / "2.idx")[2]
    assert rows(Index(tmp_path / "1.idx"), "SELECT sequence FROM chains") == [(protein(2).sequence,)]


def test_merging_an_index_into_itself_changes_nothing(small):
    small.remove("p0_A")
    before = tables(small)
    small.merge(small.layout.folder)
    assert tables(small) == before


def test_another_model_is_refused(small, tmp_path):
    other = shutil.copytree(small.layout.folder, tmp_path / "other.idx")
    (other / "model" / "model.json").write_text('{"kind": "context", "retrained": true}')
    with pytest.raises(FragindexError, match="another model"):
        small.merge(other)
    with pytest.raises(FragindexError, match="one model"):
        small.add(sources(small), model=other / "model")


def test_small_segments_are_joined(small, original, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "SMALL_SEGMENTS", 2)
    counts, files = [], sources(original)
    for some in (files[:2], files[2:4], files[4:6], files[6:]):
        counts.append(len(segments(index := built(tmp_path / "steps.idx", *some))))
    assert counts == [1, 2, 1, 2]
    assert hits(index) == expected
    assert sorted(path.name for path in index.layout.cache.iterdir()) == [path.stem for path in segments(index)]


def test_a_segment_is_written_anew_once_over_a_quarter_is_unused(small):
    small.remove(["p0_A", "p1_A"])
    assert rows(small, "SELECT rows FROM segments") == [(8,)]
    small.remove("p2_A")
    assert rows(small, "SELECT rows FROM segments") == [(5,)]
    assert small.check() == []


def test_full_segments_are_closed(original, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(segment_files, "FULL", 150)
    monkeypatch.setattr(writer, "BUFFERED", 0)
    monkeypatch.setattr("fragindex.indexing.update.BATCH_BYTES", 1)
    index = built(tmp_path / "many.idx", *sources(original))
    assert len(segments(index)) == 3
    assert hits(index) == expected
