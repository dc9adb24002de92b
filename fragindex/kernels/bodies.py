"""The rigid bodies of an alignment: one, or two across a hinge, or separate domains that a path has strung together."""

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.kernels.jit import inlined
from fragindex.kernels.superposition import move, paired_points, squared_distances, superpose

REACH = 3.5  # Å at which a pair counts half in a superposition
STRAY = 6.0  # Å; a pair further apart is not held by the superposition
SMALLEST_BODY = 30  # pairs that must fit a second superposition for it to count as the far side of a hinge
LARGE_BODY, LONG_GAP = 300, 60  # residues
SPARSE = 0.7  # a stretch between two bodies that has a smaller share aligned is all gap: its pairs are chance


@inlined
def place(query_ca: Floats, ca: Floats, path: Integers, stride: int) -> tuple[Floats, bool]:
    """The target's C-alphas on the query's, moved as one rigid body or, across a hinge, as two."""
    ours, theirs = paired_points(query_ca, path, 0), paired_points(ca, path, 1)
    depth = 1 + int(np.log2(1 + len(path) * stride / LARGE_BODY))  # so that some piece lies within one domain
    motion = superpose(ours, theirs, REACH, depth, 2, 0.6)[1]
    moved, first = move(ca, motion), squared_distances(ours, theirs, motion)
    stray, count = np.empty_like(path), 0
    for k in range(len(path)):
        stray[count, 0], stray[count, 1] = path[k, 0], path[k, 1]
        count += first[k] > STRAY**2
    smaller = min(count, len(path) - count) * stride
    if smaller < SMALLEST_BODY:
        return moved, False
    stray = stray[:count]
    points, depth = (paired_points(query_ca, stray, 0), paired_points(ca, stray, 1)), int(smaller > 2 * SMALLEST_BODY)
    held, motion = superpose(points[0], points[1], REACH, depth, 2, 0.6)
    if held < max(SMALLEST_BODY / stride, 0.45 * count):
        return moved, False
    second, other, start = squared_distances(ours, theirs, motion), move(ca, motion), 0
    for k in range(len(path)):
        end, votes = path[k, 1] + 1 if k + 1 < len(path) else len(ca), 0
        for near in range(max(k - 6 // stride, 0), min(k + 6 // stride + 1, len(path))):
            votes += 1 if second[near] < first[near] else -1
        for j in range(start, end if votes > 0 else start):
            moved[j, 0], moved[j, 1], moved[j, 2] = other[j, 0], other[j, 1], other[j, 2]
        start = end
    return moved, True


@inlined
def apart(query_ca: Floats, moved: Floats, path: Integers) -> Floats:
    """The pairs' squared distances; zeros if nothing was superposed."""
    out = np.zeros(len(path), np.float32)
    for k in range(len(path) if len(moved) else 0):
        for axis in range(3):
            out[k] += (query_ca[path[k, 0], axis] - moved[path[k, 1], axis]) ** 2
    return out


@inlined
def narrow(box: Integers, path: Integers, squares: Floats, stride: int, hinged: bool) -> bool:
    """Leave out of the box what lies beyond the path's longest gap, unless both sides superpose as one body.

    A gap is the unaligned residues between two superposed pairs, or between one and an end of the path.
    """
    longest, before, after, last, held, held_before = LONG_GAP, 0, 0, 0, int(squares[0] < STRAY**2), 0
    for k in range(1, len(path)):
        if squares[k] < STRAY**2 or k + 1 == len(path):
            span = max(path[k, 0] - path[last, 0], path[k, 1] - path[last, 1])
            gap = span if hinged and (k - last) * stride < SPARSE * span else span - (k - last) * stride
            if gap > longest and (hinged or max(squares[k], squares[last]) >= STRAY**2):
                longest, before, after, held_before = gap, last, k, held
            last, held = k, held + (squares[k] < STRAY**2)
    if not (after and held):
        return False
    widest, cut = -1, after
    for k in range(before + 1, after + 1):
        if max(path[k, 0] - path[k - 1, 0], path[k, 1] - path[k - 1, 1]) > widest:
            widest, cut = max(path[k, 0] - path[k - 1, 0], path[k, 1] - path[k - 1, 1]), k
    box[3], box[4] = (box[3], path[cut, 1]) if 2 * held_before > held else (path[cut - 1, 1] + 1, box[4])
    return True
