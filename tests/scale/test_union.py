import shutil

import pytest

from fragindex import Index, UsageError

QUERIES = ["1gbt_A", "1ldm_A", "d1cih__"]


@pytest.fixture(scope="module")
def parts(examples, tmp_path_factory):
    """Two indexes that share some files, a sequence under two names, and a name for two chains; and their merge."""
    folder, files = tmp_path_factory.mktemp("parts"), sorted(examples.glob("[1d]*"))
    (folder / "more").mkdir()
    shutil.copy(examples / "1A0J_A.pdb.gz", folder / "more" / "twin.pdb.gz")
    shutil.copy(examples / "1ceq_A.pdb.gz", folder / "more" / "1a5z_A.pdb.gz")
    (folder / "labels.tsv").write_text("1gbt_A\tb.47.1.2\n")
    Index(folder / "a.idx").add(files[:14], threads=1)
    Index(folder / "b.idx").add([*files[11:], folder / "more"], labels=folder / "labels.tsv", threads=1)
    Index(folder / "merged.idx").merge([folder / "a.idx", folder / "b.idx"])
    return folder


@pytest.mark.parametrize("options", [{}, {"prefilter": "none", "where": "length > 110", "measure": True}])
def test_several_indexes_give_the_hits_of_their_merge(parts, hits_of, options):
    both, merged = Index(parts / "a.idx", also=parts / "b.idx"), Index(parts / "merged.idx")
    hits = hits_of(both, QUERIES, **options)
    assert hits == hits_of(merged, QUERIES, **options)
    assert len({hit[1] for hit in hits if "1a5z" in hit[1]}) == 2
    assert "b.47.1.2" in {hit[6] for hit in hits}


def test_a_sequence_in_two_indexes_counts_once(parts):
    a, b = (Index(parts / name) for name in ("a.idx", "b.idx"))
    sequences = {chain.sequence for index in (a, b) for chain in index.chains()}
    assert Index(parts / "a.idx", also=parts / "b.idx").snapshot().facts["sequences"] == len(sequences)


def test_a_copy_of_an_index_adds_nothing(example_index, index, hits_of):
    both = Index(index.layout.folder, also=[example_index.layout.folder, index.layout.folder])
    assert hits_of(both, QUERIES) == hits_of(index, QUERIES)


def test_commands_take_several_indexes(cli, parts, tmp_path):
    both = parts / "a.idx", "--also", parts / "b.idx"
    assert cli("cluster", *both)[:2] == cli("cluster", parts / "merged.idx")[:2]
    assert cli("search", *both, "1gbt_A", "-o", tmp_path / "hits.html", "--superposed", tmp_path / "moved")[0] == 0
    columns = "--columns", "target,tlabel,rmsd"
    assert cli("export", *both, *columns)[1] == cli("search", parts / "merged.idx", "1gbt_A", *columns)[1] != ""


def test_what_cannot_be_joined_is_refused(cli, parts, index):
    with (index.layout.model / "model.json").open("a") as file:
        file.write("\n")
    for other, cause in ((index.layout.folder, "another model"), (parts / "none.idx", "no such index")):
        status, _, message = cli("search", parts / "a.idx", "1gbt_A", "--also", other)
        assert (status, message.count("\n"), cause in message) == (1, 1, True)
    with pytest.raises(UsageError, match="not changed"):
        Index(parts / "a.idx", also=parts / "b.idx").remove("1gbt_A")
