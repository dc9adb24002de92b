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


@pytest.fixture
def namesakes(examples, tmp_path):
    """A dehydrogenase and a protease, both called m_A, each with its label in its own index."""
    for side, name, label in (("a", "1ldm_A", "c.2.1.5"), ("b", "1A0J_A", "b.47.1.2")):
        (tmp_path / side).mkdir()
        shutil.copy(examples / f"{name}.pdb.gz", tmp_path / side / "m.pdb.gz")
        (tmp_path / f"{side}.tsv").write_text(f"m_A\t{label}\n")
        Index(tmp_path / f"{side}.idx").add(tmp_path / side, labels=tmp_path / f"{side}.tsv")
    return tmp_path / "a.idx", tmp_path / "b.idx"


def test_namesakes_keep_their_own_labels(namesakes, examples, tmp_path):
    (merged := Index(tmp_path / "merged.idx")).merge(namesakes)
    for index in (Index(*namesakes), merged):
        found = index.search([examples / "1ceq_A.pdb.gz", examples / "1gbt.cif.gz"], evalue=1e-6)
        assert found.relation("tlabel").fetchall() == [("c.2.1.5",), ("b.47.1.2",)]
    (tmp_path / "new.tsv").write_text("m_A\ta.1.1.1\n")
    merged.add(labels=tmp_path / "new.tsv")
    assert merged.sql("SELECT label FROM labels").fetchall() == [("a.1.1.1",)] * 2


def test_a_run_remembers_the_other_indexes(cli, namesakes, examples):
    Index(*namesakes).search(examples / "1gbt.cif.gz", evalue=1e-6)
    export = "export", namesakes[0], "--columns", "tlabel,alntmscore"
    assert cli(*export)[1].startswith("b.47.1.2\t0.9")
    shutil.rmtree(namesakes[1])
    status, _, message = cli(*export)
    assert (status, "also searched other indexes" in message) == (0, True)


def test_the_later_version_of_a_file_stands_for_it(namesakes, examples, tmp_path):
    shutil.copy(examples / "1ceq_A.pdb.gz", tmp_path / "a" / "m.pdb.gz")
    (later := Index(tmp_path / "later.idx")).add(tmp_path / "a")
    [chain], [expected] = Index(namesakes[0], also=later.layout.folder).chains(), later.chains()
    assert (chain.name, chain.sequence) == ("m_A", expected.sequence)


@pytest.mark.parametrize("file", ["b.idx/model/model.json", "b.idx/clusters.parquet", "a.idx/clusters.parquet"])
def test_no_output_replaces_a_file_of_any_of_the_indexes(cli, namesakes, examples, tmp_path, file):
    assert cli("search", namesakes[0], examples / "1gbt.cif.gz", "--also", namesakes[1], "-o", tmp_path / file)[0] == 1
    assert [Index(folder).check() for folder in namesakes] == [[], []]


def test_check_finds_damaged_clusters(namesakes):
    (namesakes[0] / "clusters.parquet").write_text("junk")
    [fault] = Index(namesakes[0]).check()
    assert "clusters.parquet" in fault
