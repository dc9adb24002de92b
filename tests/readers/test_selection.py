import pytest

from fragindex.errors import InputError
from fragindex.readers.selection import cut, split_selection
from tests.readers.made import entry_of, helix

(CHAIN,) = entry_of(helix(numbers=[-5, -4, 1, 2, "2A", 1001, 1002, 3, 4, 8, 9, 10])).chains


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("x.cif", ("x.cif", None, None)),
        ("x.cif:A", ("x.cif", "A", None)),
        ("x.cif:A:-5-20", ("x.cif", "A", "-5-20")),
        ("x.cif::1-9", ("x.cif", None, "1-9")),
        ("x.cif:B", ("x.cif:B", None, None)),
        ("x.cif:B:C", ("x.cif:B", "C", None)),
        ("-:A", ("-", "A", None)),
        ("gone.cif:A", ("gone.cif:A", None, None)),
    ],
)
def test_the_longest_existing_path_wins(tmp_path, monkeypatch, text, parts):
    monkeypatch.chdir(tmp_path)
    for name in ("x.cif", "x.cif:B"):
        (tmp_path / name).touch()
    assert split_selection(text) == parts


@pytest.mark.parametrize(
    ("ranges", "residues"),
    [
        ("1-3", "1 2 2A 1001 1002 3"),
        ("-5--4,2A-1001,9-10", "-5 -4 2A 1001 9 10"),
        ("0-6", "1 2 2A 1001 1002 3 4"),
        ("1002-10", "1002 3 4 8 9 10"),
    ],
)
def test_ranges_follow_file_order(ranges, residues):
    part = cut(CHAIN, ranges)
    assert (part.name, part.residue_ids) == (f"x_A:{ranges}", residues.split())


@pytest.mark.parametrize(
    ("ranges", "cause"),
    [("ten", "not a range"), ("1-9,", "not a range"), ("9-1", "before"), ("50-60", "no residue 50"), ("1-2", "short")],
)
def test_a_bad_range_is_refused_with_its_cause(ranges, cause):
    with pytest.raises(InputError, match=cause):
        cut(CHAIN, ranges)
