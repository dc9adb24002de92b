"""How far two distance matrices agree, over the residues that an alignment pairs."""

import numpy as np

from fragindex.arrays import Floats
from fragindex.kernels.jit import kernel

BINS_AN_ANGSTROM, BINS = 16, 1024


@kernel
def agreeing_distances(ours: Floats, theirs: Floats, limit: float) -> float:
    """How many are left when the most different are discarded until the root mean square difference is within `limit`.

    Points are (axis, pair). A histogram stands in for sorting, so the count is exact only up to the last bin's share.
    """
    counts, squares, row = np.zeros(BINS, np.int64), np.zeros(BINS), np.empty(ours.shape[1], np.float32)
    for i in range(len(row)):
        for j in range(i):
            here = there = np.float32(0)
            for axis in range(3):
                here += (ours[axis, i] - ours[axis, j]) ** 2
                there += (theirs[axis, i] - theirs[axis, j]) ** 2
            row[j] = abs(np.sqrt(here) - np.sqrt(there))
        for j in range(i):
            place = min(int(row[j] * BINS_AN_ANGSTROM), BINS - 1)
            counts[place] += 1
            squares[place] += row[j] * row[j]
    kept = room = 0.0
    for place in range(BINS):
        excess = squares[place] - counts[place] * limit**2
        if excess > room:
            return kept + np.floor(counts[place] * room / excess)
        kept, room = kept + counts[place], room - excess
    return kept
