"""Fit the tail of a judge's verdicts on unrelated pairs, which turns verdicts into E-values."""

import numpy as np

from fragindex.arrays import Floats
from fragindex.kernels.verdicts import LENGTHS, SURE, circumstances

FEWEST = 25  # pairs above the last verdict whose share is measured; the tail goes on from there as a straight line
CHECKED = (3.0, 5.0, 7.0, 9.0, 11.0)  # nats at which the share of chance hits is made the same in all circumstances


def fit_tail(verdicts: Floats, weights: Floats) -> Floats:
    """`weights` tells how many pairs each verdict stands for."""
    order = np.argsort(-verdicts)
    ranked, nats = verdicts[order][::-1], -np.log(np.cumsum(weights[order]) / weights.sum())[::-1]
    steps = np.concatenate(([0, 0.03, 0.1, 0.25], np.arange(0.5, nats[-FEWEST], 0.5)))
    knots = np.interp(steps, nats, ranked) + 1e-5 * np.arange(len(steps))
    back = max(len(steps) - 7, 0)
    slope = (knots[-1] - knots[back]) / (steps[-1] - steps[back])
    further = max(SURE - 2 - steps[-1], 0.5)
    # Past what can be measured, the straight line steepens: "unrelated" pairs so alike are relatives classified apart.
    knots = np.append(knots, knots[-1] + slope * np.array([further, further + 20]))
    return np.stack((knots, np.append(steps, steps[-1] + np.array([further, further + 60]))))


def fit_stretch(nats: Floats, evidence: Floats, weights: Floats) -> Floats:
    """By Fisher scoring on the counts of pairs past each of CHECKED, with neighbouring lengths held alike."""
    x = circumstances(evidence).astype(float)
    steps = np.diff(np.eye(x.shape[1])[:LENGTHS], axis=0)
    levels = [level for level in CHECKED if level < nats.max()]
    penalty, stretch = steps.T @ steps * 3 + np.eye(x.shape[1]) * 0.1, np.zeros(x.shape[1])
    for _ in range(30):
        gradient, information = -penalty @ stretch, penalty.copy()
        for level in levels:
            share = weights / weights.sum() * np.exp(level) * 100 / max(level - 7, 1)
            reached = 1 / (1 + np.exp(np.clip(8 * (level - nats * np.exp(x @ stretch)), -30, 30)))
            gradient += x.T @ (share * (np.exp(-level) - reached)) * level
            information += x.T @ (x * (share * np.maximum(reached, np.exp(-level)))[:, None]) * level**2
        stretch += np.clip(np.linalg.solve(information, gradient), -0.2, 0.2)
    return stretch.astype(np.float32)
