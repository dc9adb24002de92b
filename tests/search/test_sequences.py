import gzip
import io
import shutil
import sys

import numpy as np
import pytest

import fragindex
from fragindex.alphabet import AMINO_ACIDS, letters_of
from fragindex.chain import Chain
from fragindex.errors import FragindexError
from fragindex.models import weights
from fragindex.models.loading import SHIPPED, load_model
from fragindex.search.prefilter import Prefilter
from fragindex.work import silent

DEHYDROGENASES = {"1a5z", "1b8p", "1ceq", "1emd", "1hyg", "1i10", "1ldm"}


def stem(name):
    return name.partition("_")[0]


@pytest.fixture(scope="module", autouse=True)
def _weights():
    try:
        weights.find_weights(silent)
    except FragindexError:
        pytest.skip("needs the ESM-2 weights")


@pytest.fixture(scope="module")
def sequences(example_index):
    return {stem(chain.name): chain.sequence for chain in example_index.chains()}


def rows(index, query, columns="target evalue qstart qend", **options):
    found = index.search(query, store=False, **{"threads": 1} | options).relation(columns).fetchall()
    return [(stem(name), *others) for name, *others in found]


def sure(found):
    return {target for target, evalue, *_ in found if evalue < 1e-3}


def test_a_sequence_finds_its_own_structure_first_and_its_remote_relatives(example_index, sequences):
    found = rows(example_index, sequences["1emd"])
    assert found[0][0] == "1emd"
    assert found[0][3] - found[0][2] > 0.95 * len(sequences["1emd"])
    assert sure(found) == DEHYDROGENASES


def test_strings_files_standard_input_and_sequence_mode_agree(
    example_index, examples, sequences, tmp_path, monkeypatch
):
    text = f">q\n{sequences['d1cih']}\n".encode()
    (tmp_path / "q.fa.gz").write_bytes(gzip.compress(text))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text))))
    expected = rows(example_index, sequences["d1cih"])
    assert len(sure(expected)) == 5
    assert rows(example_index, tmp_path / "q.fa.gz") == expected
    assert rows(example_index, "-") == expected
    assert rows(example_index, examples / "d1cih__.pdb.gz", mode="sequence") == expected


def test_hits_do_not_depend_on_the_batch_or_the_threads(example_index, sequences):
    chains = [Chain(name, sequences[name]) for name in ("1ard", "d1cih", "1A0J")]
    alone = [row for chain in chains for row in rows(example_index, chain, "target query evalue cigar")]
    assert rows(example_index, chains, "target query evalue cigar", threads=2) == alone


def test_domains_are_found_in_every_window_of_a_long_sequence(example_index, sequences):
    names = "1emd", "1A0J", "6wqa", "d1cih", "4cup"
    ends = np.cumsum([len(sequences[name]) for name in names])
    found = {row[0]: row[2:] for row in rows(example_index, "".join(sequences[name] for name in names))[::-1]}
    assert ends[-1] > 1022
    for name, end in zip(names, ends, strict=True):
        assert found[name] == pytest.approx((end - len(sequences[name]), end), abs=20)


def test_shuffled_and_repetitive_sequences_find_nothing(example_index, sequences):
    rng = np.random.default_rng(0)
    queries = ["".join(rng.permutation(list(sequences[name]))) for name in ("1emd", "d1cih", "1A0J")]
    queries += ["Q" * 80, "EAAAK" * 20, "GS" * 50, "L" * 60, "X" * 40]
    assert not sure(rows(example_index, [Chain(f"q{n}", query) for n, query in enumerate(queries)]))


def test_indexed_sequences_are_found_by_both_kinds_of_query_and_have_no_geometry(index, examples, sequences, tmp_path):
    (tmp_path / "more.fa").write_text(f">malate\n{sequences['1emd']}\n>trypsin\n{sequences['1A0J']}\n")
    index.add(tmp_path / "more.fa", threads=1)
    columns = "target evalue rmsd alntmscore lddt"
    by_structure, by_sequence = (rows(index, q, columns) for q in (examples / "1ldm_A.pdb.gz", sequences["1ldm"]))
    assert sure(by_structure) == sure(by_sequence) == DEHYDROGENASES | {"malate"}
    assert all((row[2:] == (None,) * 3) == (row[0] in ("malate", "trypsin")) for row in by_structure)
    assert all(row[2:] == (None,) * 3 for row in by_sequence)
    assert "malate" not in sure(rows(index, examples / "1ldm_A.pdb.gz", mode="structure"))


def test_an_index_may_hold_sequences_alone(sequences, tmp_path):
    (tmp_path / "all.fa").write_text("".join(f">{name}\n{sequences[name]}\n" for name in ("d1cih", "1ard")))
    index = fragindex.Index(tmp_path / "sequences.idx")
    index.add(tmp_path / "all.fa", threads=1)
    assert sure(rows(index, sequences["d1lfma"])) == {"d1cih"}


def test_a_close_match_is_found_though_its_profile_is_far(example_index, sequences, monkeypatch):
    probes = Prefilter.probes
    monkeypatch.setattr("fragindex.search.screening.KEYS", 2)
    monkeypatch.setattr(Prefilter, "probes", lambda *given: -probes(*given))
    assert "d1lfma" in sure(rows(example_index, sequences["d1cih"], prefilter="profile"))


def test_predicted_classes_stay_within_the_aligners_range():
    model, rng = load_model(SHIPPED / "context"), np.random.default_rng(0)
    chains = [Chain("q", text) for text in ("".join(rng.choice(list(AMINO_ACIDS), 90)), "A" * 50, "XXXXXX")]
    for encoded in model.encode(chains, [letters_of(chain.sequence) for chain in chains], "predicted"):
        assert encoded.codes.max() <= 127
        assert np.linalg.norm(encoded.codes - float(model.scoring("sequence", False, False).centre), axis=1).max() < 181


def test_a_model_without_a_head_says_so(tmp_path):
    folder = shutil.copytree(SHIPPED / "context", tmp_path / "model", ignore=shutil.ignore_patterns("head.npz"))
    with pytest.raises(FragindexError, match="head for sequences"):
        load_model(folder).scoring("combined", False, True)


def test_dna_is_refused_in_one_line(cli, example_index, tmp_path):
    (tmp_path / "gene.fa").write_text(">gene\n" + "ATGGCGTTAC" * 9)
    status, output, message = cli("search", example_index.layout.folder, tmp_path / "gene.fa")
    assert (status, output, message.count("\n")) == (1, "", 1)
    assert "DNA" in message


def test_an_index_that_missing_weights_left_empty_can_take_the_classic_model(sequences, tmp_path, monkeypatch):
    (fasta := tmp_path / "one.fa").write_text(f">one\n{sequences['1gbt']}\n")
    monkeypatch.setenv(weights.VARIABLE, str(tmp_path))
    with pytest.raises(FragindexError, match="--model classic"):
        fragindex.Index(tmp_path / "index").add(fasta)
    assert fragindex.Index(tmp_path / "index").add(fasta, model="classic").total == 1
    with pytest.raises(FragindexError, match="one model"):
        fragindex.Index(tmp_path / "index").add(fasta, model="context")


def test_a_like_composition_is_no_likeness_between_sequences(tmp_path):
    rng = np.random.default_rng(5)
    made = [
        "".join(rng.choice(list(rich * 6 + "ACDEFGHIKLMNPQRSTVWY"), length))
        for rich in ("QQNN", "EKKE", "PSTA", "GGYS", "LLAV", "DDEH")
        for length in (90, 250, 700)
    ]
    (tmp_path / "made.fa").write_text("".join(f">made{n}\n{sequence}\n" for n, sequence in enumerate(made)))
    (index := fragindex.Index(tmp_path / "index")).add(tmp_path / "made.fa")
    found = [(hit.query, hit.target) for hit in index.search(index.chains(), evalue=1e-4, store=False)]
    assert set(found) == {(f"made{n}", f"made{n}") for n in range(len(made))}
