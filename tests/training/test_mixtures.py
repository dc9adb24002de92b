from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import multivariate_normal, multivariate_t

from fragindex.models.mixture import Fragments, Mixture
from fragindex.training import expectation
from fragindex.training.classes import ClassSearch
from fragindex.training.ramachandran import agreement, class_histograms, torsion_histogram


@pytest.fixture(scope="module")
def known():
    rng = np.random.default_rng(1)
    spreads = rng.uniform(0.15, 0.3, (3, 4, 2))
    correlations = np.where(np.eye(2), 1, rng.uniform(-0.7, 0.7, (3, 4, 1, 1)))
    covariances = correlations * spreads[..., None] * spreads[..., None, :]
    preferences, means = rng.dirichlet(np.full(20, 0.2), (3, 4)), rng.uniform(1.2, 3.4, (3, 4, 2))
    return Mixture(np.array([0.55, 0.3, 0.15]), preferences * 0.98 + 0.001, means, covariances, 0.0)


@pytest.fixture(scope="module")
def drawn(known):
    rng = np.random.default_rng(2)
    classes = rng.choice(3, 12_000, p=known.weights)
    words = (rng.random((len(classes), 4, 1)) > known.preferences.cumsum(2)[classes]).sum(2)
    noise = np.linalg.cholesky(known.covariances)[classes] @ rng.normal(size=(len(classes), 4, 2, 1))
    return Fragments(words.astype(np.uint8), (known.means[classes] + noise[..., 0]).astype(np.float32))


@pytest.mark.parametrize("kind", ["combined", "structure", "sequence"])
def test_a_known_mixture_is_recovered_and_has_the_best_evidence(known, drawn, kind):
    search = ClassSearch(kind, 0.0, np.random.default_rng(0))
    found, evidence = search.fit(drawn, 3, 5)
    assert evidence[3] > max(search.fit(drawn, count, 5)[1][count] for count in (2, 6))
    assert found.weights == pytest.approx(known.weights, abs=0.015)
    assert found.sees_torsions == (kind != "sequence")
    if kind != "structure":
        assert found.preferences == pytest.approx(known.preferences, abs=0.04)
    if kind != "sequence":
        assert found.means == pytest.approx(known.means, abs=0.025)
        assert found.covariances == pytest.approx(known.covariances, abs=0.01)


def test_the_search_stops_soon_after_the_true_number_of_classes(drawn):
    found, evidence = ClassSearch("combined", 0.0, np.random.default_rng(0)).fit(drawn, None, 3)
    assert len(found.weights) == 3
    assert max(evidence) <= 12


def test_memberships_follow_bayes_rule_and_pass_over_what_is_unknown(known):
    blurred = Mixture(known.weights, known.preferences, known.means, known.covariances * 30, 0.0)
    words, torsions = np.array([[3, 20, 7, 0]], np.uint8), np.full((1, 4, 2), 2.2, np.float32)
    torsions[0, 0, 0] = np.nan
    joint = known.weights * known.preferences[:, [0, 2, 3], [3, 7, 0]].prod(1)
    for c, k in np.ndindex(3, 4):
        joint[c] *= multivariate_normal(known.means[c, k], blurred.covariances[c, k]).pdf([2.2, 2.2]) if k else 1
    memberships, likelihood = blurred.memberships(words, blurred.moments(Fragments(words, torsions)))
    assert memberships[0, :3] == pytest.approx(joint / joint.sum(), rel=1e-3)
    assert likelihood == pytest.approx(np.log(joint.sum()), abs=1e-3)


def test_the_evidence_for_one_class_is_the_product_of_its_predictions(drawn):
    few = Fragments(drawn.words[:6, :1].copy(), drawn.torsions[:6, :1].copy())
    mean, mass = expectation.PRIOR_MEAN.astype(float), expectation.PRIOR_MEMBERS
    freedom, scatter, counts, expected = expectation.PRIOR_FREEDOM, expectation.PRIOR_SCATTER, np.ones(20), 0.0
    for letter, angles in zip(few.words[:, 0], few.torsions[:, 0], strict=True):
        shape = scatter * (mass + 1) / mass / (freedom - 1)
        expected += np.log(counts[letter] / counts.sum()) + multivariate_t(mean, shape, freedom - 1).logpdf(angles)
        scatter = scatter + mass / (mass + 1) * np.outer(angles - mean, angles - mean)
        mean, mass, freedom = (mass * mean + angles) / (mass + 1), mass + 1, freedom + 1
        counts[letter] += 1
    _, evidence = ClassSearch("combined", 0.0, np.random.default_rng(0)).fit(few, 1, 1)
    assert evidence[1] * 6 == pytest.approx(expected, abs=0.01)


def test_the_torsions_error_widens_every_class(drawn):
    sharp, wide = (ClassSearch("structure", e, np.random.default_rng(0)).fit(drawn, 1, 1)[0] for e in (0.0, 0.5))
    assert wide.covariances == pytest.approx(sharp.covariances + 0.25 * np.eye(2), abs=1e-3)


def test_threads_do_not_change_the_sums(known, drawn, monkeypatch):
    monkeypatch.setattr(expectation, "TASK", 1000)
    with ThreadPoolExecutor(3) as pool:
        alone, shared = expectation.expect(known, drawn), expectation.expect(known, drawn, pool.map)
    assert all(map(np.array_equal, alone, shared))


def test_agreement_of_two_small_histograms():
    divergence, dot = agreement(np.array([3, 1, 0]), np.array([1, 1, 2]))
    assert divergence == pytest.approx(0.75 * np.log(3))
    assert dot == pytest.approx(4 / np.sqrt(10 * 6))


def test_a_mixture_agrees_with_its_own_fragments(known, drawn):
    bins = class_histograms(known)
    assert bins.sum((1, 2)) == pytest.approx(known.weights, abs=1e-3)
    assert agreement(torsion_histogram(drawn.torsions), bins.sum(0)) == pytest.approx((0, 1), abs=0.005)
