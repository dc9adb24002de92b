import pytest

from fragindex import Index, InputError, UsageError
from tests.store.made import built, names, protein, rows, snapshot, write

CUTS = "1abcA01 putative 1.10.1.1 1-20:A,81-103:A\n1abcA02 putative 2.20.2.2 21-80:A\n"


def listing(folder, text, name="labels.tsv"):
    (folder / name).write_text(text)
    return folder / name


@pytest.fixture
def index(tmp_path):
    return built(tmp_path / "i.idx", snapshot(tmp_path / "files", range(2)))


def test_labels_can_come_later_and_wait_for_their_chains(index, tmp_path, cli):
    labels = listing(tmp_path, "p0_A\ta.1.1.1\np2_A\tit's <b>\n")
    status, _, message = cli("index", index.layout.folder, "--labels", labels)
    assert status == 0
    assert "Labelled 1 chain" in message
    index.add(snapshot(tmp_path / "files", [2]))
    assert sorted(rows(index, "SELECT name, label FROM labels")) == [("p0_A", "a.1.1.1"), ("p2_A", "it's <b>")]
    index.add(labels=listing(tmp_path, "p0_A\tb.1.1.1\n"))
    assert rows(index, "SELECT superfamily, members FROM superfamilies") == [("b.1.1", 1), ("it's <b>", 1)]


def test_labels_that_match_nothing_are_refused_and_none_is_applied(index, tmp_path):
    lists = [listing(tmp_path, "p0_A\tx\n", "good.tsv"), listing(tmp_path, "q9\tx\n")]
    with pytest.raises(InputError, match=r"none of its 1 names, such as q9.*such as p0_A"):
        index.add(labels=lists)
    assert rows(index, "FROM given_labels") == []


def test_a_label_follows_a_chain_whose_name_gains_a_path(index, tmp_path):
    index.add(labels=listing(tmp_path, "p0_A\tx\n"))
    index.add(write(tmp_path / "more" / "p0.pdb", protein(9)).parent)
    assert ("files/p0_A", "x") in rows(index, "SELECT name, label FROM labels")


def test_boundaries_cut_known_files_and_are_remembered(index, tmp_path, cli):
    files, cuts = tmp_path / "files", listing(tmp_path, CUTS, "cath-b")
    write(files / "1abc.pdb", protein(1, "cytochrome"))
    index.add(files)
    _, _, message = cli("index", index.layout.folder, files, "--boundaries", cuts, "--labels", cuts)
    assert "from 1 file, found boundaries for 1 file, passed over 2 unchanged files, labelled 2 chains" in message
    cuts.unlink()
    write(files / "1abc.pdb", changed := protein(2, "cytochrome"))
    index.add(files)
    assert rows(index, "SELECT name, sequence, numbering FROM chains WHERE name LIKE '1abc%' ORDER BY name") == [
        ("1abcA01", changed.sequence[:20] + changed.sequence[80:], "1..20 81..103"),
        ("1abcA02", changed.sequence[20:80], "21..80"),
    ]


def test_a_merged_index_goes_on_cutting(tmp_path):
    entry = write(tmp_path / "1abc.pdb", protein(1, "cytochrome"))
    built(tmp_path / "part.idx", entry, boundaries=listing(tmp_path, CUTS, "cath-b"))
    (whole := Index(tmp_path / "whole.idx")).merge(tmp_path / "part.idx")
    assert whole.add(entry).unchanged == 1
    assert names(whole) == ["1abcA01", "1abcA02"]


def test_bad_boundaries_are_not_remembered(index, tmp_path):
    with pytest.raises(InputError, match="holds no boundaries"):
        index.add(tmp_path / "files", boundaries=listing(tmp_path, "p0_A\tx\n"))
    with pytest.raises(UsageError, match="apply to sources"):
        index.add(boundaries=listing(tmp_path, CUTS))
    assert not index.layout.boundaries.exists()
