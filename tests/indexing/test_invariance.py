"""What a file says beyond its atoms' relative places must not change the hits."""

from dataclasses import replace

import numpy as np
import pytest

from tests.store.made import FOLDS, built, protein, snapshot, write

CASES = list(enumerate([*FOLDS] * 3))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("invariance")
    return built(folder / "i.idx", snapshot(folder / "files", range(12)))


def found(index, query):
    hits = {hit.target: hit for hit in index.search(query, evalue=0.01, store=False, threads=1) if hit.range == 1}
    assert len(hits) >= 3
    return hits


def exactly(hits):
    return [replace(hit, query="") for hit in hits.values()]


def rotated(chain, random):
    rotation = np.linalg.qr(random.normal(size=(3, 3)))[0]
    rotation *= np.linalg.det(rotation)
    return replace(chain, backbone=chain.backbone @ rotation + random.uniform(-300, 300, 3))


def renumbered(chain, random):
    """From any number, with jumps and insertion codes."""
    steps = random.choice([0, 1, 1, 1, 1, 7], len(chain))
    codes, run = "", 0
    for step in steps:
        run = 0 if step else run + 1
        codes += " ABCDEFGH"[run]
    return replace(chain, numbers=random.integers(-500, 5000) + steps.cumsum(), insertions=codes)


def assert_alike(before, after):
    """Three decimals of the moved coordinates round differently."""
    assert before.keys() == after.keys()
    for target, hit in before.items():
        assert after[target].bits == pytest.approx(hit.bits, rel=0.03, abs=2)  # just past 23, bits rise steeply
        assert after[target].alnlen == pytest.approx(hit.alnlen, abs=2)


@pytest.mark.parametrize(("seed", "fold"), CASES)
def test_a_query_has_the_same_hits_rotated_renumbered_or_rewritten(index, tmp_path, seed, fold):
    random, chain = np.random.default_rng(seed), protein(100 + seed, fold)
    before = found(index, write(tmp_path / "q.pdb", chain))
    assert exactly(found(index, write(tmp_path / "q.cif", chain))) == exactly(before)
    other = write(tmp_path / ("n.pdb", "n.cif")[seed % 2], renumbered(chain, random))
    assert exactly(found(index, other)) == exactly(before)
    assert_alike(before, found(index, write(tmp_path / "r.pdb", rotated(chain, random))))


def test_targets_give_the_same_hits_rotated_renumbered_and_rewritten(index, tmp_path):
    random = np.random.default_rng(0)
    for chain in index.chains():
        write(tmp_path / "files" / f"{chain.name[:-2]}.cif", renumbered(rotated(chain, random), random))
    other = built(tmp_path / "i.idx", tmp_path / "files")
    for fold in FOLDS:
        assert_alike(found(index, protein(50, fold)), found(other, protein(50, fold)))
