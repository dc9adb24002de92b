"""The figures of one alignment that people quote: TM-scores, RMSD, lDDT and the superposition."""

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.superposition import closeness, fit, paired_points, squared_distances, superpose, tm_reach

LDDT_RADIUS = 15.0  # Å
SHORT_REACH = 3.7  # Å, that of 100 residues


@inlined
def _choose(squares: Floats, limit: float, weights: Floats) -> bool:
    """Weigh the pairs within the limit, which grows until it holds three. Tells if that changed anything."""
    while True:
        inside = 0
        for k in range(len(squares)):
            inside += squares[k] < limit**2
        if inside >= min(3, len(squares)):
            break
        limit += 0.5
    changed = False
    for k in range(len(squares)):
        weight = np.float32(squares[k] < limit**2)
        changed, weights[k] = changed or weight != weights[k], weight
    return changed


@kernel
def _by_cut_offs(ours: Floats, theirs: Floats, reach: float) -> tuple[float, Floats]:
    """Zhang and Skolnick's search: fit each fragment, then the pairs within a cut-off, until those stay the same."""
    count, best, motion = ours.shape[1], -1.0, np.empty((3, 4), np.float32)
    weights = np.empty(count, np.float32)
    for level in range(6):
        size = min(4, count) if level == 5 else max(count >> level, min(4, count))
        for first in range(count - size + 1):
            weights[:] = 0
            weights[first : first + size] = 1
            for turn in range(21):
                other = fit(ours, theirs, weights)
                squares = squared_distances(ours, theirs, other)
                total = closeness(squares, reach)
                if total > best:
                    best, motion = total, other
                if not _choose(squares, 5.5 if turn else 3.5, weights) and turn:
                    break
        if size <= 4:
            break
    return best, motion


@kernel
def _tm_score(ours: Floats, theirs: Floats, length: int) -> tuple[float, Floats]:
    """The two searches agree for long chains. For short ones, climbing finds more than the score that people know."""
    reach = tm_reach(length)
    best, motion = (
        _by_cut_offs(ours, theirs, reach) if reach < SHORT_REACH else superpose(ours, theirs, reach, 4, 6, 1.0)
    )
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
        total += (kept - 4) / (4 * max(int(neighbours) - 1, 1))  # less the residue itself
    return total / len(path)


@kernel
def measure(query_ca: Floats, target_ca: Floats, path: Integers) -> Floats:
    """TM-scores by query, target and alignment length; RMSD; lDDT; then u, row by row, and t."""
    ours, theirs, out = paired_points(query_ca, path, 0), paired_points(target_ca, path, 1), np.empty(17)
    span = min(path[-1, 0] - path[0, 0], path[-1, 1] - path[0, 1]) + 1
    for place, length in enumerate((len(query_ca), len(target_ca), int(span))):
        out[place], motion = _tm_score(ours, theirs, length)
    out[3] = np.sqrt(
        squared_distances(ours, theirs, fit(ours, theirs, np.ones(len(path), np.float32))).sum() / len(path)
    )
    out[4] = _lddt(query_ca, path, ours, theirs)
    for row in range(3):
        out[14 + row] = motion[row, 3]
        for column in range(3):
            out[5 + 3 * row + column] = motion[row, column]
    return out
