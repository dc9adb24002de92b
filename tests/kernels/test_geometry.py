import re
import shutil
import subprocess

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fragindex.cigar import path_of
from fragindex.kernels.geometry import measure
from fragindex.kernels.superposition import fit, move


@pytest.mark.parametrize("flatten", [(1, 1, 1), (1, 1, 0), (1, 0, 0)])
def test_a_fit_is_as_good_as_kabschs(flatten):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        ours = (rng.normal(0, 10, (rng.integers(3, 80), 3)) * flatten).astype(np.float32)
        theirs = (Rotation.random(rng=rng).apply(ours) + rng.normal(0, seed % 4, ours.shape) + 50).astype(np.float32)
        motion = fit(ours.T.copy(), theirs.T.copy(), np.ones(len(ours), np.float32))
        u, s, v = np.linalg.svd((ours - ours.mean(0)).T.astype(float) @ (theirs - theirs.mean(0)))
        least = (ours.var(0) + theirs.var(0)).sum() - 2 * (s * (1, 1, np.linalg.det(u @ v))).sum() / len(ours)
        assert np.linalg.det(motion[:, :3]) == pytest.approx(1, abs=1e-4)
        assert np.square(move(theirs, motion) - ours).sum(1).mean() == pytest.approx(least, abs=2e-3, rel=1e-3)


@pytest.fixture(scope="module")
def aligned(example_index):
    """Close, remote and chance alignments, of long and short chains."""
    chains = {chain.name: chain for chain in example_index.chains()}
    results = example_index.search(["1gbt_A", "1ard_D", "d1cih__", "6wqa_A"], store=False, measure=True)
    return [(hit, chains[hit.query], chains[hit.target]) for hit in results]


def test_lddt_and_rmsd_equal_their_definitions(aligned):
    for hit, query, target in aligned[::3]:
        path = path_of(hit.cigar, hit.qstart, hit.tstart)
        ours, theirs = query.ca[path[:, 0]].astype(float), target.ca[path[:, 1]].astype(float)
        before, after, near = (
            np.linalg.norm(a[:, None] - b, axis=2) for a, b in ((ours, ours), (theirs, theirs), (ours, query.ca))
        )
        kept = sum(np.abs(before - after) < limit for limit in (0.5, 1, 2, 4)) / 4 * ((before < 15) & (before > 0))
        assert hit.lddt == pytest.approx((kept.sum(1) / ((near < 15).sum(1) - 1)).mean(), abs=2e-3)
        deviation = Rotation.align_vectors(ours - ours.mean(0), theirs - theirs.mean(0))[1] / np.sqrt(len(path))
        assert hit.rmsd == pytest.approx(deviation, abs=0.01)
        assert max(hit.qtmscore, hit.ttmscore, hit.alntmscore) <= 1


def test_a_moved_copy_has_perfect_figures(aligned):
    ca = aligned[0][1].ca
    moved = (Rotation.random(rng=1).apply(ca) + 30).astype(np.float32)
    figures = measure(ca, moved, path_of(f"{len(ca)}M", 1, 1))
    assert figures[:5] == pytest.approx([1, 1, 1, 0, 1], abs=1e-3)
    assert moved @ figures[5:14].reshape(3, 3).T + figures[14:] == pytest.approx(ca, abs=0.01)


def write_trace(chain, path):
    lines = (f"ATOM  {n:5d}  CA  ALA A{n:4d}    {x:8.3f}{y:8.3f}{z:8.3f}\n" for n, (x, y, z) in enumerate(chain.ca, 1))
    path.write_text("".join(lines))


@pytest.mark.skipif(not shutil.which("TMalign"), reason="needs TM-align")
def test_tm_scores_agree_with_tm_aligns(aligned, tmp_path):
    for hit, query, target in aligned:
        rows, done = ["", ""], (0, 0)
        for i, j in [*path_of(hit.cigar, hit.qstart, hit.tstart).tolist(), (len(query), len(target))]:
            paired = "A" * (i < len(query))
            rows[0] += "A" * (i - done[0]) + "-" * (j - done[1]) + paired
            rows[1] += "-" * (i - done[0]) + "A" * (j - done[1]) + paired
            done = i + 1, j + 1
        write_trace(query, tmp_path / "a.pdb")
        write_trace(target, tmp_path / "b.pdb")
        (tmp_path / "given").write_text(f">a\n{rows[0]}\n>b\n{rows[1]}\n")
        printed = subprocess.run(
            ["TMalign", "a.pdb", "b.pdb", "-I", "given"], cwd=tmp_path, capture_output=True, text=True
        )
        theirs = [float(score) for score in re.findall(r"^TM-score= (\S+)", printed.stdout, re.MULTILINE)]
        assert [hit.qtmscore, hit.ttmscore] == pytest.approx(theirs, abs=0.01), hit
