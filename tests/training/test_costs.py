import numpy as np
import pytest
from scipy.spatial.distance import pdist

from fragindex.chain import Chain
from fragindex.training.costs import START, Alignments, Method, fit_costs, kept_fraction, penalty
from fragindex.training.relatives import Pair, core_size


def walk(rng, length):
    return rng.normal(0, 2.2, (length, 3)).cumsum(0).astype(np.float32)


def diagonal(length):
    return np.arange(length, dtype=np.int32).repeat(2).reshape(-1, 2)


@pytest.mark.parametrize("seed", range(4))
def test_the_kept_fraction_is_that_of_the_papers_loop(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = walk(rng, 50), walk(rng, 50)
    differences = sorted(np.abs(pdist(ours) - pdist(theirs)))
    while np.sqrt(np.mean(np.square(differences))) > 4:
        differences.pop()
    assert kept_fraction(ours, theirs, diagonal(50), 40) == pytest.approx(len(differences) / 1225, abs=0.002)


@pytest.mark.parametrize(("length", "fraction"), [(0, 0), (10, 45 / 780), (40, 1), (50, 1)])
def test_an_alignment_shorter_than_the_core_loses_the_missing_distances(length, fraction):
    ca = walk(np.random.default_rng(0), 50)
    assert kept_fraction(ca, ca, diagonal(length), 40) == pytest.approx(fraction)


def test_the_penalty_is_a_mean_of_sigmoids():
    assert penalty(np.array([0.7, 1.0])) == pytest.approx(-(0.5 + 1 / (1 + np.exp(-4.5))) / 2)


def test_the_core_leaves_out_residues_that_stray():
    ours = walk(np.random.default_rng(0), 60)
    theirs = ours.copy()
    theirs[55:] += 40
    assert core_size(ours, theirs, diagonal(60)) in (54, 55)
    assert core_size(ours, walk(np.random.default_rng(1), 60), diagonal(60)) == 0


def test_the_simplex_finds_costs_that_bridge_a_long_insertion():
    rng, chains, vectors = np.random.default_rng(0), [], {}
    for n in range(10):
        ca, classes = walk(rng, 130), np.eye(32, dtype=np.uint8)[rng.integers(32, size=130)] * 127
        for name, kept in ((f"{n}", np.r_[:130]), (f"{n} cut", np.r_[:20, 110:130])):
            chains.append(Chain(name, "A" * len(kept), ca[kept, None].repeat(3, 1)))
            vectors[name] = classes[kept] * (rng.random((len(kept), 1)) < 0.75)
    pairs = [Pair(2 * n, 2 * n + 1, 40) for n in range(10)]
    alignments = Alignments(chains, pairs, Method(lambda chain: vectors[chain.name]))
    _, fitted, tested = fit_costs(alignments)
    assert fitted < alignments.penalty(pairs[:9], alignments.costs_at(START))
    assert max(fitted, tested) < -0.9
