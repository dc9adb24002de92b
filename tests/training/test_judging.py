import numpy as np
import pytest

from fragindex.kernels.evidence import SIZES, WIDTH
from fragindex.training.judging import fit_judge


def chance_evidence(rng, count):
    evidence = np.zeros((count, WIDTH), np.float32)
    evidence[:, SIZES + 1 : SIZES + 3] = lengths = rng.uniform(3.5, 6, (count, 2))
    evidence[:, SIZES] = 0.7 * lengths.min(1) + 0.06 * rng.gumbel(size=count)
    return evidence


def test_chance_pairs_of_every_length_pass_as_often_as_their_nats_say():
    rng = np.random.default_rng(0)
    evidence, related = chance_evidence(rng, 40_000), np.arange(40_000) < 400
    evidence[related, SIZES] += 0.6
    judge, fresh = fit_judge(evidence, ~related, related.astype(float)), chance_evidence(rng, 100_000)
    nats, long = judge.weigh(fresh)[0], fresh[:, SIZES + 1] > 4.75
    for some in (long, ~long):
        assert np.mean(nats[some] > 5) == pytest.approx(np.exp(-5), rel=0.3)
    odds = judge.weigh(evidence)[1]
    assert np.median(odds[related]) > 0 > np.quantile(odds[~related], 0.99)
