from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fragindex.accuracy import profiles as profile_statistics
from fragindex.accuracy.hits import Hits
from fragindex.accuracy.lineage import Lineages
from fragindex.accuracy.profiles import compositions, fair_shares, profile_rocs, profile_superfamilies
from fragindex.accuracy.superfamilies import Separation


def on_a_line(*places):
    return np.array(places, float)[:, None]


def clouds(count=300, seed=1):
    """Twelve superfamilies in four folds, which overlap."""
    random = np.random.default_rng(seed)
    groups = random.integers(12, size=count)
    profiles = random.normal(size=(4, 8))[groups % 4] + random.normal(size=(12, 8))[groups]
    return profiles + 1.5 * random.normal(size=(count, 8)), groups, Lineages([f"1.10.{g % 4}.{g}" for g in groups])


def hits_of(labels, asked, *rows):
    queries, targets, evalues = map(np.array, zip(*rows, strict=True))
    return Hits(Lineages(labels), np.array(asked), queries, targets, evalues)


def test_auc_and_percentile_of_four_points():
    # In order: 1 (related), 2, 3, 4 (related), 6, 7.
    roc = profile_rocs(on_a_line(0, 1, 3, 7), Lineages(["a", "a", "b", "b"]))["superfamily"]
    assert roc.auc == pytest.approx((4 + 2) / 8)
    assert roc.percentile == pytest.approx(100 * (0.5 + 3.5) / 2 / 6)
    assert np.c_[roc.curve()].tolist() == [[0, 0], [0, 0.5], [0.25, 0.5], [0.5, 0.5], [0.5, 1], [0.75, 1], [1, 1]]


def test_equal_profiles_tie():
    assert profile_rocs(np.ones((6, 3)), Lineages(list("aaabbb")))["fold"].auc == 0.5


def test_auc_is_undefined_without_relatives():
    assert np.isnan(profile_rocs(on_a_line(0, 1, 2), Lineages(list("abc")))["fold"].auc)


@pytest.mark.parametrize("block", [1, 10**6])
def test_profile_auc_agrees_with_scikit_learn(monkeypatch, block):
    monkeypatch.setattr(profile_statistics, "BLOCK", block)
    profiles, groups, lineages = clouds()
    a, b = np.array(list(combinations(range(len(groups)), 2))).T
    closeness, rocs = -np.linalg.norm(profiles[a] - profiles[b], axis=1), profile_rocs(profiles, lineages)
    for level, own in (("superfamily", groups), ("fold", groups % 4)):
        assert rocs[level].auc == pytest.approx(roc_auc_score(own[a] == own[b], closeness), abs=1e-5)


def test_integrity_and_accuracy_of_three_superfamilies():
    # Mean distances within: a 1, b 10, c 1. Between: a-b 7.5, b-c 22.5, a-c 30. The lone d takes no part.
    # The b at 3 lies 2.5 from a and 10 from b; the b at 13 lies 12.5 from a, 10 from b and 17.5 from c.
    rated = profile_superfamilies(on_a_line(0, 1, 3, 13, 30, 31, 12), Lineages(list("aabbccd")), 2)
    assert rated == {"a": Separation(2, 2, 1, 1, 1), "b": Separation(2, 2, 0.5, 0.5, 1), "c": Separation(2, 2, 1, 1, 1)}


def test_superfamily_figures_agree_with_the_whole_matrix(monkeypatch):
    monkeypatch.setattr(profile_statistics, "BLOCK", 1)
    profiles, groups, lineages = clouds()
    distances = np.linalg.norm(profiles[:, None] - profiles, axis=2)
    np.fill_diagonal(distances, np.nan)
    means = np.stack([np.nanmean(distances[:, groups == g], axis=1) for g in range(12)], axis=1)
    rated = profile_superfamilies(profiles, lineages, 2)
    for g in range(12):
        figures, own = rated[f"1.10.{g % 4}.{g}"], means[groups == g]
        assert figures.acc1 == pytest.approx(np.mean(own.argmin(1) == g))
        assert figures.acc3 == pytest.approx(np.mean((own.argsort(1)[:, :3] == g).any(1)))
        assert figures.integrity == pytest.approx(np.sum(own.mean(0) > own.mean(0)[g]) / 11)


def test_a_lone_large_superfamily_has_no_figures():
    assert profile_superfamilies(on_a_line(0, 1, 2), Lineages(list("aab")), 2) == {}


def test_only_the_largest_superfamilies_are_cut_to_fit():
    assert fair_shares(np.array([100, 3, 50]), 23).tolist() == [10, 3, 10]
    assert fair_shares(np.array([100, 3, 50]), 153).tolist() == [100, 3, 50]
    assert fair_shares(np.array([100, 3, 50]), 1).tolist() == [2, 2, 2]
    rated = profile_superfamilies(on_a_line(*range(9)), Lineages(list("aaaaaaabb")), 2, most=6)
    assert [(figures.members, figures.tested) for figures in rated.values()] == [(7, 4), (2, 2)]


def test_composition_leaves_out_unknown_letters():
    assert compositions(["AACX", "XXXX"])[:, :3].tolist() == [[2 / 3, 1 / 3, 0], [0, 0, 0]]


def test_search_auc_agrees_with_scikit_learn_when_the_unreported_tie_last():
    profiles, groups, lineages = clouds(120)
    asked = np.arange(0, 120, 3)
    a, b = np.array([(q, t) for q in asked for t in range(120) if q != t]).T
    evalues = np.linalg.norm(profiles[a] - profiles[b], axis=1).round(1)
    shown = evalues < 6
    rocs = Hits(lineages, asked, a[shown], b[shown], evalues[shown]).rocs()
    for level, own in (("superfamily", groups), ("fold", groups % 4)):
        assert rocs[level].auc == pytest.approx(roc_auc_score(own[a] == own[b], -np.minimum(evalues, 6)))


def test_sensitivity_and_false_hits_pass_over_the_query_and_kindred_folds():
    labels = ["c.2.1.1", "c.2.1.1", "c.2.1.2", "c.2.1.3", "c.2.2.1", "c.3.1.1", "a.1.1.1"]
    rows = (0, 0, 1e-9), (0, 1, 1e-8), (0, 5, 1e-6), (0, 2, 1e-4), (0, 6, 0.1), (0, 3, 1.0), (0, 4, 2.0)
    hits = hits_of(labels, [0, 6], *rows)
    np.testing.assert_equal(hits.sensitivities(), [[1, 0.5, 0], [np.nan] * 3])
    assert hits.false_hits([0.01, 0.1, 10]).tolist() == [0, 0.5, 0.5]


def test_a_search_ranks_superfamilies_by_their_best_hit():
    # Query 0 finds its own first, and 1 finds b before its own. 2 finds only an a, and 3 nothing. No c is asked.
    rows = (0, 1, 0.001), (0, 2, 0.5), (1, 3, 0.01), (1, 0, 0.1), (2, 0, 1.0)
    rated = hits_of(list("aabbcc"), [0, 1, 2, 3], *rows).superfamilies(2)
    assert rated == {"a": Separation(2, 2, 1, 0.5, 1), "b": Separation(2, 2, 0, 0, 0)}
