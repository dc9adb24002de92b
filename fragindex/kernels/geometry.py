"""The figures of one alignment that people quote: TM-scores, RMSD, lDDT and the superposition."""

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.superposition import climb, fit, paired_points, squared_distances, superpose, tm_reach

LDDT_RADIUS = 15.0  # Å


@inlined
def _tm_score(ours: Floats, theirs: Floats, length: int) -> tuple[float, Floats]:
    reach, count = tm_reach(length), ours.shape[1]
    best, motion = superpose(ours, theirs, reach, 4, 6, 1.0)
    for first in range(count - 3 if reach < 2 else 0):  # with so short a reach, the best fit may hold only a few pairs
        total, other = climb(ours, theirs, reach, first, first + 4, 8)
        if total > best:
            best, motion = total, other
    return min(best / length, 1.0), motion


@inlined
def _lddt(query_ca: Floats, path: Integers, ours: Floats, theirs: Floats) -> float:
    """The mean over aligned residues, each against all its neighbours in the query, aligned or not."""
    total, x, y, z = 0.0, query_ca[:, 0].copy(), query_ca[:, 1].copy(), query_ca[:, 2].copy()
    for k in range(len(path)):
        neighbours = kept = np.int32(0)
        for i in range(len(x)):
            square = (x[i] - ours[0, k]) ** 2 + (y[i] - ours[1, k]) ** 2 + (z[i] - ours[2, k]) ** 2
            neighbours += np.int32(square < np.float32(LDDT_RADIUS**2))
        for n in range(len(path)):
            before = after = np.float32(0)
            for axis in range(3):
                before += (ours[axis, n] - ours[axis, k]) ** 2
                after += (theirs[axis, n] - theirs[axis, k]) ** 2
            change = abs(np.sqrt(before) - np.sqrt(after))
            passed = np.int32(change < 0.5) + np.int32(change < 1) + np.int32(change < 2) + np.int32(change < 4)
            kept += passed * np.int32(before < np.float32(LDDT_RADIUS**2))
        total += (kept - 4) / (4 * max(neighbours - 1, 1))  # less the residue itself
    return total / len(path)


@kernel
def measure(query_ca: Floats, target_ca: Floats, path: Integers) -> Floats:
    """TM-scores by query, target and alignment length; RMSD; lDDT; then u, row by row, and t."""
    ours, theirs, out = paired_points(query_ca, path, 0), paired_points(target_ca, path, 1), np.empty(17)
    span = min(path[-1, 0] - path[0, 0], path[-1, 1] - path[0, 1]) + 1
    for place, length in enumerate((len(query_ca), len(target_ca), np.int64(span))):
        out[place], motion = _tm_score(ours, theirs, length)
    out[3] = np.sqrt(squared_distances(ours, theirs, fit(ours, theirs, np.ones(len(path), np.float32))).mean())
    out[4] = _lddt(query_ca, path, ours, theirs)
    for row in range(3):
        out[14 + row] = motion[row, 3]
        for column in range(3):
            out[5 + 3 * row + column] = motion[row, column]
    return out
