"""A residue's surroundings as a map of predicted contacts gives them, in the form that the context network reads."""

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.surroundings import EDGE_FEATURES, NEIGHBOURS

ALONG = (-4, -3, -2, -1, 1, 2, 3, 4)  # neighbours in the chain; the others are the likeliest contacts beyond these
# Pairs round (i, j) whose contacts tell parallel strands from antiparallel ones, and both from helices.
AROUND = (
    *((a, b) for a in (-1, 0, 1) for b in (-1, 0, 1)),
    *((a * step, b * step) for step in (2, 4) for a in (-1, 1) for b in (-1, 1)),
    *((0, -3), (0, 3), (-3, 0), (3, 0)),
)


@inlined
def _choose(contacts: Floats, i: int, near: Integers) -> None:
    """A residue stands in for each neighbour that it lacks."""
    best = np.full(NEIGHBOURS, -np.inf, np.float32)
    near[:] = i
    for k, step in enumerate(ALONG):
        if 0 <= i + step < len(contacts):
            near[k] = i + step
    for j in range(len(contacts)):
        if contacts[i, j] > best[-1] and abs(j - i) > ALONG[-1]:
            k = NEIGHBOURS - 1
            while k > len(ALONG) and contacts[i, j] > best[k - 1]:
                best[k], near[k], k = best[k - 1], near[k - 1], k - 1
            best[k], near[k] = contacts[i, j], j


@kernel
def likely_surroundings(contacts: Floats) -> tuple[Floats, Integers]:
    """From log odds: the edges' figures, which lie between -4 and 4, and each residue's neighbours."""
    count = len(contacts)
    edges, near = np.zeros((count * NEIGHBOURS, EDGE_FEATURES), np.float32), np.empty((count, NEIGHBOURS), np.int32)
    usual = np.float32(-4.5)  # the log odds of a pair that no head attends to
    for i in range(count):
        _choose(contacts, i, near[i])
        for k in range(NEIGHBOURS):
            j, row = np.int64(near[i, k]), i * NEIGHBOURS + k
            if j == i:
                continue
            for place, (a, b) in enumerate(AROUND):
                if 0 <= i + a < count and 0 <= j + b < count:
                    excess = contacts[i + a, j + b] - usual
                    edges[row, place] = 4 * excess / (abs(excess) + 4)
            sign, remoteness = 2 * (j > i) - 1, abs(j - i) / (abs(j - i) + 16)
            edges[row, len(AROUND) + min(k, len(ALONG))] = 2 if k < len(ALONG) else sign
            edges[row, -2], edges[row, -1] = 3 * remoteness, 2 * sign * remoteness
    return edges, near
