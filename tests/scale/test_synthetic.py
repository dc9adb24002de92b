import tarfile

import duckdb
import numpy as np
import pytest

import fragindex
from tools import planted, purity, synthetic
from tools.scoring import Labelled


@pytest.fixture(scope="module")
def sources(example_index, tmp_path_factory):
    """A table whose train split is the long examples, and a snapshot of four short ones."""
    folder, chains = tmp_path_factory.mktemp("synthetic"), list(example_index.chains("length < 330"))
    with duckdb.connect() as table:
        table.execute("CREATE TABLE t (name TEXT, label TEXT, split TEXT, benchmark BOOL, sequence TEXT, steps INT[])")
        for n, chain in enumerate(chains):
            steps = np.diff(np.rint(chain.ca * 100).astype(int), axis=0, prepend=0).ravel().tolist()
            row = [chain.name, f"a.{n}.1.1", "train" if len(chain) > 200 else "test", chain.sequence, str(steps)]
            table.execute("INSERT INTO t VALUES (?, ?, ?, true, ?, ?)", row)
        table.table("t").write_parquet(str(folder / "domains.parquet"))
    (folder / "structures").mkdir()
    for n, chain in enumerate([chain for chain in chains if len(chain) < 200][:4]):
        text = synthetic.pdb_text(chain.ca, synthetic.Domain("", "", True, chain.sequence, chain.backbone).letters)
        (folder / "structures" / f"d1ab{n}a_.pdb").write_text(text)
    (folder / "labels.tsv").write_text("d1ab0a_\ta.1.1.1\nd1ab1a_\ta.1.1.2\nd1ab2a_\ta.1.1.2\nd1ab3a_\tb.1.1.1\n")
    (folder / "queries.txt").write_text("d1ab1a_\n")
    return folder


def write(sources, out, *more):
    synthetic.main([str(out), str(sources / "domains.parquet"), "--chains", "24", "--plant", str(sources), *more])
    members = {}
    for path in (out / "structures").iterdir():
        with tarfile.open(path) as archive:
            members |= {member.name: archive.extractfile(member).read() for member in archive}
    return members


def test_chains_are_distinct_indexable_and_from_the_train_split(sources, example_index, tmp_path):
    write(sources, out := tmp_path / "set", "--archive", "10")
    index = fragindex.Index(tmp_path / "x.idx")
    summary = index.add(out / "structures", labels=out / "labels.tsv", threads=1)
    assert (summary.total, summary.labelled, index.snapshot().facts["sequences"]) == (24, 4, 24)
    made, origins, _ = zip(*map(str.split, (out / "origins.tsv").read_text().splitlines()), strict=True)
    assert set(origins) <= {chain.name for chain in example_index.chains("length > 200")}
    assert len(made) > len(set(made)) == 20
    steps = np.concatenate([np.linalg.norm(np.diff(c.ca, axis=0), axis=1) for c in index.chains("name LIKE 'syn%'")])
    assert np.mean(abs(steps - 3.8) < 0.8) > 0.9


def test_planted_relatives_are_scored_among_the_made_chains(sources, tmp_path):
    write(sources, out := tmp_path / "set")
    fragindex.Index(tmp_path / "x.idx").add(out / "structures", threads=1)
    hits = fragindex.Index(tmp_path / "x.idx").search(out / "queries", store=False)
    others = {hit.target for hit in hits} - {"d1ab0a_", "d1ab1a_", "d1ab2a_"}
    assert planted.figures(tmp_path / "x.idx", out, 1, 1)["false at E <= 10"] == len(others) > 0


def test_the_seed_alone_decides_the_set(sources, tmp_path):
    first = write(sources, tmp_path / "a")
    assert first == write(sources, tmp_path / "b", "--archive", "7") != write(sources, tmp_path / "c", "--seed", "1")
    with pytest.raises(SystemExit, match="this exists"):
        write(sources, tmp_path / "a")


def test_purity_counts_members_against_their_representative(sources, tmp_path):
    (table := tmp_path / "clusters.tsv").write_text(
        "".join(f"d1ab{a}a_\td1ab{b}a_\n" for a, b in ("11", "12", "13", "00"))
    )
    figures = purity.purity(Labelled(sources), table)
    assert (figures["clusters"], figures["clusters of one"], figures["fold purity"]) == (2, 1, 0.5)
    assert figures["superfamily pairs joined"] == pytest.approx(1 / 3)
