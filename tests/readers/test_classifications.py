import gzip

import pytest

from fragindex.errors import InputError
from fragindex.readers.boundaries import entry_id, read_boundaries
from fragindex.readers.classifications import read_classification, read_labels
from tests.readers.made import SEQUENCE, entry_of, helix, item_of

ECOD = (
    "#ECOD version 1\n#uid\tecod_domain_id\tf_id\tpdb\tpdb_range\tx_name\th_name\n"
    '1\te1abcA1\t1.2.3\t1abc\tA:1-4,A:21-24\t"barrel"\tNO_H_NAME\n'
)
CATH_B = "1abcA01 putative 1.10.8.10 1-4:A,21-24:A\n"
SCOPE = "# dir.cla\nd1abca1\t1abc\tA:1-4,A:21-24\ta.1.1.2\t14984\tcl=46456,cf=46457\n"
CATH_BOUNDARIES = "1abcA D01 F01  2  A 1 - A 4 -  A 21 - A 24 -  A 5 - A 20 - (16)\n"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "list").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "list"

    return save


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("# CLF\n1abcA01  1  10  8  10  1  1  1  1  1  59 1.000\n", {"1abcA01": "1.10.8.10"}),
        (gzip.compress(CATH_B.encode()), {"1abcA01": "1.10.8.10"}),
        (SCOPE, {"d1abca1": "a.1.1.2"}),
        ('d1abca1,1abc,"A:1-4,A:21-24",a.1.1.2,14984,"cl=46456,cf=46457",\r\n', {"d1abca1": "a.1.1.2"}),
        (ECOD, {"e1abcA1": "ecod:1.2.3"}),
    ],
)
def test_published_lists_give_labels(saved, content, labels):
    assert read_labels(saved(content)) == labels


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("1  1oaiA00  :Mainly Alpha\n1.10  1oaiA00  :\n", {"1": "Mainly Alpha"}),
        ("1 Mainly Alpha\n1.10 Bundle, orthogonal\n", {"1": "Mainly Alpha", "1.10": "Bundle, orthogonal"}),
        ("46457\tcf\ta.1\t-\tGlobin-like\n14984\tpx\ta.1.1.2\td3sdha_\t3sdh A:\n", {"a.1": "Globin-like"}),
        (ECOD, {"ecod:1": "barrel"}),
    ],
)
def test_published_lists_give_names(saved, content, names):
    assert read_classification(saved(content)).names == names


@pytest.mark.parametrize(
    "content",
    [
        "a\tx, y\nb\t1.10\n",
        "\ufeffName;Label\r\na;x, y\r\n;\r\nb;1.10\r\nc;\r\n",
        'sep=,\n"a","x, y",3\n"b","1.10",4\n"b","1.10",5',
        'My labels,,\n\nlabel,notes,domain\n"x, y","two\nlines",a\n1.10,,b\n',
        '  a   "x, y"\r  b   1.10\r',
        "#label\tname\nx, y\ta\n1.10\tb\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, content):
    assert read_labels(saved(content)) == {"a": "x, y", "b": "1.10"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,x\nb,y\na,z\n", "line 3: a has two labels"),
        ("a\nb\n", "column"),
        ("# nothing\n", "empty"),
        ('a,"x\nb,y\n', "never closed"),
        ("a,x\n".encode("utf-16"), "UTF-16"),
        ("a,x\nb,é\n".encode("latin-1"), "line 2 is not UTF-8"),
        (SCOPE + "d1abcb1\t1abc\n", "line 3 is cut short"),
        (CATH_BOUNDARIES, "no labels"),
    ],
)
def test_a_bad_list_is_refused_by_name_and_cause(saved, content, cause):
    with pytest.raises(InputError, match=f"list: .*{cause}"):
        read_classification(saved(content))


@pytest.mark.parametrize(
    ("content", "name"), [(CATH_BOUNDARIES, "1abcA01"), (CATH_B, "1abcA01"), (SCOPE, "d1abca1"), (ECOD, "e1abcA1")]
)
def test_listed_chains_are_cut_and_others_stay_whole(saved, content, name):
    text = helix(SEQUENCE * 2) + helix(chain="B", shift=20)
    entry = entry_of(text, "1ABC.pdb", boundaries=read_boundaries(saved(content)))
    assert [(chain.name, chain.sequence) for chain in entry.chains] == [(name, "MKVLEFWY"), ("1ABC_B", SEQUENCE)]


def test_cath_numbers_a_whole_chain_00(saved):
    entry = entry_of(helix(), "1abc.pdb", boundaries=read_boundaries(saved("1abcA D01 F00 1 A 1 - A 12 -\n")))
    assert [chain.name for chain in entry.chains] == ["1abcA00"]


def test_a_boundary_that_is_not_in_the_file_is_reported_and_the_chain_kept(saved):
    entry = entry_of(helix(), "1abc.pdb", boundaries=read_boundaries(saved(SCOPE)))
    assert [chain.name for chain in entry.chains] == ["1abc_A"]
    assert [(name, "no residue 21" in reason) for name, reason in entry.skipped] == [("d1abca1", True)]


@pytest.mark.parametrize("name", ["1ABC.cif", "pdb1abc.ent.gz", "pdb_00001abc.cif.gz", "1abc_final.pdb"])
def test_an_entry_has_one_id_under_all_its_file_names(name):
    assert entry_id(item_of("", name)) == "1abc"
