"""The arithmetic of a judge, from a pair's evidence to its nats."""

import numpy as np

from fragindex.arrays import Floats
from fragindex.kernels.dense import linear
from fragindex.kernels.evidence import PARTS, SIZES
from fragindex.kernels.jit import kernel

# No set of folds is large enough to measure chances below about exp(-SURE). Past that, a hit ranks by its score.
SURE, BLEND = 16.0, 5.0
SHORTEST, LENGTHS = 8, 8  # the query's length counts at this many doublings of that
LONG_TARGET = 250
PLAINLY_KIN = 4.0  # log odds that next to no unrelated pair reaches; a small domain's score must not hold these back


@kernel
def verdicts_of(
    evidence: Floats, limits: Floats, network: tuple[Floats, Floats, Floats, Floats]
) -> tuple[Floats, Floats]:
    """The evidence within the limits, and for each pair its verdict and log odds."""
    (count, width), (hidden, hidden_bias, out, out_bias) = evidence.shape, network
    known, verdicts = np.empty((count, width), np.float32), np.empty((count, 2), np.float32)
    for n in range(count):
        for c in range(width):
            known[n, c] = min(max(evidence[n, c], limits[0, c]), limits[1, c])
    bent = linear(known, hidden, hidden_bias, True)
    for n in range(count):
        for side in range(2):
            total = np.float64(out_bias[side])
            for c in range(width):
                total += np.float64(known[n, c]) * out[side, c]
            for c in range(len(hidden_bias)):
                total += np.float64(bent[n, c]) * out[side, width + c]
            verdicts[n, side] = total
    return known, verdicts


@kernel
def circumstances(evidence: Floats) -> Floats:
    """What makes chance hits likelier: the query's length, its commonness, and a long target."""
    out = np.zeros((len(evidence), LENGTHS + 2), np.float32)
    for n in range(len(evidence)):
        doublings = min(max((evidence[n, SIZES + 1] - np.log(SHORTEST)) / np.log(2), 0), LENGTHS - 1)
        below = min(int(doublings), LENGTHS - 2)
        out[n, below], out[n, below + 1] = below + 1 - doublings, doublings - below
        out[n, LENGTHS], out[n, -1] = evidence[n, PARTS + 3], max(evidence[n, SIZES + 2] - np.log(LONG_TARGET), 0)
    return out


@kernel
def settled(
    nats: Floats, evidence: Floats, known: Floats, verdicts: Floats, stretch: Floats, trust: float, pace: float
) -> Floats:
    """The tail's nats, stretched for the circumstances, and raised for plain kin and past SURE."""
    factors, out = circumstances(known), np.empty_like(nats)
    for n in range(len(nats)):
        power = 0.0
        for c in range(len(stretch)):
            power += np.float64(factors[n, c]) * stretch[c]
        out[n] = nats[n] * np.exp(power) + trust * max(verdicts[n, 1] - PLAINLY_KIN, 0)
        if out[n] > SURE:
            out[n] = SURE + min(out[n] - SURE, BLEND) / BLEND * (BLEND + pace * np.exp(evidence[n, SIZES]))
    return out
