import pytest

from fragindex.chain import LONGEST
from fragindex.errors import InputError
from tests.readers.made import SEQUENCE, entry_of, sequences_of


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff>a one\r\n{SEQUENCE}\r\n",
        f">a\r{SEQUENCE}\r",
        f"; note\n# note\n\n > a\n{SEQUENCE.lower()}*\n; note\n",
        ">a\n  1 MKVLAH\u00a0GD\n  9 EF-W.Y\t\n",
        f">a caf\xe9\n{SEQUENCE}".encode("latin-1"),
    ],
)
def test_fasta_reads_the_same_however_it_was_saved(text):
    assert sequences_of(text, "x.fa") == {"a": SEQUENCE}


def test_joined_files_keep_every_record():
    assert list(sequences_of(f"\ufeff>a\n{SEQUENCE}\n\ufeff>b\n{SEQUENCE}\n", "x.fa")) == ["a", "b"]


def test_records_that_share_an_id_or_have_none_get_distinct_names():
    text = "".join(f">{name}\n{SEQUENCE}\n" for name in ("same", "same", "same~2", ""))
    assert list(sequences_of(text, "x.fa")) == ["same", "same~3", "same~2", "x"]


def test_unusable_records_are_reported_beside_good_ones():
    records = {"good": "G" * 20, "DNA": "ACGT" * 9, "short": "", "long": "M" * (LONGEST + 1), "stop": "MKVLAH*GDEF"}
    entry = entry_of("".join(f">{name}\n{letters}\n" for name, letters in records.items()), "x.fa")
    assert [chain.name for chain in entry.chains] == ["good"]
    assert [name for name, reason in entry.skipped if name in reason] == ["DNA", "short", "long", "stop"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(">a\nacgunacgu\n", "nucleotides.*protein"), (SEQUENCE, ">name"), (">a\nMKVLÄHGD\n", "position 5")],
)
def test_a_file_without_a_good_record_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        entry_of(text, "x.fa")


def test_uniprot_titles_give_the_organism():
    (chain,) = entry_of(f">sp|P1|A_BOVIN Kinase OS=Bos taurus OX=9913 GN=K\n{SEQUENCE}\n", "x.fa").chains
    assert (chain.name, chain.entry, chain.organism, chain.taxon) == ("sp|P1|A_BOVIN", "x", "Bos taurus", 9913)
